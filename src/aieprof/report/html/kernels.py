"""The inside of the kernels, for the page of `annotate` and for that of `report`."""

from aieprof.analysis.kernels.annotation import Annotation
from aieprof.report.annotation.views import (
    Table,
    gain_words,
    headline,
    kernel_table,
    kernel_view,
    loop_table,
)
from aieprof.report.html.table import text_table
from aieprof.report.json_rows import Json


def kernels_view(annotation: Annotation) -> Json:
    """The values for the macros in `kernel_parts.html`."""
    kernels = annotation.distinct_kernels
    return {
        "headline": headline(annotation),
        "cautions": [notice for notice in annotation.notices if notice.severity != "info"],
        "notes": [notice for notice in annotation.notices if notice.severity == "info"],
        "overview": _table(kernel_table(kernels)) if kernels[1:] else None,
        "kernels": [kernel_view(annotation, cores) for cores in kernels],
        "logged": _table(loop_table(annotation.logged_loops)),
        "as_table": _table,
        "gain_words": gain_words,
    }


def _table(table: Table) -> Json | None:
    return text_table(table.title, table.header, table.rows, table.names, table.remark)
