"""Bytes and whole-capture rates of the ports whose running cycles were traced."""

from collections.abc import Iterator

from aieprof.analysis.rows import PortRow
from aieprof.analysis.steady.traced_shares import traced_channel
from aieprof.analysis.unit_launches import by_unit
from aieprof.arch.generations import Module
from aieprof.profile.counters import direction_of_side
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot, Trace


def traced_ports(profile: Profile) -> list[PortRow]:
    """One row for each traced port in each launch."""
    watching = {trace for own in by_unit(profile.traces) if _running(own[0]) for trace in own}
    traces = (trace for trace in profile.traces if trace in watching and trace.cycles)
    return [row for trace in traces for row in _rows(trace, profile)]


def port_name(slot: Slot) -> str:
    """The watched port's label, with the design's name for it where the slot has one."""
    if slot.port is None:
        return slot.name or f"monitor port {(slot.event or '')[-1:]}"
    if slot.name and slot.port.kind == "dma":
        return f"{slot.port} ({slot.name})"
    return slot.name or str(slot.port)


def _running(trace: Trace) -> list[tuple[int, Slot]]:
    """The slots that watch a port run, each with its bit."""
    slots = enumerate(trace.slots)
    return [(bit, slot) for bit, slot in slots if str(slot.event).startswith("PORT_RUNNING_")]


def _rows(trace: Trace, profile: Profile) -> Iterator[PortRow]:
    cycles = trace.runs.slot_cycles()
    width = profile.generation.traits.stream_bytes if profile.generation else None
    for bit, slot in _running(trace):
        stalled = trace.mask_of(str(slot.event).replace("RUNNING", "STALLED"))
        share = cycles[bit] / trace.cycles
        direction = None
        if trace.module == Module.INTERFACE and slot.port and slot.port.kind in ("south", "dma"):
            direction = direction_of_side(slot.port.master)
        yield PortRow(
            name=slot.name if slot.name and direction else port_name(slot),
            tile=trace.tile,
            direction=direction,
            beats=cycles[bit],
            bytes=width * cycles[bit] if width else None,
            bytes_per_cycle=share * width if width else None,
            mb_per_s=share * width * profile.clock.mhz if width and profile.clock else None,
            running_share=share,
            stalled_share=cycles[stalled.bit_length() - 1] / trace.cycles if stalled else None,
            launch=trace.launch,
            pass_index=trace.pass_index,
            channel=traced_channel(trace.tile, slot),
        )
