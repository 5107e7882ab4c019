"""The text of `--set`, `--assume` and `--sweep`: `NAME.KEY=VALUE`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from glob import escape
from itertools import product

from aieprof.analysis.whatif.inputs import SYSTEM_KEYS, Inputs, Key, Origin, Setting
from aieprof.design.dataflow import endpoints
from aieprof.design.symbols import bare_name
from aieprof.errors import AieprofError
from aieprof.model.spec.schema import MAX_BYTES, MAX_CYCLES
from aieprof.notices import listed

MAX_SWEEP = 10_000
RANGES: dict[Key, tuple[int, int]] = {
    Key.CYCLES: (1, MAX_CYCLES // 4),
    Key.MEMORY_STALL: (0, MAX_CYCLES // 4),
    Key.BETWEEN_CALLS: (0, MAX_CYCLES // 4),
    Key.COUNT: (1, 64),
    Key.FIFO_DEPTH: (0, 1 << 20),
    Key.BYTES: (4, MAX_BYTES),
    Key.WIDTH_BITS: (32, 128),
    Key.CLOCK_MHZ: (1, 100_000),
    Key.MB_PER_S: (1, 100_000),
    Key.ROW_BYTES: (1, MAX_BYTES),
    Key.PITCH_BYTES: (0, 1 << 40),
    Key.TASKS: (1, 1_000_000),
    Key.DDR_MB_PER_S: (1, 10_000_000),
    Key.ROW_NS: (0, 1_000_000),
    Key.TASK_CYCLES: (0, MAX_CYCLES // 4),
    Key.LAUNCH_US: (0, 1_000_000),
}
_WIDTHS = (32, 64, 128)
_FRACTIONAL = (Key.CLOCK_MHZ, Key.MB_PER_S, Key.DDR_MB_PER_S, Key.ROW_NS, Key.LAUNCH_US)
_SPELLINGS = {
    **{key.value: key for key in Key},
    "memory_stalls": Key.MEMORY_STALL,
    "buffers": Key.COUNT,
    "buffer_count": Key.COUNT,
    "num_buffers": Key.COUNT,
    "fifo": Key.FIFO_DEPTH,
    "width": Key.WIDTH_BITS,
    "bits": Key.WIDTH_BITS,
    "clock": Key.CLOCK_MHZ,
    "mhz": Key.CLOCK_MHZ,
    "rate": Key.MB_PER_S,
}
_OWNERS = {
    Key.COUNT: "connection with buffers, or shared buffer",
    Key.FIFO_DEPTH: "connection through the stream switches",
    Key.BYTES: "connection whose size the design leaves open",
    Key.WIDTH_BITS: "PLIO",
    Key.CLOCK_MHZ: "PLIO",
    Key.MB_PER_S: "port",
    **dict.fromkeys((Key.ROW_BYTES, Key.PITCH_BYTES, Key.TASKS), "GMIO"),
    **dict.fromkeys(SYSTEM_KEYS, "name for the machine"),
}
_UNITS = {
    Key.COUNT: "buffers?",
    Key.FIFO_DEPTH: "words?",
    Key.BYTES: "b|bytes?",
    Key.WIDTH_BITS: "-?bits?",
    Key.CLOCK_MHZ: "mhz",
    Key.MB_PER_S: "mb/s",
    Key.ROW_BYTES: "b|bytes?",
    Key.PITCH_BYTES: "b|bytes?",
    Key.TASKS: "tasks?",
    Key.DDR_MB_PER_S: "mb/s",
    Key.ROW_NS: "ns",
    Key.LAUNCH_US: "us",
}
_NUMBER = r"(?:[0-9]{1,3}(?:[,_][0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{1,12})?|\.[0-9]{1,12}"
_VALUE = re.compile(rf"(?P<sign>[-+x*/])?\s*(?P<number>{_NUMBER})\s*(?P<unit>.*)")
_RANGE = re.compile(r"([0-9]{1,10})\s*\.\.\s*([0-9]{1,10})(?:\s*:\s*([0-9]{1,10}))?")
_LONGEST_TEXT = 2000


def settings_of(texts: Iterable[str], inputs: Inputs, option: str = "--set") -> list[Setting]:
    """What the texts ask for. A relative value is relative to `inputs`."""
    origin = Origin.GIVEN if option == "--assume" else Origin.CHANGED
    settings: dict[tuple[str, Key], Setting] = {}
    for text in texts:
        try:
            names, key, value = _parts(text, inputs)
            if key is Key.BYTES and origin is Origin.CHANGED:
                raise _MistakeError("sizes cannot be changed, only stated. Use --assume.")
            for name in names:
                number = _number(value, key, name, inputs.value(name, key))
                settings[name, key] = Setting(name, key, number, origin)
        except _MistakeError as mistake:
            raise AieprofError(f"{option} {text[:200]!r}: {mistake}") from None
    return list(settings.values())


def sweep_points(texts: Sequence[str]) -> list[tuple[str, ...]]:
    """Every combination of the listed values, each as texts for `--set`."""
    axes = [_axis(text) for text in texts]
    if (size := math.prod(map(len, axes))) > MAX_SWEEP:
        raise AieprofError(
            f"The sweep has {size:,} points, and the most is {MAX_SWEEP:,}. Take larger steps."
        )
    return list(product(*axes))


class _MistakeError(Exception):
    pass


def _axis(text: str) -> list[str]:
    target, equals, values = text.rpartition("=")
    found: list[str] = []
    items = values.split(",") if equals else []
    for item in filter(None, map(str.strip, items)):
        if span := _RANGE.fullmatch(item):
            steps = range(int(span[1]), int(span[2]) + 1, int(span[3] or 1) or 1)
            found += map(str, steps[: MAX_SWEEP + 1 - len(found)])
        elif re.match(r"0[0-9]", item):
            raise AieprofError(
                f"--sweep {text!r}: commas part the values, so write 1000, not 1,000."
            )
        else:
            found.append(item)
    if not found:
        raise AieprofError(
            f"--sweep {text!r} has no values. List them, as in fir.cycles=100,200,400, or give a "
            "rising range and its step, as in fir.cycles=100..800:100."
        )
    if len(found) > MAX_SWEEP:
        raise AieprofError(f"--sweep {text!r} has over {MAX_SWEEP:,} values. Take larger steps.")
    return [f"{target}={value}" for value in found]


def _parts(text: str, inputs: Inputs) -> tuple[list[str], Key, str]:
    target, equals, value = text.rpartition("=")
    example = f"{next(iter(inputs.kernels), 'fir')}.cycles=100"
    if not equals or not target.strip() or len(text) > _LONGEST_TEXT:
        raise _MistakeError(f"it should be NAME.KEY=VALUE, as in {example}.")
    name, _, word = (part.strip() for part in target.rpartition("."))
    spelling = word.lower().replace("-", "_")
    if spelling == "depth":
        # mlir-aie calls an object FIFO's count its depth.
        has_fifo = not inputs.design.core_loops and _matches(name, Key.FIFO_DEPTH, inputs)
        spelling = Key.FIFO_DEPTH if has_fifo else Key.COUNT
    if spelling not in _SPELLINGS:
        raise _MistakeError(_unknown_key(target.strip(), word, inputs))
    key = _SPELLINGS[spelling]
    names = _matches(name, key, inputs)
    if not name and len(names) > 1:
        raise _MistakeError(f"say whose {key}: {listed(names)}. For all, write '*.{key}'.")
    if not names:
        raise _MistakeError(_unknown_name(name, key, inputs))
    return names, key, value.strip().lower()


def _matches(name: str, key: Key, inputs: Inputs) -> list[str]:
    """By full name, or else by a shorter name, a function, a connection's end or a pattern."""
    if name in inputs.stated[key]:
        return [name]
    aliases = _aliases(key, inputs)
    if not name or "*" in name:
        pieces = (name or "*").lower().split("*")
        fitting = (names for alias, names in aliases.items() if _fits(alias, pieces))
        return list(dict.fromkeys(each for names in fitting for each in names))
    return aliases.get(name.lower(), [])


def _fits(alias: str, pieces: list[str]) -> bool:
    """Only `*` is special, since names hold brackets."""
    return fnmatchcase(alias, "*".join(map(escape, pieces)))


def _aliases(key: Key, inputs: Inputs) -> dict[str, list[str]]:
    owners, design = inputs.stated[key], inputs.design
    own = [(name, name) for name in owners]
    others = [
        (alias, kernel.name)
        for kernel in design.kernels
        for alias in {kernel.function, bare_name(kernel.function), kernel.symbol or kernel.function}
    ]
    others += [(port.logical_name, port.name) for port in design.ports if port.logical_name]
    connections = design.connections if key in (Key.COUNT, Key.FIFO_DEPTH, Key.BYTES) else ()
    for connection in connections:
        for end in endpoints(connection):
            if end.node not in inputs.stated[Key.MB_PER_S]:
                others.append((f"{end.node}.{end.port}", connection.name))
            else:
                others.append((end.node, connection.name))
            if connection.name not in owners:
                others.append((connection.name, end.node))
    aliases: dict[str, list[str]] = {}
    for pairs in (others, own):
        found = defaultdict(list)
        for alias, name in pairs:
            parts = alias.lower().split(".") if name in owners else []
            for start in range(len(parts)):
                found[".".join(parts[start:])].append(name)
        aliases |= {alias: list(dict.fromkeys(names)) for alias, names in found.items()}
    return aliases


def _unknown_key(target: str, word: str, inputs: Inputs) -> str:
    if keys := _keys_of(target, inputs):
        return f"say what to change, as in {target}.{keys[0]}=... It has {listed(keys)}."
    close = get_close_matches(word.lower(), [*_SPELLINGS], n=1)
    remedy = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(Key)}."
    return f"there is no key {word!r}. {remedy}"


def _unknown_name(name: str, key: Key, inputs: Inputs) -> str:
    owner, owners = _OWNERS.get(key, "kernel"), list(inputs.stated[key])
    if not owners:
        return f"this design has no {owner}."
    if keys := _keys_of(name, inputs):
        return f"{name} has no {key}, but {listed(keys)}. {key} belongs to {listed(owners, 8)}."
    aliases = _aliases(key, inputs)
    close = get_close_matches(name.lower(), aliases, n=1)
    remedy = f"Did you mean {aliases[close[0]][0]!r}?" if close else f"It has {listed(owners, 12)}."
    return f"{name!r} is no {owner} of this design. {remedy}"


def _keys_of(name: str, inputs: Inputs) -> list[Key]:
    return [key for key in Key if name and _matches(name, key, inputs)]


def _number(text: str, key: Key, name: str, now: float | None) -> float:
    match = _VALUE.fullmatch(text)
    if not match or not re.fullmatch(rf"|%|x|{_UNITS.get(key, 'cycles?')}", match["unit"]):
        several = " To try several values, use --sweep." if "," in text or ".." in text else ""
        raise _MistakeError(
            f"{text!r} is no value for {key}. Give a number, or one relative to the present "
            f"value: 50%, x2, /2, +1 or -20%.{several}"
        )
    value = float(re.sub("[,_]", "", match["number"]))
    if match["sign"] or match["unit"] in ("%", "x"):
        if now is None:
            raise _MistakeError(f"the {key} of {name} is not known, so give a plain number.")
        value = _relative(match["sign"], value, match["unit"], now)
        value = value if key in _FRACTIONAL or math.isinf(value) else round(value)
    least, most = RANGES[key]
    if key is Key.WIDTH_BITS and value not in _WIDTHS:
        raise _MistakeError(f"a PLIO has 32, 64 or 128 bits, not {value:,.10g}.")
    if not least <= value <= most or (key not in _FRACTIONAL and value % 1):
        kind = "number" if key in _FRACTIONAL else "whole number"
        raise _MistakeError(f"{key} is a {kind} from {least} to {most:,}, not {value:,.10g}.")
    if key is Key.BYTES and value % least:
        raise _MistakeError(f"streams move whole words, so bytes is a multiple of {least}.")
    return value if key in _FRACTIONAL else int(value)


def _relative(sign: str | None, number: float, unit: str, now: float) -> float:
    amount = now * number / 100 if unit == "%" else now * number if unit == "x" else number
    match sign:
        case "+":
            return now + amount
        case "-":
            return now - amount
        case "/":
            return now / number if number else math.inf
        case "x" | "*" if not unit:
            return now * number
    return amount
