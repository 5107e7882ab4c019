"""The member `loads` of the JSON report: the steady state that the verdict was decided from."""

from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.report.json_rows import Json, place_members

_WAITS = ("lock_stall", "stream_stall", "cascade_stall", "stall")


def loads_document(steady: Steady) -> Json:
    return {
        "origins": list(steady.origins),
        "whole_run": steady.whole_run,
        "window_cycles": steady.window_cycles,
        "period_cycles": steady.period and steady.period.cycles,
        "period_from_loop": _from_loop(steady),
        "cores": [_core(core) for core in steady.cores.values()],
        "links": [_link(link, steady) for link in steady.links],
    }


def _from_loop(steady: Steady) -> bool:
    """Whether the period is a turn of a core's loop, and not a gap between calls."""
    loops = steady.flow.core_loops if steady.flow else {}
    return any(core.calls.marked and tile in loops for tile, core in steady.cores.items())


def _core(core: CoreLoad) -> Json:
    return {
        "name": core.subject,
        **place_members(core.tile),
        "load": core.busy,
        "load_at_most": core.at_most,
        "memory_stall": core.memory,
        **{key: core.waits.get(key) for key in _WAITS},
        "between_calls": None if core.calls.between is None else core.between_calls,
        "kernels": [{"name": name, "load": core.kernel_load(name)} for name in core.kernels],
        "waits_for": [
            {"names": list(names), "share": share} for names, share in core.waits_for.items()
        ],
        "stands_for": [place_members(tile) for tile in core.stands_for],
    }


def _link(link: LinkLoad, steady: Steady) -> Json:
    return {
        "name": link.name,
        "port": link.port and link.port.name,
        **place_members(link.tile),
        "load": link.busy,
        "running": link.running,
        "stalled": link.stalled,
        "mb_per_s": steady.mb_per_s(link),
        "tasked": link.tasked,
        "measured": link.measured,
    }
