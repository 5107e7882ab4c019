"""The data of the charts over time, within a bound on its size."""

import numpy as np

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.over_time import Series, over_time
from aieprof.report.columns import run_column
from aieprof.report.json_rows import Json

_MOST_CHARTS = 2000
_MOST_POINTS = 120_000
_INTERVALS = 100


def charts_view(analysis: Analysis) -> Json | None:
    profile = analysis.profile
    expected = len(profile.counters) + len(analysis.ports)
    intervals = min(_INTERVALS, _MOST_POINTS // min(max(expected, 1), _MOST_CHARTS))
    every = over_time(analysis, intervals)
    every.sort(key=lambda series: (series.launch, not _at_the_edge(series)))
    kept = every[:_MOST_CHARTS]
    if not kept:
        return None
    run = run_column(kept)
    return {
        "series": [
            _chart(each, run.cell(each) and f"{run.title} {run.cell(each)}") for each in kept
        ],
        "leftOut": len(every) - len(kept),
    }


def _at_the_edge(series: Series) -> bool:
    return series.tile is None or series.tile.row == 0


def _chart(series: Series, run: str) -> Json:
    share = series.unit == "fraction"
    values = series.values * 100 if share else series.values
    return {
        "name": series.name,
        "about": ", ".join(filter(None, (str(series.tile or ""), series.origin, run))),
        "unit": "% of cycles" if share else series.unit,
        "full": 100 if share else 0,
        "timeUnit": series.time_unit,
        "edges": series.edges.round(1).tolist(),
        "values": [None if np.isnan(value) else float(f"{value:.4g}") for value in values.tolist()],
    }
