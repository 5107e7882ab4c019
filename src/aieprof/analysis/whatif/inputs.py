"""`Inputs`: the user's design, and every number that the model needs beyond it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

from aieprof.design.dataflow import Dataflow, endpoints
from aieprof.design.structure import (
    Access,
    Connection,
    Design,
    Endpoint,
    Kernel,
    Port,
    PortKind,
    PortTasks,
)
from aieprof.errors import AieprofError
from aieprof.model.spec.schema import Spec
from aieprof.model.system import machine_limits


class CannotModelError(AieprofError):
    """The design or the run lacks something that a model needs, or has something that it lacks."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)

    def __str__(self) -> str:
        return "No prediction: {}. {}".format(*self.args)


class Key(StrEnum):
    CYCLES = "cycles"
    """Of one call, without stalls."""
    MEMORY_STALL = "memory_stall"
    BETWEEN_CALLS = "between_calls"
    COUNT = "count"
    FIFO_DEPTH = "fifo_depth"
    BYTES = "bytes"
    """What a connection carries in an iteration, where its ends do not say."""
    WIDTH_BITS = "width_bits"
    CLOCK_MHZ = "clock_mhz"
    MB_PER_S = "mb_per_s"
    ROW_BYTES = "row_bytes"
    PITCH_BYTES = "pitch_bytes"
    TASKS = "tasks"
    DDR_MB_PER_S = "ddr_mb_per_s"
    ROW_NS = "row_ns"
    TASK_CYCLES = "task_cycles"
    LAUNCH_US = "launch_us"


USUAL_ITERATIONS = 32
"""The length of a launch, where the design does not say."""
SYSTEM = "system"
"""The name under which the machine's limits are set, as in a design file."""
SYSTEM_KEYS = (Key.DDR_MB_PER_S, Key.ROW_NS, Key.TASK_CYCLES, Key.LAUNCH_US)


class Origin(StrEnum):
    TRACE = "trace"
    SIMULATOR = "simulator profile"
    COUNTERS = "counters"
    TRAFFIC = "measured traffic"
    SAME_FUNCTION = "same function elsewhere"
    DESIGN_FILE = "design file"
    BUILD = "build"
    UNMARKED = "no markers, so in between_calls"
    SCHEDULE = "static schedule"
    DEFAULT = "device's default"
    CALIBRATED = "fitted to the run"
    LIFTED = "left out, as the run beat it"
    ASSUMED = "assumed"
    GIVEN = "--assume"
    CHANGED = "--set"


@dataclass(frozen=True, slots=True)
class Setting:
    """One number of one kernel, connection, shared buffer or port, or of the machine."""

    name: str
    key: Key
    value: float
    origin: Origin = Origin.CHANGED

    def __str__(self) -> str:
        return f"{self.name}.{self.key}={self.value:.10g}"


@dataclass(frozen=True)
class Inputs:
    design: Design
    settings: Mapping[tuple[str, Key], Setting] = field(default_factory=dict)
    paced_by: tuple[str, ...] = ()
    """The kernels whose calls gave the measured period. Empty if something else did."""
    iterations: int | None = None
    """Of one launch, in place of what the runtime sequence says."""

    def written_spec(self) -> Spec | None:
        """The model with the settings made, where a design file states it and `build` need not."""
        return None

    def having(self, settings: Iterable[Setting]) -> Self:
        """These inputs with more settings, which replace any of the same name and key."""
        return replace(self, settings={**self.settings, **{(s.name, s.key): s for s in settings}})

    def given(self, name: str, key: Key) -> float | None:
        setting = self.settings.get((name, key))
        return setting.value if setting else None

    def value(self, name: str, key: Key) -> float | None:
        """The setting, or else what the design says."""
        given = self.given(name, key)
        return self.stated[key].get(name) if given is None else given

    def buffer_ends(self, connection: Connection) -> list[Endpoint]:
        """Those whose buffers lie with a kernel."""
        ends = endpoints(connection)
        return [end for end in ends if end.access is Access.BUFFER and end.node in self.kernels]

    @property
    def kernels(self) -> dict[str, Kernel]:
        return self.flow.kernels

    @cached_property
    def stated(self) -> dict[Key, dict[str, float | None]]:
        """By key, everything that has one, with the design's value."""
        design = self.design
        plios = [port for port in design.ports if port.kind is PortKind.PLIO]
        gmios = {port.name: port.tasks for port in design.ports if port.kind is PortKind.GMIO}
        machine = machine_limits(self.flow)
        routed = filter(self.flow.is_routed, design.connections)
        counts: dict[str, float | None] = {each.name: each.count for each in design.shared_buffers}
        for connection in design.connections:
            if ends := self.buffer_ends(connection):
                counts[connection.name] = min(end.count or 2 for end in ends)
        return {
            Key.CYCLES: dict.fromkeys(self.kernels),
            Key.MEMORY_STALL: dict.fromkeys(self.kernels, 0),
            Key.BETWEEN_CALLS: dict.fromkeys(self.kernels),
            Key.COUNT: counts,
            Key.FIFO_DEPTH: {c.name: c.fifo_depth or 0 for c in routed},
            Key.BYTES: {c.name: None for c in design.connections if self._size_is_open(c)},
            Key.WIDTH_BITS: {port.name: port.width_bits for port in plios},
            Key.CLOCK_MHZ: {port.name: port.clock_mhz for port in plios},
            Key.MB_PER_S: {port.name: None for port in design.ports},
            Key.ROW_BYTES: {name: own.row_bytes if own else None for name, own in gmios.items()},
            Key.PITCH_BYTES: {
                name: own.pitch_bytes if own else None for name, own in gmios.items()
            },
            Key.TASKS: {name: own.batches if own else 1 for name, own in gmios.items()},
            **{key: {SYSTEM: machine[key].value} for key in SYSTEM_KEYS},
        }

    @property
    def open_sizes(self) -> dict[str, int]:
        """The settings of `Key.BYTES`, by connection."""
        return {s.name: int(s.value) for s in self.settings.values() if s.key is Key.BYTES}

    @cached_property
    def flow(self) -> Dataflow:
        return Dataflow(self.design, open_sizes=self.open_sizes)

    @cached_property
    def calls(self) -> dict[str, int]:
        """Each kernel's calls in an iteration. One that its core's loop never calls is absent."""
        return {name: count for name in self.kernels if (count := self.flow.firings(name))}

    @cached_property
    def volumes(self) -> dict[str, int]:
        """Each connection's bytes in an iteration. One that is idle or unknown is absent."""
        volumes = ((each.name, self.flow.volume(each)) for each in self.design.connections)
        return {name: volume for name, volume in volumes if volume}

    @cached_property
    def fillings(self) -> dict[str, int]:
        """How often each shared buffer that is in use fills in an iteration."""
        flow = self.flow
        return {
            name: flow.firings(name)
            for name in flow.shared
            if any(end.connection.name in self.volumes for end in flow.ends(name))
        }

    @property
    def periods(self) -> int:
        """The measured periods in one of the model's iterations."""
        return min(map(self.flow.periods, self.paced_by or self.kernels), default=1)

    @property
    def launch_iterations(self) -> int | None:
        """The iterations for which the runtime sequence moves data; None if it does not say."""
        counts = [
            port.tasks.total_bytes // volume
            for port in self.design.ports
            for end in self.flow.ends(port.name)
            if port.tasks and (volume := self.volumes.get(end.connection.name))
        ]
        return self.iterations or min(counts, default=None) or None

    def buffer_count(self, connection: Connection, end: Endpoint) -> int:
        """The buffers at one end. Raising a count takes nothing from an end that has more."""
        own, wanted = end.count or 2, self.given(connection.name, Key.COUNT)
        if wanted is None:
            return own
        raised = wanted > (self.stated[Key.COUNT][connection.name] or 0)
        return max(own, int(wanted)) if raised else int(wanted)

    def changed_design(self) -> Design:
        """The design with the settings' buffer counts, FIFO depths, port speeds and rows."""
        design = self.design
        shared = (replace(b, count=self.whole(b.name, Key.COUNT)) for b in design.shared_buffers)
        return replace(
            design,
            connections=tuple(map(self._changed_connection, design.connections)),
            ports=tuple(map(self._changed_port, design.ports)),
            shared_buffers=tuple(shared),
        )

    def _changed_connection(self, connection: Connection) -> Connection:
        def changed(end: Endpoint) -> Endpoint:
            if end.node in self.flow.shared:
                return replace(end, count=self.whole(end.node, Key.COUNT))
            owned = end.access is Access.BUFFER and end.node in self.kernels
            return replace(end, count=self.buffer_count(connection, end)) if owned else end

        source, *sinks = map(changed, endpoints(connection))
        depth = self.whole(connection.name, Key.FIFO_DEPTH)
        return replace(connection, source=source, sinks=tuple(sinks), fifo_depth=depth)

    def _changed_port(self, port: Port) -> Port:
        width, mhz = self.whole(port.name, Key.WIDTH_BITS), self.value(port.name, Key.CLOCK_MHZ)
        return replace(port, width_bits=width, clock_mhz=mhz, tasks=self._changed_tasks(port))

    def _changed_tasks(self, port: Port) -> PortTasks | None:
        if port.kind is PortKind.PLIO or self.given(port.name, Key.MB_PER_S):
            return None
        row, pitch = (self.whole(port.name, key) for key in (Key.ROW_BYTES, Key.PITCH_BYTES))
        batches = self.whole(port.name, Key.TASKS) or 1
        volume = sum(self.volumes.get(end.connection.name, 0) for end in self.flow.ends(port.name))
        size = volume * (self.launch_iterations or USUAL_ITERATIONS)
        return PortTasks(size, batches, batches, None if row == pitch else row, pitch)

    def whole(self, name: str, key: Key) -> int | None:
        """`value`, for a key that takes whole numbers."""
        value = self.value(name, key)
        return None if value is None else int(value)

    def _size_is_open(self, connection: Connection) -> bool:
        """Whether kernels use it, and none of their ends says how much it moves."""
        ends = [end for end in self.flow.ends_of(connection) if end.node in self.kernels]
        return bool(ends) and all(self.flow.loop_bytes(end) is None for end in ends)
