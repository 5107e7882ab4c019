"""`aie_event_timestamps`: a tile's timer beside the host's clock. CSV in 2023.2, then binary.

The binary layout is that of XDP's `BinaryDataWriter` and `AIEEventTimeStamp`.
"""

import re

import numpy as np

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size, read_text
from aieprof.formats.host.kinds import REMEDY, TIME_STAMPS_MAGIC
from aieprof.formats.reading import InputFile
from aieprof.profile.host import TimerSamples

LIMIT_BYTES = 250 * MEGABYTE

_HEADER_BYTES, _PACKET_SIZE_AT = 96, 88
_PACKET_MAGIC, _PACKET_HEADER_BYTES = 0xC1FC1FC1, 32
_RECORD_TYPE = 777
_RECORD = np.dtype(
    [("type", "<u4"), ("before", "<i8"), ("after", "<i8"), ("timer", "<i8"), ("tile", "<u4", 2)]
)
_ROW = re.compile(
    r'^[ "]*' + r'(\d{1,18})[ "]*[,;\t|][ "]*' * 4 + r'(\d{1,18})[ "]*[,;\t|\n]', re.M
)


def read_time_stamps(file: InputFile) -> TimerSamples:
    """The whole samples. A file that is cut short gives those before the cut."""
    if file.head.startswith(TIME_STAMPS_MAGIC):
        samples = _from_binary(file)
    else:
        rows = np.array(_ROW.findall(read_text(file.path, LIMIT_BYTES)), np.int64).reshape(-1, 5)
        samples = TimerSamples(rows[:, 0], rows[:, 1], rows[:, 4])
    if not len(samples.timer):
        raise InputError(file.path, "it holds no time stamp", REMEDY)
    return samples


def _from_binary(file: InputFile) -> TimerSamples:
    check_size(file.path, LIMIT_BYTES)
    data = file.path.read_bytes()
    packet_bytes = int.from_bytes(data[_PACKET_SIZE_AT : _PACKET_SIZE_AT + 4], "little")
    if packet_bytes < _PACKET_HEADER_BYTES + _RECORD.itemsize:
        raise InputError(file.path, "its header is cut short or damaged", REMEDY)
    contents = []
    for start in range(_HEADER_BYTES, len(data), packet_bytes):
        if int.from_bytes(data[start : start + 4], "little") == _PACKET_MAGIC:
            content = data[start + _PACKET_HEADER_BYTES : start + packet_bytes]
            contents.append(content[: len(content) - len(content) % _RECORD.itemsize])
    records = np.frombuffer(b"".join(contents), _RECORD)
    records = records[records["type"] == _RECORD_TYPE]
    return TimerSamples(records["before"], records["after"], records["timer"])
