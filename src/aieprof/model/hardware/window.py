"""`Window`: every event and counter over a range of cycles in which no register changes.

Nothing is evaluated until something asks for it, and then for the whole range at once.
"""

from dataclasses import replace

from aieprof.arch.generations import TRACE_SLOTS, Module
from aieprof.model.activity import Signal
from aieprof.model.hardware import packets, physical, trace_unit
from aieprof.model.hardware.broadcast import BroadcastNetwork, delay
from aieprof.model.hardware.counter import CounterState, Counting, Tally
from aieprof.model.hardware.layout import EventOrigin
from aieprof.model.hardware.spans import LOW, Spans, any_of
from aieprof.model.hardware.unit import ModuleUnit

_COMBO_INPUTS = ("eventa", "eventb", "eventc", "eventd")
_COMBO_RAISED = 3

MOST_PULSES = 500_000
"""How far a window unfolds one signal's pulse trains. A slow port has a pulse for each word."""


class LongWindowError(Exception):
    """The window would unfold too many pulses. Discard it, and take a shorter one."""


class Window:
    def __init__(
        self, activity: physical.Activity, network: BroadcastNetwork, start: int, end: int
    ) -> None:
        self._activity = activity
        self._network = network
        self.start = start
        self.end = end
        self._events: dict[tuple[ModuleUnit, int], Spans] = {}
        self._counters: dict[tuple[ModuleUnit, int], Tally | Counting] = {}

    def event(self, unit: ModuleUnit, number: int) -> Spans:
        key = unit, number
        if key not in self._events:
            self._events[key] = LOW  # what a loop in the event logic sees of itself
            driven = self._driven(unit, number)
            if generated := unit.generated.get(number):
                driven |= Spans.pulses(generated).within(self.start, self.end)
            self._events[key] = driven
        return self._events[key]

    def counter(self, unit: ModuleUnit, index: int) -> Tally | Counting:
        key = unit, index
        if key not in self._counters:
            self._counters[key] = self._counter(unit, index)
        return self._counters[key]

    def timer(self, unit: ModuleUnit, cycle: int) -> int:
        reset_event = unit.field("reset_event")
        reset = self.event(unit, reset_event).last_before(cycle) if reset_event else None
        return cycle - (unit.timer_zero if reset is None else reset)

    def trace(self, unit: ModuleUnit, cycle: int) -> trace_unit.TraceState:
        """The unit's trace state after every earlier cycle."""
        if cycle == self.start or not (unit.trace.running or unit.field("trace_start_event")):
            return unit.trace
        inputs = trace_unit.TraceInputs(
            self._selected(unit, "trace_start_event"),
            self._selected(unit, "trace_stop_event"),
            [self._selected(unit, f"trace_event{slot}") for slot in range(TRACE_SLOTS)],
            lambda start: trace_unit.Launch(
                start,
                self.timer(unit, start),
                unit.field("mode", "trace_control0") if unit.module is Module.CORE else 0,
                unit.field("packet_type"),
                unit.field("id"),
            ),
        )
        return trace_unit.advanced(unit.trace, inputs, self.start, cycle)

    def unit_at(self, unit: ModuleUnit, cycle: int) -> ModuleUnit:
        """A copy of the unit in its state after every earlier cycle."""
        detectors = range(2 if "edge_detection_event_control" in unit.words else 0)
        return replace(
            unit,
            generated={
                event: later
                for event, cycles in unit.generated.items()
                if (later := [each for each in cycles if each >= cycle])
            },
            counters={
                index: self.counter(unit, index).state_at(cycle)
                for index in range(unit.layout.counters)
                if index in unit.counters or unit.field(f"cnt{index}_start_event")
            },
            timer_zero=cycle - self.timer(unit, cycle),
            combo_stage=self._sequence(unit, cycle)[1],
            edge_was_high=tuple(
                self._selected(unit, f"edge_detection_event_{index}").is_high(cycle - 1)
                for index in detectors
            )
            or unit.edge_was_high,
            trace=self.trace(unit, cycle),
        )

    def _selected(self, unit: ModuleUnit, field: str) -> Spans:
        """The event whose number a field holds."""
        number = unit.field(field)
        return self.event(unit, number) if number else LOW

    def _driven(self, unit: ModuleUnit, number: int) -> Spans:
        if (signal := self._signal(unit, number)) is not None:
            return self._unfolded(signal) if len(signal) else LOW
        _, origin, instance = unit.layout.events[number]
        match origin:
            case EventOrigin.COUNTER:
                return self.counter(unit, instance).reached
            case EventOrigin.TIMER:
                return self._timer_reached(unit)
            case EventOrigin.COMBO:
                return self._combo(unit, instance)
            case EventOrigin.EDGE:
                return self._edge(unit, instance)
            case EventOrigin.GROUP:
                return self._group(unit, number)
            case EventOrigin.BROADCAST:
                return self._broadcast(unit, instance)
            case _:
                return Spans.during(self.start, self.end)

    def _unfolded(self, signal: Signal) -> Spans:
        trains = signal.period > 1
        if trains.any():
            first, last = (
                signal.before(side[trains].clip(self.start, self.end))
                for side in (signal.start, signal.end)
            )
            if (last - first).sum() > MOST_PULSES:
                raise LongWindowError
        return Spans(*signal.spans(self.start, self.end))

    def _signal(self, unit: ModuleUnit, number: int) -> Signal | None:
        """The engine's signal behind an event, or None if event logic produces it."""
        event = unit.layout.events.get(number)
        if event is None:
            return physical.NEVER
        if event.origin is EventOrigin.PHYSICAL:
            return physical.physical_signal(self._activity, unit, event.name)
        if event.origin is not EventOrigin.MONITOR:
            return None
        port = physical.monitored_port(self._activity, unit, event.instance)
        if port is None:
            return physical.NEVER
        if port.kind == "trace":
            watched = physical.busy_port(self._trace_output(unit, port.number))
        else:
            watched = self._activity.port(unit.tile, port)
        signal: Signal = getattr(watched, event.name.split("_")[1].lower())
        return signal

    def _trace_output(self, unit: ModuleUnit, port: int) -> Signal:
        """A core's switch has its memory module's trace on port 1."""
        source = self._network.memory_beside(unit) if port else unit
        if source is None:
            return physical.NEVER
        return packets.sending(
            packets.packets_of(self._activity, source, self.trace(source, self.end))
        )

    def _counter(self, unit: ModuleUnit, index: int) -> Tally | Counting:
        start, stop, reset = (
            unit.field(f"cnt{index}_{role}_event") for role in ("start", "stop", "reset")
        )
        value_register = f"performance_counter{index}_event_value"
        event_value = unit.words.get(value_register, 0)
        initial = unit.counters.get(index, CounterState())
        plain = start == stop and not (reset or event_value) and start not in unit.generated
        if plain and (signal := self._signal(unit, start)) is not None:
            return Tally(initial, self.start, signal)

        def is_own(number: int) -> bool:
            event = unit.layout.events.get(number)
            return event is not None and event[1:] == (EventOrigin.COUNTER, index)

        counting = Counting(
            initial,
            self.start,
            self.end,
            begin=self.event(unit, start),
            halt=None if stop == start else LOW if is_own(stop) else self.event(unit, stop),
            reset=LOW if is_own(reset) else self.event(unit, reset),
            event_value=event_value,
            resets_itself=is_own(reset),
        )
        return counting.stopping_itself() if stop != start and is_own(stop) else counting

    def _timer_reached(self, unit: ModuleUnit) -> Spans:
        low, high = (unit.word(f"timer_trig_event_{half}_value") for half in ("low", "high"))
        target = high << 32 | low
        resets = self._selected(unit, "reset_event").ends - 1
        due = (zero + target for zero in (unit.timer_zero, *resets.tolist()))
        within = (cycle for cycle in due if self.start <= cycle < self.end)
        return Spans.pulses([cycle for cycle in within if self.timer(unit, cycle) == target])

    def _broadcast(self, unit: ModuleUnit, channel: int) -> Spans:
        return any_of(
            self.event(sender, sender.field("event", f"event_broadcast{channel}"))
            .delayed(delay(sender, unit))
            .within(self.start, self.end)
            for sender in self._network.senders(unit, channel)
        )

    def _group(self, unit: ModuleUnit, number: int) -> Spans:
        enable, first = unit.layout.groups[number]
        enabled = unit.word(enable.name)
        return any_of(self.event(unit, first + bit) for bit in range(32) if enabled >> bit & 1)

    def _edge(self, unit: ModuleUnit, index: int) -> Spans:
        watched = self._selected(unit, f"edge_detection_event_{index}")
        edges = watched.edges(self.start, was_high=unit.edge_was_high[index])
        return any_of(
            pulses.within(self.start, self.end)
            for pulses, kind in zip(edges, ("rising", "falling"), strict=True)
            if unit.field(f"edge_detection_{index}_trigger_{kind}")
        )

    def _combo(self, unit: ModuleUnit, index: int) -> Spans:
        if index == _COMBO_RAISED:
            return self._sequence(unit, self.end)[0]
        if index == 2:
            first, second = self._combo(unit, 0), self._combo(unit, 1)
        else:
            first, second = (self._selected(unit, _COMBO_INPUTS[2 * index + n]) for n in (0, 1))
        either, negated = divmod(unit.field(f"combo{index}"), 2)
        if negated:
            second = second.inverted(self.start, self.end)
        return first | second if either else first & second

    def _sequence(self, unit: ModuleUnit, end: int) -> tuple[Spans, int]:
        """Combo 3 and its last stage: A and then B arm it, C raises it, and D ends it."""
        stage = unit.combo_stage
        if not unit.words.get("combo_event_inputs") and stage != _COMBO_RAISED:
            return LOW, stage
        inputs = [self._selected(unit, name) for name in _COMBO_INPUTS]
        cycle, raised = self.start, []
        since = cycle
        while (step := inputs[stage].first_from(cycle)) is not None and step < end:
            if stage == _COMBO_RAISED:
                raised.append(Spans.during(since, step))
            stage, since, cycle = (stage + 1) % len(inputs), step, step + 1
        if stage == _COMBO_RAISED:
            raised.append(Spans.during(since, end))
        return any_of(raised), stage
