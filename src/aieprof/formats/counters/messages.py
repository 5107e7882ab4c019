"""What a reader of counter figures must be told about a file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import watches_wrong_port_on_npu
from aieprof.formats.counters.rows import RowParser
from aieprof.formats.counters.unwrap import Fault
from aieprof.notices import Notice, Severity, counted, listed
from aieprof.profile.counters import STOPWATCHES, Counter, monitor_of, name_tiles

_RARE_EVENTS = ("FP_", "ERRORS", "CONFLICT", "_EVENT_", "WATCHPOINT")
_FAULTS = {
    Fault.TIMER_GLITCH: (
        Severity.WARNING,
        "a timer reading of {tiles} is 2^32 too large, because the driver reads the timer in two "
        "halves. It was corrected.",
    ),
    Fault.TIMER_RESET: (
        Severity.WARNING,
        "the timer of {tiles} goes back, as it does when a trace starts. The host's timestamps "
        "bridge the gap, so rates are approximate.",
    ),
    Fault.UNSAFE_INTERVAL: (
        Severity.WARNING,
        "samples of {tiles} are 2^32 cycles or more apart, so a 32-bit counter may have wrapped "
        "unseen and totals may be too low. Sample at least once a second (interval_us = 1000000 "
        "or less).",
    ),
    Fault.COUNTER_RESET: (
        Severity.WARNING,
        "a counter of {tiles} falls by more than a wrap can explain: it was reset or misread. "
        "Its total leaves out what was lost there.",
    ),
    Fault.NO_TIMER: (
        Severity.INFO,
        "there is one sample or no timer for {tiles}, so there are counts but no rates, and a "
        "count of 2^32 or more may have wrapped unseen.",
    ),
}


def fault_notices(name: str, faults: Mapping[Fault, set[Tile]]) -> Iterator[Notice]:
    for fault, (severity, text) in _FAULTS.items():
        if tiles := faults.get(fault):
            yield Notice(
                fault.value, severity, f"In {name}, {text.format(tiles=name_tiles(tiles))}"
            )


def row_notices(parser: RowParser, stray_rows: int) -> Iterator[Notice]:
    name = parser.header.path.name
    if parser.cut_line:
        yield Notice.warning(
            "truncated-row",
            f"{name} is cut off in the middle of line {parser.cut_line:,}. The whole rows before "
            "it were kept, so totals may stop short of the run's end.",
        )
    if count := len(parser.damaged_lines) + stray_rows:
        where = f", the first at line {parser.damaged_lines[0]:,}" if parser.damaged_lines else ""
        yield Notice.warning(
            "damaged-rows",
            f"{name} has {counted(count, 'damaged row')}{where}. Counters are cumulative, "
            "so leaving a row out changes a total only if it was the counter's last.",
        )
    if parser.header.has_microcontroller_sets:
        yield Notice.info(
            "microcontroller-counters",
            f"The microcontroller's counters in {name} were left out: aieprof does not know the "
            "events of its debug module.",
        )


def unknown_events(name: str, event_ids: set[int], title: str) -> Notice:
    return Notice.warning(
        "unknown-event",
        f"{name} has event ids that {title} lacks ({listed(sorted(event_ids))}). Those counters "
        "were left out. If the generation is wrong, pass --generation.",
    )


def content_notices(name: str, counters: Sequence[Counter]) -> Iterator[Notice]:
    # Until data flows, a latency shows the delay between two register reads.
    counting = [each for each in counters if each.latency is None]
    if counting and not any(each.total for each in counting):
        yield _all_zero(name, counting)
    unplaced = {
        each.tile
        for each in counters
        if each.port is None
        and each.event not in STOPWATCHES
        and monitor_of(each.event) is not None
    }
    if unplaced:
        yield Notice.info(
            "unknown-port",
            f"{name} does not say for certain which port was watched in {name_tiles(unplaced)}. "
            "With --design, an interface tile's only fitting port is taken.",
        )


def wrong_port_notices(name: str, counters: Sequence[Counter]) -> Iterator[Notice]:
    """For a file of XRT's NPU build."""
    sets = {each.metric_set or "" for each in counters if each.module is Module.MEMORY_TILE}
    if wrong := sorted(filter(watches_wrong_port_on_npu, sets)):
        yield Notice.warning(
            "wrong-port-on-npu",
            f"For {listed(wrong)} in {name}, XRT's NPU build watches a memory tile's S2MM port, "
            "and the port counts are shown as that. For the output, use a set named mm2s_*.",
        )


def _all_zero(name: str, counters: Sequence[Counter]) -> Notice:
    if all(any(part in each.event for part in _RARE_EVENTS) for each in counters):
        return Notice.info(
            "all-zero",
            f"Every counter in {name} is zero. These events need not occur in a healthy run, but "
            "counters that were set up after the run look the same.",
        )
    return Notice.warning(
        "all-zero",
        f"Every counter in {name} is zero. Usually the counters were set up after the run had "
        "finished, or a later programming of the device erased them. Set them up first: with "
        "XSDB, start the application once aieprofile prints its count.",
    )


def unserved_notices(unserved: Sequence[tuple[Tile, Module, str]]) -> Iterator[Notice]:
    by_set: dict[tuple[Module, str], set[Tile]] = defaultdict(set)
    for tile, module, metric_set in unserved:
        by_set[module, metric_set].add(tile)
    for (module, metric_set), tiles in by_set.items():
        yield Notice.warning(
            "set-not-measured",
            f"The {module.label} set {metric_set} was asked for but not measured on "
            f"{name_tiles(tiles)}: the file has no counter for it. XRT skips a module that is "
            "unused or has no free counter, and on NPUs every memory module.",
        )
