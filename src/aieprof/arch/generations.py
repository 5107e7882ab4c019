"""The generations of the AI Engine array, and the parts that each is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from aieprof.errors import AieprofError

TRACE_SLOTS = 8
BROADCAST_CHANNELS = 16
MONITOR_PORTS = 8
COUNTER_MODULUS = 1 << 32


class Module(StrEnum):
    """A block with its own counters and trace unit. A compute tile has the first two."""

    CORE = "core"
    MEMORY = "memory"
    MEMORY_TILE = "memory_tile"
    INTERFACE = "interface"

    @property
    def label(self) -> str:
        return _MODULE_LABELS[self]


_MODULE_LABELS = {
    Module.CORE: "core",
    Module.MEMORY: "memory module",
    Module.MEMORY_TILE: "memory tile",
    Module.INTERFACE: "interface",
}


class Tile(NamedTuple):
    """A place in the array. Rows are absolute: the interface row is 0."""

    column: int
    row: int

    def __str__(self) -> str:
        return f"({self.column}, {self.row})"


class Generation(StrEnum):
    AIE = "aie"
    AIE_ML = "aie-ml"
    AIE2P = "aie2p"
    AIE_ML_V2 = "aie2ps"

    @property
    def traits(self) -> "Traits":
        return _TRAITS[self]


@dataclass(frozen=True, slots=True)
class Traits:
    """What differs between generations, beyond the event and register tables."""

    title: str
    hw_gens: tuple[int, ...]
    """The driver's numbers for it, as in a control config's `hw_gen`."""
    other_names: tuple[str, ...]
    stream_bytes: int
    """Bytes that a stream switch's port moves in one running cycle."""
    core_stream_bytes: int
    """Bytes that a core reads from a stream, or writes to one, in a cycle."""
    cascade_bytes: int
    core_access_bytes: int
    """Bytes in one of a core's vector loads or stores."""
    memory_tile_banks: int
    program_memory_bytes: int
    counters: Mapping[Module, int]


def _counters(core: int, memory: int, memory_tile: int, interface: int) -> dict[Module, int]:
    return dict(zip(Module, (core, memory, memory_tile, interface), strict=True))


# Counters and program memory: Xilinx/aie-codegen 209d11199f, *gbl_reginit.c.
# Stream width: Xilinx/XRT 963c58ee22, adf_profiling_api.cpp. Cascade width: UG1079 and AM020.
# A core's stream, loads and stores: AM009, AM020 and AM027; for AIE2P, Xilinx/llvm-aie 685e83f8f3.
# Memory-tile banks: AM020 and UG1603; for AIE2P, the members of the driver's conflict group.
_AIE = Traits(
    title="AIE",
    hw_gens=(1,),
    other_names=("aie1", "vc1902", "vck190"),
    stream_bytes=4,
    core_stream_bytes=4,
    cascade_bytes=48,
    core_access_bytes=32,
    memory_tile_banks=0,
    program_memory_bytes=16384,
    counters=_counters(4, 2, 0, 2),
)
_AIE_ML = replace(
    _AIE,
    title="AIE-ML",
    hw_gens=(2, 3),
    other_names=("aie2", "npu1", "ve2802", "vek280"),
    cascade_bytes=64,
    memory_tile_banks=16,
    counters=_counters(4, 2, 4, 2),
)
_AIE2P = replace(
    _AIE_ML,
    title="AIE2P",
    hw_gens=(9, 4, 8),
    other_names=("npu2",),
    stream_bytes=8,
    core_access_bytes=64,
    memory_tile_banks=8,
)
_AIE_ML_V2 = replace(
    _AIE2P,
    title="AIE-ML v2",
    hw_gens=(5,),
    other_names=("aie-ml-v2", "vek385"),
    counters=_counters(4, 2, 4, 6),
)
_TRAITS = dict(zip(Generation, (_AIE, _AIE_ML, _AIE2P, _AIE_ML_V2), strict=True))


def generation_of_hw_gen(hw_gen: int) -> Generation | None:
    return next((each for each in Generation if hw_gen in each.traits.hw_gens), None)


def parse_generation(text: str) -> Generation:
    """The generation meant by its name or by a device's, in any case and punctuation."""
    for generation in Generation:
        if _letters(text) in map(_letters, (generation, *generation.traits.other_names)):
            return generation
    raise AieprofError(
        f"{text!r} is not a generation. Use aie, aie-ml (also npu1), aie2p (also npu2) "
        "or aie2ps (AIE-ML v2)."
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
