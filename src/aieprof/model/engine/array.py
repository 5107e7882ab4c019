"""`Engine`: runs a design, and tells what every part of the array did."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, partial

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.errors import AieprofError
from aieprof.model import constants
from aieprof.model.activity import (
    FOREVER,
    CallLog,
    CoreSignal,
    DmaActivity,
    LockActivity,
    PortActivity,
    RunOutcome,
    Signal,
)
from aieprof.model.engine.core_signals import CoreRecord
from aieprof.model.engine.deadlock import find_deadlock
from aieprof.model.engine.history import History
from aieprof.model.engine.network import Network
from aieprof.model.engine.parts import Actor, TimedOperation
from aieprof.model.engine.programs import core_program
from aieprof.model.engine.scheduler import Scheduler
from aieprof.model.engine.transfer_signals import (
    dma_activity,
    lock_activity,
    port_activity,
    shared_port,
)
from aieprof.model.spec.layout import Layout, lay_out
from aieprof.model.spec.links import NodeKind, Terminal
from aieprof.model.spec.schema import Spec
from aieprof.progress import Progress, no_progress

MAX_STEPS = 30_000_000
"""In all runs together. A call with two buffers takes six, and each end of a transfer one."""
MAX_ACTOR_STEPS = 3_000_000
MAX_RUN_CYCLES = 10**12
_KEPT_HISTORIES = 4
_WORD_BYTES = 4
_TASK, _TASK_UNITS = "Running the model", 1000


class Engine:
    """A run is simulated whole when it starts, and never changes the cycles before its start."""

    def __init__(self, design: Spec | Layout) -> None:
        self.layout = lay_out(design) if isinstance(design, Spec) else design
        self.design = self.layout.design
        self.notices = list(self.layout.notices)
        network = self._network = Network(self.layout)
        self._programs = {tile: core_program(network, tile) for tile in network.cores}
        for tile, core in network.cores.items():
            core.operations = self._programs[tile].code
        self._components = [(Scheduler(actors), actors) for actors in network.components()]
        self._schedulers = {actor: each for each, actors in self._components for actor in actors}
        self._ends: dict[tuple[Tile, SwitchPort | None], list[Terminal]] = defaultdict(list)
        for end in network.fifos:
            self._ends[end.tile, end.switch_port].append(end)
        self._channels: dict[tuple[Tile, bool, int | None], list[Terminal]] = defaultdict(list)
        for end in network.movers:
            self._channels[end.tile, not end.is_source, end.channel].append(end)
        self._runs: list[int] = []
        self._iterations = 0
        self._outcome = RunOutcome(0, 0)
        self._ended = False
        self._history = lru_cache(_KEPT_HISTORIES)(History)
        self._record = lru_cache(_KEPT_HISTORIES)(self._make_record)

    def run(
        self,
        iterations: int,
        at: int = 0,
        progress: Progress | None = None,
        tasks: Mapping[str, int] | None = None,
    ) -> RunOutcome:
        """Run the graph from the cycle `at`. The input ports send just what that takes.

        `tasks` replaces the `tasks` of the ports that it names.
        """
        self._check_idle(at)
        self.check_size(iterations, at)
        self._iterations += iterations
        for tile, program in self._programs.items():
            self._start_core(tile, program.iteration, iterations, at)
        for end, mover in self._network.movers.items():
            if end.kind is NodeKind.PORT:
                own = self.layout.spec.ports[end.node].tasks
                self._start_port(end, iterations, (tasks or {}).get(end.node, own), at)
            elif not self._runs:
                self._schedulers[mover].start(mover, range(0), range(1), FOREVER, at)
        self._runs.append(at)
        return self._simulate(at, progress or no_progress)

    def end(self, at: int) -> RunOutcome:
        """End the graph: `main` returns, and the exit code runs."""
        self._check_idle(at)
        for tile, program in self._programs.items():
            self._start_core(tile, program.exit, 1, at)
        self._ended = True
        return self._simulate(at, no_progress)

    def finish_times(self) -> list[float]:
        """When each core, and then each port, ended the last run."""
        return [actor.time for actor in self._finite_actors()]

    def core(self, tile: Tile, signal: CoreSignal) -> Signal:
        return self._record(tile).signal(signal) if tile in self._programs else Signal.solid()

    def calls(self, tile: Tile) -> CallLog:
        if tile not in self._programs:
            return CallLog(*[np.empty(0, np.int64)] * 6)
        return self._record(tile).calls

    def port(self, tile: Tile, port: SwitchPort) -> PortActivity:
        """Only the ends of a route are modelled. Every other port is idle."""
        if not (ends := self._ends.get((tile, port))):
            never = Signal.solid()
            return PortActivity(never, never, Signal.solid([0], [FOREVER]), never)
        word = self._network.traits.stream_bytes
        fifos = self._network.fifos
        return shared_port([port_activity(end, fifos[end][0], word, self._history) for end in ends])

    def dma(self, tile: Tile, s2mm: bool, channel: int) -> DmaActivity:
        if not (ends := self._channels.get((tile, s2mm, channel))):
            return DmaActivity(*[Signal.solid()] * len(DmaActivity._fields))
        movers, word = self._network.movers, self._network.traits.stream_bytes
        parts = [dma_activity(end, self._history(movers[end]), word, self._runs) for end in ends]
        return DmaActivity(*map(Signal.any_of, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def locks(self, tile: Tile) -> Mapping[int, LockActivity]:
        return lock_activity(self._network.holds.get(tile, ()), self._history)

    def bank_conflicts(self, tile: Tile) -> Mapping[int, Signal]:
        """By bank of the tile's memory, the cycles in which a core is stalled on it."""
        banks = (self._network.banks.get((tile, number)) for number in range(constants.BANKS))
        actors = {hold.actor for hold in self._network.holds.get(tile, ())}
        cores = [place for place, core in self._network.cores.items() if core in actors]
        return {
            bank.number: Signal.any_of(self._record(core).bank_stalls(bank.index) for core in cores)
            for bank in banks
            if bank
        }

    def _make_record(self, tile: Tile) -> CoreRecord:
        history = self._history(self._network.cores[tile])
        return CoreRecord(history, self._programs[tile], self.design.programs[tile])

    def _check_idle(self, at: int) -> None:
        graph = self.layout.spec.graph
        if self._outcome.deadlock:
            raise AieprofError(f"The graph {graph} is deadlocked: {self._outcome.deadlock}.")
        if self._ended:
            raise AieprofError(f"The graph {graph} has ended, and cannot run again.")
        if at < self._outcome.end:
            raise AieprofError(f"The graph {graph} is still running. Wait for it first.")

    def check_size(self, iterations: int, at: int) -> None:
        if iterations < 1:
            raise AieprofError(f"The model runs 1 or more iterations, not {iterations}.")
        trips = [(1, p.code[p.iteration.start : p.iteration.stop]) for p in self._programs.values()]
        movers = self._network.movers.items()
        work = [*trips, *((end.volume // end.size, mover.operations[:1]) for end, mover in movers)]
        steps = [times * len(loop) for times, loop in work]
        cycles = max(times * sum(op.cycles / op.top_speed for op in loop) for times, loop in work)
        by_steps = min(MAX_STEPS // sum(steps), MAX_ACTOR_STEPS // max(steps)) - self._iterations
        most = max(min(by_steps, int((MAX_RUN_CYCLES - at) / cycles)), 0)
        if iterations > most:
            raise AieprofError(
                f"{iterations:,} iterations of this design are beyond the model's limits: "
                f"{MAX_STEPS:,} steps, {MAX_ACTOR_STEPS:,} on one core, {MAX_RUN_CYCLES:,} cycles. "
                f"Set `iterations` to {most:,} or fewer."
            )

    def _start_core(self, tile: Tile, loop: range, trips: int, at: int) -> None:
        core = self._network.cores[tile]
        once = range(0) if self._runs else self._programs[tile].start_up
        self._schedulers[core].start(core, once, loop, trips, at)

    def _start_port(self, end: Terminal, iterations: int, tasks: int, at: int) -> None:
        network, size = self._network, iterations * end.volume
        port = network.movers[end]
        start = partial(self._schedulers[port].start, port, time=at + self._start_up_cycles(end))
        tasks = min(tasks, size // _WORD_BYTES)
        if tasks == 1:
            start(range(0), range(1), size // end.size)
            return
        task = size // tasks // _WORD_BYTES * _WORD_BYTES
        own = constants.DDR_READ_START_CYCLES if end.is_source else constants.DDR_WRITE_START_CYCLES
        first = len(port.operations)
        port.operations = [
            *port.operations,
            network.transfer(end, size - (tasks - 1) * task),
            TimedOperation(self.layout.system.task_cycles + own),
            network.transfer(end, task),
        ]
        start(range(first, first + 1), range(first + 1, first + 3), tasks - 1)

    def _start_up_cycles(self, port: Terminal) -> int:
        if port.channel is None:
            return 0
        device = constants.DEVICE_TRAITS[self.layout.spec.device]
        return device.first_read_cycles if port.is_source else constants.DDR_WRITE_START_CYCLES

    def _finite_actors(self) -> list[Actor]:
        ports = (mover for end, mover in self._network.movers.items() if end.kind is NodeKind.PORT)
        return [*self._network.cores.values(), *ports]

    def _simulate(self, at: int, progress: Progress) -> RunOutcome:
        end = at
        for number, (scheduler, actors) in enumerate(self._components):
            report = partial(_report, progress, actors[0], number, len(self._components))
            end = max(end, scheduler.run(report))
        progress(_TASK, _TASK_UNITS, _TASK_UNITS)
        self._history.cache_clear()
        self._record.cache_clear()
        unfinished = [actor for actor in self._finite_actors() if actor.process]
        deadlock = find_deadlock(self.layout, unfinished) if unfinished else None
        self._outcome = RunOutcome(at, end, deadlock)
        return self._outcome


def _report(progress: Progress, reference: Actor, component: int, components: int) -> None:
    share = (component + 1 - reference.trips_left / reference.schedule[-1][1]) / components
    progress(_TASK, int(share * _TASK_UNITS), _TASK_UNITS)
