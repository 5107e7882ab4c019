"""What ELF files and both kinds of listing have in common: loop labels, and a limit of size."""

from collections.abc import Sequence
from pathlib import Path

from aieprof.errors import InputError
from aieprof.program.flow import paired

# Program memory holds 16 KB. An object file also has the functions that the linker will drop.
_MOST_CODE_BYTES = 256 * 1024


def marked_loops(labels: Sequence[tuple[str, int]]) -> tuple[tuple[int, int], ...]:
    """The first and last address of each hardware loop, from one function's labels."""

    def addresses(prefix: str) -> set[int]:
        return {address for name, address in labels if name.startswith(prefix)}

    chess_starts = addresses("ZLS_")
    # Chess gives a loop of one bundle no end label. Peano labels every block, and each loop's end.
    loops = {start: start for start in chess_starts}
    loops.update(paired(chess_starts, addresses("ZLE_")))
    loops.update(paired(addresses(".LBB"), addresses(".L_LEnd")))
    return tuple(sorted(loops.items()))


def check_length(path: Path, code_bytes: int) -> None:
    if code_bytes > _MOST_CODE_BYTES:
        cause = f"it holds more than {_MOST_CODE_BYTES // 1024} KB of code, and a core holds 16"
        raise InputError(path, cause, "Give the files of one core's program.")
