"""Tells which of the compiler's files one is, without loading their readers."""

import re
from enum import Enum

from aieprof.formats.quoting import only_quotes
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis import archives

ELF_MAGIC = b"\x7fELF\x01\x01"
"""32 bits, little-endian."""
# Vitis writes `24_0`, `24_0.map` and `aie.24_0.elf`; mlir-aie writes `core_0_2.elf`.
CORE_FILE_NAME = re.compile(r"(aie\.|(?:\w+_)?core_)?(\d{1,3})_(\d{1,2})(\.map|\.elf)?", re.I)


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


def is_map(file: InputFile) -> bool:
    return file.path.suffix.lower() == ".map"


def has_symbols(file: InputFile) -> bool:
    """Whether it is a core's map or ELF. Only a file's name says which core it belongs to."""
    name = CORE_FILE_NAME.fullmatch(file.path.name)
    return name is not None and (is_map(file) or file.head.startswith(ELF_MAGIC))


def claims(file: InputFile) -> bool:
    if only_quotes(file):
        return False
    return kind_of(file) is not None or has_symbols(file) or archives.is_archive(file)
