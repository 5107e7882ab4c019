"""`Device`: the few operations that collection needs from a board or from the model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from aieprof.arch.geometry import Geometry
from aieprof.errors import AieprofError

WHOLE_WORD = 0xFFFF_FFFF


class DeviceError(AieprofError):
    """The device could not be reached, or refused an access."""


class ClockGatedError(DeviceError):
    """A tile has no clock: no design that uses it is loaded."""


class Write(NamedTuple):
    """`new = (old & ~mask) | value` at an absolute address."""

    address: int
    value: int
    mask: int = WHOLE_WORD


class Device(Protocol):
    """Accesses come in batches, in order, because a round trip over JTAG is slow."""

    @property
    def geometry(self) -> Geometry: ...

    def read(self, addresses: Sequence[int]) -> list[int]:
        """The 32-bit registers at these absolute addresses."""

    def write(self, writes: Sequence[Write]) -> None: ...

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        """External memory, where trace buffers lie."""

    def clear_memory(self, address: int, size_bytes: int) -> None:
        """Zero external memory, so that the end of a trace can be told from older contents."""

    def wait(self, seconds: float) -> None:
        """Let the array run. A board sleeps; the model advances its time."""
