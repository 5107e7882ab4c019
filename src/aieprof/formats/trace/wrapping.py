"""Buffers in which a launch starts near the end and goes on at word 0.

The trace DMA's transfer ends only when the buffer is full. So it runs on from launch to launch,
and the transfer that a later launch has queued begins at word 0 again.
"""

from itertools import pairwise

from aieprof.formats.trace.frames import is_start
from aieprof.formats.trace.packets import PACKET_WORDS, PacketPositions
from aieprof.formats.trace.words import Words


def wrap_point(words: Words, packets: PacketPositions) -> int | None:
    """The position of the oldest packet, if the buffer has wrapped."""
    stretches = packets.stretches
    if len(stretches) < 2 or stretches[0].start or stretches[-1][-1] + PACKET_WORDS != len(words):
        return None
    before, after = max(pairwise(stretches), key=lambda pair: pair[1].start - pair[0][-1])
    unused = words[before[-1] + PACKET_WORDS : after.start]
    if len(unused) < PACKET_WORDS or unused.any():
        return None
    # The first packet must continue a stream that begins behind the unused space.
    continues = not is_start(words[1]) and words[0] in words[after.start :: PACKET_WORDS]
    return after.start if continues else None
