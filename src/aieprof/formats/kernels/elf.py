"""A core's ELF alone: its functions, the lengths of their bundles, and their hardware loops."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.arch.generations import Generation
from aieprof.arch.vliw import INSTRUCTION_SETS, InstructionSet
from aieprof.errors import InputError
from aieprof.formats.kernels.elf_image import REMEDY, ElfImage, ElfSymbol
from aieprof.formats.kernels.limits import check_length
from aieprof.formats.vitis.demangle import function_name
from aieprof.program.code import Bundle, Code, DataSymbol, Routine, emulates_float
from aieprof.program.flow import BoundWrite, paired

_MODEL_VERSION = "__AIE_ARCH_MODEL_VERSION__"


def code_of(path: Path, image: ElfImage) -> Code:
    generation = generation_of(path, image)
    functions = {
        (symbol.address, symbol.section): symbol
        for symbol in reversed(image.symbols)
        if symbol.is_function and symbol.size and symbol.section in image.code
    }
    if not functions:
        raise InputError(path, "it lists no function", "Give an ELF that was not stripped.")
    check_length(path, sum(symbol.size for symbol in functions.values()))
    routines = [
        _routine(path, image, symbol, INSTRUCTION_SETS[generation])
        for _, symbol in sorted(functions.items())
    ]
    helpers = [routine for routine in routines if emulates_float(routine.name)]
    if helpers and image.linked:
        routines = [_with_helpers(each, helpers, INSTRUCTION_SETS[generation]) for each in routines]
    return Code(generation, tuple(routines), image.linked)


def data_of(image: ElfImage) -> tuple[DataSymbol, ...]:
    return tuple(
        DataSymbol(symbol.address, symbol.size, function_name(symbol.name))
        for symbol in image.symbols
        if symbol.is_data and symbol.size
    )


def generation_of(path: Path, image: ElfImage) -> Generation:
    # Up to Vitis 2022.2 the header says nothing, and only Chess's symbol does.
    versions = [each.name for each in image.symbols if each.name.startswith(_MODEL_VERSION)]
    for generation, instructions in INSTRUCTION_SETS.items():
        stated = any(
            each.startswith(_MODEL_VERSION + instructions.model_version) for each in versions
        )
        if stated or (not versions and image.flags == instructions.elf_flags):
            return generation
    if not versions and not image.flags:
        return Generation.AIE
    cause = "it is for a generation other than AIE, AIE-ML and AIE2P"
    raise InputError(path, cause, "Give its listing, which needs no decoding.")


def _routine(
    path: Path, image: ElfImage, symbol: ElfSymbol, instructions: InstructionSet
) -> Routine:
    base, content = image.code[symbol.section]
    end = symbol.address + symbol.size
    encoded = content[max(symbol.address - base, 0) : max(end - base, 0)]
    bundles = tuple(_bundles(symbol.address, encoded, instructions))
    name = function_name(symbol.name)
    if len(encoded) != symbol.size or bundles[-1].next_pc != end:
        raise InputError(path, f"the code of {name} is cut short or damaged", REMEDY)
    labels = _labels(image.symbols, symbol)
    targets = frozenset(address for label, address in labels if label.startswith(("TGT_", ".LBB")))
    loops = marked_loops(labels)
    writes = tuple(_bound_writes(bundles, loops, instructions)) if image.linked else ()
    return Routine(name, bundles, loops, targets, writes)


def _with_helpers(
    routine: Routine, helpers: Sequence[Routine], instructions: InstructionSet
) -> Routine:
    called = tuple(
        helper.name
        for helper in helpers
        if any(instructions.may_call(bundle.encoding, helper.pc) for bundle in routine.bundles)
    )
    return replace(routine, float_helpers=called)


def _bound_writes(
    bundles: Sequence[Bundle], loops: Sequence[tuple[int, int]], instructions: InstructionSet
) -> Iterator[BoundWrite]:
    """For each loop, the last bundles before it that have the bits of its set-up."""
    for start, end in loops:
        before = range(bisect_left(bundles, start, key=lambda bundle: bundle.pc))
        for register, address in (("ls", start), ("le", end)):
            for index in reversed(before):
                if instructions.may_write(bundles[index].encoding, register, address):
                    yield BoundWrite(index, register, address)
                    break


def _bundles(pc: int, encoded: bytes, instructions: InstructionSet) -> Iterator[Bundle]:
    offset = 0
    while offset < len(encoded):
        size = instructions.size_of(encoded[offset])
        # Padding shows a bundle that runs past the function's end.
        yield Bundle(pc + offset, encoded[offset : offset + size].ljust(size, b"\0"))
        offset += size


def _labels(symbols: Sequence[ElfSymbol], function: ElfSymbol) -> list[tuple[str, int]]:
    return [
        (symbol.name, symbol.address)
        for symbol in symbols
        if symbol.section == function.section
        and 0 <= symbol.address - function.address < function.size
    ]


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
