"""A modelled array over activity that a test writes by hand."""

import numpy as np

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import DEVICES
from aieprof.arch.interface_dma import INTERFACE_DMA, Extent
from aieprof.design.structure import Design, Direction, Kernel, Port, PortKind
from aieprof.design.symbols import Program, Symbol
from aieprof.device.block import Block
from aieprof.device.protocol import Write
from aieprof.formats.trace.capture import read_capture
from aieprof.model.activity import CallLog, DmaActivity, PortActivity, Signal
from aieprof.model.hardware.array import ModelArray

NEVER = Signal.solid()
BUFFER = 0x8_0000_0000


def high(*spans):
    return Signal.solid([start for start, _ in spans], [end for _, end in spans])


class Bench:
    """`signals` is keyed by CoreSignal, SwitchPort or (s2mm, channel), alike on every tile."""

    def __init__(self, signals=None, device="npu1", calls=None):
        geometry = DEVICES[device]
        self.tile = Tile(1, geometry.first_core_row)
        self.design = Design(
            geometry,
            clock_mhz=1000,
            kernels=(Kernel("g.k", "k", "g", self.tile),),
            programs={self.tile: Program((Symbol(0, 64, "main"), Symbol(64, 64, "k")))},
            trace_ports=(Port("trace", "", PortKind.GMIO, Direction.OUTPUT, 2, 2, channel=0),),
        )
        self._signals = signals or {}
        self._calls = calls
        self.array = ModelArray(self)
        self.core_block = self.block(Module.CORE)

    def core(self, tile, signal):
        return self._signals.get(signal, NEVER)

    def port(self, tile, port):
        return self._signals.get(port, PortActivity(*[NEVER] * 4))

    def dma(self, tile, s2mm, channel):
        return self._signals.get((s2mm, channel), DmaActivity(*[NEVER] * 6))

    def calls(self, tile):
        return CallLog(*np.array(self._calls, np.int64).T)

    def locks(self, tile):
        return {}

    def bank_conflicts(self, tile):
        return {}

    def block(self, module, column=1, row=None):
        geometry = self.design.geometry
        row = geometry.first_row(module) if row is None else row
        return Block(geometry, Tile(column, row), module)

    def write(self, *batches):
        self.array.write([write for batch in batches for write in batch])

    def count(self, block, counter, at):
        self.array.wait_until(at)
        return self.array.read([block.counter_address(counter)])[0]

    def timer(self, block):
        low, high_word = self.array.read(block.timer_addresses())
        return high_word << 32 | low

    def queue_buffer(self, size_bytes):
        dma = INTERFACE_DMA[self.design.geometry.generation]
        words = dma.encode(Extent(BUFFER, size_bytes))
        values = [*zip(dma.descriptor_offsets(3), words, strict=True), (dma.queue_offset(0), 3)]
        tile = self.design.trace_ports[0].tile
        self.write(Write(self.design.geometry.address(tile, at), value) for at, value in values)

    def capture(self, folder):
        path = folder / "trace.bin"
        path.write_bytes(self.array.read_memory(BUFFER, 1 << 16))
        return read_capture([path])
