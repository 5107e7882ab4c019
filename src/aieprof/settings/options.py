"""The keys that hold one value, and how XRT and a person each read such a value.

Both readers give text in XRT's plain form, or None where they cannot read the value.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from aieprof.arch.generations import COUNTER_MODULUS
from aieprof.arch.metric_sets import MICROCONTROLLER_SETS
from aieprof.settings import keys
from aieprof.settings.diagnostics import either
from aieprof.settings.entries import OFF, SIZE_UNITS, spelled_size
from aieprof.settings.keys import Key, profile_key, trace_key

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_TRUTHS = dict.fromkeys(("true", "1", "on", "yes", "enable", "enabled"), "true") | dict.fromkeys(
    ("false", "0", "off", "no", "disable", "disabled"), "false"
)
_QUANTITY = re.compile(r"\+?([0-9]{1,20}(?:\.[0-9]{0,20})?(?:e[0-9])?)\s*([a-z]*)")


class IniOption(NamedTuple):
    default: str
    expected: str
    """What a good value looks like."""
    by_xrt: Callable[[str], str | None]
    as_meant: Callable[[str], str | None]
    on_error: str | None = None
    """What XRT takes for a bad value, where that is not the default."""

    def xrt_value(self, text: str) -> str:
        return self.by_xrt(text) or self.on_error or self.default


def unquoted(text: str) -> str:
    """XRT strips one pair of double quotes from a string value."""
    return text[1:-1] if text[:1] == text[-1:] == '"' else text


def bare(text: str) -> str:
    """A single value without the comment and the quotes that people add."""
    return re.split(r"[#;]|//", text, maxsplit=1)[0].strip().strip("\"'").strip()


def meant_size(text: str) -> int | None:
    """Bytes, from `4096`, `4k`, `4 KB`, `1.5MiB` or `0x1000`."""
    text = text.lower()
    if re.fullmatch(r"0x[0-9a-f]{1,16}", text):
        return int(text, 16)
    match = _QUANTITY.fullmatch(text)
    unit = match and re.fullmatch(r"([kmg]?)(i?b|bytes)?", match[2])
    return int(Decimal(match[1]) * SIZE_UNITS[unit[1].upper()]) if match and unit else None


def start_cycles(start_time: str, clock_mhz: float) -> int:
    """The cycles in a `start_time` that one of the readers gave."""
    number = start_time.rstrip("smun")
    unit = start_time.removeprefix(number)
    per_unit = _NANOSECONDS[unit] * Decimal(str(clock_mhz)) / 1000 if unit else 1
    return int(Decimal(number) * per_unit)


def _xrt_flag(text: str) -> str | None:
    return {"true": "true", "1": "true", "false": "false", "0": "false"}.get(text)


def _xrt_count(text: str) -> str | None:
    if re.fullmatch(r"[+-]?[0-9]{1,20}", text) and abs(int(text)) < COUNTER_MODULUS:
        return str(int(text) % COUNTER_MODULUS)
    return None


def _meant_count(unit: str, text: str) -> str | None:
    match = _QUANTITY.fullmatch(re.sub("[,_]", "", bare(text).lower().replace("µ", "u")))
    if not match or (match[2] and not (unit and match[2] in _NANOSECONDS)):
        return None
    scale = Decimal(_NANOSECONDS[match[2]]) / _NANOSECONDS[unit] if match[2] else 1
    return _xrt_count(str(round(Decimal(match[1]) * scale)))


def _xrt_time(text: str) -> str | None:
    match = re.fullmatch(
        r"\s*([0-9]{1,20}\.?[0-9]{0,20})\s*+(s|ms|us|ns|)\s*", unquoted(text).lower()
    )
    return match[1] + match[2] if match else None


def _meant_time(text: str) -> str | None:
    text = re.sub(r"[,_]|cycles?", "", bare(text).lower().replace("µ", "u"))
    return _xrt_time(re.sub(r"sec(ond)?s?$", "s", "0" + text if text.startswith(".") else text))


def _xrt_size(text: str) -> str | None:
    match = re.fullmatch(r"\s*([0-9]{1,19})\s*+([KMG]?)\s*", unquoted(text).upper())
    return spelled_size(int(match[1]) * SIZE_UNITS[match[2]]) if match else None


def _meant_size(text: str) -> str | None:
    size = meant_size(bare(text))
    return _xrt_size(spelled_size(size)) if size else None


def _flag(default: str) -> IniOption:
    return IniOption(
        default, "true or false", _xrt_flag, lambda text: _TRUTHS.get(bare(text).lower())
    )


def _count(default: int, unit: str = "") -> IniOption:
    return IniOption(str(default), "a whole number", _xrt_count, partial(_meant_count, unit))


def _choice(*choices: str) -> IniOption:
    def chosen(text: str) -> str | None:
        return text if text in choices else None

    return IniOption(
        choices[0],
        either(choices),
        lambda text: chosen(unquoted(text)),
        lambda text: chosen(bare(text).lower()),
        on_error="none",
    )


def _microcontroller_entries(text: str) -> str | None:
    entry = rf"(all|[0-9]+(:[0-9]+)?):({'|'.join((*MICROCONTROLLER_SETS, OFF))})"
    text = unquoted(text).replace(" ", "").strip(";")
    return text if all(re.fullmatch(entry, each) for each in text.split(";")) else None


OPTIONS: dict[Key, IniOption] = {
    **dict.fromkeys(keys.SWITCHES.values(), _flag("false")),
    **dict.fromkeys(keys.RECORDER_FLAGS, _flag("false")),
    keys.DEVICE_TRACE: IniOption(OFF, "off, accel, coarse or fine", unquoted, unquoted),
    keys.STATUS_INTERVAL: _count(1000, "us"),
    keys.INTERVAL: _count(1000, "us"),
    profile_key("start_type"): _choice("time", "iteration"),
    profile_key("start_iteration"): _count(1),
    profile_key("config_one_partition"): _flag("false"),
    keys.MICROCONTROLLER_KEY: IniOption(
        "",
        f"all:SET or COLUMN:SET, with {either(MICROCONTROLLER_SETS)} for SET",
        _microcontroller_entries,
        lambda text: _microcontroller_entries(text.partition("#")[0].strip().strip("'").lower()),
        on_error="execution",
    ),
    trace_key("start_type"): _choice("time", "iteration", "kernel_event0", "layer"),
    trace_key("start_time"): IniOption(
        "0", "cycles, or a number with s, ms, us or ns", _xrt_time, _meant_time
    ),
    trace_key("start_iteration"): _count(1),
    trace_key("start_layer"): _count(COUNTER_MODULUS - 1),
    trace_key("end_type"): IniOption("disable_event", "any word", unquoted, unquoted),
    trace_key("buffer_size"): IniOption(
        "8M", "a whole number with K, M or G", _xrt_size, _meant_size, on_error="1M"
    ),
    trace_key("periodic_offload"): _flag("true"),
    trace_key("buffer_offload_interval_us"): _count(100, "us"),
    trace_key("reuse_buffer"): _flag("false"),
    trace_key("file_dump_interval_s"): _count(5, "s"),
    trace_key("counter_scheme"): _choice("es2", "es1"),
    trace_key("enable_system_timeline"): _flag("true"),
    trace_key("poll_timers_interval_us"): _count(50, "us"),
    trace_key("trace_start_broadcast"): _flag("true"),
    trace_key("config_one_partition"): _flag("false"),
    trace_key("max_timer_samples"): _count(2_000_000),
}
