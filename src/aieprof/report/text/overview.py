"""The top of the report: the answer, what was read, and how far it can be trusted."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Evidence, Finding
from aieprof.analysis.rows import Period
from aieprof.notices import Notice, Severity, counted
from aieprof.profile.profile import Profile, Source
from aieprof.report.terminal import notice_lines, paragraph
from aieprof.report.text.page import Page, number, percent

SOURCES = {
    Source.HARDWARE: "Hardware",
    Source.SIMULATOR: "AMD's simulator",
    Source.MODEL: "TIMING MODEL, not hardware",
    None: "Source unknown",
}
_MOST_FINDINGS = 5
_SMALLEST_GAIN = 0.005


def title(profile: Profile, page: Page) -> None:
    clock = profile.clock
    facts = [
        SOURCES[profile.source],
        profile.generation.traits.title if profile.generation else "generation unknown",
        f"{clock.mhz:g} MHz (from {clock.origin})" if clock else "clock unknown (--clock-mhz)",
    ]
    if profile.host_runs and not profile.has_measurements:
        facts[1:] = ["as XRT saw it from the host"]
    elif profile.snapshots and not profile.has_measurements:
        del facts[2 if profile.generation else 1 :]
    page.lines += [page.styled(line, bold=True) for line in paragraph(", ".join(facts), page.width)]


def errors(analysis: Analysis, page: Page) -> None:
    """The files that could not be used. They come first, since the verdict goes without them."""
    if unusable := _notices(analysis, Severity.ERROR):
        page.lines += ["", *notice_lines(unusable, page.width)]


def trust(analysis: Analysis, page: Page) -> None:
    sound = all(notice.severity is Severity.INFO for notice in analysis.notices)
    page.heading("Capture", "(no damage found)" if sound else "(read with care)")
    page.lines += notice_lines(_notices(analysis, Severity.WARNING), page.width, "  ")
    if held := contents(analysis):
        page.say(held)


def _notices(analysis: Analysis, severity: Severity) -> list[Notice]:
    return [notice for notice in analysis.notices if notice.severity is severity]


def contents(analysis: Analysis) -> str:
    profile = analysis.profile
    parts = []
    if analysis.coverage:
        launches: dict[tuple[int, int], int] = {}
        for row in analysis.coverage:
            key = (row.pass_index, row.launch)
            launches[key] = max(launches.get(key, 0), row.cycles)
        units = len({(row.tile, row.module) for row in analysis.coverage})
        shortest, longest = min(launches.values()), max(launches.values())
        length = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
        times = len({launch for _, launch in launches})
        each = f" in each of {times:,} launches" if times > 1 else ""
        parts.append(f"{counted(units, 'traced unit')} over {length} cycles{each}")
    if profile.pc_traces and not profile.calls:
        parts.append(
            f"{counted(len({t.tile for t in profile.pc_traces}), 'core')} traced by address"
        )
    if profile.counters:
        elapsed = max(counter.elapsed_cycles or 0 for counter in profile.counters)
        over = f" over {elapsed:,} cycles" if elapsed else ""
        parts.append(counted(len(profile.counters), "counter") + over)
    if profiled := {core.tile for core in profile.cores if core.cycles is not None}:
        parts.append(f"function profiles of {counted(len(profiled), 'core')}")
    if profile.transfers:
        parts.append(f"data of {counted(len(profile.transfers), 'port')}")
    parts += dict.fromkeys(snapshot.reporter for snapshot in profile.snapshots)
    if analysis.wall:
        parts += analysis.wall.contents
    passes = f", in {profile.passes} passes" if profile.passes > 1 else ""
    return f"It holds {'; '.join(parts)}{passes}." if parts else ""


def verdict(analysis: Analysis, page: Page) -> None:
    warnings = _notices(analysis, Severity.WARNING)
    caution = f"(with {counted(len(warnings), 'warning')} below)" if warnings else ""
    page.heading(f"Verdict: {analysis.verdict.kind}", caution)
    page.say(analysis.verdict.message)
    for evidence in analysis.verdict.evidence:
        page.say(f"{evidence.name}: {evidence_value(evidence)}", "    - ")


def period(analysis: Analysis, page: Page) -> None:
    if period := analysis.period:
        clock = analysis.profile.clock
        time = f" ({number(clock.nanoseconds(period.cycles))} ns)" if clock else ""
        page.heading("Period:", f"{number(period.cycles)} cycles{time}, {period_origin(period)}")


def period_origin(period: Period, plus_minus: str = "+/-") -> str:
    """What the period was measured from, with its spread if it has one."""
    if period.gaps > 1:
        return f"{plus_minus} {number(period.spread)}, over {counted(period.gaps, 'gap')}"
    return "from 1 gap" if period.gaps else "from the ports' steady rates"


def findings(analysis: Analysis, page: Page) -> None:
    if not analysis.findings:
        return
    page.heading("Findings")
    shown = page.first_of(analysis.findings, _MOST_FINDINGS)
    for rank, finding in enumerate(shown, 1):
        marker = f"  {rank}. "
        page.say(finding.message, marker)
        page.say(" ".join((finding.advice, *gain_parts(finding))), " " * len(marker))
    page.count_rest(analysis.findings, shown)


def gain_parts(finding: Finding) -> tuple[str, str, str]:
    """The words before the percentage, the percentage, and the words after it."""
    if finding.gain is None:
        return "", "", ""
    if finding.gain < _SMALLEST_GAIN:
        return "Alone it saves nothing, since something else is as busy.", "", ""
    return "This saves at most", f"{finding.gain:.0%}", "of the period."


def notes(analysis: Analysis, page: Page) -> None:
    remarks = _notices(analysis, Severity.INFO)
    if remarks:
        page.heading("Notes")
    for notice in remarks:
        page.say(notice.message, "  - ")


def evidence_value(evidence: Evidence) -> str:
    if isinstance(evidence.value, str):
        return evidence.value
    if evidence.unit == "fraction":
        return percent(evidence.value)
    return f"{number(evidence.value)} {evidence.unit}".rstrip()
