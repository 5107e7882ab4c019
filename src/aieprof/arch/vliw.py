"""The instruction sets: how long a bundle is, what it can hold, and when results arrive."""

from collections.abc import Iterable
from dataclasses import dataclass

from aieprof.arch.generations import Generation

DELAY_SLOTS = 5
"""Bundles that still run after a jump, a call or a return, on every generation."""


@dataclass(frozen=True, slots=True)
class InstructionSet:
    elf_flags: int
    model_version: str
    """How the number in Chess's `__AIE_ARCH_MODEL_VERSION__` symbol starts."""
    bundle_bytes: tuple[int, ...]
    """A bundle's length, by the low four bits of its first byte in memory."""
    vector_bytes: int
    """What one load or store can move."""
    load_latency: int
    multiply_latency: int
    """Of the scalar multiplier."""
    lock_stall_offset: int | None
    """How many bundles after the acquire the simulator charges its wait. None if not known."""
    memory_stall_offset: int | None

    def size_of(self, first_byte: int) -> int:
        return self.bundle_bytes[first_byte & 0xF]


# Lengths, latencies and offsets were measured on the compilers' listings and the simulator's
# profiles (docs/kernels.md says on which). Load widths: UG1079, AM020 and mlir-aie's guide.
INSTRUCTION_SETS = {
    Generation.AIE: InstructionSet(
        elf_flags=1,
        model_version="10",
        bundle_bytes=(16, 2, 16, 4, 16, 2, 16, 8, 16, 2, 16, 4, 16, 2, 16, 12),
        vector_bytes=32,
        load_latency=8,
        multiply_latency=3,
        lock_stall_offset=5,
        memory_stall_offset=3,
    ),
    Generation.AIE_ML: InstructionSet(
        elf_flags=2,
        model_version="20",
        bundle_bytes=(16, 2, 16, 8, 16, 6, 16, 12, 16, 4, 16, 10, 16, 6, 16, 14),
        vector_bytes=32,
        load_latency=7,
        multiply_latency=2,
        lock_stall_offset=None,
        memory_stall_offset=None,
    ),
    Generation.AIE2P: InstructionSet(
        elf_flags=3,
        model_version="21",
        bundle_bytes=(2, 16, 8, 16, 6, 16, 12, 16, 4, 16, 10, 16, 6, 16, 14, 16),
        vector_bytes=64,
        load_latency=7,
        multiply_latency=2,
        lock_stall_offset=None,
        memory_stall_offset=None,
    ),
}


def generation_of_bundles(encodings: Iterable[bytes]) -> Generation | None:
    """The one generation on which these bundles have the lengths that they have."""
    seen = {(encoding[0], len(encoding)) for encoding in encodings if encoding}
    fitting = [
        generation
        for generation, instructions in INSTRUCTION_SETS.items()
        if all(instructions.size_of(first) == size for first, size in seen)
    ]
    return fitting[0] if len(fitting) == 1 else None
