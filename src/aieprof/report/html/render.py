"""Puts the overview and the views into one page."""

from dataclasses import replace
from typing import TYPE_CHECKING

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Limit
from aieprof.analysis.kernels.annotation import Annotation
from aieprof.analysis.steady.record import Steady
from aieprof.report.html.citations import Citations
from aieprof.report.html.overview import overview
from aieprof.report.html.page import fill_page
from aieprof.report.html.places import Places
from aieprof.report.html.views import views

if TYPE_CHECKING:
    from aieprof.report.estimate_tables import EstimateTables


def render_html(
    analysis: Analysis,
    run_arguments: str,
    annotation: Annotation | None = None,
    estimate: "EstimateTables | None" = None,
) -> str:
    """`run_arguments` names the run in the title, and in the commands that are suggested."""
    if analysis.verdict.kind is Limit.DEADLOCK:
        # A run that stops has no steady state, whatever its middle came to.
        analysis = replace(analysis, loads=Steady(analysis.loads.flow))
    places = Places(analysis)
    shown = {view.id: view for view in views(analysis, places, annotation, estimate)}
    citations = Citations(analysis, places, shown)
    next_step = analysis.verdict.next_step
    return fill_page(
        "report.html",
        "main",
        **overview(analysis),
        run=run_arguments,
        paths=run_arguments.partition(" --")[0],
        next_step=next_step and next_step.replace(" RUN", f" {run_arguments}", 1),
        command="estimate" if estimate else "report",
        views=shown,
        citations=citations,
        places=places.data(),
    )
