"""What one of mlir-aie's files says: the trace set-up, and the design where it holds one."""

from dataclasses import dataclass

from aieprof.design.structure import Design
from aieprof.formats.mlir.setup import TraceSetup


@dataclass(frozen=True)
class Build:
    """One `aie.device`, or one instruction stream."""

    setup: TraceSetup
    design: Design | None
    """None for an instruction stream, which holds no graph."""
    device: str | None = None
    """Its symbol, where the file has several that are traced."""
    slices: tuple[range, ...] = ()
    """The bytes of the trace buffer that it writes, where the file shares the buffer out."""
    places_assumed: bool = False
    """True if the file leaves it to the compiler to place some tiles."""

    @property
    def label(self) -> str:
        """As `--design` takes it."""
        return f"{self.setup.path}@{self.device}" if self.device else str(self.setup.path)
