"""How a run ended: which cores and ports were stuck, and how far each kernel had come."""

from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from aieprof.analysis.figures import Figures
from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_KEYS, STALL_EVENTS
from aieprof.analysis.steady.from_counters import counted_channel
from aieprof.analysis.steady.observation import channel_state
from aieprof.analysis.steady.traced_shares import traced_channel
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Channel
from aieprof.profile.counters import Counter
from aieprof.profile.traces import Slot, Trace

if TYPE_CHECKING:
    from aieprof.profile.status import TileStatus

_THROUGHOUT = 0.995
"""Of the run's end. A stall that fills this much of it was not interrupted by work."""
_SHORTEST = 1000
"""Cycles. A wait at the end must also outlast two periods before it counts as stuck."""
_MOST_PERIODS = 20
"""A wait of so many periods is no slow iteration, however long the run."""
_PART_OF_RUN = 5
"""The end of a run is its last fifth."""
_HUNG_TOTAL = 0.6
"""Without samples, only totals show a hang: the host waits for longer than the graph ran."""
_STUCK_TOTAL = 0.98
"""The same, where no file says that the run hung, so that it may only have been slow."""


@dataclass
class HangState:
    stalls: dict[Tile, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The stuck cores, each with the keys of the stalls that lasted to the end."""
    watched: set[Tile] = field(default_factory=set)
    """The cores on which every kind of wait would have been seen."""
    blocked: set[Channel] = field(default_factory=set)
    """Those with a word that was never taken."""
    depth: dict[Tile, int] = field(default_factory=dict)
    """Calls that had not returned, `main` included."""
    cycles: int = 0
    """For how long, at least, nothing moved."""
    sampled: bool = True
    """False if only totals were counted, in which a slow run looks like a stuck one."""
    tiles: Mapping[Tile, "TileStatus"] = field(default_factory=dict)
    """What a dump or a message adds: which way a core waits, and the locks."""
    outputs_drain: bool = False
    """True in a simulator, whose data files take whatever comes."""


def hang_state(figures: Figures, *, hung: bool) -> HangState:
    """What was stuck at the end. `hung` says that the run is known not to have finished."""
    state = HangState()
    period = figures.period.cycles * figures.period.pattern if figures.period else 0
    last_launch = {trace.pass_index: 0 for trace in figures.profile.traces}
    for trace in figures.profile.traces:
        last_launch[trace.pass_index] = max(last_launch[trace.pass_index], trace.launch)
    for trace in figures.profile.traces:
        if trace.launch == last_launch[trace.pass_index]:
            _add_trace(state, trace, 0 if hung else period)
    traced = set(state.watched)
    for counter, cycles in _stuck_counters(figures.profile.counters, state, hung):
        if counter.event in ANY_STALL_EVENTS and counter.tile not in traced:
            state.stalls[counter.tile].add(SHARE_KEYS[counter.event])
            state.cycles = max(state.cycles, cycles)
        elif channel_state(counter.event, counter.module) == "stalled":
            state.blocked.add(counted_channel(counter))
    return state


def _add_trace(state: HangState, trace: Trace, period: float) -> None:
    tail = trace.cycles // _PART_OF_RUN
    if period:
        tail = min(tail, round(_MOST_PERIODS * period))
    tail = max(tail, _SHORTEST, round(2 * period))
    if trace.mask_of(*STALL_EVENTS.values()).bit_count() == len(STALL_EVENTS):
        state.watched.add(trace.tile)
    if tail > trace.cycles:
        return
    for slot in _stalled_throughout(trace, tail):
        if slot.event in ANY_STALL_EVENTS:
            state.stalls[trace.tile].add(SHARE_KEYS[slot.event])
            state.cycles = max(state.cycles, tail)
        else:
            state.blocked.add(traced_channel(trace.tile, slot))
    if trace.mask_of("INSTR_CALL") and trace.mask_of("INSTR_RETURN") and not trace.gaps:
        totals = Tally[str | None]()
        for slot, cycles in zip(trace.slots, trace.runs.slot_cycles(), strict=False):
            totals[slot.event] += cycles
        state.depth[trace.tile] = totals["INSTR_CALL"] - totals["INSTR_RETURN"]


def _stalled_throughout(trace: Trace, tail: int) -> list[Slot]:
    """The stalls of the core or of a channel that fill the trace's last cycles."""
    least = _THROUGHOUT * tail
    stalls = {
        1 << bit: slot
        for bit, (slot, total) in enumerate(
            zip(trace.slots, trace.runs.slot_cycles(), strict=False)
        )
        if total >= least and slot.event and not slot.unmasked
        if slot.event in ANY_STALL_EVENTS or channel_state(slot.event, trace.module) == "stalled"
    }
    if not stalls:
        return []
    end = np.array([trace.end])
    at_end = trace.runs.cycles_within(list(stalls), end - tail, end)[:, 0]
    return [slot for slot, cycles in zip(stalls.values(), at_end, strict=True) if cycles >= least]


def _stuck_counters(
    counters: Sequence[Counter], state: HangState, hung: bool
) -> Iterator[tuple[Counter, int]]:
    """Those that counted every cycle of the last part of their pass, with its length."""
    for counter in counters:
        timer = counter.timer
        if timer is None or len(timer) < 2 or not counter.total:
            continue
        if counter.event not in ANY_STALL_EVENTS and "STALLED" not in counter.event:
            continue
        tail = max((timer[-1] - timer[0]) // _PART_OF_RUN, _SHORTEST)
        since = max(int(np.searchsorted(timer, timer[-1] - tail, "right")) - 1, 0)
        cycles = int(timer[-1] - timer[since])
        share = (counter.total - counter.values[since]) / max(cycles, 1)
        if share >= _THROUGHOUT:
            yield counter, cycles
        elif since == 0 and share >= (_HUNG_TOTAL if hung else _STUCK_TOTAL):
            state.sampled = False
            yield counter, round(share * cycles)
