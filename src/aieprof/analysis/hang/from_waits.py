"""With the design, the cause of a moment's stalls: a cycle, a port, or another core."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.hang.cores import bystanders, core_name, core_rows, either, wait_rows
from aieprof.analysis.hang.following import FollowedWaits, Terminus
from aieprof.analysis.hang.moment import Moment, finished_calls, stuck_state
from aieprof.analysis.hang.record import Hang, HangCause
from aieprof.analysis.verdict.wait_cycle import SURE, KernelWait, WaitGraph, find_cycle
from aieprof.analysis.verdict.wait_words import cycle_text, cycle_verdict, path_of, wait_text
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Access, Direction
from aieprof.notices import listed
from aieprof.profile.profile import Profile
from aieprof.profile.status import Reporter

if TYPE_CHECKING:
    from aieprof.analysis.hang.cures import ModelledRun

_POSSIBLE = {
    Terminus.INPUT: "input {} gives no data",
    Terminus.OUTPUT: "nothing reads output {}",
    Terminus.DONE: "{} has finished too early",
    Terminus.RUNNING: "{} is still at work",
    Terminus.IDLE: "the core of {} is not enabled",
    Terminus.UNSEEN: "{} is held up by something that the file does not show",
}


class WaitExplainer:
    def __init__(self, moment: Moment, profile: Profile, flow: Dataflow) -> None:
        self._moment, self._profile, self._flow = moment, profile, flow
        state, calls = stuck_state(moment, flow.design), finished_calls(moment, flow.design)
        graph = WaitGraph(flow, state, calls, hung=False)
        self._waits = FollowedWaits(flow, graph.by_tile, moment.snapshot.cores)

    def explain(self) -> Hang | None:
        """None if no stalled core runs a kernel of the design."""
        if not self._waits.by_tile:
            return None
        return (
            self._cycle()
            or self._blocked_output()
            or self._unequal_data()
            or self._other_core()
            or self._parameter()
            or self._starved_input()
            or self._undecided()
        )

    def _cycle(self) -> Hang | None:
        trapped = self._waits.bound_for(Terminus.CYCLE)
        cycle = find_cycle(self._waits.towards(Terminus.CYCLE, trapped))
        if not cycle:
            return self._modelled_cycle()
        model = self._model()
        verdict = cycle_verdict(cycle, certain=self._is_confirmed(cycle, model))
        return self._deadlock(verdict, cycle, model)

    def _is_confirmed(self, cycle: Sequence[KernelWait], model: "ModelledRun | None") -> bool:
        snapshot = self._moment.snapshot
        if any(wait.doubt > SURE for wait in cycle):
            return False
        if snapshot.reporter is Reporter.WARNINGS:
            # Each is of its own moment, and XRT takes none back when the core goes on.
            names = {wait.end.connection.name for wait in cycle}
            return model is not None and names <= model.connections
        if snapshot.reporter is Reporter.SIMULATOR:
            # Its names for the sides are unchecked, so no choice among buffers may rest on them.
            locked = (wait.tile for wait in cycle if wait.end.point.access is Access.BUFFER)
            buffers = ([e for e in self._flow.ends_at(tile) if e.point.memory] for tile in locked)
            return all(len(each) < 2 for each in buffers)
        # Tiles are read one after another, so a single reading of stalls alone can mislead.
        return self._moment.lasted or any(each.locks for each in snapshot.tiles.values())

    def _modelled_cycle(self) -> Hang | None:
        """A cycle that the stalls allow, and in which the model stops whatever the ports do."""
        possible = self._waits.towards(Terminus.CYCLE, self._waits.by_tile)
        if not any(possible.values()) or (model := self._model()) is None:
            return None
        names = model.connections
        cycle = find_cycle(
            {
                tile: [wait for wait in waits if wait.end.connection.name in names]
                for tile, waits in possible.items()
            }
        )
        if not cycle:
            return None
        verdict = cycle_verdict(cycle, certain=False)
        reason = " The stalls allow other causes, but the timing model stops in this cycle too."
        return self._deadlock(replace(verdict, message=verdict.message + reason), cycle, model)

    def _model(self) -> "ModelledRun | None":
        from aieprof.analysis.hang.cures import modelled_run

        return modelled_run(self._flow.design)

    def _deadlock(
        self, verdict: Verdict, cycle: Sequence[KernelWait], model: "ModelledRun | None"
    ) -> Hang:
        first = cycle[0]
        if (
            first.end.connection is first.on.connection
            and not first.end.writes
            and not first.on.writes
        ):
            advice = (
                f" Give each reader of {verdict.subject} a connection of its own, or more room."
            )
            verdict = replace(verdict, message=verdict.message + advice)
        hang = self._hang(HangCause.CYCLE, verdict, cycle)
        if model is None:
            # `whatif` takes larger designs, and says which sizes it must be told.
            next_step = None if self._flow.design.unmodelled else "aieprof whatif RUN"
            return replace(hang, verdict=replace(verdict, next_step=next_step))
        if model.deadlock is None:
            remark = (
                " As the design states it, the graph runs in the timing model. So check how much "
                "these kernels read and write, and in which order."
            )
            return replace(hang, verdict=replace(verdict, message=verdict.message + remark))
        return replace(hang, cures=model.cures(verdict.path))

    def _blocked_output(self) -> Hang | None:
        if not (last := self._proven(Terminus.OUTPUT)):
            return None
        message = (
            f"The graph waits because nothing reads {self._ports('output', last)} Start the "
            "reader before the graph, and check the size that it reads."
        )
        return self._at_ports(HangCause.BLOCKED_OUTPUT, message, last)

    def _starved_input(self) -> Hang | None:
        if not (last := self._proven(Terminus.INPUT)):
            return None
        message = (
            f"The graph waits because no data comes from {self._ports('input', last)} Check "
            "that the source was started, with enough data for every iteration."
        )
        return self._at_ports(HangCause.STARVED_INPUT, message, last)

    def _at_ports(self, cause: HangCause, message: str, last: Sequence[KernelWait]) -> Hang:
        hang = self._ending(cause, Limit.OUTSIDE, message, last[0])
        ties = tuple(dict.fromkeys(wait.on.node for wait in last))[1:]
        return replace(hang, verdict=replace(hang.verdict, ties=ties))

    def _unequal_data(self) -> Hang | None:
        if not (last := self._proven(Terminus.DONE)):
            return None
        message = (
            f"The graph is stuck: {self._step(last[0])}, and {last[0].on.node} has finished. So "
            "the two move different amounts of data, or were run for different numbers of "
            "iterations."
        )
        hang = self._ending(HangCause.UNEQUAL_DATA, Limit.DEADLOCK, message, last[0])
        return replace(hang, verdict=replace(hang.verdict, subject=last[0].end.connection.name))

    def _other_core(self) -> Hang | None:
        if last := self._proven(Terminus.RUNNING):
            message = (
                f"No deadlock is seen: {self._step(last[0])}, and {last[0].on.node} is running. It "
                "is slow, or in a loop that does not end. Compare its PC in a second dump."
            )
            return self._ending(HangCause.RUNNING, Limit.UNKNOWN, message, last[0])
        if last := self._proven(Terminus.IDLE):
            message = (
                f"The graph waits: {self._step(last[0])}, and the core of {last[0].on.node} is not "
                "enabled. Check that the host runs its graph, and for enough iterations."
            )
            return self._ending(HangCause.UNDECIDED, Limit.UNKNOWN, message, last[0])
        return None

    def _parameter(self) -> Hang | None:
        tiles = [t for t in self._waits.bound_for(Terminus.PARAMETER) if not self._waits.by_tile[t]]
        if not tiles:
            return None
        names = self._waits.parameters(tiles[0])
        message = (
            f"{core_name(self._flow.design, tiles[0])} waits for a lock, and its buffers are "
            f"ready. So it waits for the host to update or read parameter {listed(names)}, which "
            "is synchronous: each call needs that."
        )
        return self._hang(HangCause.STARVED_INPUT, Verdict(Limit.OUTSIDE, names[0], message), [])

    def _undecided(self) -> Hang:
        tiles = self._waits.by_tile
        cycle = find_cycle(self._waits.towards(Terminus.CYCLE, tiles))
        causes = [
            text.format(_any_of(last))
            for terminus, text in _POSSIBLE.items()
            if (last := self._waits.last_waits(terminus, tiles))
        ]
        if parameters := [name for tile in tiles for name in self._waits.parameters(tile)]:
            causes.append(f"the host does not serve parameter {listed(parameters, 3)}")
        if cycle:
            causes.append(f"the kernels wait in a cycle ({cycle_text(cycle)})")
        if self._waits.bound_for(Terminus.INPUT, Terminus.OUTPUT, Terminus.PARAMETER):
            message = f"The graph waits for something outside it. Either {', or '.join(causes)}."
            return self._hang(HangCause.PORT, Verdict(Limit.OUTSIDE, None, message), [])
        if len(causes) > 1:
            message = f"The stalls fit more than one cause. Either {', or '.join(causes)}."
        elif causes:
            message = f"The waits cannot be followed to their end: {causes[0]}."
        else:
            message = (
                "The stalls fit none of the connections of these kernels. Check that the design "
                "is of the build that ran."
            )
        running = self._waits.last_waits(Terminus.RUNNING, tiles)
        cause = HangCause.RUNNING if running else HangCause.UNDECIDED
        return self._hang(cause, Verdict(Limit.UNKNOWN, None, message), [])

    def _proven(self, terminus: Terminus) -> list[KernelWait]:
        """The last waits of the chains that can only end there, the earliest stall first.

        They are the certain ones or, if there are none, all of which one must be true.
        """
        last = self._waits.last_waits(terminus, self._waits.bound_for(terminus))
        last = [wait for wait in last if self._is_certain(wait)] or last
        cores = self._moment.snapshot.cores
        return sorted(last, key=lambda w: (w.tile in cores and cores[w.tile].since_ps) or 0)

    def _is_certain(self, wait: KernelWait) -> bool:
        return len(self._waits.by_tile[wait.tile]) == 1

    def _step(self, wait: KernelWait) -> str:
        return wait_text(wait) if self._is_certain(wait) else f"it may be that {wait_text(wait)}"

    def _ports(self, direction: str, last: Sequence[KernelWait]) -> str:
        """The end of a sentence that names the ports, and a wait for the first of them."""
        names, first = {wait.on.node for wait in last}, last[0]
        if len(names) > 1 and self._is_certain(first):
            ports = f"{direction}s {listed((wait.on.node for wait in last), 3)}"
        else:
            ports = f"{direction} {_any_of(last)}"
        return f"{ports}: {self._step(first)}.{self._idle_channel(first)}"

    def _ending(self, cause: HangCause, kind: Limit, message: str, last: KernelWait) -> Hang:
        """The hang whose chain is the longest line of certain waits that leads to `last`."""
        waiters: dict[object, list[KernelWait]] = {}
        for waits in self._waits.by_tile.values():
            if len(waits) == 1:
                waiters.setdefault(waits[0].on_tile, []).append(waits[0])
        chains = [[last]]
        for chain in chains:
            chains += ([wait, *chain] for wait in waiters.pop(chain[0].tile, ()))
        path = path_of(chains[-1])
        verdict = Verdict(kind, last.on.node, message, path=path[::-1] if last.on.writes else path)
        return self._hang(cause, verdict, chains[-1])

    def _idle_channel(self, wait: KernelWait) -> str:
        port = self._flow.ports.get(wait.on.node)
        status = self._moment.snapshot.tiles.get(port.tile) if port else None
        if not (port and status) or port.channel is None:
            return ""
        channel = status.channels.get((port.direction is Direction.OUTPUT, port.channel))
        return " The host has no transfer queued for it." if channel and channel.idle else ""

    def _hang(self, cause: HangCause, verdict: Verdict, chain: Sequence[KernelWait]) -> Hang:
        by_tile = dict(self._waits.by_tile)
        if cause is HangCause.CYCLE:
            by_tile |= {wait.tile: [wait] for wait in chain}
        rows = core_rows(self._moment.snapshot, self._profile, by_tile)
        return Hang(cause, verdict, rows, wait_rows(chain), bystanders(by_tile, chain))


def _any_of(waits: Sequence[KernelWait]) -> str:
    return either(wait.on.node for wait in waits)
