"""The arguments of XSDB's `aieprofile` and `aietrace` commands, in their new and old forms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.settings import keys
from aieprof.settings.diagnostics import Place, closest, either
from aieprof.settings.entries import AnyEntry, Reading
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS, meant_size
from aieprof.settings.reading.entry_checks import read_entries
from aieprof.settings.source import Settings

COMMANDS = {"aieprofile": Kind.PROFILE, "aietrace": Kind.TRACE}
DEFAULT_INTERVAL_MS = 20
DEFAULT_SAMPLES = 100
_ACTIONS = {Kind.PROFILE: ("start",), Kind.TRACE: ("start", "stop", "clearconfig")}
_FLAGS = ("-dry-run", "-force", "-help")
_PLAIN = {
    Kind.PROFILE: ("-graphs", "-work-dir", "-interval", "-samples"),
    Kind.TRACE: ("-graphs", "-work-dir", "-link-summary", "-base-address", "-depth"),
}
_OLD_FORMS = {
    "-core-metrics": keys.profile_key("tile_based_aie_metrics"),
    "-memory-metrics": keys.profile_key("tile_based_aie_memory_metrics"),
    "-interface-metrics": keys.profile_key("tile_based_interface_tile_metrics"),
    "-config-level": keys.trace_key("tile_based_aie_tile_metrics"),
}
_START_KEYS = [
    key for key in OPTIONS if key.name in ("start_type", "start_time", "start_iteration")
]


@dataclass(frozen=True, slots=True)
class XsdbCommand:
    kind: Kind
    action: str
    """`start`, `stop`, `clearconfig` or `help`."""
    settings: Settings
    """Under the intended reading, with the interval and, from `-depth`, the buffer size."""
    work_dir: Path
    samples: int
    base_address: int | None
    dry_run: bool
    force: bool


def option_of(key: Key) -> str:
    return "-" + key.name.replace("_", "-")


def options_of(kind: Kind) -> list[str]:
    """Every option that the command takes."""
    return [*_PLAIN[kind], *_keyed_options(kind), *_FLAGS]


def command_lines(settings: Settings, kind: Kind, design: Design, work_dir: Path) -> list[str]:
    """The Tcl command that starts one feature's sets, as lines that each continue the last."""
    values = {key: v for key, v in settings.selector_values().items() if _is(key, kind)}
    graphs = " ".join(graph.name for graph in design.graphs)
    first = f"aie{kind} start -work-dir {_tcl_word(work_dir.as_posix())}"
    lines = [first + (f" -graphs {_tcl_word(graphs)}" if graphs else "")]
    lines += [f"  {option_of(key)} {_tcl_word(value)}" for key, value in values.items()]
    return [*(f"{line} \\" for line in lines[:-1]), lines[-1]]


def status_line(work_dir: Path) -> str:
    """The Tcl command that shows what each core is doing."""
    return f"aiestatus examine -work-dir {_tcl_word(work_dir.as_posix())}"


def _tcl_word(text: str) -> str:
    if re.fullmatch(r"[\w./:-]+", text):
        return text
    return '"' + re.sub(r'[\\"$[\]]', r"\\\g<0>", text) + '"'


def parse_command(words: Sequence[str]) -> XsdbCommand:
    """From `aieprofile start ...`. Raises `AieprofError` for a wrong option or selector."""
    if not words or words[0] not in COMMANDS:
        raise AieprofError(f"The command must be {either(COMMANDS)}.")
    kind = COMMANDS[words[0]]
    action = "help" if len(words) == 1 or {"-help", "help"} & {*words[1:2]} else words[1]
    if action not in (*_ACTIONS[kind], "help"):
        raise AieprofError(f"{words[0]} takes {either(_ACTIONS[kind])}, not {action}.")
    pairs = _pairs(words[2:], kind)
    given = dict(pairs)
    action = "help" if "-help" in given else action
    return XsdbCommand(
        kind,
        action,
        _settings(pairs, kind) if action == "start" else Settings(Reading.INTENDED),
        Path(given.get("-work-dir", "Work")),
        _number(given, "-samples", 1) or DEFAULT_SAMPLES,
        _number(given, "-base-address", 0),
        dry_run="-dry-run" in given,
        force="-force" in given,
    )


def _keyed_options(kind: Kind) -> dict[str, Key]:
    current = {option_of(key): key for key in (*keys.SELECTOR_KEYS, *_START_KEYS) if _is(key, kind)}
    return current | {option: key for option, key in _OLD_FORMS.items() if _is(key, kind)}


def _is(key: Key, kind: Kind) -> bool:
    return keys.kind_of(key) is kind


def _pairs(words: Sequence[str], kind: Kind) -> list[tuple[str, str]]:
    known = options_of(kind)
    pairs = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        option = "-" + word.lstrip("-").replace("_", "-") if word.startswith("-") else word
        if option not in known:
            guess = closest(option, known)
            advice = f"Did you mean {guess}?" if guess else "-help lists the options."
            raise AieprofError(f"{word} is not an option of aie{kind}. {advice}")
        if option in _FLAGS:
            pairs.append((option, ""))
            continue
        if not rest or rest[0] in known:
            raise AieprofError(f"{option} needs a value.")
        pairs.append((option, rest.pop(0)))
        while option == "-graphs" and rest and not rest[0].startswith("-"):
            pairs.append((option, rest.pop(0)))
    return pairs


def _number(given: dict[str, str], option: str, lowest: int) -> int | None:
    if option not in given:
        return None
    number = meant_size(given[option])
    if number is None or number < lowest:
        raise AieprofError(f"{option} takes a whole number from {lowest} up, not {given[option]}.")
    return number


def _settings(pairs: list[tuple[str, str]], kind: Kind) -> Settings:
    given, keyed = dict(pairs), _keyed_options(kind)
    options = {keys.SWITCHES[kind]: "true", keys.INTERVAL: _interval_us(given)}
    if depth := _number(given, "-depth", 1):
        options[keys.trace_key("buffer_size")] = str(depth)
    entries: list[AnyEntry] = []
    for option, value in pairs:
        key = keyed.get(option)
        if key in OPTIONS:
            meant = OPTIONS[key].as_meant(value)
            if meant is None:
                raise AieprofError(f"{option} takes {OPTIONS[key].expected}, not {value}.")
            options[key] = meant
        elif key:
            entries += _entries(option, key, value)
    if not entries:
        example = "-tile-based-aie-metrics all:heat_map"
        example = example if kind is Kind.PROFILE else "-tile-based-aie-tile-metrics all:functions"
        raise AieprofError(f"No metric set is given. Add one, such as {example}.")
    graphs = (re.split(r"[\s,;]+", value) for option, value in pairs if option == "-graphs")
    named = tuple(name for names in graphs for name in names if name not in ("", "all"))
    return Settings(Reading.INTENDED, options=options, graphs=named).with_entries(entries)


def _entries(option: str, key: Key, value: str) -> list[AnyEntry]:
    entries, diagnostics = read_entries(key, value, Place())
    for each in diagnostics:
        if each.unclear:
            raise AieprofError(f"{option} {each.place.text}: {each.cause} {each.fix}")
    return entries


def _interval_us(given: dict[str, str]) -> str:
    text = given.get("-interval", str(DEFAULT_INTERVAL_MS))
    interval = OPTIONS[keys.INTERVAL].as_meant(text if text[-1:].isalpha() else f"{text}ms")
    if interval is None:
        raise AieprofError(f"-interval takes a number of milliseconds, not {text}.")
    return interval
