"""`build`: from the inputs to a design that the timing model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from aieprof.analysis.whatif import kernel_steps
from aieprof.analysis.whatif.core_steps import whole_core
from aieprof.analysis.whatif.feedback import exchanges
from aieprof.analysis.whatif.inputs import (
    SYSTEM,
    SYSTEM_KEYS,
    USUAL_ITERATIONS,
    CannotModelError,
    Inputs,
    Key,
)
from aieprof.design.core_loops import Verb
from aieprof.design.dataflow import End, endpoints, transfer_bytes
from aieprof.design.structure import Access, Connection, Endpoint, Port, PortKind
from aieprof.model.demands import least_period
from aieprof.model.spec.layout import Layout, lay_out
from aieprof.model.spec.mistakes import SpecError
from aieprof.model.spec.schema import KernelSpec, Spec, StepSpec
from aieprof.model.system import device_of


@dataclass(frozen=True)
class Model:
    inputs: Inputs
    layout: Layout
    names: Mapping[str, str]
    """The user's name for each node, by the model's qualified one."""

    @property
    def spec(self) -> Spec:
        return self.layout.spec

    @property
    def least_period(self) -> float:
        """What the busiest core, connection or DDR needs, in the measured period's unit."""
        return least_period(self.layout) / self.inputs.periods


def build(inputs: Inputs) -> Model:
    """The model of these inputs, laid out on the array."""
    if spec := inputs.written_spec():
        nodes = map(spec.qualified, (*spec.kernels, *spec.ports, *spec.shared_buffers))
        return Model(inputs, lay_out(spec), {name: name for name in nodes})
    builder = _Builder(inputs)
    try:
        kernels = builder.kernels()
        try:
            layout = lay_out(builder.spec(kernels, pinned=True))
        except SpecError:
            # A wider port or another device may need other columns and memories.
            layout = lay_out(builder.spec(kernels, pinned=False))
    except SpecError as error:
        raise _refused(error.key, error.cause) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise _refused(".".join(map(str, first["loc"])), first["msg"].lower()) from None
    names = {layout.spec.qualified(node): name for name, node in reversed(builder.nodes.items())}
    return Model(inputs, layout, names)


def _refused(key: str, cause: str) -> CannotModelError:
    return CannotModelError(
        f"the model cannot hold this graph ({key}: {cause})",
        "Describe the design in a design.toml, and try changes with `aieprof run`.",
    )


def _check_balance(inputs: Inputs) -> None:
    flow = inputs.flow
    uneven = list(flow.unbalanced)
    if not flow.core_loops:
        # The compiler's `main` calls every kernel as often as its repetition count says.
        for connection in flow.design.connections:
            nodes = (end.node for end in endpoints(connection) if end.node in flow.kernels)
            if len(set(map(flow.loops, nodes))) > 1:
                uneven.append(connection.name)
    if uneven:
        raise CannotModelError(
            f"the ends of {uneven[0]} move different amounts of data, so it has no steady state",
            "A long run of such a graph hangs, whatever its depths. Check the buffers' sizes and "
            "how often each kernel is called.",
        )


class _Builder:
    def __init__(self, inputs: Inputs) -> None:
        design = inputs.design
        _check_balance(inputs)
        self.inputs = inputs
        self._graph = next((k.graph.partition(".")[0] for k in design.kernels), "") or "gr"
        self._connections = [c for c in design.connections if c.name in self.inputs.volumes]
        used = [end.node for each in self._connections for end in endpoints(each)]
        names = [*inputs.kernels, *(port.name for port in design.ports), *self.inputs.fillings]
        self.nodes = {name: name.removeprefix(f"{self._graph}.") for name in (*names, *used)}
        # A core that calls several kernels in one loop is one node, named after its busiest.
        for loop in design.core_loops:
            called = list(dict.fromkeys(loop.names(Verb.CALL)))
            busiest = max(called, key=self._work, default="")
            self.nodes |= dict.fromkeys(called, self.nodes.get(busiest, ""))

    def kernels(self) -> dict[str, KernelSpec]:
        tables = {}
        exchange = exchanges(self.inputs)
        for name in self.inputs.calls:
            if self.nodes[name] not in tables:
                tables[self.nodes[name]] = self._kernel(name, exchange.get(name, ()))
        return tables

    def _kernel(self, name: str, exchange: Sequence[StepSpec]) -> KernelSpec:
        inputs = self.inputs
        loop = inputs.flow.core_loops.get(inputs.kernels[name].tile)
        if loop is None:
            calls = kernel_steps.evenly_held(name, inputs.calls[name], self._acquisitions(name))
            return kernel_steps.single_kernel(inputs, name, calls, exchange)
        turns = inputs.flow.loops(name)
        kernel_steps.check_length(name, turns * len(loop.steps))
        if loop.inline_loops or len(set(loop.names(Verb.CALL))) > 1:
            return whole_core(inputs, loop, turns)
        calls = kernel_steps.calls_in_loop(loop) * turns
        return kernel_steps.single_kernel(inputs, name, calls, exchange)

    def spec(self, kernels: Mapping[str, KernelSpec], *, pinned: bool) -> Spec:
        design = self.inputs.design
        ports = (port for port in design.ports if self._ends(port.name))
        shared = (each for each in design.shared_buffers if each.name in self.inputs.fillings)
        return Spec.model_validate(
            {
                "device": device_of(design.geometry),
                "clock_mhz": design.clock_mhz,
                "graph": self._graph,
                "iterations": self.inputs.launch_iterations or USUAL_ITERATIONS,
                "system": {key.value: self.inputs.given(SYSTEM, key) for key in SYSTEM_KEYS},
                "kernels": kernels,
                "ports": {self.nodes[port.name]: self._port(port, pinned) for port in ports},
                "shared_buffers": {
                    self.nodes[each.name]: {
                        "count": int(self.inputs.value(each.name, Key.COUNT) or 1),
                        "repetition": self.inputs.fillings[each.name],
                        "tile": each.tile if pinned else None,
                    }
                    for each in shared
                },
                "connections": {c.name: self._connection(c, pinned) for c in self._connections},
            }
        )

    def _work(self, kernel: str) -> int:
        return self.inputs.calls[kernel] * kernel_steps.call_cycles(self.inputs, kernel)

    def _ends(self, node: str) -> list[End]:
        """The node's ends that carry data."""
        ends = self.inputs.flow.ends(node)
        return [end for end in ends if end.connection.name in self.inputs.volumes]

    def _acquisitions(self, kernel: str) -> dict[str, int]:
        """How often in an iteration each asynchronous buffer is taken."""
        volumes = self.inputs.volumes
        return {
            end.connection.name: max(volumes[end.connection.name] // transfer_bytes(end.point), 1)
            for end in self._ends(kernel)
            if end.point.access is Access.BUFFER and end.point.asynchronous and end.point.size_bytes
        }

    def _port(self, port: Port, pinned: bool) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "kind": port.kind,
            "mb_per_s": self.inputs.given(port.name, Key.MB_PER_S),
            "column": port.column if pinned else None,
        }
        if port.kind is PortKind.PLIO:
            width = self.inputs.value(port.name, Key.WIDTH_BITS)
            keys["width_bits"] = width and int(width)
            keys["clock_mhz"] = self.inputs.value(port.name, Key.CLOCK_MHZ)
        else:
            keys |= self._layout_in_ddr(port)
        return keys

    def _layout_in_ddr(self, port: Port) -> dict[str, Any]:
        row, pitch, tasks = (
            self.inputs.whole(port.name, key) for key in (Key.ROW_BYTES, Key.PITCH_BYTES, Key.TASKS)
        )
        # A stated rate holds what the rows and the tasks cost.
        if self.inputs.given(port.name, Key.MB_PER_S):
            return {}
        if not row:
            return {"tasks": tasks}
        if pitch is not None and pitch < row and self.inputs.given(port.name, Key.ROW_BYTES):
            pitch = None
        return {"row_bytes": row, "pitch_bytes": pitch, "tasks": tasks}

    def _connection(self, connection: Connection, pinned: bool) -> dict[str, Any]:
        source, *sinks = (self._end(connection, end, pinned) for end in endpoints(connection))
        own = [end for end in (source, *sinks) if "bytes" in end]
        fillings = (self.inputs.fillings.get(end.node) for end in endpoints(connection))
        keys = {
            "from": source,
            "to": sinks,
            "bytes": self.inputs.volumes[connection.name] // next(filter(None, fillings), 1),
            "fifo_depth": int(self.inputs.value(connection.name, Key.FIFO_DEPTH) or 0),
            "fifo_in_memory": connection.fifo_in_memory,
            "packet_stream": connection.packet_streams,
            "dma": self.inputs.flow.is_routed(connection)
            and len(self.inputs.buffer_ends(connection)) == 2,
        }
        # What the kernels' ends agree on is said once, so that it can be edited once.
        for key in ("bytes", "access", "count"):
            if len(values := {end[key] for end in own if key in end}) == 1:
                keys[key] = values.pop()
                for end in own:
                    end.pop(key, None)
        return keys

    def _end(self, connection: Connection, end: Endpoint, pinned: bool) -> dict[str, Any]:
        keys: dict[str, Any] = {"node": self.nodes[end.node]}
        if end.node not in self.inputs.kernels:
            return keys
        per_call = self.inputs.volumes[connection.name] // self.inputs.calls[end.node]
        keys |= {"access": end.access, "bytes": transfer_bytes(end) or per_call}
        if end.access is Access.BUFFER:
            keys["count"] = self._free_buffers(connection, end)
            keys |= {"margin": end.margin_bytes} if end.margin_bytes else {}
            keys |= {"memory": end.memory} if pinned and end.memory else {}
        return keys

    def _free_buffers(self, connection: Connection, end: Endpoint) -> int:
        """The buffers at an end, less those that a sliding window always holds."""
        inputs = self.inputs
        count = inputs.buffer_count(connection, end)
        users = endpoints(connection) if inputs.flow.shares_memory(connection) else [end]
        tiles = {inputs.kernels[each.node].tile for each in users}
        loops = filter(None, map(inputs.flow.core_loops.get, tiles))
        kept = sum(loop.kept.count(connection.name) for loop in loops)
        if count <= kept:
            raise CannotModelError(
                f"a core holds {kept + 1} objects of {connection.name} at once, and it has {count}",
                f"It would hang. Give it a count of at least {kept + 1}.",
            )
        return count - kept
