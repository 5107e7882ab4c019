"""Puts one `Design` together from whichever of the compiler's files are at hand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from aieprof.design.placement import moved
from aieprof.design.structure import Design
from aieprof.formats.reading import InputFile, read_each
from aieprof.formats.vitis import archives, builds, side_reports, symbols
from aieprof.formats.vitis.compiler_report import design_in_report
from aieprof.formats.vitis.control_config import design_in_config
from aieprof.formats.vitis.kinds import DesignFile, claims, kind_of
from aieprof.formats.vitis.mapped_graph import design_in_mapped_graph
from aieprof.formats.vitis.metadata import json_of
from aieprof.formats.vitis.parameters import with_parameters
from aieprof.notices import Notice

INCOMPLETE = "design-incomplete"

_Content = TypeVar("_Content")


_ByKind = dict[DesignFile | None, list[InputFile]]


def read_design(files: Sequence[InputFile], notices: list[Notice]) -> Design | None:
    """The design, or None if no file states the array. `notices` gets what is damaged or absent."""
    files = builds.files_of_one_build(files, notices)
    by_kind = _sorted_by_kind(files)
    has_graph = by_kind[DesignFile.REPORT] or by_kind[DesignFile.MAPPED_GRAPH]
    if not (by_kind[DesignFile.CONFIG] and has_graph):
        files = [*files, *filter(claims, builds.unpacked(files, notices))]
        by_kind = _sorted_by_kind(files)
    files = [file for file in files if not archives.is_archive(file)]
    config = _config(by_kind[DesignFile.CONFIG], notices)
    # The compiler's other files count columns within the partition.
    start_column = config.start_column if config else 0
    config = config and moved(config, 0)
    report = _graph(by_kind, config, notices)
    design = report or config
    if design is None or design.clock_mhz is None:
        simulated = _first(
            by_kind[DesignFile.SIMULATOR_CONFIG], side_reports.read_simulator_config, notices
        )
        if simulated:
            design = replace(design or simulated, clock_mhz=simulated.clock_mhz)
    if design is None and (geometry := symbols.implied_geometry(files)):
        design = Design(geometry, origin=str(files[0].path))
    if design is None:
        # The compiler leaves Map_Report.csv beside the sources, where it outlives the build.
        files = [file for file in files if file.named or kind_of(file) != DesignFile.FULL_NAMES]
        if files and not (by_kind[DesignFile.CONFIG] or by_kind[DesignFile.REPORT]):
            message = (
                f"{files[0].path} does not say which array the design is for, so it is left out. "
                "Give the whole Work folder, with ps/c_rts/aie_control_config.json."
            )
            notices.append(Notice.warning(INCOMPLETE, message))
        return None
    if not design.kernels:
        blocks = _first(by_kind[DesignFile.BLOCK_MAPPING], side_reports.read_block_mapping, notices)
        names = _first(by_kind[DesignFile.FULL_NAMES], side_reports.read_full_names, notices)
        design = side_reports.with_mapped_blocks(design, blocks or (), names or {})
    design = _with_parameters(design, by_kind[DesignFile.CONFIG])
    design = replace(design, programs=symbols.read_programs(files, design.geometry, notices))
    notices += _absences(design, has_config=config is not None, has_report=report is not None)
    return moved(design, start_column)


def _sorted_by_kind(files: Sequence[InputFile]) -> _ByKind:
    by_kind: _ByKind = {kind: [] for kind in (*DesignFile, None)}
    for file in files:
        by_kind[kind_of(file)].append(file)
    return by_kind


def _first(
    files: Iterable[InputFile], read: Callable[[InputFile], _Content], notices: list[Notice]
) -> _Content | None:
    for file in files:
        for content in read_each([file], read, notices):
            return content
    return None


def _graph(by_kind: _ByKind, config: Design | None, notices: list[Notice]) -> Design | None:
    """The design with its connections, from the compiler's report or else its mapped graph."""
    if reports := by_kind[DesignFile.REPORT]:
        return _first(reports, lambda file: design_in_report(json_of(file), config), notices)
    dma_report = _first(by_kind[DesignFile.DMA_REPORT], json_of, notices)
    # A simulator's config that cannot be read is reported where the clock is looked for.
    simulators = by_kind[DesignFile.SIMULATOR_CONFIG]
    array = config or _first(simulators, side_reports.read_simulator_config, [])
    if array is None or dma_report is None:
        return None
    return _first(
        by_kind[DesignFile.MAPPED_GRAPH],
        lambda file: design_in_mapped_graph(json_of(file), dma_report, array),
        notices,
    )


def _with_parameters(design: Design, configs: Sequence[InputFile]) -> Design:
    """A config that cannot be read has been reported already."""
    listing = (file for file in configs if "trace" not in file.path.name.lower())
    return _first(listing, lambda file: with_parameters(design, json_of(file)), []) or design


def _config(files: Sequence[InputFile], notices: list[Notice]) -> Design | None:
    """One design from its control and trace configs. Like XRT, it prefers the trace config."""
    configs = read_each(files, _read_config, notices)
    if not configs:
        return None
    own = [each for each in configs if _placement(each) == _placement(configs[0])]
    others = [each.origin for each in configs if _placement(each) != _placement(configs[0])]
    if others:
        message = (
            f"{others[0]} describes another design than {configs[0].origin}, and is left out. "
            "Choose one with --design."
        )
        notices.append(Notice.warning("several-designs", message))
    chosen = max(own, key=lambda each: (each.metadata_schema, len(each.trace_ports)))
    widths = {port.name: port.width_bits for each in own for port in each.ports if port.width_bits}
    ports = (replace(port, width_bits=widths.get(port.name)) for port in chosen.ports)
    return moved(replace(chosen, ports=tuple(ports)), max(each.start_column for each in own))


def _read_config(file: InputFile) -> Design:
    """Its origin goes into suggested commands, so that of an archive's member is the archive."""
    design = design_in_config(json_of(file))
    return design if file.content is None else replace(design, origin=str(file.path.parent))


def _placement(design: Design) -> object:
    cores = {tile for graph in moved(design, 0).graphs for tile in graph.core_tiles}
    return design.geometry.generation, cores


def _absences(design: Design, *, has_config: bool, has_report: bool) -> list[Notice]:
    cores = {kernel.tile for kernel in design.kernels}
    nameless = len(cores - design.programs.keys())
    lacks = []
    if not has_config:
        lacks.append("aie_control_config.json (GMIOs, shared buffers and trace options)")
    if not has_report:
        lacks.append("compiler_report.json (connections, buffers and element types)")
    if nameless:
        which = f"{nameless} of its {len(cores)} cores" if nameless < len(cores) else "its cores"
        lacks.append(f"the map or ELF files of {which} (function names in a trace)")
    if not lacks:
        return []
    listed = "; ".join(lacks)
    message = f"The design lacks {listed}. Give the whole Work folder with --design to add them."
    return [Notice.info(INCOMPLETE, message)]
