"""What holds each loop back, and the most that mending it could save."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aieprof.analysis.conclusions import Evidence
from aieprof.analysis.kernels.rows import CLEARLY_ABOVE, FindingRow, LoopRow, StallRow
from aieprof.analysis.kernels.slots import SLOT_WIDTHS
from aieprof.analysis.kernels.stalls import Cause
from aieprof.arch.generations import Tile
from aieprof.arch.vliw import InstructionSet
from aieprof.notices import counted, listed

_SMALLEST_GAIN = 0.02
"""A finding that could save less is not worth acting on."""
_FILL_SHARE = 0.15
"""Of a loop's time. Filling and draining its pipeline matters from here on."""
_AWAITED = {Cause.STREAM: "a stream", Cause.CASCADE: "the cascade", Cause.LOCK: "a lock"}


@dataclass(frozen=True, slots=True)
class LoopFacts:
    """A loop with no loop inside it, and what is needed to judge it."""

    row: LoopRow
    ii: int
    mean_bundles: float
    """Those that a trip runs, which are fewer than `ii` if a branch skips some."""
    trips: float | None
    entries: float | None
    total: float | None
    """The function's cycles, over the same calls as `trips` and `entries`."""
    instructions: InstructionSet | None
    stalls: Sequence[StallRow]
    """Those that its bundles cause."""

    @property
    def subject(self) -> str:
        function = f" of {self.row.function}" if self.row.function else ""
        return f"The loop at {self.row.place}{'' if self.row.line else function}"

    @property
    def slot_bound(self) -> int | None:
        """The II that the slots allow: the compiler's figure, or else our count."""
        use = self.row.per_trip
        return self.row.resource_bound or (use.bound if use else None)

    def stalled(self, *causes: Cause) -> tuple[int, StallRow | None]:
        """The cycles that it loses to these causes, and the stall that has most of them."""
        stalls = [stall for stall in self.stalls if stall.cause in causes]
        worst = max(stalls, key=lambda stall: stall.cycles, default=None)
        return sum(stall.cycles for stall in stalls), worst

    def share(self, cycles: float, times: float | None) -> float | None:
        if times is None or not self.total:
            return None
        return min(max(cycles * times / self.total, 0), 1)

    def finding(
        self, rule: str, message: str, advice: str, gain: float | None, **figures: float | None
    ) -> FindingRow:
        evidence = tuple(
            Evidence(name.replace("_", " "), value, _unit(name), self.row.tile)
            for name, value in {"scheduled_II": self.ii, **figures}.items()
            if value is not None
        )
        subject = f"{self.row.function or 'loop'}, {self.row.place}"
        return FindingRow(
            rule,
            subject,
            f"{self.subject} {message}",
            evidence,
            advice,
            gain,
            tile=self.row.tile,
            function=self.row.function,
            start_pc=self.row.start_pc,
        )


def loop_findings(loop: LoopFacts) -> Iterator[FindingRow]:
    # A scalar loop's schedule is beside the point, so that finding stands for those on it.
    schedule = _scalar(loop) or _branching(loop)
    if loop.row.straight:
        schedule = schedule or _dependence(loop) or _not_pipelined(loop) or _one_slot(loop)
    for finding in (schedule, _few_trips(loop), _spills(loop), _one_bank(loop), _waits(loop)):
        if finding and (finding.gain is None or finding.gain >= _SMALLEST_GAIN):
            yield finding


def emulated_float(
    tile: Tile | None, function: str, helpers: Sequence[str], share: float | None
) -> FindingRow:
    return FindingRow(
        "emulated-float",
        function,
        f"{function} does floating point in software: it calls {listed(helpers)}.",
        () if share is None else (Evidence("share of its cycles", share, "fraction"),),
        "Use the vector unit, even for one value (aie::mul, aie::div, aie::inv, aie::lt), write "
        "constants as 1.0f so that nothing becomes a double, or use fixed point.",
        share,
        tile=tile,
        function=function,
    )


def _scalar(loop: LoopFacts) -> FindingRow | None:
    use = loop.row.per_trip
    if not (use and use.scalar_bytes and loop.instructions) or use.vector_operations or use.calls:
        return None
    vector_bytes = loop.instructions.vector_bytes
    length = counted(loop.ii, "cycle" if loop.row.straight else "bundle")
    return loop.finding(
        "scalar-loop",
        f"is scalar: it {use.work()} in {length}, while one vector load or store moves "
        f"{vector_bytes} bytes in a cycle.",
        "Work on whole vectors, with aie::load_v, aie::store_v or a vector iterator. Mark the "
        "pointers __restrict, so that trips can overlap.",
        loop.share(loop.mean_bundles - use.scalar_bytes / 2 / vector_bytes, loop.trips),
        bytes_a_trip=use.scalar_bytes,
    )


def _branching(loop: LoopFacts) -> FindingRow | None:
    use = loop.row.per_trip
    if use is None or loop.row.straight or loop.ii < CLEARLY_ABOVE * use.bound:
        return None
    return loop.finding(
        "loop-not-pipelined",
        f"is not pipelined, since its body has a {'call' if use.calls else 'branch'}. The body has "
        f"{loop.ii} bundles, and its slots would allow {use.bound}.",
        "Inline what it calls, and turn its conditions into aie::select or move them out of it.",
        loop.share(loop.mean_bundles - use.bound, loop.trips),
        lower_bound=use.bound,
    )


def _dependence(loop: LoopFacts) -> FindingRow | None:
    critical, bound = loop.row.critical_cycle, loop.slot_bound
    if not critical or not bound or critical < CLEARLY_ABOVE * bound:
        return None
    if loop.ii >= CLEARLY_ABOVE * critical:
        return None
    return loop.finding(
        "loop-dependence",
        f"is held by a dependence: each trip needs a result of the one before, {critical} cycles "
        f"later. It takes {loop.ii} cycles a trip, and its slots would allow {bound}.",
        "Keep several independent accumulators, and mark pointers __restrict so that a store does "
        "not hold up the next trip's loads.",
        loop.share(loop.ii - bound, loop.trips),
        critical_cycle=critical,
        resource_bound=bound,
    )


def _not_pipelined(loop: LoopFacts) -> FindingRow | None:
    row, bound = loop.row, max(loop.slot_bound or 0, loop.row.critical_cycle or 0)
    folded = row.folded_iterations
    overlapped = bool(folded) if folded is not None else row.prologue_bundles != 0
    idle = row.per_trip is None or 4 * row.per_trip.empty_bundles >= loop.ii
    if overlapped or not bound or loop.ii < CLEARLY_ABOVE * bound:
        return None
    if row.critical_cycle is None and not idle:
        return None
    limit = "its bounds" if row.critical_cycle else "its slots"
    return loop.finding(
        "loop-not-pipelined",
        f"is not pipelined: a trip ends before the next starts. It takes {loop.ii} cycles a trip, "
        f"and {limit} would allow {bound}.",
        "Mark pointers __restrict, and state the fewest trips: chess_prepare_for_pipelining with "
        "chess_loop_range for Chess, or a min_iteration_count pragma for Peano.",
        loop.share(loop.ii - bound, loop.trips),
        lower_bound=bound,
    )


_SLOT_ADVICE = {
    "load": "Reuse each loaded vector in more multiplies, by computing several outputs in a trip.",
    "store": "Keep partial results in accumulators, and store each result once, in a narrow type.",
    "scalar": "Step pointers instead of computing indices, and move invariant work out.",
}


def _one_slot(loop: LoopFacts) -> FindingRow | None:
    """Only for loops that multiply, and not in every cycle: those are at their peak."""
    use = loop.row.per_trip
    if use is None or not use.vector_multiplies:
        return None
    (needed, slot), (next_needed, _), *_ = sorted(
        ((cycles, slot) for slot, cycles in use.cycles_by_slot.items()), reverse=True
    )
    floor = max(next_needed, loop.row.critical_cycle or 0)
    if slot not in _SLOT_ADVICE or needed * CLEARLY_ABOVE <= loop.ii or needed <= floor:
        return None
    slots = f"{slot} slot{'s' if SLOT_WIDTHS[slot] > 1 else ''}"
    return loop.finding(
        "loop-slot-bound",
        f"is bound by the {slots}, busy in {needed} of its {loop.ii} cycles a trip. It multiplies "
        f"in only {use.vector_multiplies}.",
        _SLOT_ADVICE[slot],
        loop.share(loop.ii - floor, loop.trips),
        slot_cycles=needed,
    )


def _few_trips(loop: LoopFacts) -> FindingRow | None:
    fill, trips = loop.row.fill_cycles, loop.row.source_trips_per_entry
    if not fill or not trips or fill < _FILL_SHARE * (fill + trips * loop.ii):
        return None
    return loop.finding(
        "loop-few-trips",
        f"has too few trips for its prologue and epilogue: they add {fill} cycles to the "
        f"{trips * loop.ii:,.0f} of its {trips:,.0f} trips.",
        "Give it more trips, with a larger block or by merging it with the loop around it, or "
        "unroll it fully.",
        loop.share(fill, loop.entries),
        fill_cycles=fill,
        trips=trips,
    )


def _spills(loop: LoopFacts) -> FindingRow | None:
    use = loop.row.per_trip
    if use is None or not use.stack_accesses:
        return None
    # Each frees its own cycle, and the empty ones in which the loop may be waiting for it.
    latency = loop.instructions.load_latency if loop.instructions else loop.ii
    waiting = min(use.empty_bundles, use.stack_accesses * (latency - 1))
    saved = min(use.stack_accesses + waiting, loop.mean_bundles - max(use.vector_multiplies, 1))
    return loop.finding(
        "loop-spills",
        f"goes to the stack {counted(use.stack_accesses, 'time')} a trip, for values that do not "
        "fit in registers or for a local array.",
        "Keep fewer vectors and accumulators alive at once: unroll less, or split the loop.",
        loop.share(saved, loop.trips),
        stack_accesses=use.stack_accesses,
    )


def _one_bank(loop: LoopFacts) -> FindingRow | None:
    cycles, worst = loop.stalled(Cause.MEMORY)
    if worst is None:
        return None
    message = f"loses {counted(cycles, 'cycle')} to memory conflicts"
    if worst.assembly and ";" in worst.assembly:
        what = listed(worst.buffers) if len(worst.buffers) > 1 else "two addresses"
        message += f": the bundle at {worst.cause_pc} accesses {what} at once, probably in one bank"
    elif worst.buffers:
        message += f", most of them on {worst.buffers[0]}"
    return loop.finding(
        "loop-bank-conflict",
        f"{message}.",
        "Put the buffers in different banks, with adf::not_equal or location constraints in ADF, "
        "or with mem_bank in mlir-aie.",
        loop.share(cycles, 1 if loop.row.trips else None),
        memory_stall_cycles=cycles,
    )


def _waits(loop: LoopFacts) -> FindingRow | None:
    cycles, worst = loop.stalled(*_AWAITED)
    if worst is None:
        return None
    operation = f" ({worst.assembly})" if worst.assembly else ""
    return loop.finding(
        "loop-waits",
        f"waits for {counted(cycles, 'cycle')}, mostly for {_AWAITED[worst.cause]}{operation}.",
        "A better schedule does not shorten that. Speed up the other end, which aieprof report "
        "can name.",
        loop.share(cycles, 1 if loop.row.trips else None),
        waiting_cycles=cycles,
    )


def _unit(name: str) -> str:
    return {"trips": "trips", "stack_accesses": "accesses", "bytes_a_trip": "bytes"}.get(
        name, "cycles"
    )
