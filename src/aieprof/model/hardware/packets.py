"""Turns what a trace unit recorded into the packets that it sends."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.errors import AieprofError
from aieprof.formats.trace import encoder, packets
from aieprof.formats.trace.frames import Mode
from aieprof.formats.trace.words import Words
from aieprof.model.activity import Signal
from aieprof.model.hardware.physical import Activity
from aieprof.model.hardware.trace_unit import Launch, TraceState
from aieprof.model.hardware.unit import ModuleUnit
from aieprof.profile.event_runs import Cycles, EventRuns

PACKET_BYTES = 4 * packets.PACKET_WORDS
MAX_UNIT_FRAMES, MAX_FRAMES = 10_000_000, 50_000_000


class Packets(NamedTuple):
    words: Words
    """One row for each packet."""
    ready: Cycles
    """When each was complete, in order."""

    @classmethod
    def interleaved(cls, parts: Iterable["Packets"]) -> Self:
        none = (np.empty((0, packets.PACKET_WORDS), np.uint32), np.empty(0, np.int64))
        words, ready = map(np.concatenate, zip(none, *parts, strict=True))
        order = np.argsort(ready, kind="stable")
        return cls(words[order], ready[order])


def check_trace_size(states: Iterable[TraceState]) -> None:
    check_frames([sum(launch.frames for launch in state.launches) for state in states])


def check_frames(frames: Sequence[int]) -> None:
    """`frames` has a count for each unit."""
    if max(frames, default=0) > MAX_UNIT_FRAMES or sum(frames) > MAX_FRAMES:
        raise AieprofError(
            f"The trace is beyond the model's limits: {MAX_UNIT_FRAMES:,} frames from one unit, "
            f"and {MAX_FRAMES:,} from all. A slow port takes one for each word. "
            "Run fewer iterations, or trace fewer ports."
        )


def packets_of(activity: Activity, unit: ModuleUnit, state: TraceState) -> Packets:
    return Packets.interleaved(_launch_packets(activity, unit, each) for each in state.launches)


def sending(sent: Packets) -> Signal:
    """The cycles in which the packets cross the unit's switch port, a word at a time."""
    queued = packets.PACKET_WORDS * np.arange(len(sent.ready))
    starts = np.maximum.accumulate(sent.ready - queued) + queued
    return Signal.solid(starts, starts + packets.PACKET_WORDS)


def _launch_packets(activity: Activity, unit: ModuleUnit, launch: Launch) -> Packets:
    payload = _payload(activity, unit.tile, launch)
    source = packets.Unit(unit.tile, unit.module, launch.packet_type, launch.packet_id)
    words = encoder.interleave([(source, payload)]).reshape(-1, packets.PACKET_WORDS)
    return Packets(words, payload.cycles[packets.PAYLOAD_WORDS - 1 :: packets.PAYLOAD_WORDS])


def _payload(activity: Activity, tile: Tile, launch: Launch) -> encoder.Payload:
    start, end, timer = launch.start, launch.stop, launch.timer
    runs = _joined(launch.pieces)
    if launch.mode == Mode.EVENT_TIME:
        return encoder.encode_event_time(runs, start=start, end=end, timer=timer)
    if launch.mode == Mode.EVENT_PC:
        frames = _with_addresses(runs, *_program_counter(activity, tile))
        return encoder.encode_event_pc(*frames, start=start, end=end, timer=timer)
    # Execution trace has no public frame layout, so the stream only announces its mode.
    payload = encoder.encode_event_time(runs.only(0), start=start, end=end, timer=timer)
    payload.words[0] |= Mode.EXECUTION << 24
    return payload


def _joined(pieces: tuple[EventRuns, ...]) -> EventRuns:
    columns = zip(
        *((each.time, each.mask, each.period, each.count) for each in pieces), strict=True
    )
    return EventRuns(*map(np.concatenate, columns))


def _program_counter(activity: Activity, tile: Tile) -> tuple[Cycles, Cycles]:
    """The cycles at which it changes, and its values. It moves only at calls and returns."""
    calls = activity.calls(tile)
    program = activity.design.programs.get(tile)
    entry = np.array([each.address for each in program.symbols] if program else [], np.int64)
    # Where two changes share a cycle, the later in these lists holds.
    cycles = np.concatenate([[0], calls.start + 1, calls.end + 1, calls.start, calls.end])
    values = np.concatenate(
        [[0], entry[calls.symbol], calls.call_pc, calls.call_pc, calls.return_pc]
    )
    order = np.argsort(cycles, kind="stable")
    return cycles[order], values[order]


def _with_addresses(
    runs: EventRuns, changes: Cycles, values: Cycles
) -> tuple[Cycles, Cycles, Cycles, Cycles]:
    """The time, address, mask and length of each stretch in which neither of the two changes."""
    ends = runs.time + runs.count
    within_a_run = np.searchsorted(runs.time, changes) > np.searchsorted(ends, changes, "right")
    time = np.union1d(runs.time, changes[within_a_run])
    run = np.searchsorted(runs.time, time, "right") - 1
    count = np.minimum(ends[run], np.append(time[1:], ends[-1:])) - time
    pc = values[np.searchsorted(changes, time, "right") - 1]
    return time, pc, runs.mask[run].astype(np.int64), count
