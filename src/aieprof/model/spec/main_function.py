"""What `main` does around each call of a kernel."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from aieprof.model.constants import ACQUIRE_CYCLES, CALL_CYCLES, DMA_ACCESS_BYTES, RELEASE_CYCLES
from aieprof.model.spec.links import Terminal
from aieprof.model.spec.schema import KernelSpec


class MainCycles(NamedTuple):
    before: int
    acquire: int
    """For each of `buffers`, as is `release`."""
    margins: int
    release: int
    buffers: Sequence[Terminal]
    """Those that `main` locks, inputs first."""

    @property
    def total(self) -> int:
        return self.before + self.margins + (self.acquire + self.release) * len(self.buffers)


def main_cycles(kernel: KernelSpec, ends: Sequence[Terminal]) -> MainCycles:
    """The kernel's `between_calls`, or else the usual cost, split into the steps of `main`."""
    buffers = [end for end in ends if end.is_kernel_buffer and not end.asynchronous]
    buffers.sort(key=lambda end: end.is_source)
    lock = ACQUIRE_CYCLES + RELEASE_CYCLES
    # A margin is taken to be copied 128 bits at a time.
    margins = sum(ceil(end.margin / DMA_ACCESS_BYTES) for end in ends)
    before = CALL_CYCLES + lock * kernel.parameters
    usual = MainCycles(before, ACQUIRE_CYCLES, margins, RELEASE_CYCLES, buffers)
    if kernel.between_calls is None:
        return usual
    if (before := before + kernel.between_calls - usual.total) > 0:
        return usual._replace(before=before)
    return MainCycles(max(kernel.between_calls - 2 * len(buffers), 1), 1, 0, 1, buffers)
