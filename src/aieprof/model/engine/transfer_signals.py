"""The signals of switch ports, DMA channels and locks, from the actors' histories."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aieprof.design.structure import Access
from aieprof.model.activity import FOREVER, Cycles, DmaActivity, LockActivity, PortActivity, Signal
from aieprof.model.engine.history import History
from aieprof.model.engine.parts import Actor, Fifo, Hold, TimedOperation
from aieprof.model.spec.links import NodeKind, Terminal

Histories = Callable[[Actor], History]


def port_activity(end: Terminal, fifo: Fifo, word: int, histories: Histories) -> PortActivity:
    """`fifo` is any of the end's."""
    history = histories(fifo.writer if end.is_source else fifo.reader)
    start, stop = history.piece_start, history.piece_end
    words = _words(history, end, word)
    hindered = _hindered(history, end)
    if end.is_source:
        offered = np.where(hindered, start, stop)
    else:
        writer = histories(fifo.writer)
        sent = Signal.spread(
            writer.piece_start, writer.piece_end, _words(writer, fifo.source, word)
        )
        arrival = sent.nth(words.cumsum()) + fifo.latency
        offered = np.where(hindered, stop, np.where(words > 0, start, arrival.clip(start, stop)))
    running = Signal.spread(start, stop, words)
    idle_words = np.where(offered > start, words, 0)
    return PortActivity(
        running,
        Signal.spread(offered, stop, stop - offered - (words - idle_words), early=True),
        Signal.spread(start, offered, offered - start - idle_words, early=True),
        _packet_ends(running, fifo.source, word),
    )


def shared_port(parts: Sequence[PortActivity]) -> PortActivity:
    """The activity of a switch port, from that of each connection whose packets pass through it."""
    if len(parts) == 1:
        return parts[0]
    signals = [signal for part in parts for signal in (part.running, part.stalled)]
    bounds = np.unique(
        np.concatenate([[0, FOREVER], *(e for s in signals for e in (s.start, s.end))])
    )
    start, stop = bounds[:-1], bounds[1:]
    words = sum(np.diff(part.running.before(bounds)) for part in parts)
    words = np.minimum(words, stop - start)
    stalled = np.any([np.diff(part.stalled.before(bounds)) for part in parts], axis=0)
    unused = stop - start - words
    return PortActivity(
        Signal.spread(start, stop, words),
        Signal.spread(start, stop, np.where(stalled, unused, 0), early=True),
        Signal.spread(start, stop, np.where(stalled, 0, unused), early=True),
        Signal.any_of(part.tlast for part in parts),
    )


def dma_activity(end: Terminal, history: History, word: int, runs: Sequence[int]) -> DmaActivity:
    """A tile's channel has one endless task. An interface channel has one or more a run."""
    moves = history.each(lambda operation: bool(operation.flows), np.bool_)
    starts, ends = history.start[moves], history.end[moves & (history.end < FOREVER)]
    tasks: tuple[ArrayLike, ArrayLike]
    if len(history.actor.operations) > 1:
        tasks = starts, ends - 1
    elif end.kind is NodeKind.PORT:
        lasts = np.cumsum([times for loop, times in history.actor.schedule if loop], dtype=np.int64)
        tasks = runs, ends[lasts[lasts <= len(ends)] - 1] - 1
    else:
        tasks = runs[:1], ends[:0]
    waiting = _hindered(history, end)
    start, stop = history.piece_start[waiting], history.piece_end[waiting]
    return DmaActivity(
        Signal.pulses(tasks[0]),
        Signal.pulses(tasks[1]),
        Signal.pulses(starts),
        Signal.pulses(ends - 1),
        Signal.solid(*history.lock_waits()),
        Signal.spread(start, stop, stop - start - _words(history, end, word)[waiting], early=True),
    )


def lock_activity(holds: Sequence[Hold], histories: Histories) -> dict[int, LockActivity]:
    cycles: dict[int, tuple[list[Cycles], list[Cycles]]] = {}
    for hold in holds:
        for kind, (locks, times) in enumerate(_lock_times(hold, histories(hold.actor))):
            for turn, lock in enumerate(locks):
                cycles.setdefault(lock, ([], []))[kind].append(times[turn :: len(locks)])
    return {
        lock: LockActivity(*(Signal.pulses(np.concatenate(times)) for times in both))
        for lock, both in sorted(cycles.items())
    }


def _lock_times(hold: Hold, history: History) -> list[tuple[Sequence[int], Cycles]]:
    acquired = history.start[history.each(lambda each: each.acquire is hold, np.bool_)]
    ended = history.end[history.each(lambda each: each.release is hold, np.bool_)]
    return [(hold.acquired_locks, acquired), (hold.released_locks, ended[ended < FOREVER] - 1)]


def _words(history: History, end: Terminal, word: int) -> Cycles:
    def words(operation: TimedOperation) -> float:
        return next((flow.size / word for flow in operation.flows if flow.terminal is end), 0)

    counts = history.per_piece(history.each(words, np.float64))
    return counts.clip(max=history.piece_end - history.piece_start)


def _hindered(history: History, end: Terminal) -> NDArray[np.bool_]:
    """The pieces in which this end's FIFO is what holds the actor back."""

    def first_flow(operation: TimedOperation) -> int:
        flows = operation.flows
        return next((i for i, flow in enumerate(flows) if flow.terminal is end), len(flows))

    def flows(operation: TimedOperation) -> int:
        return sum(flow.terminal is end for flow in operation.flows)

    offset = history.cause - np.append(history.each(first_flow), 0)[history.owner]
    within: NDArray[np.bool_] = (offset >= 0) & (
        offset < np.append(history.each(flows), 0)[history.owner]
    )
    return within


def _packet_ends(running: Signal, source: Terminal, word: int) -> Signal:
    """A buffer's last word carries TLAST."""
    if source.access is not Access.BUFFER:
        return Signal.solid()
    packets = np.arange(1, running.count() * word // source.size + 1)
    cycles = running.nth(-(-packets * source.size // word) - 1)
    return Signal.pulses(cycles[cycles < FOREVER])
