"""An annotation as a page of its own."""

from aieprof.analysis.kernels.annotation import Annotation
from aieprof.report.html.kernels import kernels_view
from aieprof.report.html.page import fill_page


def render_html(annotation: Annotation, title: str) -> str:
    view = kernels_view(annotation)
    return fill_page("annotation.html", "plain", view=view, title=title, model=False)
