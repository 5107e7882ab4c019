"""The bytes that a core moved through its streams and cascade, by its instruction profile."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from aieprof.arch.generations import Generation
from aieprof.design.structure import Access
from aieprof.profile.simulation import InstructionTotals

Traffic = Mapping[tuple[Access, bool], tuple[int, ...]]
"""By kind of port and whether the core writes it, the bytes of each. Which is which is unknown."""

_OPERAND = re.compile(r"\b(W?)(SS|MS|SCD|MCD)\b(\.\w+\[ *\d+\])?")
_WAYS = {
    "SS": (Access.STREAM, False),
    "MS": (Access.STREAM, True),
    "SCD": (Access.CASCADE, False),
    "MCD": (Access.CASCADE, True),
}
_STREAM_BYTES = {"": 4, "W": 16}
"""UG1079: a core moves 32 bits of a stream, or 128 with the wide form."""


def port_traffic(
    instructions: Sequence[InstructionTotals], generation: Generation | None
) -> Traffic:
    """A cascade's width depends on the generation, so without one it is left out."""
    by_way: dict[tuple[Access, bool], Counter[str]] = defaultdict(Counter)
    for instruction in instructions:
        for wide, port, selector in _OPERAND.findall(instruction.assembly):
            way = _WAYS[port]
            if way[0] is Access.STREAM:
                by_way[way][selector] += _STREAM_BYTES[wide] * instruction.executions
            elif generation:
                by_way[way][""] += generation.traits.cascade_bytes * instruction.executions
    return {way: tuple(by_port.values()) for way, by_port in by_way.items()}
