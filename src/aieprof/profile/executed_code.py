"""The code and the counts that an instruction profile holds."""

from itertools import groupby

from aieprof.arch.vliw import generation_of_bundles
from aieprof.profile.simulation import CoreTotals
from aieprof.program.code import Bundle, Code, Count, Routine


def profiled_code(core: CoreTotals) -> Code:
    """The bundles that the profile lists. Those that never ran may be missing."""
    rows = sorted((*core.by_instruction, *core.unexecuted), key=lambda row: row.pc)
    routines = tuple(
        Routine(name, tuple(Bundle(row.pc, row.code, row.assembly) for row in own))
        for name, own in groupby(rows, key=lambda row: row.function)
    )
    return Code(generation_of_bundles(row.code for row in rows), routines)


def profiled_counts(core: CoreTotals) -> dict[int, Count]:
    return {row.pc: Count(row.executions, row.cycles) for row in core.by_instruction}
