"""The way from trace units, through the interface DMAs that serve trace, into external memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aieprof.arch.interface_dma import Extent
from aieprof.model.hardware.packets import PACKET_BYTES, Packets


class QueuedTransfer(NamedTuple):
    """A descriptor that was queued on one of the design's trace channels."""

    stream: int
    """An index into the design's trace ports."""
    extent: Extent
    queued: int


def filled(
    transfers: Sequence[QueuedTransfer], units: Sequence[Packets], streams: int
) -> list[tuple[int, bytes]]:
    """The address and contents of each transfer's buffer. A full buffer keeps the oldest packets.

    Units take turns among the streams. A transfer lasts until its stream's next one is queued.
    """
    written = []
    for stream in range(streams):
        own = [transfer for transfer in transfers if transfer.stream == stream]
        if not own:
            continue
        packets = Packets.interleaved(units[stream::streams])
        bounds = [
            *np.searchsorted(packets.ready, [each.queued for each in own]),
            len(packets.ready),
        ]
        for transfer, first, last in zip(own, bounds, bounds[1:], strict=False):
            address, size = transfer.extent
            words = packets.words[first : min(last, first + size // PACKET_BYTES)]
            written.append((address, words.astype("<u4").tobytes()))
    return written


def memory_contents(written: Sequence[tuple[int, bytes]], address: int, size_bytes: int) -> bytes:
    """Memory that no transfer wrote reads as zero."""
    contents = bytearray(size_bytes)
    for start, data in written:
        first, last = max(start, address), min(start + len(data), address + size_bytes)
        if first < last:
            contents[first - address : last - address] = data[first - start : last - start]
    return bytes(contents)
