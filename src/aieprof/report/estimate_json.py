"""An estimate as JSON. Scripts depend on these names: add members freely, and rename none."""

from dataclasses import asdict

from aieprof.analysis.estimate.estimate import Estimate
from aieprof.report.json_report import report_document
from aieprof.report.json_rows import Json


def estimate_document(estimate: Estimate) -> Json:
    """A report's members, of which the measured tables are empty, and then the estimate's own."""
    return report_document(estimate.analysis) | {
        "period_cycles": estimate.period_cycles,
        "run_cycles": estimate.run_cycles,
        "wall_us": estimate.wall_us,
        "iterations": estimate.iterations,
        "ranges": {name: span._asdict() for name, span in estimate.ranges.items()},
        "next_limit": estimate.next_limit and asdict(estimate.next_limit),
        "cures": list(estimate.cures),
        "inputs": [asdict(each) for each in estimate.inputs],
        "assumptions": list(estimate.assumptions),
        "sweep": [
            {
                "set": point.asked,
                "period_cycles": point.period_cycles,
                "run_cycles": point.run_cycles,
                "wall_us": point.wall_us,
                "bottleneck": asdict(point.bottleneck),
                "fits": point.fits,
            }
            for point in estimate.sweep
        ],
    }
