"""Whether a design can be the one that ran. All builds of an IRON program trace the same events."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from aieprof.analysis.steady.call_times import MOST_CALL_OVERHEAD
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.window import cycles_in
from aieprof.design.dataflow import Channel, Dataflow, transfer_bytes
from aieprof.notices import Notice

_MOST_CALLS = 4096
_REGULAR = 0.6
"""Of the steps between calls that stand out. So many of one length make a rhythm."""
_TOLERANCE = 0.15
"""For the calls that overruns lost, whose number is estimated."""


def design_contradictions(cores: Sequence[CoreTrace], flow: Dataflow | None) -> list[Notice]:
    """A warning if a core's calls, or the bytes through its ports, do not fit its loop."""
    if flow is None:
        return []
    longest = {core.calls.tile: core for core in sorted(cores, key=lambda core: len(core.calls))}
    checks = (chain(_wrong_rhythm(core), _wrong_volumes(core, flow)) for core in longest.values())
    if (first := next(chain.from_iterable(checks), None)) is None:
        return []
    name = Path(flow.design.origin).name if flow.design.origin else "The design"
    message = (
        f"{name} is probably not the build that ran. {first} The period, the kernels' names and "
        "all that follows from them would then be wrong. Give the MLIR of this very build."
    )
    return [Notice.warning("design-contradicted", message)]


def _wrong_rhythm(core: CoreTrace) -> Iterator[str]:
    """A turn's first call stands out, by being short or by the work before it."""
    if core.places is None:
        return
    starts, ends = core.calls.start[:_MOST_CALLS], core.calls.end[:_MOST_CALLS]
    short = 2 * (ends - starts) < np.median(ends - starts)
    late = np.append(False, core.stalls.work_between(ends[:-1], starts[1:]) >= MOST_CALL_OVERHEAD)
    steps = np.diff(core.places.numbers[:_MOST_CALLS][short | late])
    if not len(steps):
        return
    seen, stated = int(np.bincount(steps).argmax()), len(core.places.marked)
    regular = np.count_nonzero(steps == seen) >= max(_REGULAR * len(steps), 2)
    if regular and seen % stated and stated % seen:
        yield (
            f"By it, the loop of tile {core.calls.tile} repeats after {stated:,} marked calls, but "
            f"the capture repeats after {seen:,}."
        )


def _wrong_volumes(core: CoreTrace, flow: Dataflow) -> Iterator[str]:
    if core.places is None:
        return
    starts = core.places.starts
    turns = (len(starts) - 1) // len(core.places.marked)
    first, last = starts[[0, turns * len(core.places.marked)]]
    for trace in core.traces:
        lost = cycles_in((first, last), trace.gaps)
        for bit, slot in enumerate(trace.slots):
            end = flow.end_of(Channel(trace.tile, slot.port))
            needed = flow.loop_bytes(end) if end else None
            if not (end and needed and (slot.event or "").startswith("PORT_RUNNING")):
                continue
            words = trace.runs.cycles_within([1 << bit], np.array([first]), np.array([last]))[0, 0]
            moved, expected = int(words) * flow.stream_bytes, turns * needed
            # A DMA may be ahead of its core, or behind it, by all of its buffers.
            slack = _TOLERANCE * expected + (end.point.count or 2) * transfer_bytes(end.point)
            least = expected - slack - lost * flow.stream_bytes
            # A slot that never fires may only be set to watch another port.
            if moved and not least <= moved <= expected + slack:
                yield (
                    f"By it, the calls on tile {trace.tile} need {expected:,} bytes through "
                    f"{end.connection.name}, but {moved:,} went through that channel."
                )
