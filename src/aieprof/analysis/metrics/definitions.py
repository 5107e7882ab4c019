"""Every metric: its stable name, unit, formula and arithmetic. docs/metrics.md is made from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from aieprof.analysis.metrics.counted import COUNTED, Counted
from aieprof.analysis.metrics.rates import overall_rate, rate_while_moving
from aieprof.analysis.metrics.readings import Readings
from aieprof.analysis.metrics.stopwatches import stopped_value
from aieprof.analysis.rows import STALL_EVENTS
from aieprof.arch.generations import Module, Traits
from aieprof.profile.counters import BYTE_COUNT, LATENCY, Counter


@dataclass(frozen=True, slots=True)
class Hardware:
    traits: Traits
    clock_mhz: float | None


Arithmetic = Callable[[Readings, Hardware], float | None]


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    unit: str
    events: tuple[str, ...]
    """Event families. The metric belongs to the pass that has the first."""
    formula: str
    compute: Arithmetic
    needs_timer: bool = False
    across_passes: bool = False
    """Whether the events after the first may come from other passes."""
    modules: tuple[Module, ...] = tuple(Module)


def plain_metrics(counted: Counted) -> Iterator[Definition]:
    """The total and, for a time, its share of the capture."""
    event, events, modules = counted.event, (counted.event,), counted.modules
    yield Definition(
        f"{counted.stem}_cycles" if counted.is_time else counted.stem,
        "cycles" if counted.is_time else "count",
        events,
        event,
        lambda readings, _: readings.own[event].total,
        modules=modules,
    )
    if counted.is_time:
        yield Definition(
            f"{counted.stem}_share_of_elapsed",
            "fraction",
            events,
            f"{event} / elapsed",
            lambda readings, _: overall_rate(readings.own[event]),
            needs_timer=True,
            modules=modules,
        )


def _ratio(
    name: str, events: tuple[str, ...], formula: str, parts: Callable[..., tuple[float, float]]
) -> Definition:
    def compute(readings: Readings, _: Hardware) -> float | None:
        part, whole = parts(*readings.counts(events))
        return _fraction(part, whole)

    return Definition(name, "fraction", events, formula, compute, across_passes=True)


_READ_SKEW = 0.01
"""Counters are read one after another, so a part may seem slightly larger than its whole."""


def _fraction(part: float, whole: float) -> float | None:
    if whole <= 0 or not -_READ_SKEW <= part / whole <= 1 + _READ_SKEW:
        return None
    return min(max(part / whole, 0.0), 1.0)


def _idle_share(readings: Readings, _: Hardware) -> float | None:
    running, stalled = (overall_rate(readings.own[e]) for e in ("PORT_RUNNING", "PORT_STALLED"))
    return None if running is None or stalled is None else _fraction(1 - running - stalled, 1)


def _idle_cycles(readings: Readings, hardware: Hardware) -> int | None:
    share, elapsed = _idle_share(readings, hardware), readings.own["PORT_RUNNING"].elapsed_cycles
    return None if share is None or elapsed is None else round(share * elapsed)


def _flow(
    prefix: str,
    event: str,
    width_text: str,
    width: Callable[[Counter, Traits], int | None],
    modules: tuple[Module, ...] = tuple(Module),
) -> Iterator[Definition]:
    """Bytes and both throughputs, for an event that stands for a fixed number of bytes."""

    def size(readings: Readings, hardware: Hardware) -> int | None:
        counter = readings.own[event]
        each = width(counter, hardware.traits)
        return None if each is None else counter.total * each

    def throughput(rate_of: Callable[[Counter], float | None]) -> Arithmetic:
        def compute(readings: Readings, hardware: Hardware) -> float | None:
            counter = readings.own[event]
            rate, each, mhz = rate_of(counter), width(counter, hardware.traits), hardware.clock_mhz
            return None if rate is None or each is None or mhz is None else rate * each * mhz

        return compute

    amount = f"{event} * {width_text}"
    yield Definition(f"{prefix}bytes", "bytes", (event,), amount, size, modules=modules)
    for name, span, rate_of in (
        ("throughput_mb_s", "elapsed", overall_rate),
        ("throughput_while_running_mb_s", "flowing", rate_while_moving),
    ):
        formula = f"{amount} * clock / {span}"
        yield Definition(
            prefix + name, "MB/s", (event,), formula, throughput(rate_of), True, modules=modules
        )


def _stream_flow(prefix: str, event: str) -> Iterator[Definition]:
    return _flow(prefix, event, "stream width", lambda _, traits: traits.stream_bytes)


def _core_stream_flow(prefix: str, event: str) -> Iterator[Definition]:
    return _flow(prefix, event, "core stream width", lambda _, traits: traits.core_stream_bytes)


def _cascade_flow(prefix: str, event: str) -> Iterator[Definition]:
    return _flow(prefix, event, "cascade width", lambda _, traits: traits.cascade_bytes)


def _bd_flow(event: str) -> Iterator[Definition]:
    return _flow("", event, "BD size", lambda counter, _: counter.bd_bytes, (Module.MEMORY,))


def _transferred(readings: Readings, _: Hardware) -> int | None:
    counter = readings.own[BYTE_COUNT]
    return counter.byte_count if stopped_value(counter) else None


def _transfer_throughput(readings: Readings, hardware: Hardware) -> float | None:
    size, mhz = _transferred(readings, hardware), hardware.clock_mhz
    return size * mhz / readings.own[BYTE_COUNT].total if size and mhz else None


def _latency_ns(readings: Readings, hardware: Hardware) -> float | None:
    cycles, mhz = stopped_value(readings.own[LATENCY]), hardware.clock_mhz
    return cycles * 1000 / mhz if cycles and mhz else None


_BUSY = "(ACTIVE - GROUP_CORE_STALL)"
_IDLE = "elapsed - PORT_RUNNING - PORT_STALLED"
_PORT = ("PORT_RUNNING", "PORT_STALLED")

DERIVED = (
    _ratio(
        "active_utilisation",
        ("GROUP_CORE_STALL", "ACTIVE"),
        f"{_BUSY} / ACTIVE",
        lambda stall, active: (active - stall, active),
    ),
    _ratio(
        "vector_utilisation",
        ("INSTR_VECTOR", "ACTIVE", "GROUP_CORE_STALL"),
        f"INSTR_VECTOR / {_BUSY}",
        lambda vector, active, stall: (vector, active - stall),
    ),
    *(
        _ratio(f"{kind}_share_of_active", (event, "ACTIVE"), f"{event} / ACTIVE", lambda *n: n[:2])
        for kind, event in STALL_EVENTS.items()
    ),
    *_core_stream_flow("stream_read_", "INSTR_STREAM_GET"),
    *_core_stream_flow("stream_write_", "INSTR_STREAM_PUT"),
    *_cascade_flow("cascade_read_", "INSTR_CASCADE_GET"),
    *_cascade_flow("cascade_write_", "INSTR_CASCADE_PUT"),
    *_stream_flow("", "PORT_RUNNING"),
    *_bd_flow("DMA_S2MM_FINISHED_BD"),
    *_bd_flow("DMA_MM2S_FINISHED_BD"),
    Definition("idle_cycles", "cycles", _PORT, _IDLE, _idle_cycles, needs_timer=True),
    Definition(
        "idle_share_of_elapsed", "fraction", _PORT, f"({_IDLE}) / elapsed", _idle_share, True
    ),
    _ratio(
        "acceptance",
        _PORT,
        "PORT_RUNNING / (PORT_RUNNING + PORT_STALLED)",
        lambda running, stalled: (running, running + stalled),
    ),
    Definition(
        "transfer_cycles",
        "cycles",
        (BYTE_COUNT,),
        "From the first word until the bytes have passed",
        lambda readings, _: stopped_value(readings.own[BYTE_COUNT]),
    ),
    Definition("bytes", "bytes", (BYTE_COUNT,), "The byte count of the settings", _transferred),
    Definition(
        "throughput_mb_s",
        "MB/s",
        (BYTE_COUNT,),
        "bytes * clock / transfer_cycles",
        _transfer_throughput,
    ),
    Definition(
        "latency_cycles",
        "cycles",
        (LATENCY,),
        "From a word at the source port to the same word at the destination",
        lambda readings, _: stopped_value(readings.own[LATENCY]),
    ),
    Definition("latency_ns", "ns", (LATENCY,), "latency_cycles / clock", _latency_ns),
)


@cache
def definitions_for(module: Module, event: str) -> tuple[Definition, ...]:
    """The metrics that belong to an event family. One that no set counts gives its total alone."""
    known = (each for each in COUNTED if each.event == event and module in each.modules)
    stem = event.lower().replace("..", "_to_")
    counted = next(known, Counted(event, f"{stem}_count", "", is_time=False))
    plain = () if event in (BYTE_COUNT, LATENCY) else plain_metrics(counted)
    return (*plain, *(d for d in DERIVED if d.events[0] == event and module in d.modules))
