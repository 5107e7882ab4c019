"""What a settings file was meant to say, and each place where XRT reads something else."""

from dataclasses import dataclass, field, replace

from aieprof.arch.metric_sets import Kind
from aieprof.notices import Severity
from aieprof.settings import keys
from aieprof.settings.diagnostics import Diagnostic, Place, error, warning
from aieprof.settings.entries import AnyEntry, Reading
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS
from aieprof.settings.reading.entry_checks import read_entries
from aieprof.settings.reading.key_checks import Home, home_of, meant_section
from aieprof.settings.reading.xrt_reading import effective_assignments
from aieprof.settings.source import Assignment, IniFile, Settings


@dataclass(slots=True)
class Intent:
    settings: Settings = field(default_factory=lambda: Settings(Reading.INTENDED))
    diagnostics: list[Diagnostic] = field(default_factory=list)
    homes: dict[Assignment, Key | None] = field(default_factory=dict)
    """The key that each of our lines was meant for. None for a line that should go."""
    places: dict[Key, Place] = field(default_factory=dict)
    """Where each key was last set."""


def read_intent(ini: IniFile) -> Intent:
    intent = Intent(diagnostics=list(ini.faults))
    claims = _claims(ini, intent)
    options = _switches(ini, claims, intent)
    switched_on = {kind for kind in Kind if options[keys.SWITCHES[kind]] == "true"}
    entries: list[AnyEntry] = []
    for assignment, key, fault in claims:
        kind = keys.kind_of(key)
        if kind not in switched_on and key not in keys.RECORDER_KEYS:
            continue
        intent.diagnostics += filter(None, [fault])
        if key in OPTIONS:
            options |= _option(assignment, key, intent)
        elif kind and kind in ini.json and ini.json[kind].entries:
            cause = f"The JSON settings replace every {kind} set of this file."
            effect = "XRT ignores the line, unless it runs as root."
            intent.diagnostics.append(warning("replaced-by-json", assignment.place, cause, effect))
        else:
            found, diagnostics = read_entries(key, assignment.value, assignment.place)
            entries += found
            # XRT never sees the entries of a key that it does not know.
            intent.diagnostics += [
                replace(each, effect="") if fault else each
                for each in diagnostics
                if each.unclear or not fault or each.code != "bad-selector"
            ]
    for kind, feature in ini.json.items():
        if kind in switched_on:
            entries += feature.entries
            options |= feature.options
    settings = Settings(Reading.INTENDED, options=options, release=ini.release)
    intent.settings = settings.with_entries(entries)
    return intent


_Claim = tuple[Assignment, Key, Diagnostic | None]


def _claims(ini: IniFile, intent: Intent) -> list[_Claim]:
    """Our lines, each with its key and any fault in how it names that key."""
    assignments = effective_assignments(ini)
    written = {*ini.headings.values(), *(each.key.section for each in assignments)}
    sections = {name: meant_section(name) for name in written}
    names = {each.key.name.lower() for each in assignments}
    likely_on = {kind for kind in Kind if keys.SWITCHES[kind].name in names}
    homes = {each: home_of(each, sections[each.key.section], likely_on) for each in assignments}
    misspelt = {each.key.section for each in assignments if homes[each].key}
    for line, name in ini.headings.items():
        if sections[name] != name and name in misspelt:
            cause = f"The section is spelt [{sections[name]}], exactly."
            effect = "XRT ignores all of it, and says nothing."
            place, fix = Place(line, f"[{name}]"), f"Write `[{sections[name]}]`."
            intent.diagnostics.append(error("unknown-section", place, cause, effect, fix))
    current = {_topic(home.key) for home in homes.values() if home.key and not home.retired}
    claims = []
    for assignment, home in homes.items():
        if home.retired and home.fault and home.key and _topic(home.key) in current:
            home = Home(None, replace(home.fault, severity=Severity.WARNING, fix="Delete it."))
        if home.key or home.fault:
            intent.homes[assignment] = home.key
        if home.key:
            intent.places[home.key] = assignment.place
            claims.append((assignment, home.key, home.fault))
        elif home.fault:
            intent.diagnostics.append(home.fault)
    return claims


def _topic(key: Key) -> object:
    return keys.METRIC_KEYS[key][0] if key in keys.METRIC_KEYS else key


def _switches(ini: IniFile, claims: list[_Claim], intent: Intent) -> dict[Key, str]:
    """Whether each feature was meant to be on. Sets with no switch at all say that it was."""
    options: dict[Key, str] = {}
    for assignment, key, fault in claims:
        if key in keys.SWITCHES.values():
            intent.diagnostics += filter(None, [fault])
            options |= _option(assignment, key, intent)
    any_on = "true" in options.values()
    for kind, switch in keys.SWITCHES.items():
        sets = [a.place for a, key, _ in claims if keys.kind_of(key) is kind and _selects(key, a)]
        sets += [entry.place for entry in ini.json[kind].entries] if kind in ini.json else []
        if sets and options.get(switch) != "true":
            forgotten = switch not in options and not any_on
            intent.diagnostics.append(
                (error if forgotten else warning)(
                    "switched-off",
                    sets[0],
                    f"There are {kind} sets, but {switch.name} is not switched on.",
                    "XRT ignores them.",
                    f"To use them, write `{switch.name} = true` in [{switch.section}].",
                )
            )
            options[switch] = "true" if forgotten else "false"
        options.setdefault(switch, "false")
    return options


def _selects(key: Key, assignment: Assignment) -> bool:
    return bool(assignment.value) and key in (*keys.SELECTOR_KEYS, keys.MICROCONTROLLER_KEY)


def _option(assignment: Assignment, key: Key, intent: Intent) -> dict[Key, str]:
    option, text, place = OPTIONS[key], assignment.value, assignment.place
    old_name = assignment.key.name.lower()
    if old_name == "aie_trace_user_control":
        is_on = OPTIONS[keys.SWITCHES[Kind.TRACE]].as_meant(text) == "true"
        return {key: "kernel_event0"} if is_on else {}
    if old_name.endswith("_interval_ms"):
        text += "ms"
    meant, taken = option.as_meant(text), option.xrt_value(text)
    if meant == taken or (not text and taken == option.default):
        return {key: taken}
    cause = f"{key.name} takes {option.expected}" + (", exactly so." if meant else ".")
    effect = "XRT acts on none of them." if taken == "none" else f"XRT uses {taken} instead."
    fix = f"Write `{key.name} = {meant or option.default}`" + ("." if meant else ", for example.")
    if old_name not in keys.RETIRED_KEYS or not meant:
        unclear = meant is None
        intent.diagnostics.append(
            Diagnostic("bad-value", Severity.ERROR, place, cause, effect, fix, unclear)
        )
    return {key: meant or option.default}
