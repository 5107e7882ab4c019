"""What analysis concludes from the figures: one verdict, and ranked findings."""

from dataclasses import dataclass
from enum import StrEnum

from aieprof.arch.generations import Tile

HANG_NOTICES = ("deadlock", "simulation-hang", "run-hung")
"""The codes by which a file says that the run hung."""


class Limit(StrEnum):
    COMPUTE = "compute"
    TRANSFER = "transfer"
    MEMORY_CONFLICT = "memory-conflict"
    BUFFERING = "buffering"
    OUTSIDE = "outside"
    DEADLOCK = "deadlock"
    UNKNOWN = "unknown"


class Basis(StrEnum):
    """The kind of data that a verdict was decided from."""

    STATIC = "static"
    """A build, and no run."""
    SINGLE_PASS = "single-pass"
    """A run of one or a few iterations."""
    STEADY = "steady"
    STATUS = "status"
    """A dump or log of a hang."""
    HOST = "host"
    """Host traces alone."""


class EvidenceScope(StrEnum):
    CAPTURE = "whole capture"
    DESIGN = "design"
    """It is no measurement over time."""


@dataclass(frozen=True, slots=True)
class Evidence:
    name: str
    value: float | str
    unit: str
    tile: Tile | None = None
    """Where it was measured."""
    subject: str | None = None
    """The kernel, port or connection that it is a figure of."""
    scope: EvidenceScope | None = None
    """None if it is of the time that the verdict was decided from."""


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Limit
    subject: str | None
    """The kernel, buffer, port or tile that limits the design."""
    message: str
    evidence: tuple[Evidence, ...] = ()
    path: tuple[str, ...] = ()
    """The nodes and connections that wait for the subject, in the order of the data."""
    next_step: str | None = None
    """A command that would decide the question or size the fix."""
    basis: Basis = Basis.STEADY
    ties: tuple[str, ...] = ()
    """Others of the subject's kind that limit the design as much."""


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    subject: str
    message: str
    evidence: tuple[Evidence, ...]
    advice: str
    gain: float | None = None
    """The largest fraction of the period that following the advice could save."""
