"""Seeded random designs, each with one planted bottleneck that the model confirms.

A design is first made without the fault. The fault is kept only if it lengthens the period by a
tenth or more, or stops the graph, so that taking it out again is a proven relief.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from aieprof.errors import AieprofError
from aieprof.model.engine.array import Engine
from aieprof.model.spec.schema import Spec

WORD_BYTES = {"vc1902": 4, "ve2802": 4, "npu1": 4, "npu2": 8, "vek385": 8}
LEAST_SLOWDOWN = 1.1


@dataclass(frozen=True)
class Planted:
    seed: int
    fault: str
    kind: str
    """The verdict that it calls for."""
    culprits: tuple[str, ...]
    """Its names: a kernel, a shared buffer, or a connection and its port."""
    spec: Spec


class Draft:
    """A design file's tables, with the random choices that fill them."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.device = rng.choice(list(WORD_BYTES))
        self.word = WORD_BYTES[self.device]
        self.words = rng.choice((192, 384, 576, 768))
        self.iterations = rng.choice((24, 40, 64))
        self.kernels, self.ports, self.shared, self.connections = {}, {}, {}, {}
        self.stage = {}
        """Each kernel's distance from the inputs."""
        self._add_graph()

    def spec(self) -> Spec:
        return Spec(
            device=self.device,
            clock_mhz=1000 if self.device.startswith("npu") else 1250,
            system={"ddr_mb_per_s": 10**6},
            iterations=self.iterations,
            kernels=self.kernels,
            ports=self.ports,
            shared_buffers=self.shared,
            connections=self.connections,
        )

    def _add_graph(self) -> None:
        rng, before = self.rng, []
        branching = rng.choice((1, 1, 2, 3))
        for stage in range(rng.randint(1, 5)):
            layer = [self._kernel(stage) for _ in range(rng.randint(1, branching))]
            if not before:
                for sinks in [layer] if rng.random() < 0.3 else [[name] for name in layer]:
                    self.connect(self._port(), sinks)
            elif len(before) == 1 and len(layer) > 1 and rng.random() < 0.5:
                self.connect(before[0], layer)
            else:
                for index in range(max(len(before), len(layer))):
                    self.connect(before[index % len(before)], [layer[index % len(layer)]])
            before = layer
        for name in before:
            self.connect(name, [self._port()])
        if rng.random() < 0.3:
            self._share_a_core()

    def _kernel(self, stage: int) -> str:
        name, repetition = f"k{len(self.kernels)}", self.rng.choice((1, 1, 1, 1, 2, 3))
        cycles = round(self.words * self.rng.uniform(0.3, 1.5) / repetition)
        self.kernels[name] = {"cycles": cycles, "repetition": repetition, "vector": cycles // 4}
        self.stage[name] = stage
        return name

    def _port(self) -> str:
        name = f"p{len(self.ports)}"
        gmio = self.device.startswith("npu") or self.rng.random() < 0.2
        self.ports[name] = {"kind": "gmio"} if gmio else {"width_bits": 128, "clock_mhz": 625}
        return name

    def connect(self, source: str, sinks: list[str], access: str | None = None) -> str:
        rng = self.rng
        neighbours = len(sinks) == 1 and source in self.kernels and sinks[0] in self.kernels
        access = access or rng.choice(["buffer"] * 5 + ["stream"] * 2 + ["cascade"] * neighbours)
        size = self.words * self.word // rng.choice((1, 1, 2, 4))
        if access == "cascade":
            size = 1152  # Whole cascade words, at either width and any repetition.
        if access == "buffer" and self.device != "vc1902" and rng.random() < 0.2:
            shared = f"m{len(self.shared)}"
            self.shared[shared] = {"count": 2}
            self.join(source, [shared], access, size)
            source = shared
        return self.join(source, sinks, access, size)

    def join(self, source: str, sinks: list[str], access: str, size: int) -> str:
        def end(node: str) -> dict:
            if node not in self.kernels:
                return {"node": node}
            repetition = self.kernels[node]["repetition"]
            return {"node": node, "access": access, "bytes": size // repetition}

        name = f"c{len(self.connections)}"
        self.connections[name] = {
            "from": end(source),
            "to": [end(sink) for sink in sinks],
            "bytes": size,
            "count": self.rng.choice((2, 2, 3)),
            "dma": self.rng.random() < 0.3,
            "fifo_depth": self.rng.choice((0, size // 4)) if access == "stream" else 0,
        }
        return name

    def _share_a_core(self) -> None:
        for connection in self.joining("buffer")[:1]:
            connection["dma"] = False
            for end in ends(connection):
                self.kernels[end["node"]]["tile"] = (2, 3)

    def joining(self, access: str) -> list[dict]:
        """The connections of this kind between two kernels, shuffled."""
        found = [
            connection
            for connection in self.connections.values()
            if [end.get("access") for end in ends(connection)] == [access] * 2
        ]
        return self.rng.sample(found, len(found))

    def name_of(self, connection: dict) -> str:
        return next(name for name, each in self.connections.items() if each is connection)

    def set_work(self, kernel: str, cycles_per_iteration: float) -> int:
        table = self.kernels[kernel]
        table["cycles"] = max(round(cycles_per_iteration / table["repetition"]) - 44, 20)
        table["vector"] = table["cycles"] // 4
        return table["cycles"]


def ends(connection: dict) -> list[dict]:
    return [connection["from"], *connection["to"]]


def model_period(spec: Spec, fewer: int = 24, more: int = 48) -> float | None:
    """From the engine's own clock: what further iterations add to a run. None if it hangs."""
    short, long = (Engine(spec).run(iterations) for iterations in (fewer, more))
    return None if long.deadlock else (long.end - short.end) / (more - fewer)


# Each takes a draft and its period, makes it ready, and returns the culprits and the fault.
Plan = tuple[tuple[str, ...], Callable[[], object]]


def slow_kernel(draft: Draft, period: float) -> Plan:
    kernel = draft.rng.choice(list(draft.kernels))
    return (kernel,), lambda: draft.set_work(kernel, period * draft.rng.uniform(1.15, 3))


def narrow_port(draft: Draft, period: float) -> Plan:
    name, port, words = _some_port(draft)
    if "width_bits" not in draft.ports[port]:
        raise LookupError
    clock = words * draft.word / 4 * 1250 / (period * draft.rng.uniform(1.15, 3))
    return (port, name), lambda: draft.ports[port].update(width_bits=32, clock_mhz=round(clock))


def large_transfer(draft: Draft, period: float) -> Plan:
    name = draft.rng.choice(list(draft.connections))
    connection = draft.connections[name]
    factor = int(period * draft.rng.uniform(1.2, 2.5) * draft.word / connection["bytes"]) + 1
    if connection["from"].get("access") == "cascade":
        raise LookupError
    connection["dma"] = True
    ports = tuple(end["node"] for end in ends(connection) if end["node"] in draft.ports)

    def enlarge() -> None:
        for table in (connection, *ends(connection)):
            if "bytes" in table:
                table["bytes"] *= factor

    return (name, *ports), enlarge


def shared_bank(draft: Draft, period: float) -> Plan:
    kernel = draft.rng.choice(list(draft.kernels))
    cycles = draft.set_work(kernel, period * draft.rng.uniform(0.9, 1.3))
    busy = draft.rng.uniform(0.6, 1)
    draft.kernels[kernel].update(loads=round(cycles * busy), stores=round(cycles * busy / 2))
    own = [
        end
        for connection in draft.connections.values()
        for end in ends(connection)
        if end["node"] == kernel and end["access"] == "buffer"
    ]
    return (kernel,), lambda: [end.update(banks=[0]) for end in own]


def single_buffer(draft: Draft, _: float) -> Plan:
    name = draft.rng.choice([*draft.connections, *draft.shared, *draft.shared])
    return (name,), lambda: (draft.shared | draft.connections)[name].update(count=1)


def short_bypass(draft: Draft, _: float) -> Plan:
    """A connection that skips stages needs a buffer for each iteration that is under way."""
    first, last = min(draft.stage, key=draft.stage.get), max(draft.stage, key=draft.stage.get)
    if draft.stage[last] < 2:
        raise LookupError
    name = draft.join(first, [last], "buffer", draft.words * draft.word // 4)
    draft.connections[name]["count"] = 12
    return (name,), lambda: draft.connections[name].update(count=draft.rng.choice((1, 2)))


def shallow_fifo(draft: Draft, period: float) -> Plan:
    """The writer sends a call's data in one burst, and the reader takes it at an even pace."""
    connection = draft.joining("stream")[0]
    name, (writer, reader) = draft.name_of(connection), ends(connection)
    burst = writer["bytes"] // draft.word
    draft.set_work(reader["node"], period * draft.rng.uniform(0.7, 1))
    table = draft.kernels[writer["node"]]
    table["cycles"] = max(draft.set_work(writer["node"], period), burst + 20)
    table["steps"] = [{"cycles": "rest"}, {"cycles": burst, "write": name}]
    connection["fifo_depth"] = connection["bytes"] // 2
    return (name,), lambda: connection.update(fifo_depth=0)


def slow_outside(draft: Draft, period: float) -> Plan:
    name, port, words = _some_port(draft)
    clock = 1000 if draft.device.startswith("npu") else 1250
    rate = words * draft.word * clock / (period * draft.rng.uniform(1.15, 3))
    return (port, name), lambda: draft.ports[port].update(mb_per_s=rate)


def missing_fifo(draft: Draft, _: float) -> Plan:
    """The reader of a stream first waits for a buffer that comes, by some way, from its writer."""
    first = draft.rng.choice(list(draft.kernels))
    last = draft.rng.choice([k for k in draft.kernels if draft.stage[k] > draft.stage[first]])
    name = draft.join(first, [last], "stream", draft.words * draft.word)
    draft.connections[name]["fifo_depth"] = 12 * draft.words
    return (name,), lambda: draft.connections[name].update(fifo_depth=0)


def _some_port(draft: Draft) -> tuple[str, str, float]:
    """A connection, its port, and the words of one iteration."""
    return draft.rng.choice(
        [
            (name, end["node"], connection["bytes"] / draft.word)
            for name, connection in draft.connections.items()
            for end in ends(connection)
            if end["node"] in draft.ports
        ]
    )


FAULTS = (
    (slow_kernel, "compute"),
    (narrow_port, "transfer"),
    (shared_bank, "memory-conflict"),
    (single_buffer, "buffering"),
    (slow_outside, "outside"),
    (missing_fifo, "deadlock"),
    (large_transfer, "transfer"),
    (short_bypass, "buffering"),
    (shallow_fifo, "buffering"),
)


def planted(seed: int) -> Planted:
    """The faults take turns by seed."""
    fault, kind = FAULTS[seed % len(FAULTS)]
    rng = Random(seed)
    while True:
        try:
            draft = Draft(rng)
            if not (period := model_period(draft.spec())):
                continue
            culprits, plant = fault(draft, period)
            relieved = model_period(draft.spec())
            plant()
            slowed = model_period(draft.spec())
        except (AieprofError, LookupError, ValueError):
            continue  # The graph does not fit the device, or has no place for this fault.
        hangs = slowed is None
        as_planned = relieved and hangs == (kind == "deadlock")
        if as_planned and (hangs or slowed >= LEAST_SLOWDOWN * relieved):
            return Planted(seed, fault.__name__, kind, culprits, draft.spec())
