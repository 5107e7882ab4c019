"""A link's load: the share of the period that its words need, at the speed of its slowest part."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from aieprof.analysis.steady.call_times import main_cycles
from aieprof.analysis.steady.observation import Shares
from aieprof.analysis.thresholds import HELD_BACK
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Actor, Channel, Dataflow, End
from aieprof.design.structure import Access, Connection, Direction, Port
from aieprof.profile.counters import direction_of_side

_AGREEMENT = 0.25
"""Within this, a measured share confirms the sizes that the design states."""
_IMPOSSIBLE = 1.1
"""Of a top speed. No error of the window explains more."""
_TELLING_SHARE = 0.002
"""A channel that runs for less moves too few words in a window to give a rate."""


@dataclass(frozen=True, slots=True)
class LinkLoad:
    """A connection through the stream switches or, without a design, one watched channel."""

    name: str
    running: float | None
    """The share in which a word moves. None if neither measured nor implied by the period."""
    stalled: float | None
    """The share in which what lies downstream held it up."""
    measured: bool
    """False if `running` follows only from the design's sizes and the period."""
    channels: tuple[Channel, ...]
    """Where it was watched, nearest to the interface first."""
    top_speed: float | None = 1.0
    """As a fraction of a stream's. None for a PLIO whose width or clock is not stated."""
    direction: Direction | None = None
    """If it enters or leaves the array."""
    port: Port | None = None
    """The slowest of its connection's ports."""
    connection: Connection | None = None
    tasked: float | None = None
    """The share in which its port had a DMA task from the host."""
    narrow_port: bool = False
    """True if a PLIO's width and clock set `top_speed`."""
    between_calls: float = 0.0
    """A stream that a core itself reads or writes stands still while `main` makes the next call."""

    @property
    def busy(self) -> float | None:
        """`running` as a share of `top_speed`."""
        return None if self.running is None else min(self.running / (self.top_speed or 1), 1.0)

    @property
    def occupied(self) -> float:
        """The share in which it could not have moved more."""
        return min(max(self.busy or 0, (self.running or 0) + self.between_calls), 1.0)

    @property
    def subject(self) -> str:
        """The name of its port or, inside the array, its own."""
        return self.port.name if self.port else self.name

    @property
    def tile(self) -> Tile | None:
        """Where it was measured."""
        return self.channels[0].tile if self.channels else None


def rates_from_channels(
    flow: Dataflow, channels: Mapping[Channel, Shares]
) -> dict[Actor, list[float]]:
    """By group of nodes, the iterations per cycle that each of its channels shows."""
    running = ((channel, _running(shares) or 0) for channel, shares in channels.items())
    return iterations_of_words(flow, (each for each in running if each[1] >= _TELLING_SHARE))


def iterations_of_words(
    flow: Dataflow, moved: Iterable[tuple[Channel, float]]
) -> dict[Actor, list[float]]:
    """By group of nodes, the iterations that each of its channels needs for so many words."""
    iterations = defaultdict(list)
    for channel, words in moved:
        if end := flow.end_of(channel):
            group, per_iteration = flow.group_of(end.connection), flow.words_at(end)
            if group is not None and per_iteration:
                iterations[group].append(words / per_iteration)
    return dict(iterations)


def link_loads(
    channels: Mapping[Channel, Shares], flow: Dataflow | None, rates: Mapping[Actor, float]
) -> Iterator[LinkLoad]:
    """The load of each routed connection, and of each other channel that moved data."""
    watched: dict[str, dict[Channel, Shares]] = defaultdict(dict)
    # The interface tile is nearest to the port, whose stalls matter most.
    for channel in sorted(channels, key=lambda each: each.tile.row if each.tile else 0):
        shares = channels[channel]
        if flow and (end := flow.end_of(channel)):
            watched[end.connection.name][channel] = shares
        elif _running(shares) and not (channel.port and channel.port.kind in ("trace", "ctrl")):
            yield _lone_channel(channel, shares, flow)
    if flow:
        for connection in filter(flow.is_routed, flow.design.connections):
            yield _connection(flow, connection, watched[connection.name], rates)


def _running(shares: Shares) -> float | None:
    if "running" not in shares and shares.keys() >= {"stalled", "idle"}:
        return max(1 - shares["stalled"] - shares["idle"], 0)
    return shares.get("running")


def _lone_channel(channel: Channel, shares: Shares, flow: Dataflow | None) -> LinkLoad:
    tile, port, name = channel
    is_dma = port is not None and port.kind == "dma"
    if flow and tile and port and is_dma:
        name = flow.design.dma_name(tile, s2mm=port.master, channel=port.number)
    if name is None:
        name = f"{port} of tile {tile}" if is_dma else f"the stream {port} of tile {tile}"
    at_edge = tile is not None and tile.row == 0
    leads_out = at_edge and port is not None and port.kind in ("south", "dma")
    return LinkLoad(
        name,
        _running(shares),
        shares.get("stalled"),
        measured=True,
        channels=(channel,),
        top_speed=None if at_edge and not is_dma else 1.0,
        direction=direction_of_side(port.master) if port and leads_out else None,
    )


def _connection(
    flow: Dataflow,
    connection: Connection,
    watched: Mapping[Channel, Shares],
    rates: Mapping[Actor, float],
) -> LinkLoad:
    port = min(flow.ports_of(connection), key=lambda p: flow.top_speed(p) or 1, default=None)
    top_speed = flow.top_speed(port) if port else 1.0
    inside = flow.top_speed_inside(connection)
    narrow_port = top_speed is not None and top_speed < inside
    top_speed = top_speed and min(top_speed, inside)
    seen = [share for shares in watched.values() if (share := _running(shares)) is not None]
    running = max(seen, default=None)
    group, words = flow.group_of(connection), max(map(flow.words_at, flow.ends_of(connection)))
    if group is not None and words and rates.get(group):
        # A window may catch a burst, or miss one. The period does neither.
        implied = words * rates[group]
        possible = implied <= _IMPOSSIBLE * (top_speed or 1)
        agrees = running is None or abs(implied - running) <= _AGREEMENT * implied
        # A core's loop states exactly what it moves, and a graph's sizes may not.
        if possible and (agrees or flow.core_loops):
            running = implied
    if running and top_speed and running > _IMPOSSIBLE * top_speed:
        top_speed = None  # The port ran at another clock than the design states.
    return LinkLoad(
        connection.name,
        running,
        _stalled(flow, connection, watched),
        measured=bool(seen),
        channels=tuple(watched),
        top_speed=top_speed,
        direction=port.direction if port else None,
        port=port,
        connection=connection,
        tasked=next((each["tasked"] for each in watched.values() if "tasked" in each), None),
        narrow_port=narrow_port and top_speed is not None,
        between_calls=max(_between_calls(flow, end, rates) for end in flow.ends_of(connection)),
    )


def _stalled(
    flow: Dataflow, connection: Connection, watched: Mapping[Channel, Shares]
) -> float | None:
    """The share in which the source was held up, which one branch of a multicast can do alone."""
    seen = [(flow.end_of(at), s["stalled"]) for at, s in watched.items() if "stalled" in s]
    if len(connection.sinks) == 1:
        return seen[0][1] if seen else None
    if at_source := [share for end, share in seen if end and end.writes]:
        return at_source[0]
    worst = max((share for _, share in seen), default=None)
    every_branch = len({end for end, _ in seen}) == len(connection.sinks)
    return worst if every_branch or (worst or 0) >= HELD_BACK else None


def _between_calls(flow: Dataflow, end: End, rates: Mapping[Actor, float]) -> float:
    node = end.node
    if node not in flow.kernels or end.point.access is not Access.STREAM:
        return 0
    return main_cycles(flow, node) * flow.firings(node) * rates.get(flow.group(node), 0)
