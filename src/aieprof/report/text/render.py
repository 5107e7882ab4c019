"""Puts the sections in order: the answer, how far to trust it, then the figures behind it."""

from aieprof.analysis.analyze import Analysis
from aieprof.report.terminal import printable
from aieprof.report.text import (
    critical_path,
    events,
    functions,
    hang,
    loads,
    macs,
    metrics,
    overview,
    tiles,
    traffic,
    wall,
)
from aieprof.report.text.page import Page

_SECTIONS = (
    overview.errors,
    overview.verdict,
    overview.trust,
    tiles.unmeasured_design,
    overview.period,
    critical_path.critical_path,
    hang.hang,
    overview.findings,
    loads.loads,
    macs.macs,
    wall.wall_time,
    tiles.heat_map,
    functions.functions,
    functions.stalling_instructions,
    tiles.tiles,
    traffic.ports,
    metrics.metrics,
    events.events,
    events.addresses,
    overview.notes,
)


def render_text(analysis: Analysis, page: Page, run_arguments: str) -> str:
    """`run_arguments` names the run in the commands that are suggested at the end."""
    overview.title(analysis.profile, page)
    for section in _SECTIONS:
        section(analysis, page)
    if steps := _next_steps(analysis, run_arguments):
        page.heading("Next", _reminder(analysis))
        page.lines += [f"  {printable(step)}" for step in steps]
    return page.text()


def _reminder(analysis: Analysis) -> str:
    """By the end of a long report, its verdict has scrolled out of sight."""
    verdict = analysis.verdict
    return f"(the limit is {verdict.kind}: {verdict.subject})" if verdict.subject else ""


def _next_steps(analysis: Analysis, run_arguments: str) -> list[str]:
    steps = []
    if analysis.verdict.next_step:
        steps.append(analysis.verdict.next_step.replace(" RUN", f" {run_arguments}", 1))
    if (
        analysis.profile.has_measurements
        or analysis.wall
        or (analysis.hang and analysis.hang.chain)
    ):
        steps.append(f"aieprof report {run_arguments} -o report.html")
    if analysis.profile.traces or (analysis.wall and analysis.wall.parts):
        steps.append(f"aieprof export {run_arguments} -o timeline.pftrace")
    return steps
