"""Trace offload: the design's trace GMIO channels write packets to buffers in external memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.interface_dma import ADDRESS_LIMIT, INTERFACE_DMA, S2MM_CHANNELS, Extent
from aieprof.design.structure import Design, Port
from aieprof.device.changes import Changes
from aieprof.device.protocol import Device, Write
from aieprof.errors import AieprofError
from aieprof.notices import Notice

DEFAULT_ADDRESS = 0x9_0000_0000
"""Where AMD's tutorials for the VCK190 put the trace buffer."""

_BURST_BYTES = 64
_LARGEST_BUFFER = (1 << 32) - _BURST_BYTES
_PACKET_WORDS = 8
_FIRST_READ_BYTES = 1 << 14
_LARGEST_READ_BYTES = 1 << 22


class TraceBuffer(NamedTuple):
    port: Port
    channel: int
    extent: Extent


def share_out(design: Design, memory: Extent) -> list[TraceBuffer]:
    """Divide the memory among the design's trace channels."""
    ports = design.trace_ports
    if not ports:
        raise AieprofError(
            "The design has no trace GMIO, so trace cannot leave the array this way. Compile it "
            "with --event-trace=runtime --event-trace-port=gmio, or use `aieprof record`."
        )
    size = min(memory.size_bytes // len(ports) // _BURST_BYTES * _BURST_BYTES, _LARGEST_BUFFER)
    if size <= 0:
        raise AieprofError(
            f"A trace buffer of {memory.size_bytes} bytes is too small for {len(ports)} trace "
            f"stream(s). Give at least {_BURST_BYTES * len(ports)} bytes."
        )
    if (
        memory.address % _BURST_BYTES
        or not 0 <= memory.address <= ADDRESS_LIMIT - memory.size_bytes
    ):
        raise AieprofError(
            f"The trace buffer cannot start at {memory.address:#x}. Give a multiple of "
            f"{_BURST_BYTES}, with the whole buffer below {ADDRESS_LIMIT:#x}."
        )
    array = design.geometry
    array_end = array.base_address + (array.columns << array.column_shift)
    if array.base_address and array.base_address - memory.size_bytes < memory.address < array_end:
        raise AieprofError(
            f"A trace buffer at {memory.address:#x} would lie on the array's own registers. "
            "Give an address in DDR."
        )
    return [
        TraceBuffer(port, _channel(design, port), Extent(memory.address + index * size, size))
        for index, port in enumerate(ports)
    ]


def _channel(design: Design, port: Port) -> int:
    if port.channel is None or port.channel >= S2MM_CHANNELS:
        raise AieprofError(
            f"{design.origin or 'The design'} gives its trace GMIO in column {port.column} no "
            "S2MM channel. Use the Work folder of the design that is loaded."
        )
    return port.channel


def check_idle(device: Device, buffers: list[TraceBuffer]) -> None:
    """A new descriptor would wait for ever behind one that is still open."""
    geometry = device.geometry
    busy = [INTERFACE_DMA[geometry.generation].busy[each.channel] for each in buffers]
    words = device.read(
        [geometry.address(each.port.tile, at) for each, (at, _) in zip(buffers, busy, strict=True)]
    )
    for buffer, (_, mask), word in zip(buffers, busy, words, strict=True):
        if word & mask:
            raise AieprofError(
                f"Trace DMA channel {buffer.channel} in column {buffer.port.column} is busy: XRT "
                "or an earlier trace has set it up. Turn aie_trace off in xrt.ini, program the "
                "device again, and retry."
            )


def changes_for(device: Device, buffers: list[TraceBuffer]) -> Changes:
    """One descriptor for each buffer, queued on its channel."""
    geometry = device.geometry
    dma = INTERFACE_DMA[geometry.generation]
    changes = Changes()
    for port, channel, extent in buffers:
        # As in XRT, which gives each channel four of the 16 unless the compiler chose one.
        descriptor = 4 * channel if port.descriptor is None else port.descriptor
        words = zip(dma.descriptor_offsets(descriptor), dma.encode(extent), strict=True)
        changes.settings += (Write(geometry.address(port.tile, at), word) for at, word in words)
        if dma.enable_mask:
            control = geometry.address(port.tile, dma.control_offset(channel))
            changes.settings.append(Write(control, dma.enable_mask, dma.enable_mask))
        queue = geometry.address(port.tile, dma.queue_offset(channel))
        changes.strobes.append(Write(queue, descriptor))
    return changes


def read_back(device: Device, extent: Extent) -> NDArray[np.uint32]:
    """The packets in a buffer that was cleared beforehand. A packet's header is never zero."""
    data = bytearray()
    while len(data) < extent.size_bytes and (not data or any(data[-4 * _PACKET_WORDS :])):
        size = min(max(len(data), _FIRST_READ_BYTES), _LARGEST_READ_BYTES)
        data += device.read_memory(
            extent.address + len(data), min(size, extent.size_bytes - len(data))
        )
    packets = np.frombuffer(data, "<u4").reshape(-1, _PACKET_WORDS)
    used = np.flatnonzero(packets[:, 0])
    return packets[: used[-1] + 1 if len(used) else 0].ravel().astype(np.uint32, copy=False)


def notices_of(
    buffers: list[TraceBuffer], streams: Sequence[NDArray[np.uint32]]
) -> tuple[Notice, ...]:
    full = [
        each
        for each, words in zip(buffers, streams, strict=True)
        if words.nbytes >= each.extent.size_bytes
    ]
    if not full:
        return ()
    return (
        Notice.warning(
            "buffer-full",
            f"{len(full)} of {len(buffers)} trace buffer(s) of {full[0].extent.size_bytes:,} bytes "
            "filled up, so the end of the run is missing. Raise buffer_size (-depth in XSDB), or "
            "trace fewer tiles.",
        ),
    )
