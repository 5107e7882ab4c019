"""Metrics from counters: tile by tile for a few tiles, and as ranges for many."""

from collections import defaultdict
from collections.abc import Sequence

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.rows import SHARE_EVENTS, Metric
from aieprof.arch.generations import Module
from aieprof.notices import counted
from aieprof.report.columns import metric_value
from aieprof.report.text.page import Page, percent

_SHARE = "_share_of_elapsed"
_IN_PORT_TABLE = (
    "running_cycles",
    "stalled_cycles",
    "bytes",
    "throughput_mb_s",
    "throughput_while_running_mb_s",
)
_IN_TILE_TABLE = tuple(f"{key}_cycles" for key in SHARE_EVENTS)
_MOST_ROWS = 20


def metrics(analysis: Analysis, page: Page) -> None:
    if analysis.calls and not page.everything:
        _beside_calls(analysis, page)
        return
    for module in Module:
        own = [metric for metric in analysis.metrics if metric.module == module]
        listed = [metric for metric in own if not metric.name.endswith(_SHARE)]
        if not page.everything:
            listed = [metric for metric in listed if metric.name not in _IN_PORT_TABLE]
        if not listed:
            continue
        if page.fits(listed, _MOST_ROWS):
            page.heading(f"Counters: {module.label}", "(the share is of the time sampled)")
            _by_tile(listed, own, page)
        else:
            places = counted(len({metric.tile for metric in own}), "tile")
            page.heading(f"Counters: {module.label}", f"(over {places}; --all shows each)")
            _ranges(listed, page)


def _beside_calls(analysis: Analysis, page: Page) -> None:
    """A trace's tables say most of it, so only what they lack is shown, and only if it moved."""
    moved = {metric.name for metric in analysis.metrics if metric.value}
    moved -= {*_IN_PORT_TABLE, *_IN_TILE_TABLE}
    hidden = (_SHARE, "_finished_bds")
    listed = [m for m in analysis.metrics if m.name in moved and not m.name.endswith(hidden)]
    if listed:
        page.heading("Counters", "(over all tiles; --all shows each, and more)")
        _ranges(listed, page)


def _by_tile(listed: Sequence[Metric], every: Sequence[Metric], page: Page) -> None:
    def place(metric: Metric) -> tuple[object, ...]:
        return metric.tile, metric.subject, metric.pass_index

    shares = {(place(each), each.name): each.value for each in every if each.name.endswith(_SHARE)}
    passes = len({metric.pass_index for metric in listed}) > 1
    rows = []
    for index, metric in enumerate(listed):
        label = [str(metric.tile), metric.subject or "", str(metric.pass_index) if passes else ""]
        if index and place(listed[index - 1]) == place(metric):
            label = ["", "", ""]
        share = shares.get((place(metric), metric.name.removesuffix("_cycles") + _SHARE))
        rows.append([*label, metric.name, metric_value(metric), percent(share)])
    page.table(["tile", "port", "pass", "metric", "value", "share"], rows, names=(0, 1, 3))


def _ranges(listed: Sequence[Metric], page: Page) -> None:
    by_name = defaultdict(list)
    for metric in listed:
        by_name[metric.name].append(metric)
    rows = []
    for name, same in by_name.items():
        known = sorted((m for m in same if m.value is not None), key=lambda m: m.value or 0)
        if known:
            varies = known[0].value != known[-1].value
            most = [metric_value(known[-1]), str(known[-1].tile) if varies else "all"]
            rows.append([name, metric_value(known[0]), *most])
        else:
            rows.append([name, metric_value(same[0]), "", ""])
    page.table(["metric", "least", "most", "most on"], rows, names=(0, 3))
