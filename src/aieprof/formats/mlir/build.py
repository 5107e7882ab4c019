"""What one of mlir-aie's files says: the trace set-up, and the design where it holds one."""

from dataclasses import dataclass

from aieprof.design.structure import Design
from aieprof.formats.mlir.setup import TraceSetup


@dataclass(frozen=True)
class Build:
    setup: TraceSetup
    design: Design | None
    """None for an instruction stream, which holds no graph."""
