"""`ModelArray`: the `Device` whose registers observe the engine's activity.

The engine runs ahead, and this keeps the present cycle. Between two writes, the array is one
`Window`, so a read is a look-up. A write first settles every unit's state at the present cycle.
Where one window would take too much memory, time passes in several shorter ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from aieprof.arch import tile_dma
from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.interface_dma import INTERFACE_DMA, QUEUED_DESCRIPTOR_MASK
from aieprof.arch.registers import Register
from aieprof.device.protocol import WHOLE_WORD, DeviceError, Write
from aieprof.model.activity import FOREVER, CoreSignal
from aieprof.model.hardware import offload
from aieprof.model.hardware.broadcast import BroadcastNetwork, travel_cycles
from aieprof.model.hardware.counter import CounterState
from aieprof.model.hardware.layout import layout_of
from aieprof.model.hardware.packets import check_trace_size, packets_of
from aieprof.model.hardware.physical import Activity
from aieprof.model.hardware.unit import ModuleUnit
from aieprof.model.hardware.window import LongWindowError, Window
from aieprof.settings.resources import is_npu

# Xilinx/aie-rt, xaie_ecc.c: the counter, period and channel that trigger scrubbing.
_ECC_COUNTER, _ECC_PERIOD, _ECC_CHANNEL = 0, 1_000_000, 6

_COUNTER = re.compile(r"performance_counter(\d)")
_BLOCK_MASK = re.compile(r"(event_broadcast_.*block_[a-z]+)_(set|clr)")


class ModelArray:
    def __init__(self, activity: Activity, *, ecc_scrubbing: bool = True) -> None:
        """On a Versal device, ECC scrubbing holds a counter in each core that the design uses."""
        self._activity = activity
        self._scrubbed = ecc_scrubbing and not is_npu(self.geometry)
        assert activity.design.clock_mhz, "a modelled design always has a clock"
        self.clock_mhz = activity.design.clock_mhz
        self._now = self._settled = self._horizon = 0
        self._longest_window = FOREVER
        self._units: dict[tuple[Tile, Module], ModuleUnit] = {}
        self._places: dict[int, tuple[tuple[Tile, Module], Register] | None] = {}
        self._plain: dict[int, int] = {}
        """Registers that only hold what was written, by address."""
        self._transfers: list[offload.QueuedTransfer] = []
        self._window: Window | None = None
        self._memory: list[tuple[int, bytes]] | None = None
        if self.geometry.generation is Generation.AIE:
            self._describe_tile_transfers()

    @property
    def geometry(self) -> Geometry:
        return self._activity.design.geometry

    @property
    def now(self) -> int:
        """The cycles that have passed."""
        return self._now

    def extend_horizon(self, cycle: int) -> None:
        """Take note that the engine has worked out the future up to this cycle."""
        self._horizon = cycle
        self._window = None

    def wait_until(self, cycle: int) -> None:
        if cycle > self._now:
            self._now, self._memory = cycle, None

    def wait(self, seconds: float) -> None:
        self.wait_until(self._now + max(1, round(seconds * self.clock_mhz * 1e6)))

    def read(self, addresses: Sequence[int]) -> list[int]:
        while True:
            if self._now - self._settled >= self._longest_window:
                self._settle()
            try:
                return [self._read(address) for address in addresses]
            except LongWindowError:
                self._shorten_windows()

    def write(self, writes: Sequence[Write]) -> None:
        for address, value, mask in writes:
            place = self._place(address)
            if place is None:
                self._write_plain(address, self._plain.get(address, 0) & ~mask | value)
            elif place[1].name == "event_generate":
                self._generate(self._units[place[0]], place[1].fields["event"].extract(value))
            else:
                self._settle()
                old = 0 if mask == WHOLE_WORD else self._stored(*place)
                self._configure(self._units[place[0]], place[1], old & ~mask | value)

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        if self._memory is None:
            self._settle()
            traced = (unit for unit in self._units.values() if unit.trace.launches)
            sent = [packets_of(self._activity, unit, unit.trace) for unit in traced]
            streams = len(self._activity.design.trace_ports)
            self._memory = offload.filled(self._transfers, sent, streams)
        return offload.memory_contents(self._memory, address, size_bytes)

    def clear_memory(self, address: int, size_bytes: int) -> None:
        cleared = range(address, address + size_bytes)
        self._transfers = [each for each in self._transfers if each.extent.address not in cleared]
        self._memory = None

    def _place(self, address: int) -> tuple[tuple[Tile, Module], Register] | None:
        if address not in self._places:
            tile, offset = self.geometry.locate(address)
            modules = self.geometry.modules_at(tile)
            if not modules or offset % 4:
                raise DeviceError(f"The modelled array has no register at {address:#x}.")
            self._places[address] = None
            for module in modules:
                layout = layout_of(self.geometry.generation, module)
                if offset in layout.by_offset:
                    if (tile, module) not in self._units:
                        self._units[tile, module] = self._new_unit(tile, module)
                    self._places[address] = (tile, module), layout.by_offset[offset]
        return self._places[address]

    def _present(self) -> Window:
        if self._window is None or self._window.end <= self._now:
            # Past what the engine foresaw, doubling keeps the number of windows small.
            end = self._horizon if self._now <= self._horizon else 2 * self._now - self._settled
            return self._open_window(end + 1)
        return self._window

    def _open_window(self, end: int) -> Window:
        network = BroadcastNetwork(self.geometry, self._units)
        end = min(end, self._settled + self._longest_window)
        self._window = Window(self._activity, network, self._settled, end)
        return self._window

    def _shorten_windows(self) -> None:
        assert self._window, "only a window raises TooLongError"
        self._longest_window = (self._window.end - self._window.start) // 2
        self._window = None

    def _settle(self) -> None:
        while self._settled < self._now:
            window = self._window or self._open_window(self._now)
            cycle = min(window.end, self._now)
            try:
                units = {
                    key: window.unit_at(unit, cycle) if unit.words or unit.generated else unit
                    for key, unit in self._units.items()
                }
            except LongWindowError:
                self._shorten_windows()
            else:
                check_trace_size(unit.trace for unit in units.values())
                self._units, self._settled, self._window = units, cycle, None
        self._window = None

    def _read(self, address: int) -> int:
        place = self._place(address)
        if place is None:
            return self._plain.get(address, 0)
        unit, register = self._units[place[0]], place[1]
        name = register.name
        if self._now > self._settled:
            if counter := _COUNTER.fullmatch(name):
                return self._present().counter(unit, int(counter[1])).value_at(self._now)
            if name == "trace_status":
                return register.fields["state"].place(
                    self._present().trace(unit, self._now).running
                )
        if name in ("timer_low", "timer_high"):
            timer = self._present().timer(unit, self._now)
            return timer & WHOLE_WORD if name == "timer_low" else timer >> 32
        if name == "core_status":
            active = self._activity.core(unit.tile, CoreSignal.ACTIVE)
            return register.fields["enable"].place(active.count(self._now, self._now + 1))
        return self._stored(*place)

    def _stored(self, key: tuple[Tile, Module], register: Register) -> int:
        """A register's value at the last settled cycle."""
        unit = self._units[key]
        if counter := _COUNTER.fullmatch(register.name):
            return unit.counters.get(int(counter[1]), CounterState()).value
        if register.name == "trace_status":
            return register.fields["state"].place(unit.trace.running)
        return unit.word(register.name)

    def _configure(self, unit: ModuleUnit, register: Register, value: int) -> None:
        name = register.name
        if counter := _COUNTER.fullmatch(name):
            index = int(counter[1])
            unit.counters[index] = unit.counters.get(index, CounterState())._replace(value=value)
        elif block := _BLOCK_MASK.fullmatch(name):
            name, blocked = f"{block[1]}_value", unit.word(f"{block[1]}_value")
            value = blocked | value if block[2] == "set" else blocked & ~value
        elif name.startswith("performance_control"):
            _idle_reassigned_counters(unit, register, value)
        elif name == "timer_control" and register.fields["reset"].extract(value):
            unit.timer_zero = self._now
            value &= ~register.fields["reset"].mask
        elif name == "trace_control0":
            unit.trace = unit.trace._replace(start_is_spent=False)
        elif name == "combo_event_inputs":
            unit.combo_stage = 0
        unit.words[name] = value

    def _generate(self, unit: ModuleUnit, event: int) -> None:
        """The write takes a cycle, or as long as its broadcast needs to cross the array."""
        unit.generated.setdefault(event, []).append(self._now)
        self._window = None
        crosses = unit.module is Module.INTERFACE and unit.broadcasts(event)
        self.wait_until(self._now + 1 + crosses * travel_cycles(self.geometry.columns))

    def _write_plain(self, address: int, value: int) -> None:
        self._plain[address] = value
        tile, offset = self.geometry.locate(address)
        dma = INTERFACE_DMA[self.geometry.generation]
        for stream, port in enumerate(self._activity.design.trace_ports):
            if port.tile == tile and offset == dma.queue_offset(port.channel or 0):
                offsets = dma.descriptor_offsets(value & QUEUED_DESCRIPTOR_MASK)
                words = self.read([self.geometry.address(tile, each) for each in offsets])
                if extent := dma.decode(words):
                    self._transfers.append(offload.QueuedTransfer(stream, extent, self._now))
                    self._memory = None

    def _new_unit(self, tile: Tile, module: Module) -> ModuleUnit:
        """Units are made on their first access, as loading the design left them."""
        unit = ModuleUnit(tile, module, layout_of(self.geometry.generation, module))
        if self._scrubbed and module is Module.CORE and self._activity.design.kernels_at(tile):
            _start_ecc_scrubbing(unit, self.geometry.generation, self._settled)
        return unit

    def _describe_tile_transfers(self) -> None:
        """The lengths in the tile DMAs' descriptors, by which XRT turns their count into bytes."""
        free: dict[Tile, Iterator[int]] = defaultdict(lambda: iter(tile_dma.DESCRIPTOR_CONTROLS))
        for connection in self._activity.design.connections:
            for end in (connection.source, *connection.sinks):
                if end.memory and end.size_bytes and end.dma_channel is not None:
                    address = self.geometry.address(end.memory, next(free[end.memory]))
                    length = (end.size_bytes // 4 - 1) & tile_dma.WORDS_LESS_ONE.mask
                    self._plain[address] = tile_dma.VALID.mask | length


def _start_ecc_scrubbing(core: ModuleUnit, generation: Generation, cycles_ago: int) -> None:
    events = event_numbers(generation, Module.CORE)
    tick = events[f"PERF_CNT_{_ECC_COUNTER}"]
    for role, event in (("start", events["TRUE"]), ("stop", events["TRUE"]), ("reset", tick)):
        core.set_field(f"cnt{_ECC_COUNTER}_{role}_event", event)
    core.words[f"performance_counter{_ECC_COUNTER}_event_value"] = _ECC_PERIOD
    core.words[f"event_broadcast{_ECC_CHANNEL}"] = tick
    core.counters[_ECC_COUNTER] = CounterState(cycles_ago % _ECC_PERIOD)


def _idle_reassigned_counters(unit: ModuleUnit, register: Register, value: int) -> None:
    """A counter that is given another start event waits for that one."""
    for index, state in unit.counters.items():
        name = f"cnt{index}_start_event"
        if name in register.fields and register.fields[name].extract(value) != unit.field(name):
            unit.counters[index] = state._replace(started=False)
