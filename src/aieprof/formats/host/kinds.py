"""Tells the files of a host run apart, by their content or, if that is lost, by their name."""

import re
from enum import Enum, auto

from aieprof.formats import xrt_run
from aieprof.formats.reading import InputFile

TIME_STAMPS_MAGIC = b"AMD AIE DATA"
REMEDY = "Copy it again from the folder where the host program ran."


class HostFile(Enum):
    TRACE = auto()
    SUMMARY = auto()
    TIME_STAMPS = auto()
    LAYER_TIMERS = auto()
    LAYER_NAMES = auto()
    POWER = auto()
    NOC = auto()
    OLD_TIMELINE = auto()


_MARKS = {
    HostFile.TRACE: (b"vtf file version", r'^[ "]*VTF File Version\W'),
    HostFile.TIME_STAMPS: (b"timestamp1", r'^[ "]*timestamp1\(nsec\)'),
    HostFile.LAYER_TIMERS: (b"record_timer_ts", r'\A\s*\{.*"record_timer_ts"\s*:'),
    HostFile.LAYER_NAMES: (b"op_type", r'\A\s*\{\s*"events"\s*:(?=.*"op_type")(?=.*"start")'),
    HostFile.POWER: (b"12v_aux_curr", r'^[ "]*timestamp\W{1,4}12v_aux_curr'),
    HostFile.OLD_TIMELINE: (b"timeline trace", r'\A[ "]*Timeline Trace\W+Generated on'),
}
"""Words that the file must have, and where."""
_NAMES = {
    HostFile.TRACE: r"(\d+-)?((native|hal_host|opencl|lop|device)_trace_?\d*|user_events)\.csv",
    HostFile.TIME_STAMPS: r"aie_event_timestamps.*\.(bin|csv)",
    HostFile.LAYER_TIMERS: r"record_timer_ts(_\d+)?\.json",
    HostFile.POWER: r"power_profile_.*\.csv",
    HostFile.NOC: r"noc_profile_.*\.csv",
}


def kind_of(file: InputFile) -> HostFile | None:
    if file.head.startswith(TIME_STAMPS_MAGIC):
        return HostFile.TIME_STAMPS
    if xrt_run.is_summary(file):
        return HostFile.SUMMARY
    text = file.text.replace("\r", "\n")
    for kind, (words, mark) in _MARKS.items():
        if file.mentions(words) and re.search(mark, text, re.IGNORECASE | re.MULTILINE | re.DOTALL):
            return kind
    if file.named and file.path.name.lower() == "summary.csv":
        return HostFile.SUMMARY
    name = file.path.name.lower()
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
