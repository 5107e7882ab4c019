"""`Plan`: what to program into each module, and what to sample. It needs no metric set to apply.

Events are the upper-case names of `arch.events` for the module that holds them.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.metric_sets import Kind
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Direction, Port
from aieprof.profile.counters import Counter, LatencyPath
from aieprof.profile.event_runs import Cycles

NEVER = "NONE"


class CounterId(NamedTuple):
    tile: Tile
    module: Module
    number: int


@dataclass(frozen=True, slots=True)
class InUse:
    """What something else already holds in one module."""

    counters: frozenset[int] = frozenset()
    monitor_ports: frozenset[int] = frozenset()
    broadcast_channels: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class CounterSetup:
    number: int
    """The hardware counter."""
    start: str
    stop: str
    reset: str = NEVER
    event_value: int = 0


class ComboOp(IntEnum):
    AND = 0
    AND_NOT = 1
    OR = 2
    OR_NOT = 3


@dataclass(frozen=True, slots=True)
class Combo:
    inputs: tuple[str, str, str, str]
    """Events A to D."""
    ops: tuple[ComboOp, ComboOp, ComboOp]


@dataclass(frozen=True, slots=True)
class Broadcast:
    """An event that this module drives onto a channel. It must be blocked everywhere else."""

    channel: int
    event: str
    interface_columns: tuple[int, ...] = ()
    """The interface tiles that must hear it. With none, only the tile's own memory module must."""


class TraceMode(IntEnum):
    EVENT_TIME = 0
    EVENT_PC = 1
    EXECUTION = 2


@dataclass(frozen=True, slots=True)
class TraceUnit:
    """The packet id is always 0. A start delay is a counter whose event is `start`."""

    metric_set: str
    mode: TraceMode
    packet_type: int
    start: str
    stop: str
    slots: tuple[str, ...]
    """A memory module's `BROADCAST_n` is the event in its core's `broadcasts`."""
    flush: bool
    """Whether to fire `stop` by software at the end, so that the last packet leaves."""


@dataclass(slots=True)
class ModulePlan:
    """Everything to program in one module."""

    tile: Tile
    module: Module
    counters: list[CounterSetup] = field(default_factory=list)
    monitor_ports: dict[int, SwitchPort] = field(default_factory=dict)
    """By the n of `PORT_*_n`."""
    design_ports: dict[int, Port] = field(default_factory=dict)
    """In an interface tile, the design's port behind each of `monitor_ports`."""
    group_masks: dict[str, int] = field(default_factory=dict)
    """By group event."""
    s2mm_selection: tuple[int, ...] = ()
    """In a memory tile, the channels behind `DMA_S2MM_SEL0_*` and `DMA_S2MM_SEL1_*`."""
    mm2s_selection: tuple[int, ...] = ()
    edge_event: str | None = None
    """Edge detector 0 takes this event's rising edge, and detector 1 its falling edge."""
    combo: Combo | None = None
    broadcasts: list[Broadcast] = field(default_factory=list)
    trace: TraceUnit | None = None
    start_events: list[str] = field(default_factory=list)
    """To fire by software, in order, once every module of the plan is programmed."""


@dataclass(frozen=True, slots=True)
class Probe:
    """One series of samples: one row of each poll in XRT's CSV."""

    counter: CounterId
    event: str
    metric_set: str
    minus: CounterId | None = None
    """For a latency, the source's counter. The sample is the absolute difference."""
    port: SwitchPort | None = None
    direction: Direction | None = None
    byte_count: int | None = None
    latency: LatencyPath | None = None

    def sampled(self, values: Cycles, timer: Cycles, bd_bytes: int | None = None) -> Counter:
        """The probe with its samples, ready for `formats.counters.writer`."""
        return Counter(
            self.counter.tile,
            self.counter.module,
            self.event,
            values,
            timer,
            channel=None if self.port is None else self.port.number,
            port=self.port,
            metric_set=self.metric_set,
            direction=self.direction,
            bd_bytes=bd_bytes,
            byte_count=self.byte_count,
            latency=self.latency,
        )


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The events of one set that found no counter, or no trace resource, in one module."""

    kind: Kind
    tile: Tile
    module: Module
    metric_set: str
    events: tuple[str, ...]
    whole: bool
    """Nothing of the set is measured here."""


@dataclass(frozen=True, slots=True)
class Plan:
    geometry: Geometry
    modules: tuple[ModulePlan, ...]
    probes: tuple[Probe, ...]
    """In the order of XRT's CSV. Counters that serve trace or another counter have none."""
    shortfalls: tuple[Shortfall, ...]
    interval_us: int
    trace_buffer_bytes: int
    """For all trace streams together."""

    @property
    def traced(self) -> tuple[ModulePlan, ...]:
        return tuple(each for each in self.modules if each.trace)
