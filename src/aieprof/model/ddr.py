"""What DDR gives a design's GMIO ports: less than its limit, unless they ask for much more.

A port keeps only so many requests in flight, and they wait longer as DDR gets busier. So the time
of a transfer is the hypotenuse of the streams' time and a part of DDR's. docs/model.md has the fit.
"""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

_QUEUEING_ONE_WAY = 0.5
"""That part for reads alone: Phoenix on 4 channels and Krackan on 4 columns both imply it."""
_QUEUEING_BOTH_WAYS = 0.9
"""For reads with as many writes, which turn the bus round. One pair of ports implies about 1 on a
VCK190 and on Phoenix, but above 0.94 the VCK190's four pairs would not reach its limit."""
_NEGLIGIBLE = 1.02
"""A smaller delay is left out, so that the engine can run a light load's ports apart."""


class PortTraffic(NamedTuple):
    reads: bool
    amount: float
    """Its data, in any unit that all ports share."""
    weight: float = 1.0
    """The bytes of DDR's limit that each of its bytes takes."""


def two_way_share(ports: Sequence[PortTraffic]) -> float:
    """0 if the data all goes one way, and 1 if as much is written as read, or none is known."""
    total = sum(port.amount * port.weight for port in ports)
    read = sum(port.amount * port.weight for port in ports if port.reads)
    return 2 * min(read, total - read) / total if total else 1.0


def delivered_mb_per_s(ports: Sequence[PortTraffic], stream_mb_per_s: float, limit: float) -> float:
    """The most that these ports get together, in the weighted bytes that `limit` counts."""
    most = max((port.amount for port in ports), default=0)
    if not most:
        return limit
    asked = stream_mb_per_s * sum(port.amount * port.weight for port in ports) / most
    part = _QUEUEING_ONE_WAY + (_QUEUEING_BOTH_WAYS - _QUEUEING_ONE_WAY) * two_way_share(ports)
    delay = hypot(1, part * asked / limit)
    return limit if delay < _NEGLIGIBLE else min(asked / delay, limit)
