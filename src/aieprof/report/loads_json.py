"""The member `loads` of the JSON report: the steady state that the verdict was decided from."""

from typing import Any

from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady

_Json = dict[str, Any]
_WAITS = ("lock_stall", "stream_stall", "cascade_stall", "stall")


def loads_document(steady: Steady) -> _Json:
    return {
        "origins": list(steady.origins),
        "whole_run": steady.whole_run,
        "window_cycles": steady.window_cycles,
        "period_cycles": steady.period and steady.period.cycles,
        "cores": [_core(core) for core in steady.cores.values()],
        "links": [_link(link, steady) for link in steady.links],
    }


def _core(core: CoreLoad) -> _Json:
    return {
        "name": core.subject,
        "column": core.tile.column,
        "row": core.tile.row,
        "load": core.busy,
        "load_at_most": core.at_most,
        "memory_stall": core.memory,
        **{key: core.waits.get(key) for key in _WAITS},
        "kernels": [
            {"name": name, "load": core.estimate * core.parts[name] if name in core.parts else None}
            for name in core.kernels
        ],
    }


def _link(link: LinkLoad, steady: Steady) -> _Json:
    running, peak = link.running, steady.stream_mb_per_s
    return {
        "name": link.name,
        "port": link.port and link.port.name,
        "column": link.tile and link.tile.column,
        "row": link.tile and link.tile.row,
        "load": link.busy,
        "running": running,
        "stalled": link.stalled,
        "mb_per_s": None if running is None or peak is None else running * peak,
        "measured": link.measured,
    }
