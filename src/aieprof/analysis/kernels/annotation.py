"""`Annotation`: the result of `aieprof annotate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from aieprof.analysis.kernels.cores import AnnotatedCore, AnnotatedKernel, SharedWork
from aieprof.analysis.kernels.findings import LoopFacts, loop_findings
from aieprof.analysis.kernels.loops import logged_loop_row
from aieprof.analysis.kernels.rows import (
    EstimateRow,
    FindingRow,
    KernelRow,
    LineRow,
    LoopRow,
    StallRow,
)
from aieprof.analysis.kernels.scopes import UNNAMED_KERNEL, KernelScope
from aieprof.arch.generations import Generation
from aieprof.design.symbols import bare_name, without_hash
from aieprof.errors import AieprofError
from aieprof.notices import Notice, listed
from aieprof.program.build import CoreBuild


@dataclass(frozen=True, eq=False)
class Annotation:
    """What the files say about the inside of each kernel. Rows are by tile, and then by address."""

    builds: Sequence[CoreBuild] = field(repr=False)
    parts: Sequence[AnnotatedKernel] = field(repr=False)
    notices: Sequence[Notice] = ()
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    """The lines of each source file that was found, by the path that the build recorded."""

    @property
    def generation(self) -> Generation | None:
        return next(filter(None, (build.code.generation for build in self.builds)), None)

    @cached_property
    def functions(self) -> list[KernelRow]:
        return [part.row for part in self.parts]

    @cached_property
    def loops(self) -> list[LoopRow]:
        return [*(row for part in self.parts for row in part.loops), *self.logged_loops]

    @cached_property
    def logged_loops(self) -> list[LoopRow]:
        """Those of the cores for which there is a log and no program."""
        alone = [build for build in self.builds if not build.code.routines]
        return [logged_loop_row(b.tile, each) for b in alone for each in b.schedules or ()]

    @cached_property
    def stalls(self) -> list[StallRow]:
        return [row for part in self.parts for row in part.stalls]

    @cached_property
    def lines(self) -> list[LineRow]:
        return [row for part in self.parts for row in part.lines]

    @cached_property
    def estimates(self) -> list[EstimateRow]:
        return [part.estimate for part in self.parts if part.estimate]

    @cached_property
    def findings(self) -> list[FindingRow]:
        """The largest gain first."""
        rows = [row for part in self.parts for row in part.findings]
        for loop in self.logged_loops:
            ii = loop.scheduled_ii or 0
            rows += loop_findings(LoopFacts(loop, ii, ii, None, None, None, None, ()))
        return ranked(rows)

    @cached_property
    def distinct_kernels(self) -> list[list[AnnotatedKernel]]:
        """The user's functions, each with all its cores, the slowest first in both."""
        by_name: dict[str, list[AnnotatedKernel]] = {}
        for part in sorted(self.parts, key=_weight, reverse=True):
            alone = part.scope.routine.is_main and not any(
                other.scope.is_users for other in part.core.kernels
            )
            if part.scope.is_users or part.findings or alone:
                by_name.setdefault(part.row.function, []).append(part)
        return list(by_name.values())

    @property
    def slowest(self) -> list[AnnotatedKernel]:
        """Each kernel on the core that stands for all, whose rows are the ones shown."""
        return [cores[0] for cores in self.distinct_kernels]

    @property
    def shown_loops(self) -> list[LoopRow]:
        return [*(row for part in self.slowest for row in part.loops), *self.logged_loops]


def annotated_parts(builds: Iterable[CoreBuild], kernel: str | None) -> list[AnnotatedKernel]:
    """Every function of every core, or those of the cores that run one kernel.

    `main` and the libraries stay with the kernel, since its waits and callees are there.
    """
    shared = SharedWork()
    cores = [AnnotatedCore(build, shared) for build in builds]
    parts = [part for core in cores for part in core.kernels]
    if kernel is None:
        return parts
    chosen = [part for part in parts if part.scope.name == kernel]
    chosen = chosen or [part for part in parts if _may_be(part.scope, kernel)]
    if not chosen:
        names = sorted({part.scope.name for part in parts if part.scope.is_users})
        there = f"There are: {listed(names, 12)}." if names else "They name none."
        raise AieprofError(f"These files have no kernel or function called {kernel!r}. {there}")
    hosts = {part.core for part in chosen}
    return [p for p in parts if p in chosen or (p.core in hosts and not p.scope.is_users)]


def is_called(function: str, name: str) -> bool:
    """Whether a name means the function, with or without its class, template arguments or hash."""
    return bare_name(without_hash(function)).lower() == bare_name(without_hash(name)).lower()


def _may_be(scope: KernelScope, name: str) -> bool:
    if scope.inlined and UNNAMED_KERNEL in (name, scope.name):
        return True
    return any(is_called(each, name) for each in scope.name.split(" + "))


def ranked(findings: Iterable[FindingRow]) -> list[FindingRow]:
    return sorted(findings, key=lambda row: -(row.gain or 0))


def _weight(part: AnnotatedKernel) -> tuple[float, float, int]:
    row, estimate = part.row, part.estimate
    measured = (row.cycles or 0) + (row.callee_cycles or 0)
    return measured, (estimate.max_cycles or 0) if estimate else 0, row.bundles
