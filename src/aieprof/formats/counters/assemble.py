"""Makes `Counter`s of a file's series: placed, named, unwrapped and tied to their sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aieprof.arch.generations import Module, Tile
from aieprof.formats.counters import layout, messages
from aieprof.formats.counters.dialect import Dialect, Payloads
from aieprof.formats.counters.header import Header, SetLine
from aieprof.formats.counters.ports import Clue, latency_path, watched_by
from aieprof.formats.counters.requests import dropped_events, interface_set_in, line_behind
from aieprof.formats.counters.series import RawCounter
from aieprof.formats.counters.set_lines import AskedSets
from aieprof.formats.counters.unwrap import Fault, mend_timer, unwrap
from aieprof.formats.reading import Context
from aieprof.notices import Notice
from aieprof.profile.counters import BYTE_COUNT, LATENCY, Counter
from aieprof.profile.event_runs import Cycles

_USUAL_CLOCK_MHZ = 1250
"""Only for judging a faulty timer against the host's timestamps, where no clock is stated."""


def assemble_counters(
    header: Header,
    series: Sequence[RawCounter],
    dialect: Dialect,
    asked: AskedSets,
    context: Context,
    notices: list[Notice],
) -> list[Counter]:
    found = _identify(header, series, dialect, asked, notices)
    by_tile = defaultdict(list)
    for _, clue, _ in found:
        by_tile[clue.tile].append(clue)
    clock_mhz = context.clock.mhz if context.clock else header.clock_mhz
    faults: dict[Fault, set[Tile]] = defaultdict(set)
    counters = []
    for each, clue, line in found:
        values, timer, own_faults = _samples(each, clue.event, clock_mhz or _USUAL_CLOCK_MHZ)
        for fault in own_faults:
            faults[fault].add(clue.tile)
        watched = watched_by(clue, by_tile[clue.tile], dialect.payloads, context.design)
        argument = line.arguments[0] if line and line.arguments else None
        counters.append(
            Counter(
                clue.tile,
                clue.module,
                clue.event,
                values,
                timer,
                channel=watched.channel,
                port=watched.port,
                direction=watched.direction,
                metric_set=clue.metric_set,
                bd_bytes=_bd_bytes(clue, dialect.payloads),
                byte_count=argument if clue.event == BYTE_COUNT else None,
                latency=latency_path(clue.payload, argument) if clue.event == LATENCY else None,
            )
        )
    served = {(clue.tile, clue.module, clue.metric_set) for _, clue, _ in found}
    notices += messages.fault_notices(header.path.name, faults)
    wanted = [(*place, line.name) for place, lines in asked.items() for line in lines]
    notices += messages.unserved_notices([each for each in wanted if each not in served])
    if dialect.payloads is Payloads.CHANNEL:
        notices += messages.wrong_port_notices(header.path.name, counters)
    return _with_dropped_events(counters, dialect)


def _identify(
    header: Header,
    series: Sequence[RawCounter],
    dialect: Dialect,
    asked: AskedSets,
    notices: list[Notice],
) -> list[tuple[RawCounter, Clue, SetLine | None]]:
    unlisted = {} if header.sets else {Module.INTERFACE: interface_set_in(header.path.name)}
    found, unknown = [], set()
    for each in series:
        named = dialect.event_of(each)
        if named is None:
            unknown.add(each.start)
            continue
        module, event = named
        tile = dialect.tile_of(each, module)
        line = line_behind(event, each.payload, asked.get((tile, module), ()))
        metric_set = line.name if line else unlisted.get(module)
        found.append((each, Clue(tile, module, event, each.payload, metric_set), line))
    if unknown:
        title = dialect.generation.traits.title
        notices.append(messages.unknown_events(header.path.name, unknown, title))
    return found


def _samples(
    series: RawCounter, event: str, clock_mhz: float
) -> tuple[Cycles, Cycles | None, set[Fault]]:
    timer, faults = None, {Fault.NO_TIMER}
    if series.timer is not None and series.timer.min() < series.timer.max():
        timer, faults = mend_timer(series.timer, series.host_ms, clock_mhz * 1000)
    if event == LATENCY:  # A difference of two counters, which may fall.
        return series.values, timer, faults
    values, value_faults = unwrap(series.values, timer)
    return values, timer, faults | value_faults


def _bd_bytes(clue: Clue, payloads: Payloads) -> int | None:
    if clue.module is not Module.MEMORY or not clue.event.endswith("FINISHED_BD"):
        return None
    if payloads in (Payloads.STREAM_ID, Payloads.SIDE_AND_ID):
        return clue.payload or None
    return clue.payload >> layout.BD_SIZE_SHIFT or None


def _with_dropped_events(counters: list[Counter], dialect: Dialect) -> list[Counter]:
    by_set = defaultdict(list)
    for counter in counters:
        by_set[counter.tile, counter.module, counter.metric_set].append(counter)
    dropped = {group[-1]: dropped_events(group, dialect.generation) for group in by_set.values()}
    return [replace(each, dropped=dropped.get(each, ())) for each in counters]
