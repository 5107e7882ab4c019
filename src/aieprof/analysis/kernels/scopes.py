"""Divides a core's code into what the user knows by name: functions, and kernels inside `main`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from aieprof.design.symbols import bare_name
from aieprof.program.build import CoreBuild
from aieprof.program.code import Routine
from aieprof.program.flow import ControlFlow, Loop
from aieprof.program.lines import DebugInfo, InlinedCall
from aieprof.program.operations import OperationRole

UNNAMED_KERNEL = "kernel in main"

_ADF_HELPER = re.compile(r"adf::|window_|get_|done$|acquire|release|chess_|(?>\w*?put_)\w*stream")


@dataclass(frozen=True, slots=True)
class KernelScope:
    """A function, a kernel that was inlined into `main`, or what is left of `main`."""

    name: str
    routine: Routine
    indices: frozenset[int]
    inlined: bool = False
    exact: bool = True
    """False if only its loop in `main` is known, which also holds the handling of locks."""
    call_loop: Loop | None = None
    """For an inlined kernel, the loop of `main` that calls it."""
    calls_a_trip: int = 1

    @property
    def flow(self) -> ControlFlow:
        return self.routine.flow

    @property
    def is_users(self) -> bool:
        return self.inlined or self.routine.is_users

    @property
    def loops(self) -> list[Loop]:
        """Its loops. An inlined kernel with none is itself the body of the loop that calls it."""
        if self.call_loop and not self.call_loop.children:
            return [self.call_loop]
        return [
            loop
            for loop in self.flow.loops
            if loop is not self.call_loop
            and (not self.inlined or self.indices.issuperset(loop.indices))
        ]


def scopes_of(build: CoreBuild) -> list[KernelScope]:
    """Every bundle is in exactly one. Inlined kernels come before the rest of `main`."""
    scopes = []
    for routine in build.code.routines:
        rest = frozenset(range(len(routine.bundles)))
        inlined = inlined_scopes(build) if routine is build.code.main else []
        for scope in inlined:
            scopes.append(replace(scope, indices=scope.indices & rest))
            rest -= scope.indices
        scopes.append(KernelScope(routine.name, routine, rest))
    return [scope for scope in scopes if scope.indices]


def inlined_scopes(build: CoreBuild) -> list[KernelScope]:
    main = build.code.main
    if main is None or not _may_hold_kernel(build, main):
        return []
    iteration = iteration_loop(main.flow)
    if debug := build.debug:
        return list(_from_debug(build, main, iteration, debug))
    missing = _kernels_without_function(build)
    if iteration is None or _calls_users_function(build, main):
        return []
    name = " + ".join(missing) or UNNAMED_KERNEL
    calls = build.kernels[missing[0]] if len(missing) == 1 else 1
    return [KernelScope(name, main, frozenset(iteration.indices), True, False, iteration, calls)]


def iteration_loop(main: ControlFlow) -> Loop | None:
    """The loop that runs once for each iteration of the graph: the longest without `done()`."""
    if not main.routine.has_assembly or main.routine.name != "main":
        return None
    done = [index for index, bundle in enumerate(main.bundles) if bundle.has(OperationRole.DONE)]
    loops = [loop for loop in main.loops if not any(index in loop.indices for index in done)]
    return max(loops, key=lambda loop: len(loop.indices), default=None)


def _kernels_without_function(build: CoreBuild) -> list[str]:
    functions = {bare_name(routine.name) for routine in build.code.routines}
    return [name for name in build.kernels if bare_name(name) not in functions]


def _calls_users_function(build: CoreBuild, main: Routine) -> bool:
    if not main.has_assembly:
        return any(routine.is_users for routine in build.code.routines)
    callees = (build.code.callee(call.target) for call in main.flow.calls)
    return any(callee and callee.is_users for callee in callees)


def _may_hold_kernel(build: CoreBuild, main: Routine) -> bool:
    """Whether it is worth reading the DWARF to find out."""
    if build.kernels:
        return bool(_kernels_without_function(build))
    if not _calls_users_function(build, main):
        return True
    works = any(bundle.has(OperationRole.MULTIPLY, OperationRole.VECTOR) for bundle in main.bundles)
    return works or bool(main.marked_loops) or len(main.flow.loops) > 2


def _from_debug(
    build: CoreBuild, main: Routine, iteration: Loop | None, debug: DebugInfo
) -> Iterator[KernelScope]:
    flow = main.flow
    by_name: dict[str, list[InlinedCall]] = defaultdict(list)
    for call in debug.inlined:
        if (
            len(call.call_sites) == 1
            and call.call_sites[0].is_generated
            and _is_kernel(call, debug)
        ):
            by_name[call.name].append(call)
    # Set-up that was hoisted out of the iteration runs once, and is no part of a call.
    repeated = iteration.indices if iteration else range(len(main.bundles))
    for name, calls in by_name.items():
        covered = {
            index
            for index in repeated
            if any(call.covers(main.bundles[index].pc) for call in calls)
        }
        if not covered:
            continue
        call_loop = iteration and _call_loop(flow, covered, iteration)
        repetition = next(
            (n for f, n in build.kernels.items() if bare_name(f) == bare_name(name)), 1
        )
        calls_a_trip = max(len(calls), repetition if call_loop is iteration else 1)
        indices = _with_whole_loops(flow, covered, call_loop)
        yield KernelScope(name, main, indices, True, True, call_loop, calls_a_trip)


def _is_kernel(call: InlinedCall, debug: DebugInfo) -> bool:
    """The generated code also inlines ADF's helpers for locks, buffers and streams."""
    if not _ADF_HELPER.match(call.name):
        return any(debug.users_lines(pc) for addresses in call.ranges for pc in addresses)
    inner = (each.call_sites for each in debug.inlined if len(each.call_sites) == 2)
    return any(outer == call.call_sites[0] and site.is_users for outer, site in inner)


def _call_loop(flow: ControlFlow, covered: set[int], iteration: Loop) -> Loop:
    """The innermost loop around the kernel in which `main` releases its buffers."""
    for loop in reversed(flow.loops):
        around = min(covered) in loop.indices and max(covered) in loop.indices
        outside = (flow.bundles[index] for index in loop.indices if index not in covered)
        if (
            around
            and loop.depth > iteration.depth
            and any(b.has(OperationRole.RELEASE) for b in outside)
        ):
            return loop
    return iteration


def _with_whole_loops(flow: ControlFlow, covered: set[int], outer: Loop | None) -> frozenset[int]:
    """The kernel's bundles, with each loop that it mostly covers: DWARF's ranges have gaps."""
    indices = set(covered)
    loops = outer.children if outer else flow.loops
    for loop in loops:
        if 2 * len(covered.intersection(loop.indices)) > len(loop.indices):
            indices.update(loop.indices)
    return frozenset(indices)
