"""The report's views, in their order on the page."""

from typing import TYPE_CHECKING, NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.kernels.annotation import Annotation
from aieprof.report.html.array import array_view
from aieprof.report.html.charts import charts_view
from aieprof.report.html.critical_path import critical_path_view
from aieprof.report.html.estimate import estimate_view
from aieprof.report.html.functions import functions_view
from aieprof.report.html.graph import graph_view
from aieprof.report.html.hang import hang_view
from aieprof.report.html.kernels import kernels_view
from aieprof.report.html.loads import loads_view
from aieprof.report.html.places import Places
from aieprof.report.html.roofline import roofline_view
from aieprof.report.html.tables import counters_view, events_view, ports_view
from aieprof.report.html.timeline import timeline_view
from aieprof.report.html.wall import wall_view

if TYPE_CHECKING:
    from aieprof.report.estimate_tables import EstimateTables


class View(NamedTuple):
    id: str
    title: str
    content: object
    """What the template gets as `view`. A view with none takes no room."""
    template: str = ""
    """Without its `.html`, if it is not named as the view is."""


def views(
    analysis: Analysis,
    places: Places,
    annotation: Annotation | None,
    estimate: "EstimateTables | None",
) -> list[View]:
    kernels = annotation if annotation and annotation.distinct_kernels else None
    every = [
        View("estimate", "Estimate", estimate and estimate_view(estimate)),
        View("waits", "Waits", analysis.hang and hang_view(analysis.hang)),
        View("wall", "Wall time", analysis.wall and wall_view(analysis, analysis.wall)),
        View("critical-path", "Critical path", critical_path_view(analysis)),
        View("loads", "Loads", loads_view(analysis), "tables"),
        View("array", "Array", array_view(analysis, places)),
        View("graph", "Graph", graph_view(analysis, places)),
        View("timeline", "Timeline", timeline_view(analysis)),
        View("functions", "Functions", functions_view(analysis)),
        View("kernels", "Kernels", kernels and kernels_view(kernels)),
        View("roofline", "Roofline", roofline_view(analysis)),
        View("ports", "Ports", ports_view(analysis), "tables"),
        View("over-time", "Over time", charts_view(analysis)),
        View("counters", "Counters", counters_view(analysis), "tables"),
        View("events", "Events", events_view(analysis), "tables"),
    ]
    return [view for view in every if view.content]
