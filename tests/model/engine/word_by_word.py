"""A slow reference for the engine: the same actors, stepped one cycle and one word at a time.

It knows no bank conflicts.
"""

from collections import defaultdict, deque
from math import ceil, floor

from aieprof.model import constants
from aieprof.model.engine.network import Network
from aieprof.model.engine.programs import core_program
from aieprof.model.spec.actions import word_bytes
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.links import NodeKind

_PATIENCE = 1000


def last_cycle(spec):
    """When the run ends, or None if it hangs."""
    return _Reference(spec).run()


class _Reference:
    def __init__(self, spec):
        self.network = network = Network(lay_out(spec))
        self.now = self.moved = 0
        self.words = defaultdict(deque)
        self.finite, self.endless = [], []
        for tile in network.cores:
            program = core_program(network, tile)
            order = [*program.start_up, *list(program.iteration) * spec.iterations]
            self.finite.append(self.perform([program.code[i] for i in order], 0))
        for end, mover in network.movers.items():
            transfers = mover.operations * (spec.iterations * end.volume // end.size)
            if end.kind is NodeKind.PORT:
                read = constants.DEVICE_TRAITS[spec.device].first_read_cycles
                ddr = read, constants.DDR_WRITE_START_CYCLES
                delay = 0 if end.channel is None else ddr[not end.is_source]
                self.finite.append(self.perform(transfers, delay))
            else:
                self.endless.append(self.perform(transfers, 0))

    def run(self):
        ended = 0
        while self.now - self.moved < _PATIENCE and (self.finite or self.endless):
            before = len(self.finite) + len(self.endless)
            self.finite = [actor for actor in self.finite if next(actor, False)]
            self.endless = [actor for actor in self.endless if next(actor, False)]
            ended = self.now if len(self.finite) + len(self.endless) < before else ended
            self.now += 1
        return None if self.finite else ended

    def perform(self, operations, delay):
        yield from [True] * delay
        credit = 0
        for operation in operations:
            for semaphore in operation.acquire.waits_on if operation.acquire else ():
                while not semaphore.tokens or semaphore.tokens[0] > self.now:
                    yield True
                semaphore.tokens.popleft()
            is_port = any(flow.terminal.kind is NodeKind.PORT for flow in operation.flows)
            done = defaultdict(int)
            for cycle in range(1, ceil(operation.cycles) + 1):
                while is_port and (credit := credit + operation.top_speed) < 1:
                    yield True
                credit = max(credit - 1, 0)
                while not self.move(operation, min(cycle / operation.cycles, 1), done):
                    yield True
                self.moved = self.now
                yield True
            for semaphore in operation.release.signals if operation.release else ():
                semaphore.tokens.append(self.now + semaphore.delay)

    def move(self, operation, share, done):
        """One word for each end that is behind, reads first. True when none is behind."""
        for writes, rounding in ((False, ceil), (True, floor)):
            behind = False
            for end in dict.fromkeys(f.terminal for f in operation.flows if f.writes == writes):
                flows = [flow for flow in operation.flows if flow.terminal is end]
                word = word_bytes(end, self.network.traits)
                due = rounding(round(share * flows[0].size / word, 6))
                if done[end] < due and self.step([flow.fifo for flow in flows], writes, word):
                    done[end] += 1
                    self.moved = self.now
                behind |= done[end] < due
            if behind:
                return False
        return True

    def step(self, fifos, writes, word):
        if writes:
            if any(len(self.words[fifo]) * word >= fifo.capacity for fifo in fifos):
                return False
            for fifo in fifos:
                self.words[fifo].append(self.now + fifo.latency)
            return True
        queue = self.words[fifos[0]]
        return bool(queue and queue[0] <= self.now and queue.popleft())
