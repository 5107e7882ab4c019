"""Notices when a design's metadata cannot be that of the run."""

from aieprof.arch.generations import Module
from aieprof.design.placement import moved
from aieprof.design.structure import Design
from aieprof.notices import Notice
from aieprof.profile.counters import name_tiles
from aieprof.profile.profile import Profile

DESIGN_MISMATCH = "design-mismatch"


def design_mismatch(profile: Profile, design: Design) -> Notice | None:
    """A warning if the design's names would be wrong on these measurements."""
    cause = (
        _other_generation(profile, design)
        or _other_partition(profile, design)
        or _other_tiles(profile, design)
        or _other_programs(profile, design)
    )
    return None if cause is None else mismatch_notice(design, cause)


def mismatch_notice(design: Design, cause: str) -> Notice:
    message = (
        f"{design.origin or 'The design'} seems to belong to another design or build: {cause}. "
        "Give the Work folder of the build that ran with --design."
    )
    return Notice.warning(DESIGN_MISMATCH, message)


def _other_generation(profile: Profile, design: Design) -> str | None:
    own = design.geometry.generation
    if profile.generation is None or profile.generation is own:
        return None
    return f"it is for {own.traits.title}, and the run is of {profile.generation.traits.title}"


def _other_partition(profile: Profile, design: Design) -> str | None:
    if not design.start_column or not _other_tiles(profile, design):
        return None
    if _other_tiles(profile, moved(design, 0)):
        return None
    return (
        f"its partition starts at column {design.start_column}, and the run measured the tiles "
        "that it would have at column 0"
    )


def _other_tiles(profile: Profile, design: Design) -> str | None:
    counted = {(each.tile, each.module) for each in profile.counters}
    measured = counted | {(each.tile, each.module) for each in profile.traces}
    # A simulator also reports on idle cores, and XRT on tiles that only lend their DMA.
    busy = {core.tile for core in profile.cores if core.instructions}
    busy |= {calls.tile for calls in profile.calls if len(calls)}
    busy |= {each.tile for each in profile.counters if each.event == "ACTIVE" and each.total}
    for snapshot in profile.snapshots:
        from aieprof.arch.core_status import CoreState

        busy |= {tile for tile, core in snapshot.cores.items() if core.state is not CoreState.IDLE}
    absent = {tile for tile, kind in measured if kind not in design.geometry.modules_at(tile)}
    if absent:
        return f"the run measured {name_tiles(absent)}, which its array lacks"
    cores = {kernel.tile for kernel in design.kernels}
    cores |= {tile for graph in design.graphs for tile in graph.core_tiles}
    if cores and (strangers := busy - cores):
        return f"it has no kernel on {name_tiles(strangers)}, where the run shows one"
    used = cores | {tile for graph in design.graphs for tile in graph.dma_tiles}
    used |= {port.tile for port in design.ports}
    # An NPU's addresses have no base, and its traces lie wherever the partition was loaded.
    placed = measured if design.geometry.base_address else counted
    compute = {tile for tile, module in placed if module is Module.CORE}
    if cores and compute and used.isdisjoint(tile for tile, _ in placed):
        return f"it does not use {name_tiles(compute)}, which the run measured"
    return None


def _other_programs(profile: Profile, design: Design) -> str | None:
    for core in profile.cores:
        program = design.programs.get(core.tile)
        sizes = (program and program.size_bytes, core.program_bytes)
        if all(sizes) and sizes[0] != sizes[1]:
            return (
                f"its program for tile {core.tile} has {sizes[0]:,} bytes, and the one that ran "
                f"had {sizes[1]:,}"
            )
    return None
