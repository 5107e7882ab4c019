"""Tells the files of a host run apart, by their content or, if that is lost, by their name."""

import re
from enum import Enum, auto

from aieprof.formats import xrt_run
from aieprof.formats.reading import InputFile

TIME_STAMPS_MAGIC = b"AMD AIE DATA"
REMEDY = "Copy it again from the folder where the host program ran."


class FileKind(Enum):
    TRACE = auto()
    SUMMARY = auto()
    TIME_STAMPS = auto()
    LAYER_TIMERS = auto()
    LAYER_NAMES = auto()
    POWER = auto()
    NOC = auto()
    OLD_TIMELINE = auto()


_MARKS = {
    FileKind.TRACE: r'^[ "]*VTF File Version\W',
    FileKind.TIME_STAMPS: r'^[ "]*timestamp1\(nsec\)',
    FileKind.LAYER_TIMERS: r'\A\s*\{.*"record_timer_ts"\s*:',
    FileKind.LAYER_NAMES: r'\A\s*\{\s*"events"\s*:(?=.*"op_type")(?=.*"start")',
    FileKind.POWER: r'^[ "]*timestamp\W{1,4}12v_aux_curr',
    FileKind.OLD_TIMELINE: r'\A[ "]*Timeline Trace\W+Generated on',
}
_NAMES = {
    FileKind.TRACE: r"(\d+-)?((native|hal_host|opencl|lop|device)_trace_?\d*|user_events)\.csv",
    FileKind.TIME_STAMPS: r"aie_event_timestamps.*\.(bin|csv)",
    FileKind.LAYER_TIMERS: r"record_timer_ts(_\d+)?\.json",
    FileKind.POWER: r"power_profile_.*\.csv",
    FileKind.NOC: r"noc_profile_.*\.csv",
}


def kind_of(file: InputFile) -> FileKind | None:
    if file.head.startswith(TIME_STAMPS_MAGIC):
        return FileKind.TIME_STAMPS
    if xrt_run.is_summary(file):
        return FileKind.SUMMARY
    text = file.text.replace("\r", "\n")
    for kind, mark in _MARKS.items():
        if re.search(mark, text, re.IGNORECASE | re.MULTILINE | re.DOTALL):
            return kind
    if file.named and file.path.name.lower() == "summary.csv":
        return FileKind.SUMMARY
    name = file.path.name.lower()
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
