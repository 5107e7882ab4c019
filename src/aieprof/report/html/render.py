"""Puts the views into one page. A view without data is left out."""

from typing import TYPE_CHECKING

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.kernels.annotation import Annotation
from aieprof.report.annotation.html import annotation_view
from aieprof.report.html.array import array_view
from aieprof.report.html.charts import charts
from aieprof.report.html.critical_path import critical_path_view
from aieprof.report.html.graph import graph_view
from aieprof.report.html.names import tiles_by_name
from aieprof.report.html.overview import overview
from aieprof.report.html.page import fill_page
from aieprof.report.html.roofline import roofline_view
from aieprof.report.html.tables import tables
from aieprof.report.html.timeline import timeline_view
from aieprof.report.html.wall import wall_view
from aieprof.report.terminal import printable

if TYPE_CHECKING:
    from aieprof.report.estimate_tables import EstimateTables


def render_html(
    analysis: Analysis,
    run_arguments: str,
    annotation: Annotation | None = None,
    estimate: "EstimateTables | None" = None,
) -> str:
    """`run_arguments` names the run in the title, and in the commands that are suggested."""
    array, timeline = array_view(analysis), timeline_view(analysis)
    clock, next_step = analysis.profile.clock, analysis.verdict.next_step
    return fill_page(
        "report.html",
        "main",
        **overview(analysis),
        run=run_arguments,
        paths=run_arguments.partition(" --")[0],
        next_step=next_step and next_step.replace(" RUN", f" {run_arguments}", 1),
        places=tiles_by_name(analysis),
        split_keys={key: None for row in analysis.functions for key, n in row.split.items() if n},
        annotation=annotation and annotation_view(annotation),
        critical_path=critical_path_view(analysis),
        estimate=estimate,
        roofline=roofline_view(analysis),
        array=array,
        graph=graph_view(analysis),
        timeline=timeline,
        wall=analysis.wall and wall_view(analysis, analysis.wall),
        data={
            "run": printable(run_arguments),
            "cycleNs": clock.nanoseconds(1) if clock else None,
            "measures": array.measures if array else [],
            "summaries": array.summaries if array else {},
            "timeline": timeline.data if timeline else None,
            "tables": tables(analysis, timeline.launches if timeline else {}),
            "charts": charts(analysis),
        },
    )
