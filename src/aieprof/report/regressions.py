"""`regressions`: the gate of `aieprof diff`, for a test."""

from os import PathLike
from pathlib import Path

from aieprof.analysis.analyze import Analysis, analyze
from aieprof.analysis.diff import compare
from aieprof.errors import AieprofError
from aieprof.files import replacing
from aieprof.profile.profile import Profile
from aieprof.report.json_report import render_json, report_document
from aieprof.report.saved import is_saved_report, read_saved_report, summary_of


def regressions(
    baseline: str | PathLike[str],
    run: Profile | Analysis,
    percent: float = 5,
    *,
    save: bool = False,
) -> list[str]:
    """Why the run is over `percent` slower than the saved JSON report; empty if it is not.

    With `save`, the run becomes the baseline first. Raises `AieprofError` if the two have nothing
    to compare.
    """
    if not percent >= 0:
        raise AieprofError(f"percent is {percent}, and should be 0 or more.")
    path, analysis = Path(baseline), run if isinstance(run, Analysis) else analyze(run)
    if save:
        _save(path, analysis)
    elif not path.exists():
        raise AieprofError(f"There is no baseline {path}. Pass save=True once to write it.")
    after = summary_of(report_document(analysis), "the run")
    return compare(read_saved_report(path), after).failures(percent)


def _save(path: Path, analysis: Analysis) -> None:
    if path.exists() and not is_saved_report(path):
        raise AieprofError(f"{path} is no saved report, so it was kept. Choose another name.")
    if not path.parent.is_dir():
        raise AieprofError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    with replacing(path) as stream:
        stream.write(render_json(analysis).encode())
