"""The instruction sets: how long a bundle is, what it can hold, and when results arrive."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from aieprof.arch.generations import Generation

DELAY_SLOTS = 5
"""Bundles that still run after a jump, a call or a return, on every generation."""


@dataclass(frozen=True, slots=True, eq=False)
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
    loop_registers: Mapping[str, str]
    """The bits that name `ls` and `le` in a long move. The address follows them."""
    address_bits: slice
    """Which bits of a 16-bit address those are, counted from the most significant."""
    call_bits: str | None
    """The bits that follow the 20-bit address in a call. None if not known."""

    def size_of(self, first_byte: int) -> int:
        return self.bundle_bytes[first_byte & 0xF]

    def may_write(self, encoding: bytes, register: str, address: int) -> bool:
        """Whether a bundle holds the bits of a move of this address to `ls` or `le`."""
        move = self.loop_registers[register] + f"{address:016b}"[self.address_bits]
        return move in _bits(encoding)

    def may_call(self, encoding: bytes, address: int) -> bool:
        """Whether a bundle holds the bits of a call of this address."""
        return self.call_bits is not None and f"{address:020b}{self.call_bits}" in _bits(encoding)


@lru_cache(maxsize=1 << 14)
def _bits(encoding: bytes) -> str:
    return f"{int.from_bytes(encoding, 'little'):0{8 * len(encoding)}b}"


# Lengths, latencies, offsets and bits were read off the compilers' listings and the simulator's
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
        loop_registers={"ls": "011000", "le": "011011"},
        address_bits=slice(2, 16),
        call_bits=None,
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
        loop_registers={"ls": "0000111", "le": "1000111"},
        address_bits=slice(4, 15),
        call_bits="00000000000000100",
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
        loop_registers={"ls": "0001111", "le": "0110111"},
        address_bits=slice(4, 15),
        call_bits="00000000000000100",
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
