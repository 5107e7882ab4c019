"""Turns a VCD's signals into the event runs and calls that a hardware trace would give."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aieprof.arch.events import event_names, event_numbers
from aieprof.arch.generations import TRACE_SLOTS, Generation, Module, Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Design, Direction
from aieprof.design.symbols import Program
from aieprof.errors import InputError
from aieprof.formats.reading import InputFile
from aieprof.formats.simulator import vcd
from aieprof.formats.simulator.pc_calls import calls_from_pc
from aieprof.notices import Notice
from aieprof.profile.event_runs import Cycles, EventRuns
from aieprof.profile.profile import Clock, Profile
from aieprof.profile.traces import Slot, Trace

_SIGNAL = re.compile(
    r"\.(?P<row_kind>array|mem_row|shim)\.tile_(?P<column>\d{1,3})_(?P<row>\d{1,3})\.(?:"
    r"(?P<unit>cm\.|mm\.|)event_trace\.event(?P<number>\d{1,3})_(?P<event>\w+)"
    r"|stream_switch\.event_(?P<state>running|stalled)_(?P<side>[sm])South(?P<port>\d)"
    r"|cm\.proc\.(?P<pc>pc_E1|iss\.PROGRAM_CNTR_out))$"
)
_MODULES = {
    ("array", "cm."): Module.CORE,
    ("array", "mm."): Module.MEMORY,
    ("mem_row", ""): Module.MEMORY_TILE,
    ("shim", ""): Module.INTERFACE,
}
# These share a core's first trace, and are kept even if they never fire: that is a measured 0.
# GROUP_CORE_STALL is left out, since the simulator holds it high while the core runs.
_CORE_STATES = (
    *("ACTIVE", "MEMORY_STALL", "STREAM_STALL", "CASCADE_STALL", "LOCK_STALL"),
    *("INSTR_VECTOR", "INSTR_EVENT_0", "INSTR_EVENT_1"),
)
_OTHER_EVENTS = re.compile(
    r"INSTR_(CALL|RETURN|LOCK_\w+)|FP_\w+|GROUP_MEMORY_CONFLICT"
    r"|(?>\w*?DMA_)\w+_(START_BD|START_TASK|FINISHED_BD|STALLED_LOCK\w*|STARVATION|BACKPRESSURE)"
)
_CLOCK_PERIODS_PS = range(500, 5001)
_SAME_PERIOD = 0.01

_Spans = tuple[Cycles, Cycles]


@dataclass(frozen=True)
class _Level:
    """One signal's high times, in picoseconds."""

    slot: Slot
    starts: Cycles
    ends: Cycles


def read_vcd(
    file: InputFile,
    generation: Generation | None,
    clock: Clock | None,
    design: Design | None,
    programs: Mapping[Tile, Program],
) -> Profile:
    """Traces from time 0 to the dump's end, and calls for the cores in `programs`."""
    notices: list[Notice] = []
    with vcd.opened(file, notices) as dump:
        signals = dump.matching(_SIGNAL)
        if not signals:
            cause = "this VCD holds no AI Engine event signals"
            raise InputError(file.path, cause, "Make it with aiesimulator --dump-vcd.")
        levels = _levels(dump, signals, generation, design)
        counters = {
            tile: dump.changes(signal)
            for tile, signal in _program_counters(signals).items()
            if tile in programs and (tile, Module.CORE) in levels
        }
    if not levels:
        message = f"In {file.path}, no core runs and no data moves."
        return Profile(notices=(*notices, Notice.warning("vcd-idle", message)))

    edges = [times for each in levels.values() for lv in each for times in (lv.starts, lv.ends)]
    edges += [times for times, _ in counters.values()]
    period_ps, clock = _clock_period(file, _common_step(edges, dump.end_ps), clock, notices)

    def cycles(time_ps: Any) -> Any:
        # Signals change on clock edges; the margin absorbs a period that is not a whole number.
        return np.floor(time_ps / period_ps + 0.25).astype(np.int64)

    end = int(cycles(np.int64(dump.end_ps)))
    traces = [
        Trace(
            tile,
            module,
            tuple(replace(level.slot, number=first + bit) for bit, level in enumerate(group)),
            EventRuns.from_spans([(cycles(level.starts), cycles(level.ends)) for level in group]),
            0,
            end,
        )
        for (tile, module), each in sorted(levels.items())
        for first in range(0, len(each), TRACE_SLOTS)
        for group in [each[first : first + TRACE_SLOTS]]
    ]
    calls = [
        calls_from_pc(tile, cycles(times), pc, programs[tile], end)
        for tile, (times, pc) in sorted(counters.items())
    ]
    seen = tuple(each for each in calls if len(each) or each.cut)
    return Profile(clock=clock, notices=tuple(notices), traces=tuple(traces), calls=seen)


def _tile(match: re.Match[str]) -> Tile:
    return Tile(int(match["column"]), int(match["row"]))


def _program_counters(signals: list[tuple[re.Match[str], Any]]) -> dict[Tile, Any]:
    """The first execute stage's where there is one, as the simulator's profiles follow it."""
    counters = sorted((s for s in signals if s[0]["pc"]), key=lambda s: s[0]["pc"] == "pc_E1")
    return {_tile(match): signal for match, signal in counters}


def _levels(
    dump: vcd.Dump,
    signals: list[tuple[re.Match[str], Any]],
    generation: Generation | None,
    design: Design | None,
) -> dict[tuple[Tile, Module], list[_Level]]:
    """The signals worth keeping, for each module in which anything happened."""
    events: dict[tuple[Tile, Module], list[_Level]] = defaultdict(list)
    ports: dict[tuple[Tile, SwitchPort], dict[str, Any]] = defaultdict(dict)
    for match, signal in signals:
        if match["state"] and match["row_kind"] == "shim":
            port = SwitchPort("south", match["side"] == "m", int(match["port"]))
            ports[_tile(match), port][match["state"]] = signal
        elif module := match["event"] and _MODULES.get((match["row_kind"], match["unit"])):
            event = _event(match, generation, module)
            state = module is Module.CORE and event in _CORE_STATES
            if state or _OTHER_EVENTS.fullmatch(event):
                level = _Level(Slot(0, event), *_high_times(dump, signal))
                if state or len(level.starts):
                    events[_tile(match), module].append(level)
    for each in events.values():
        each.sort(key=lambda level: level.slot.event not in _CORE_STATES)
    for tile, levels in _port_levels(dump, ports, design).items():
        events[tile, Module.INTERFACE][:0] = levels
    return {key: each for key, each in events.items() if any(len(lv.starts) for lv in each)}


def _event(match: re.Match[str], generation: Generation | None, module: Module) -> str:
    """The signal's own name for the event, unless only its number is known."""
    name = match["event"].upper()
    if generation is None or name in event_numbers(generation, module):
        return name
    return event_names(generation, module).get(int(match["number"]), name)


def _port_levels(
    dump: vcd.Dump, ports: Mapping[tuple[Tile, SwitchPort], dict[str, Any]], design: Design | None
) -> dict[Tile, list[_Level]]:
    """The interface ports that moved data, as if a monitor port had watched each."""
    designed = design.ports if design else ()
    names = {
        (
            port.tile,
            SwitchPort("south", port.direction is Direction.OUTPUT, port.stream_id),
        ): port.name
        for port in designed
    }
    levels: dict[Tile, list[_Level]] = defaultdict(list)
    for (tile, port), states in sorted(ports.items()):
        if len(states) < 2 or not len((running := _high_times(dump, states["running"]))[0]):
            continue
        monitor, name = len(levels[tile]) // 2, names.get((tile, port))
        stalled = _high_times(dump, states["stalled"])
        levels[tile] += [
            _Level(Slot(0, f"PORT_RUNNING_{monitor}", port, name), *running),
            _Level(Slot(0, f"PORT_STALLED_{monitor}", port, name), *stalled),
        ]
    return levels


def _high_times(dump: vcd.Dump, signal: Any) -> _Spans:
    times, values = dump.changes(signal)
    edges = np.append(times, dump.end_ps)[np.diff(values == 1, prepend=False, append=False)]
    starts, ends = edges[::2], edges[1::2]
    # A signal can change twice at one time.
    return starts[ends > starts], ends[ends > starts]


def _common_step(edges: list[Cycles], end_ps: int) -> int:
    """The longest time of which every gap between edges is a multiple, or 0."""
    times = np.concatenate(edges)
    times = times[(times > 0) & (times < end_ps)]
    return int(np.gcd.reduce(times - times[0])) if len(times) else 0


def _clock_period(
    file: InputFile, step_ps: int, clock: Clock | None, notices: list[Notice]
) -> tuple[float, Clock]:
    """The period that the dump was simulated with. The simulator rounds it to picoseconds."""
    if clock is None:
        if step_ps not in _CLOCK_PERIODS_PS:
            cause = "no file states the array's clock, and too few signals change to show it"
            raise InputError(
                file.path, cause, "Pass --clock-mhz, or --design with the Work folder."
            )
        clock = Clock(round(1e6 / step_ps, 1), f"signal edges in {file.path.name}")
        message = (
            f"No file states the array's clock. The signals in {file.path} change on a grid of "
            f"{step_ps} ps, so {clock.mhz:g} MHz is used; --clock-mhz overrides it."
        )
        notices.append(Notice.info("clock-inferred", message))
        return step_ps, clock
    stated_ps = 1e6 / clock.mhz
    periods = round(step_ps / stated_ps)
    if periods and abs(step_ps / periods / stated_ps - 1) < _SAME_PERIOD:
        return step_ps / periods, clock
    if step_ps not in _CLOCK_PERIODS_PS:
        return stated_ps, clock
    message = (
        f"{clock.origin} gives a clock of {clock.mhz:g} MHz, but the signals in {file.path} "
        f"change every {step_ps} ps ({1e6 / step_ps:.0f} MHz). Cycles are counted from the "
        f"signals; times and rates use {clock.mhz:g} MHz."
    )
    notices.append(Notice.warning("clocks-differ", message))
    return step_ps, clock
