"""What XRT will really measure with an xrt.ini, and each mistake in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.notices import Severity
from aieprof.settings.allocation.counters import allocate
from aieprof.settings.checks.channels import check_channels, check_entries
from aieprof.settings.checks.differences import check_differences, compare
from aieprof.settings.checks.options import check_options
from aieprof.settings.checks.selections import check_selection, positions
from aieprof.settings.checks.shortfalls import check_plan, place_of
from aieprof.settings.diagnostics import Diagnostic, Place, error, warning
from aieprof.settings.keys import Key
from aieprof.settings.plan import Plan
from aieprof.settings.reading.intent import read_intent
from aieprof.settings.reading.xrt_grammar import XrtCrashError
from aieprof.settings.reading.xrt_reading import read_as_xrt
from aieprof.settings.selection import Selection, select
from aieprof.settings.source import IniFile, Settings

_TOO_WIDE = ("name-substring", "kernel-ignored")
_MISNAMED = ("unknown-graph", "wrong-graph", "unknown-name")


@dataclass(frozen=True, slots=True)
class Check:
    ini: IniFile
    design: Design | None
    diagnostics: Sequence[Diagnostic]
    """In the order of the file."""
    settings: Settings
    """As XRT reads them, like the members below."""
    selections: Sequence[Selection]
    plan: Plan | None
    """None without a design, and where XRT crashes."""
    crash: str | None

    def count(self, severity: Severity) -> int:
        return sum(each.severity is severity for each in self.diagnostics)


def check_ini(ini: IniFile, design: Design | None) -> Check:
    intent, settings = read_intent(ini), read_as_xrt(ini)
    diagnostics = list(intent.diagnostics)
    unread = any(each.unclear for each in diagnostics)
    for each in _check_settings(intent.settings, design, intent.places):
        if not (unread and each.code == "no-sets"):
            diagnostics.append(each)
    selections, plan, crash = [], None, None
    if design is None:
        crash = next(iter(settings.crashes.values()), None)
    else:
        try:
            selections = select(settings, design)
            plan = allocate(selections, settings, design)
        except XrtCrashError as failure:
            crash = str(failure)
    errors = {each.code for each in diagnostics if each.severity is Severity.ERROR}
    if errors - {"xrt-differs"}:  # what has no cause of its own most likely follows from these
        diagnostics = [each for each in diagnostics if each.code != "xrt-differs"]
    if not errors:
        if crash:
            cause = "XRT cannot read these settings."
            diagnostics.append(error("xrt-differs", Place(), cause, f"It {crash}.", "Use --fix."))
        elif design:
            diagnostics += _unexplained(intent.settings, selections, design)
    if not (diagnostics or intent.settings.recorders or any(map(intent.settings.is_on, Kind))):
        cause = "Neither aie_profile nor aie_trace is switched on."
        fix = "`aieprof plan overview` writes settings to start from."
        diagnostics.append(warning("nothing-on", Place(), cause, "XRT measures nothing.", fix))
    diagnostics.sort(key=lambda each: (each.place.line or len(ini.lines) + 1, each.place.index))
    return Check(ini, design, [*dict.fromkeys(diagnostics)], settings, selections, plan, crash)


def _check_settings(
    settings: Settings, design: Design | None, places: Mapping[Key, Place]
) -> Iterator[Diagnostic]:
    """The mistakes that would remain if the intended settings were spelt as XRT wants."""
    yield from check_options(settings, design, places)
    yield from check_entries(settings, design)
    if design:
        differences = [*check_differences(settings, design)]
        wider = {each.place: each for each in differences if each.code in _TOO_WIDE}
        for each in check_meaning(settings, design):
            # An entry that means nothing may still match something in XRT.
            if each.code in _MISNAMED and (match := wider.pop(each.place, None)):
                differences.remove(match)
                each = replace(each, effect=f"{match.cause} {match.effect}")
            yield each
        yield from differences


def check_meaning(settings: Settings, design: Design) -> Iterator[Diagnostic]:
    """The mistakes that no other spelling would mend."""
    selections = select(settings, design)
    yield from check_selection(settings, design, selections)
    yield from check_plan(allocate(selections, settings, design), design, selections)
    yield from check_channels(selections, design)


def _unexplained(meant: Settings, actual: Sequence[Selection], design: Design) -> list[Diagnostic]:
    """A safety net: no file passes while the two readings measure different things."""
    found = compare(select(meant, design), actual, design)
    found = [each for each in found if not (each.is_idle_memory or each.is_gmio_channel)]
    blamed = next((one for each in found for one in (each.meant, each.actual) if one), None)
    if blamed is None:
        return []
    effect = f"It measures something else in {positions([each.site for each in found], design)}."
    cause = "XRT does not do as these settings say."
    return [error("xrt-differs", place_of(blamed), cause, effect, "Use --fix.")]
