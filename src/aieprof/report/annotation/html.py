"""An annotation as a page of its own, and as a section of the report's page."""

from aieprof.analysis.kernels.annotation import Annotation
from aieprof.report.annotation.views import (
    gain_words,
    headline,
    kernel_table,
    kernel_view,
    loop_table,
)
from aieprof.report.html.page import Json, fill_page


def annotation_view(annotation: Annotation) -> Json:
    """The values for the macros in `annotation_kernels.html`."""
    kernels = annotation.distinct_kernels
    return {
        "headline": headline(annotation),
        "cautions": [notice for notice in annotation.notices if notice.severity != "info"],
        "notes": [notice for notice in annotation.notices if notice.severity == "info"],
        "overview": kernel_table(kernels),
        "kernels": [kernel_view(annotation, cores) for cores in kernels],
        "logged": loop_table(annotation.logged_loops),
        "gain_words": gain_words,
    }


def render_html(annotation: Annotation, title: str) -> str:
    view = annotation_view(annotation)
    return fill_page("annotation.html", "theme", annotation=view, title=title, model=False)
