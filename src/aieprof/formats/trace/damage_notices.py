"""The notices that say how far a capture can be trusted. Like faults are folded into one."""

from collections.abc import Sequence

from aieprof.formats.trace.packets import PACKET_WORDS, Damage, PacketPositions, Unit
from aieprof.formats.trace.streams import Break, Stream
from aieprof.formats.trace.words import WordFile
from aieprof.notices import Notice, counted, listed

_AFTER_LOSS = (
    "Decoding went on at the next packet. Totals lack the lost events, nothing is measured across "
    "the loss, and later events are placed early by its unknown length."
)


def file_notices(file: WordFile, packets: PacketPositions, faults: Sequence[int]) -> list[Notice]:
    """`faults` are the positions of payload words that hold no valid frames."""
    notices = []
    name = file.path.name
    if file.other_lines:
        message = (
            f"{name}: skipped {counted(file.other_lines, 'line')} with something other than hex "
            f"words, first at line {file.first_other_line()}."
        )
        notices.append(Notice.warning("unreadable-lines", message))
    foreign = _foreign_data(packets)
    notices += (_foreign_notice(name, each, side) for side, each in foreign.items())
    if damage := [each for each in packets.damage if each not in foreign.values()]:
        words = counted(sum(each.words for each in damage), "word")
        places = _places(file, sorted(each.position for each in damage))
        message = f"{name}: a lost word or a bad packet header at {places}; skipped {words}."
        notices.append(Notice.warning("damaged-packets", f"{message} {_AFTER_LOSS}"))
    if faults:
        message = (
            f"{name}: an unassigned byte or a broken frame at {_places(file, sorted(faults))}. "
            f"The first such word is {file.words[min(faults)]:08x}."
        )
        notices.append(Notice.warning("unassigned-byte", f"{message} {_AFTER_LOSS}"))
    if packets.cut:
        places = _places(file, [each.start for each in packets.cut])
        message = (
            f"{name}: the packet at {places} is cut short, so the file may be incomplete. "
            "The words that it has were decoded."
        )
        notices.append(Notice.warning("cut-packet", message))
    return notices


def _foreign_data(packets: PacketPositions) -> dict[str, Damage]:
    """What lies before or after all packets, and is longer than a damaged packet would be."""
    sides = {}
    for each in packets.damage:
        if each.words >= 2 * PACKET_WORDS and each.position < packets.stretches[0].start:
            sides["precede the first"] = each
        elif each.words >= 2 * PACKET_WORDS and each.position > packets.stretches[-1][-1]:
            sides["follow the last"] = each
    return sides


def _foreign_notice(name: str, data: Damage, side: str) -> Notice:
    return Notice.warning(
        "damaged-packets",
        f"{name}: {counted(data.words, 'word')} that are no trace {side} packet, and were skipped. "
        "The design's output probably overlaps the trace buffer. Check its offset and size.",
    )


def wrapped_notice(file: WordFile, oldest: int) -> Notice:
    return Notice.info(
        "wrapped-buffer",
        f"{file.path.name}: the trace begins at word {oldest:,} and goes on at word 0, because "
        "earlier launches had used the buffer up to there. It was put back in order.",
    )


def earlier_tail_notices(units: Sequence[Unit]) -> list[Notice]:
    message = f"The first packet from {listed(units)} ends an earlier launch, and was left out."
    return [Notice.info("earlier-launch", message)] if units else []


def empty_file_notices(names: Sequence[str]) -> list[Notice]:
    message = f"No trace data in {listed(names)}. Any tiles that were routed there sent nothing."
    return [Notice.info("empty-trace-file", message)] if names else []


def fills_a_buffer(file: WordFile) -> bool:
    """Whether the file is used to its last word and has a size that people give a buffer.

    A full buffer has no marker, and some writers strip unused space, so the size is the evidence.
    """
    size = file.words.nbytes
    return bool(file.words[-1]) and (size % 4096 == 0 or size in (1024, 2048))


def stream_notices(streams: Sequence[Stream], full: dict[str, set[Unit]]) -> list[Notice]:
    """`full` gives the units of each file that fills a buffer, by the file's name."""
    unstopped = {s.unit for s in streams if s.launches and s.launches[-1].stop_delta is None}
    full = {name: units & unstopped for name, units in full.items() if units & unstopped}
    cut_off = set[Unit]().union(*full.values())
    launches = [(stream, launch) for stream in streams for launch in stream.launches]
    overruns = [
        stream.unit
        for stream, launch in launches
        for part in launch.parts
        if isinstance(part, Break) and part.timer is not None
    ]
    no_start = [stream.unit for stream, launch in launches if launch.timer is None]
    no_stop = [
        stream.unit
        for stream, launch in launches
        if launch.stop_delta is None
        and not (stream.unit in cut_off and launch is stream.launches[-1])
    ]
    undecoded = [stream.unit for stream in streams if stream.undecoded]
    notices = []
    if full:
        message = (
            f"The trace buffer is full ({listed(full)}), so only the beginning of the run was "
            "kept. Enlarge the buffer, or trace fewer events."
        )
        notices.append(Notice.warning("buffer-full", message))
    if overruns:
        message = (
            f"Events came faster than they could be sent: {counted(len(overruns), 'overrun')} in "
            f"{listed(overruns)}. Totals lack the dropped events, and nothing is measured across "
            "a gap. Trace fewer events or fewer tiles."
        )
        notices.append(Notice.warning("overrun", message))
    if no_start:
        message = (
            f"No Start frame from {listed(no_start)}: the beginning is missing, and the rest "
            "cannot be aligned with other tiles. Durations hold. Tracing was probably still on "
            "from an earlier launch."
        )
        notices.append(Notice.warning("missing-start", message))
    if no_stop:
        message = (
            f"No Stop frame from {listed(no_stop)}, so the last events may be missing: a unit "
            "sends only whole packets. Figures end at the last event received. A stop event "
            "flushes the rest."
        )
        notices.append(Notice.warning("missing-tail", message))
    if undecoded:
        message = (
            f"Not decoded: {listed(undecoded)} traced in execution mode, whose "
            "format is not public. Trace in event-time or event-PC mode."
        )
        notices.append(Notice.warning("execution-mode", message))
    return notices


def _places(file: WordFile, positions: Sequence[int]) -> str:
    more = f" and {counted(len(positions) - 1, 'later place')}" if len(positions) > 1 else ""
    return file.place(positions[0]) + more
