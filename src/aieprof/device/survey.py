"""What is already in use in a device, judged by what its registers hold.

A device has no resource manager. Whatever is found programmed belongs to someone else, such as
ECC scrubbing or the application's own event API calls, and is left alone.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from aieprof.arch.events import event_names
from aieprof.arch.generations import BROADCAST_CHANNELS, MONITOR_PORTS, Generation, Module, Tile
from aieprof.arch.registers import Register, registers
from aieprof.device.block import Block
from aieprof.device.programming import block_of, shared_settings
from aieprof.device.protocol import Device
from aieprof.errors import AieprofError
from aieprof.settings.plan import InUse, ModulePlan, Plan
from aieprof.settings.resources import Occupancy

_SURVEYED = re.compile(
    r"performance_control\d|trace_control0|trace_event\d|combo_event_inputs|event_broadcast\d+"
    r"|stream_switch_event_port_selection_\d"
)


@dataclass(frozen=True, slots=True)
class Usage:
    """What one module was found to be doing."""

    counters: frozenset[int]
    monitor_ports: frozenset[int]
    broadcast_channels: frozenset[int]
    events: frozenset[str]
    """The events that something counts, traces, combines or broadcasts."""
    tracing: bool


class Survey:
    """Reads each module once, however often it is asked about."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._usage: dict[Block, Usage] = {}

    def of(self, blocks: Iterable[Block]) -> dict[Block, Usage]:
        wanted = dict.fromkeys(blocks)
        new = [block for block in wanted if block not in self._usage]
        addresses = sorted(
            block.address(register.name)
            for block in new
            for register in _surveyed(block.generation, block.module)
        )
        found = dict(zip(addresses, self._device.read(addresses), strict=True))
        self._usage.update((block, _usage(block, found)) for block in new)
        return {block: self._usage[block] for block in wanted}

    def occupancy(self, plan: Plan) -> Occupancy:
        """What a planner must avoid in the modules that this plan uses."""
        usage = self.of(block_of(plan.geometry, module) for module in plan.modules)
        # A compute tile's two modules hear each other's broadcasts.
        channels: dict[Tile, frozenset[int]] = {}
        for block, each in usage.items():
            channels[block.tile] = each.broadcast_channels.union(channels.get(block.tile, ()))
        return {
            (block.tile, block.module): InUse(
                each.counters, each.monitor_ports, channels[block.tile]
            )
            for block, each in usage.items()
        }

    def check(self, plan: Plan) -> None:
        """Refuse a plan that would disturb anything."""
        blocks = [block_of(plan.geometry, module) for module in plan.modules]
        usage = self.of(blocks)
        for block, module in zip(blocks, plan.modules, strict=True):
            for clash in self._clashes(block, module, usage[block]):
                raise AieprofError(
                    f"In {block}, {clash} already in use, so nothing was changed. Stop the other "
                    "measurement (XRT's, the host program's or an earlier one), leave this tile "
                    "out, or program the device again."
                )

    def _clashes(self, block: Block, module: ModulePlan, usage: Usage) -> Iterator[str]:
        if module.trace and usage.tracing:
            yield "the trace unit is"
        for kind, planned, used in (
            ("counter", [each.number for each in module.counters], usage.counters),
            ("monitor port", module.monitor_ports, usage.monitor_ports),
            ("channel", [each.channel for each in module.broadcasts], usage.broadcast_channels),
        ):
            yield from (f"{kind} {number} is" for number in used.intersection(planned))
        yield from (f"{event} is" for event in usage.events.intersection(module.start_events))
        for events, writes in shared_settings(block, module).items():
            if any(name.startswith(events) for name in usage.events):
                held = self._device.read([write.address for write in writes])
                if any(old & new.mask != new.value for old, new in zip(held, writes, strict=True)):
                    yield f"the {events} events are"


def _usage(block: Block, found: Mapping[int, int]) -> Usage:
    names = event_names(block.generation, block.module)
    fields: dict[str, int] = {}
    events: set[str] = set()
    channels: set[int] = set()
    for register in _surveyed(block.generation, block.module):
        word = found[block.address(register.name)]
        if not word:
            continue
        for name, field in register.fields.items():
            if value := field.extract(word):
                fields[name] = value
                if "event" in name:
                    events.add(names.get(value, ""))
                if name == "event":
                    channels.add(int(register.name.removeprefix("event_broadcast")))
    channels.update(n for n in range(BROADCAST_CHANNELS) if block.broadcast_event(n) in events)
    # Port 0 on the slave side is selected by zeros, so only a listener reveals that it is in use.
    monitors = {int(event[-1]) for event in events if event.startswith("PORT_")}
    monitors.update(
        n
        for n in range(MONITOR_PORTS)
        if fields.keys() & {f"port_{n}_id", f"port_{n}_master_slave"}
    )
    return Usage(
        frozenset(n for n in range(block.counters) if f"cnt{n}_start_event" in fields),
        frozenset(monitors),
        frozenset(channels),
        frozenset(events),
        "trace_start_event" in fields,
    )


@cache
def _surveyed(generation: Generation, module: Module) -> list[Register]:
    return [
        each for each in registers(generation, module).values() if _SURVEYED.fullmatch(each.name)
    ]
