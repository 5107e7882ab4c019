"""The limits of size for the files of one core."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.errors import InputError
from aieprof.files import MEGABYTE

if TYPE_CHECKING:
    from aieprof.program.code import Routine

# The largest listing seen has 0.3 MB, and the largest log 0.2 MB.
TEXT_BYTES = 50 * MEGABYTE
# Nearly all of a large ELF file is debug information.
ELF_BYTES = 100 * MEGABYTE
# Program memory holds 16 KB. An object file also has the functions that the linker will drop.
_CODE_BYTES = 256 * 1024
_FUNCTION_BYTES = 32 * 1024
MOST_JUMPS = 3_000
_REMEDY = "Give the files of one core's program."


def check_length(path: Path, code_bytes: int) -> None:
    if code_bytes > _CODE_BYTES:
        cause = f"it holds more than {_CODE_BYTES // 1024} KB of code, and a core holds 16"
        raise InputError(path, cause, _REMEDY)


def check_routines(path: Path, routines: Sequence["Routine"]) -> None:
    """Finding loops takes time with both a function's length and its branches."""
    from aieprof.program.operations import CONTROL

    sizes = [sum(len(bundle.encoding) for bundle in routine.bundles) for routine in routines]
    check_length(path, sum(sizes))
    jumps = sum(bundle.has(*CONTROL) for routine in routines for bundle in routine.bundles)
    if max(sizes, default=0) > _FUNCTION_BYTES or jumps > MOST_JUMPS:
        cause = (
            f"it holds a function of more than {_FUNCTION_BYTES // 1024} KB or more than "
            f"{MOST_JUMPS:,} jumps and calls, which no core has room for"
        )
        raise InputError(path, cause, _REMEDY)
