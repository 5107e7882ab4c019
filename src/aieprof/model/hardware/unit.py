"""`ModuleUnit`: the registers and the remembered state of one module of one tile."""

from dataclasses import dataclass, field

from aieprof.arch.generations import BROADCAST_CHANNELS, Module, Tile
from aieprof.model.hardware.counter import CounterState
from aieprof.model.hardware.layout import EventLayout
from aieprof.model.hardware.trace_unit import TraceState


@dataclass(eq=False, slots=True)
class ModuleUnit:
    """The state is that at the start of the window being evaluated."""

    tile: Tile
    module: Module
    layout: EventLayout
    words: dict[str, int] = field(default_factory=dict)
    """The registers that have been written, by name."""
    generated: dict[int, list[int]] = field(default_factory=dict)
    """The cycles in which software raised each event."""
    counters: dict[int, CounterState] = field(default_factory=dict)
    timer_zero: int = 0
    """The cycle in which the timer read 0."""
    combo_stage: int = 0
    edge_was_high: tuple[bool, ...] = (False, False)
    trace: TraceState = field(default_factory=TraceState)

    def word(self, register: str) -> int:
        value = self.words.get(register)
        return self.layout.by_name[register].reset if value is None else value

    def field(self, name: str, register: str | None = None) -> int:
        """A field's value. The register need be named only if several have such a field."""
        holder = self.layout.by_name[register] if register else self.layout.by_field[name]
        lowest_bit, width = holder.fields[name]
        return self.words.get(holder.name, holder.reset) >> lowest_bit & (1 << width) - 1

    def set_field(self, name: str, value: int) -> None:
        holder = self.layout.by_field[name]
        bits = holder.fields[name]
        self.words[holder.name] = self.word(holder.name) & ~bits.mask | bits.place(value)

    def broadcasts(self, event: int) -> bool:
        channels = range(BROADCAST_CHANNELS)
        return any(self.words.get(f"event_broadcast{channel}") == event for channel in channels)
