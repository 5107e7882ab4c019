"""The kernels that an MLIR design's cores call, with their arguments."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from aieprof.arch.generations import Tile
from aieprof.design.core_loops import Step
from aieprof.design.structure import Argument, Kernel
from aieprof.design.symbols import without_hash
from aieprof.formats.mlir.loops import Code, nested
from aieprof.formats.mlir.memrefs import first_memref
from aieprof.formats.mlir.syntax import MlirOp

CALLS = ("func.call", "call")
INLINE = "core"
"""The function of a core whose code is written inline."""

_TYPE = re.compile(r"memref<(?:[^<>]|<[^<>]*>)*>|\w+<[^<>]*>|\w+")


@dataclass
class Core:
    tile: Tile
    operation: MlirOp
    code: Code
    kernels: dict[str, Kernel] = field(default_factory=dict)
    """By the symbol that each calls."""
    lock_steps: dict[MlirOp, Step] = field(default_factory=dict)
    """What each of its lock and object FIFO operations does to a connection."""

    @property
    def name(self) -> str:
        """That of its first kernel, which stands for the core until its loop has been read."""
        return next(iter(self.kernels.values())).name


def read_cores(device: MlirOp, graph: str) -> dict[Tile, Core]:
    cores = [
        Core(tiles[0], operation, nested(operation.body))
        for operation in device.walk("aie.core")
        if (tiles := operation.tiles()) and tiles[0]
    ]
    for core in cores:
        core.kernels = _kernels(core, graph)
    users = Counter(kernel.function for core in cores for kernel in core.kernels.values())
    for core in cores:
        for symbol, kernel in core.kernels.items():
            if users[kernel.function] > 1:
                name = f"{kernel.function}_{core.tile.column}_{core.tile.row}"
                core.kernels[symbol] = replace(kernel, name=name)
    return {core.tile: core for core in cores}


def _kernels(core: Core, graph: str) -> dict[str, Kernel]:
    first_calls: dict[str, MlirOp] = {}
    for call in core.operation.walk(*CALLS):
        if symbol := call.symbol():
            first_calls.setdefault(symbol, call)
    namesakes = Counter(without_hash(symbol) for symbol in first_calls)
    kernels = {}
    for symbol, call in first_calls.items():
        function = without_hash(symbol)
        if namesakes[function] > 1:
            function = symbol
        kernels[symbol] = Kernel(
            function,
            function,
            graph,
            core.tile,
            symbol=None if function == symbol else symbol,
            arguments=_arguments(call),
        )
    return kernels or {INLINE: Kernel(INLINE, INLINE, graph, core.tile)}


def _arguments(call: MlirOp) -> tuple[Argument, ...]:
    signature = re.search(r":\s*\(([^()]*)\)\s*->", call.text)
    types = _TYPE.findall(signature[1]) if signature else []
    return tuple(map(_argument, types, call.operands()))


def _argument(type_text: str, definition: MlirOp | None) -> Argument:
    # IRON flattens a buffer to fit a kernel's declaration, and the shape before that says more.
    if definition and definition.name == "memref.collapse_shape":
        type_text = definition.text
    if memref := first_memref(type_text):
        return Argument(memref.element_type, memref.shape)
    return Argument(type_text, value=definition.constant() if definition else None)
