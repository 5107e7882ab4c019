"""What the runtime sequence does: the DMA tasks of each port, and the cores' parameters."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from aieprof.design.structure import Direction, Port, PortTasks
from aieprof.formats.mlir.descriptors import Descriptor, read_descriptor
from aieprof.formats.mlir.loops import nested, occurrences
from aieprof.formats.mlir.syntax import INTEGER, SYMBOL, VALUE, MlirOp

_SEQUENCES = ("aie.runtime_sequence", "aiex.runtime_sequence", "func.func")
_COPIES = ("aiex.npu.dma_memcpy_nd", "aiex.ipu.dma_memcpy_nd")
_START = "aiex.dma_start_task"


class _Task(NamedTuple):
    port: str
    descriptors: Sequence[Descriptor]
    repeats: int

    @property
    def size_bytes(self) -> int:
        return self.repeats * sum(each.size_bytes for each in self.descriptors)


@dataclass
class _Queue:
    """The tasks that one port has been given so far."""

    total_bytes: int = 0
    count: int = 0
    batches: int = 0
    largest: Descriptor | None = None
    pending: list[MlirOp] = field(default_factory=list)
    """Those not yet known to have ended, oldest first."""
    known: bool = True
    """False if some task's size is known only to the running program."""

    def add(self, task: _Task, operation: MlirOp, times: int) -> None:
        self.total_bytes += task.size_bytes * times
        self.count += times
        self.batches += 0 if self.pending else times
        self.pending.append(operation)
        self.known &= bool(task.descriptors)
        candidates = [*filter(None, [self.largest]), *task.descriptors]
        self.largest = max(candidates, key=lambda each: each.size_bytes, default=None)

    def summary(self) -> PortTasks | None:
        if not (self.known and self.largest):
            return None
        rows = self.largest.row_bytes, self.largest.pitch_bytes
        return PortTasks(self.total_bytes, self.count, self.batches, *rows)


def with_tasks(ports: Sequence[Port], device: MlirOp) -> list[Port]:
    """The ports, each with what the device's first runtime sequence moves through it."""
    sequences = (each for each in device.body if each.name in _SEQUENCES)
    sequence = next((each for each in sequences if any(each.walk(*_COPIES, _START))), None)
    if sequence is None:
        return list(ports)
    queues = _follow(sequence, ports)
    return [replace(port, tasks=queues[port.name].summary()) for port in ports]


def _follow(sequence: MlirOp, ports: Sequence[Port]) -> Mapping[str, _Queue]:
    queues: dict[str, _Queue] = defaultdict(_Queue)
    outputs = [queues[port.name] for port in ports if port.direction is Direction.OUTPUT]
    for operation, times in occurrences(nested(sequence.body)):
        if operation.name in _COPIES:
            task = _copy(operation)
            queues[task.port].add(task, operation, times)
        elif operation.name == _START and (configured := _first_operand(operation)):
            task = _configured_task(configured, ports)
            queues[task.port].add(task, configured, times)
        elif _await(operation, queues, ports) and not any(each.pending for each in outputs):
            # All results have arrived, so every input that was asked for has been taken.
            for queue in queues.values():
                queue.pending.clear()
    return queues


def _await(operation: MlirOp, queues: Mapping[str, _Queue], ports: Sequence[Port]) -> bool:
    """Take the tasks that the operation waits for off their queue. False if it is no wait."""
    if operation.name.endswith(".dma_wait"):
        del queues[_port_name(operation.symbol())].pending[:1]
    elif operation.name == "aiex.dma_await_task" and (task := _first_operand(operation)):
        pending = queues[_configured_port(task, ports)].pending
        if task in pending:
            del pending[: pending.index(task) + 1]
    elif operation.name.endswith("pu.sync"):
        direction = Direction.INPUT if operation.integer("direction") else Direction.OUTPUT
        place = operation.integer("column"), direction, operation.integer("channel")
        del queues[_port_at(place, ports)].pending[:1]
    else:
        return False
    return True


def _first_operand(operation: MlirOp) -> MlirOp | None:
    return next(iter(operation.operands()), None)


def _port_name(symbol: str | None) -> str:
    return (symbol or "").removesuffix("_shim_alloc")


def _port_at(place: tuple[int | None, Direction, int | None], ports: Sequence[Port]) -> str:
    return next((p.name for p in ports if (p.column, p.direction, p.channel) == place), "")


def _copy(operation: MlirOp) -> _Task:
    metadata = re.search(rf"metadata\s*=\s*{SYMBOL}", operation.text)
    descriptor = read_descriptor(operation)
    return _Task(_port_name(metadata and metadata[1]), [descriptor] if descriptor else [], 1)


def _configured_port(task: MlirOp, ports: Sequence[Port]) -> str:
    channel = re.search(r"(S2MM|MM2S)\s*,\s*(\d{1,2})\b", task.text)
    tile = next(iter(task.tiles()), None)
    if not (channel and tile):
        return _port_name(task.symbol())
    direction = Direction.OUTPUT if channel[1] == "S2MM" else Direction.INPUT
    return _port_at((tile.column, direction, int(channel[2])), ports) if tile.row == 0 else ""


def _configured_task(task: MlirOp, ports: Sequence[Port]) -> _Task:
    stated = [read_descriptor(each) for each in task.walk("aie.dma_bd")]
    descriptors = [each for each in stated if each] if all(stated) else []
    # Attributes follow the region, so they are in the text of its last operation.
    repeats = task.body[-1].integer("repeat_count") if task.body else None
    return _Task(_configured_port(task, ports), descriptors, (repeats or 0) + 1)


def resolve_parameters(device: MlirOp) -> None:
    """Give its value to each load of a run-time parameter that is always written alike."""
    written: dict[tuple[str | None, int | None], set[int | None]] = defaultdict(set)
    for write in device.walk("aiex.npu.rtp_write"):
        numbers = re.findall(rf",\s*({INTEGER}|{VALUE})", write.text.partition(")")[0])
        if len(numbers) == 2:
            index, value = map(write.number, numbers)
            written[write.symbol(), index].add(value)
    if not written:
        return
    for load in device.walk("memref.load"):
        buffer, index, *_ = [*load.operands(), None, None]
        if buffer and index and buffer.name == "aie.buffer":
            values = written.get((buffer.word("sym_name"), index.constant()), set())
            if len(values) == 1:
                (load.known_value,) = values
