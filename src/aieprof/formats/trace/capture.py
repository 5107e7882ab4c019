"""Reading the trace files of one run into aligned traces with unnamed slots."""

import codecs
import re
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from aieprof.arch.generations import Module, Tile
from aieprof.errors import InputError
from aieprof.formats.reading import UNREADABLE_FILE, InputFile
from aieprof.formats.trace import damage_notices
from aieprof.formats.trace.decoder import CHUNK_WORDS, Decoder
from aieprof.formats.trace.frames import Mode
from aieprof.formats.trace.launches import number_launches
from aieprof.formats.trace.packets import PacketPositions, Unit, find_packets, is_trace
from aieprof.formats.trace.payloads import split_by_unit
from aieprof.formats.trace.streams import Stream
from aieprof.formats.trace.words import WordFile, first_words, read_words
from aieprof.formats.trace.wrapping import wrap_point
from aieprof.notices import Notice
from aieprof.profile.traces import PcTrace, Trace
from aieprof.progress import Progress, no_progress

LAUNCH_LIMIT = 100_000
"""Launches in one run, summed over its units."""

_NOTHING_ARRIVED = (
    "No trace reached the buffer. Check that the design was built with tracing on, that the start "
    "event fires, and that the host reads the trace buffer at the right offset after the run."
)
_DECIMAL = re.compile(r"[-+]?(?:0|[1-9]\d*)(?:\.\d*)?(?:e[-+]?\d+)?|tlast", re.IGNORECASE)


class Capture(NamedTuple):
    traces: tuple[Trace, ...]
    pc_traces: tuple[PcTrace, ...]
    notices: tuple[Notice, ...]
    units: tuple[Unit, ...]
    """Every unit that sent packets, decoded or not."""


class _EmptyFileError(InputError):
    pass


class _TooManyLaunchesError(InputError):
    def __init__(self, path: Path) -> None:
        cause = f"its units have too many launches in all: the limit is {LAUNCH_LIMIT:,}"
        super().__init__(path, cause, "Capture fewer launches.")


def looks_like_trace(file: InputFile) -> bool:
    words = first_words(file)
    return len(words) > 0 and is_trace(words, find_packets(words))


def read_capture(
    paths: Sequence[Path], progress: Progress = no_progress, *, chunk_words: int = CHUNK_WORDS
) -> Capture:
    """Decode the files of one run. Raises `InputError` only if none of them can be used.

    Cycle T of a unit lies at its Start timer, less the launch's smallest, plus T. Only units in
    event-time mode count for the smallest, so a `PcTrace` may start before cycle 1.
    """
    collector = _Collector()
    errors: list[InputError] = []
    for path in paths:
        try:
            collector.add(read_words(path, progress))
        except _TooManyLaunchesError:
            raise
        except InputError as error:
            errors.append(error)
    if errors and not collector.streams:
        raise next((e for e in errors if not isinstance(e, _EmptyFileError)), errors[0])
    capture = _capture(collector, paths[0], progress, chunk_words)
    return capture._replace(notices=(*_unused_files(errors), *capture.notices))


def decode_buffer(file: WordFile, progress: Progress = no_progress) -> Capture:
    """As `read_capture`, for one buffer whose words have been read."""
    collector = _Collector()
    collector.add(file)
    return _capture(collector, file.path, progress, CHUNK_WORDS)


def _capture(collector: "_Collector", path: Path, progress: Progress, chunk_words: int) -> Capture:
    streams = sorted(collector.streams.values(), key=lambda stream: stream.unit)
    late = [stream.unit for stream in streams if stream.drop_earlier_tail()]
    if collector.launches - len(late) > LAUNCH_LIMIT:
        raise _TooManyLaunchesError(path)
    traces, pc_traces = _decode(streams, progress, chunk_words)
    notices = collector.notices + damage_notices.earlier_tail_notices(late)
    notices += damage_notices.stream_notices(streams, collector.full)
    return Capture(traces, pc_traces, tuple(notices), tuple(stream.unit for stream in streams))


class _Collector:
    """Sorts the packets of each file into streams."""

    def __init__(self) -> None:
        self.streams: dict[tuple[Tile, Module], Stream] = {}
        self.notices: list[Notice] = []
        self.full: dict[str, set[Unit]] = {}
        self.launches = 0

    def add(self, file: WordFile) -> None:
        packets = _packets_of(file)
        if oldest := wrap_point(file.words, packets):
            self.notices.append(damage_notices.wrapped_notice(file, oldest))
            file = file.rotated(oldest)
            packets = find_packets(file.words)
        faults: list[int] = []
        units = set()
        for payload, losses in split_by_unit(file.words, packets):
            unit = payload.unit
            stream = self.streams.setdefault((unit.tile, unit.module), Stream(unit))
            others = self.launches - len(stream.launches)
            # Each stream's first may turn out to be only the tail of an earlier launch.
            room = LAUNCH_LIMIT + len(self.streams) - others
            faults += stream.add(payload, losses, room)
            if len(stream.launches) > room:
                raise _TooManyLaunchesError(file.path)
            self.launches = others + len(stream.launches)
            units.add(stream.unit)
        self.notices += damage_notices.file_notices(file, packets, faults)
        if damage_notices.fills_a_buffer(file):
            self.full[file.path.name] = units


def _packets_of(file: WordFile) -> PacketPositions:
    packets = find_packets(file.words)
    if is_trace(file.words, packets):
        return packets
    text = InputFile.at(file.path).text if file.is_text else ""
    if _is_decimal(text):
        raise InputError(
            file.path,
            "it holds decimal values with no time stamps",
            "A PLIO file needs the `T <time> ns` lines that aiesimulator writes in its output "
            "files; input files and those of x86simulator have none. A trace must be in hex.",
        )
    if file.words.any():
        raise InputError(file.path, *_why_no_trace(file))
    if len(file.words):
        cause = f"all of its {len(file.words):,} words are zero"
        raise _EmptyFileError(file.path, cause, _NOTHING_ARRIVED)
    if text.strip():
        remedy = "A trace is one 32-bit hex word per line, raw binary or a .npy file."
        raise InputError(file.path, "it is text with no hex words, so it is not a trace", remedy)
    if "trace" in file.path.name.lower():
        raise _EmptyFileError(file.path, "it is empty", _NOTHING_ARRIVED)
    remedy = "A simulator leaves a port's file so when no data came. If it should be a trace:"
    raise _EmptyFileError(file.path, "it is empty", f"{remedy} {_NOTHING_ARRIVED}")


def _is_decimal(head: str) -> bool:
    values = head.replace(",", " ").split()[:-1]  # The last one may be cut.
    return bool(set(values) - {"0"}) and all(map(_DECIMAL.fullmatch, values))


def _why_no_trace(file: WordFile) -> tuple[str, str]:
    if file.words[:1].tobytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "it is UTF-16 text", "Save it as UTF-8 or ASCII."
    swapped = file.words[: 1 << 12].byteswap()
    if is_trace(swapped, find_packets(swapped)):
        return "its words have their bytes reversed", "Read the buffer as little-endian uint32."
    return (
        "it is not a trace: its words do not form packets with valid headers",
        "If it should be one, the host probably saved another buffer, or read the trace buffer "
        "at the wrong offset.",
    )


def _unused_files(errors: Sequence[InputError]) -> list[Notice]:
    empty = [error.path.name for error in errors if isinstance(error, _EmptyFileError)]
    notices = [
        Notice.error(UNREADABLE_FILE, str(error))
        for error in errors
        if not isinstance(error, _EmptyFileError)
    ]
    return notices + damage_notices.empty_file_notices(empty)


def _decode(
    streams: Sequence[Stream], progress: Progress, chunk_words: int
) -> tuple[tuple[Trace, ...], tuple[PcTrace, ...]]:
    numbers = number_launches([[each.timer for each in stream.launches] for stream in streams])
    launches = [
        (number, stream.unit, launch)
        for stream, own in zip(streams, numbers, strict=True)
        for number, launch in zip(own, stream.launches, strict=True)
    ]
    earliest: dict[int, int] = {}
    for number, _, launch in launches:
        if launch.timer is not None and launch.mode is Mode.EVENT_TIME:
            earliest[number] = min(launch.timer, earliest.get(number, launch.timer))
    decoder = Decoder([launch for _, _, launch in launches], progress, chunk_words)
    traces, pc_traces = [], []
    for number, unit, launch in launches:
        offset = None if launch.timer is None else launch.timer - earliest.get(number, launch.timer)
        if launch.mode is Mode.EVENT_PC:
            pc_traces.append(decoder.event_pc(unit, launch, number, offset))
        else:
            traces.append(decoder.event_time(unit, launch, number, offset))
    by_launch = attrgetter("launch")
    return tuple(sorted(traces, key=by_launch)), tuple(sorted(pc_traces, key=by_launch))
