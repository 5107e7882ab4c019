"""Where ports enter the array: columns, stream ids and interface DMA channels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aieprof.arch.geometry import DEVICES
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Direction, Port, PortKind, PortTasks
from aieprof.model import constants
from aieprof.model.spec.links import Terminal
from aieprof.model.spec.mistakes import SpecError
from aieprof.model.spec.placement import usable_columns
from aieprof.model.spec.schema import PortSpec, Spec
from aieprof.model.system import System, ddr_weight, strided_mb_per_s
from aieprof.notices import listed

_GMIO_STREAMS = {
    Direction.INPUT: constants.GMIO_INPUT_STREAMS,
    Direction.OUTPUT: constants.GMIO_OUTPUT_STREAMS,
}
_PL_STREAMS = {Direction.INPUT: constants.PL_INPUTS, Direction.OUTPUT: constants.PL_OUTPUTS}


def port_kind(spec: Spec, name: str) -> PortKind:
    has_logic = constants.DEVICE_TRAITS[spec.device].pl_columns
    return spec.ports[name].kind or (PortKind.PLIO if has_logic else PortKind.GMIO)


class Interface:
    """Hands out the south ports of the interface tiles, each as near as it can to its user."""

    def __init__(self, spec: Spec, system: System) -> None:
        self._spec = spec
        self._system = system
        self._device = constants.DEVICE_TRAITS[spec.device]
        self._usable = usable_columns(spec, DEVICES[spec.device])
        self._taken: dict[tuple[int, Direction], set[int]] = defaultdict(set)

    def place(self, name: str, ends: Sequence[Terminal], column: int) -> Port:
        """The port, which also completes its ends. Only a packet-switched one has several."""
        key, wanted = f"ports.{name}", self._spec.ports[name]
        port = self._unplaced(name, Direction.INPUT if ends[0].is_source else Direction.OUTPUT)
        columns = self._columns(port)
        if wanted.column is not None:
            if wanted.column not in columns:
                unbroken = columns[-1] - columns[0] < len(columns)
                choice = f"{columns[0]} to {columns[-1]}" if unbroken else listed(columns, 99)
                cause = f"column {wanted.column} has no {port.kind.name}"
                raise SpecError(f"{key}.column", cause, f"Use one of {choice}.")
            columns = [wanted.column]
        placed = self._nearest(port, columns, column)
        if placed is None:
            cause = f"there is no room left for another {port.kind.name} {port.direction}"
            raise SpecError(key, cause, "Choose another `column`, or use fewer ports.")
        for end in ends:
            end.tile, end.channel = placed.tile, placed.channel
            end.switch_port = SwitchPort("south", not end.is_source, placed.stream_id)
            end.top_speed = self._top_speed(placed, wanted)
            end.ddr_weight = ddr_weight(self._spec.device, wanted.strided_row_bytes)
        if wanted.tasks == 1 and not wanted.strided_row_bytes:
            return placed
        size = self._spec.iterations * sum(end.volume for end in ends)
        row, pitch = wanted.strided_row_bytes, wanted.pitch_bytes
        tasks = PortTasks(size, wanted.tasks, wanted.tasks, row, pitch if row else None)
        return replace(placed, tasks=tasks)

    def trace_port(self, number: int, column: int) -> Port | None:
        """A channel for trace. The model's costs the design nothing, so the first may share."""
        name = f"trace{number}"
        port = Port(name, self._spec.graph, PortKind.GMIO, Direction.OUTPUT, 0, 0)
        columns = [each for each in self._columns(port) if each in self._usable]
        if (free := self._nearest(port, columns, column)) or number:
            return free
        stream_id = constants.GMIO_OUTPUT_STREAMS[0]
        return replace(port, column=columns[0], stream_id=stream_id, channel=0)

    def _top_speed(self, port: Port, wanted: PortSpec) -> float:
        word = DEVICES[self._spec.device].generation.traits.stream_bytes
        stream = word * self._system.clock_mhz
        mb_per_s = [stream, wanted.mb_per_s or stream]
        if port.width_bits and port.clock_mhz:
            mb_per_s.append(port.width_bits / 8 * port.clock_mhz)
        if row := wanted.strided_row_bytes:
            mb_per_s.append(strided_mb_per_s(row, stream, self._system.row_ns))
        return min(mb_per_s) / stream

    def _unplaced(self, name: str, direction: Direction) -> Port:
        spec, wanted = self._spec, self._spec.ports[name]
        kind = port_kind(spec, name)
        logical_name = wanted.logical_name or name
        port = Port(spec.qualified(name), spec.graph, kind, direction, 0, 0, None, logical_name)
        if kind is PortKind.GMIO:
            if wanted.width_bits or wanted.clock_mhz:
                cause = "a GMIO has no `width_bits` or `clock_mhz`"
                raise SpecError(f"ports.{name}", cause, "Limit its rate with `mb_per_s`.")
            if wanted.pitch_bytes is not None and not wanted.row_bytes:
                cause = "it has `pitch_bytes` and no `row_bytes`"
                raise SpecError(f"ports.{name}", cause, "Add the length of a row.")
            return port
        if wanted.row_bytes or wanted.pitch_bytes or wanted.tasks > 1:
            cause = "a PLIO has no `row_bytes`, `pitch_bytes` or `tasks`"
            raise SpecError(f"ports.{name}", cause, 'Add `kind = "gmio"`, or remove them.')
        if not self._device.pl_columns:
            cause = f"{spec.device} has no programmable logic"
            raise SpecError(f"ports.{name}.kind", cause, 'Use "gmio".')
        clock_mhz = wanted.clock_mhz or self._system.clock_mhz / constants.PL_CLOCK_DIVISOR
        return replace(port, width_bits=wanted.width_bits or 32, clock_mhz=clock_mhz)

    def _columns(self, port: Port) -> list[int]:
        device = self._device
        return list(device.dma_columns if port.kind is PortKind.GMIO else device.pl_columns)

    def _nearest(self, port: Port, columns: list[int], near: int) -> Port | None:
        if port.kind is PortKind.GMIO:
            choices = [{stream} for stream in _GMIO_STREAMS[port.direction]]
        else:
            lanes = 2 if port.width_bits == 128 else 1
            firsts = range(0, _PL_STREAMS[port.direction], lanes)
            choices = [set(range(first, first + lanes)) for first in firsts]
        for column in sorted(
            columns, key=lambda each: (each not in self._usable, abs(each - near))
        ):
            taken = self._taken[column, port.direction]
            for index, streams in enumerate(choices):
                if not taken & streams:
                    taken |= streams
                    channel = index if port.kind is PortKind.GMIO else None
                    return replace(port, column=column, stream_id=min(streams), channel=channel)
        return None
