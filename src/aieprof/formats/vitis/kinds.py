"""Tells which of the compiler's files one is, without loading their readers."""

from enum import Enum

from aieprof.formats.quoting import only_quotes
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis import archives, symbols


class DesignFile(Enum):
    """Each has the texts that mark its start, and the names that it goes by."""

    CONFIG = (
        ('"aie_metadata"', '"aie_trace_metadata"'),
        ("aie_control_config.json", "aie_trace_config.json"),
    )
    REPORT = (('"MEGraphSchema-', '"blockInstances"'), ("compiler_report.json",))
    DMA_REPORT = ((), ("dma_lock_report.json", "aie.dma.lock.report.json"))
    SIMULATOR_CONFIG = (('"SimulationConfig"',), ("scsim_config.json",))
    BLOCK_MAPPING = (("Block Mapping Report:",), ())
    FULL_NAMES = (("BUFFER,FROM_INSTANCE.PORT",), ())
    MAPPED_GRAPH = ((), ())
    """Told from a report by its name."""


def kind_of(file: InputFile) -> DesignFile | None:
    text = file.text
    for kind in DesignFile:
        marks, names = kind.value
        is_json = bool(names)
        marked = any(mark in text for mark in marks) and text.lstrip().startswith("{") == is_json
        # The name alone is enough, so that a damaged file is reported and not passed over.
        if marked or file.path.name.lower() in names:
            return _stage_of(file) if kind is DesignFile.REPORT else kind
    return None


def _stage_of(graph: InputFile) -> DesignFile | None:
    """The compiler saves the graph after each of its stages, and only the last ones place it."""
    if graph.path.name.endswith("mapped.json"):
        return DesignFile.MAPPED_GRAPH
    return None if graph.path.parent.name == "temp" and not graph.named else DesignFile.REPORT


def claims(file: InputFile) -> bool:
    if only_quotes(file):
        return False
    return kind_of(file) is not None or symbols.claims(file) or archives.is_archive(file)
