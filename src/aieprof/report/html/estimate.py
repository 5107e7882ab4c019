"""A static estimate: its times, its sweep and its inputs."""

from typing import TYPE_CHECKING

from aieprof.report.html.table import text_table
from aieprof.report.json_rows import Json

if TYPE_CHECKING:
    from aieprof.report.estimate_tables import EstimateTables


def estimate_view(estimate: "EstimateTables") -> Json:
    return {
        "times": text_table("Times", *estimate.times),
        "outlook": estimate.outlook,
        "sweep": text_table("Sweep", *estimate.sweep, "The best first. The period is in cycles."),
        "inputs": text_table("Inputs", *estimate.inputs, "A kernel's cycles are for one call."),
        "assumptions": estimate.assumptions,
    }
