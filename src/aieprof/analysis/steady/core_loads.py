"""A core's load: the share of the period in which it does not wait for anything else."""

from collections.abc import Mapping
from dataclasses import dataclass

from aieprof.analysis.steady.call_times import (
    LOCK_CYCLES,
    WAIT_KEYS,
    CoreCalls,
    inner_waits,
    main_cycles,
)
from aieprof.analysis.steady.observation import IN_CALLS, STALLED_IN_CALLS, Observation
from aieprof.arch.generations import Tile
from aieprof.design.core_loops import Verb
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Access
from aieprof.model.constants import CALL_CYCLES


@dataclass(frozen=True, slots=True)
class CoreLoad:
    """Shares of the period. Memory stalls count as busy, since no other core causes the wait."""

    tile: Tile
    kernels: tuple[str, ...]
    busy: float | None
    """What is certain. None if a kind of wait was not measured."""
    at_most: float
    """With every cycle that could be work or a memory stall."""
    memory: float | None
    """Memory stalls."""
    waits: Mapping[str, float]
    """The measured ones of `lock_stall`, `stream_stall` and `cascade_stall`, or else `stall`."""
    conflicts: float | None
    """Bank conflicts in the memories that it uses. Not each of them stalls a core."""
    calls: CoreCalls
    parts: Mapping[str, float]
    """Each kernel's fraction of `in_kernels`. One that the data does not tell apart is absent."""
    waits_for: Mapping[tuple[str, ...], float]
    """Its lock stalls, longest first, each by the connections of which one was waited for."""
    stands_for: tuple[Tile, ...] = ()
    """The cores that were not observed, and run the same program on the same sizes."""

    @property
    def estimate(self) -> float:
        """`busy` or, where that is not known, `at_most`."""
        return self.at_most if self.busy is None else self.busy

    @property
    def in_kernels(self) -> float:
        """The part of `estimate` that lies inside calls, and not in the code between them."""
        between, call = self.calls.between, self.calls.typical
        return self.estimate * (call.busy / (call.busy + between) if between and call else 1)

    @property
    def between_calls(self) -> float:
        """The rest of `estimate`: the work outside its calls."""
        return self.estimate - self.in_kernels

    def kernel_load(self, kernel: str) -> float | None:
        """The share of the period in which one of its kernels works, if that is known."""
        return self.in_kernels * self.parts[kernel] if kernel in self.parts else None

    @property
    def subject(self) -> str:
        """The name of its heaviest kernel. Failing that, of its function or its tile."""
        if self.parts:
            return max(self.parts, key=self.parts.__getitem__)
        return self.calls.function if self.calls.function and not self.kernels else self.place

    @property
    def place(self) -> str:
        return f"tile {self.tile}"

    def may_wait(self, access: Access, least: float) -> bool:
        """Whether it waits on that kind of connection for at least this share, as far as known."""
        return self.waits.get(WAIT_KEYS[access], self.waits.get("stall", 1.0)) >= least


def core_load(tile: Tile, seen: Observation, flow: Dataflow | None) -> CoreLoad:
    """The load that a core's shares prove, given the ways in which its kernels can wait."""
    shares, calls = seen.cores[tile], seen.calls.get(tile, CoreCalls())
    kernels = [kernel.name for kernel in flow.design.kernels_at(tile)] if flow else []
    ends = flow.ends_at(tile) if flow else []
    inner, main = {"stream_stall", "cascade_stall"}, CALL_CYCLES + 2 * LOCK_CYCLES
    if flow and ends:
        inner = {key for name in kernels for key in inner_waits(flow, name)}
        main = sum(flow.calls_per_loop(name) * main_cycles(flow, name) for name in kernels)
    waits = {key: shares[key] for key in WAIT_KEYS.values() if key in shares}
    active, memory = shares.get("active", 1.0), shares.get("memory_stall")
    memories = {end.point.memory for end in ends if end.point.memory} or {tile}
    conflicts = [seen.conflicts[each] for each in memories if each in seen.conflicts]

    loop = flow.core_loops.get(tile) if flow else None
    # Time in calls bounds a core's work, unless much of its code lies outside the markers.
    unmarked = loop is not None and (loop.inline_loops or len(calls.kernels) < len(kernels))
    timed = IN_CALLS in shares and not unmarked

    at_most = active - sum(waits.values())
    if timed and "lock_stall" not in waits:
        period = seen.periods.get(tile)
        at_most = min(at_most, shares[IN_CALLS] + (main / period if period else 0))
    busy: float | None = None
    if waits.keys() >= inner and ("lock_stall" in waits or timed):
        # Every wait is accounted for, so any other stall is a memory stall.
        busy = at_most
        if not waits and "stall" not in shares:
            memory = shares.get(STALLED_IN_CALLS)
        elif memory is None and "stall" in shares and timed:
            memory = max(at_most - (active - shares["stall"]), 0)
    elif "stall" in shares:
        busy = min(active - shares["stall"] + (memory or 0), at_most)
        if memory is not None:
            at_most = busy
        elif len(conflicts) == len(memories):
            at_most = min(at_most, busy + sum(conflicts))
    elif STALLED_IN_CALLS in shares:
        busy = at_most - shares[STALLED_IN_CALLS]
    if not waits and "stall" in shares:
        waits = {"stall": shares["stall"]}
    lock_stall = waits.get("lock_stall", 0)
    waits_for = {names: part * lock_stall for names, part in seen.waits_for.get(tile, {}).items()}
    if loop and calls.marked and busy is not None and "lock_stall" not in waits:
        waits_for = {tuple(dict.fromkeys(loop.names(Verb.ACQUIRE))): _fraction(1 - busy)}
    return CoreLoad(
        tile,
        tuple(kernels),
        None if busy is None else _fraction(busy),
        _fraction(at_most),
        memory,
        waits,
        sum(conflicts) if conflicts else None,
        calls,
        _parts(kernels, calls, flow) if flow else {},
        waits_for,
    )


def _parts(kernels: list[str], calls: CoreCalls, flow: Dataflow) -> dict[str, float]:
    if len(kernels) == 1:
        return {kernels[0]: 1.0}
    if not (calls.marked or calls.kernels.keys() >= set(kernels)):
        return {}
    cycles = {name: call.busy * flow.calls_per_loop(name) for name, call in calls.kernels.items()}
    total = sum(cycles.values()) or 1
    return {name: own / total for name, own in cycles.items()}


def _fraction(share: float) -> float:
    return min(max(share, 0.0), 1.0)
