"""What the page and the summary for notebooks both say first."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.notices import cautions, remarks
from aieprof.profile.profile import Source
from aieprof.report.html import hang
from aieprof.report.text.overview import (
    SOURCES,
    contents,
    gain_parts,
    period_origin,
)
from aieprof.report.text.page import number

HEADLINES: dict[str, str] = {
    Limit.COMPUTE: "Limited by computation",
    Limit.TRANSFER: "Limited by a transfer",
    Limit.MEMORY_CONFLICT: "Limited by memory conflicts",
    Limit.BUFFERING: "Limited by buffering",
    Limit.OUTSIDE: "Limited from outside the array",
    Limit.DEADLOCK: "Deadlock",
    Limit.UNKNOWN: "The limit is not known",
}


def overview(analysis: Analysis) -> dict[str, object]:
    profile, period = analysis.profile, analysis.period
    clock = profile.clock
    about_period = []
    if period:
        about_period += [f"{number(clock.nanoseconds(period.cycles))} ns"] if clock else []
        static = analysis.verdict.basis is Basis.STATIC
        about_period.append("estimated" if static else period_origin(period, "±"))
    return {
        "analysis": analysis,
        "model": profile.source is Source.MODEL,
        "source": SOURCES[profile.source],
        "hardware": _hardware(analysis),
        "headline": _headline(analysis),
        "about_period": ", ".join(about_period),
        "cautions": cautions(analysis.notices),
        "notes": remarks(analysis.notices),
        "contents": contents(analysis),
        "gain_parts": gain_parts,
    }


def _hardware(analysis: Analysis) -> list[str]:
    profile, clock = analysis.profile, analysis.profile.clock
    if analysis.verdict.basis is Basis.HOST:
        return ["as XRT saw it from the host"]
    facts = [profile.generation.traits.title if profile.generation else "generation unknown"]
    if clock:
        facts.append(f"{clock.mhz:g} MHz (from {clock.origin})")
    elif profile.has_measurements:
        facts.append("clock unknown")
    return facts


def _headline(analysis: Analysis) -> str:
    verdict = analysis.verdict
    if verdict.basis is Basis.HOST and verdict.subject:
        return "The largest part of the wall time"
    if verdict.basis is Basis.STATUS and analysis.hang:
        return hang.HEADLINES[analysis.hang.cause]
    return HEADLINES[verdict.kind]
