"""Joins the code, the log, the walk and the profile into one row for each loop."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from aieprof.analysis.kernels.loop_lines import body_lines, logged, loop_line
from aieprof.analysis.kernels.rows import LoopRow
from aieprof.analysis.kernels.scopes import KernelScope
from aieprof.analysis.kernels.slots import pipeline_ends, slot_use
from aieprof.analysis.kernels.stalls import Cause
from aieprof.analysis.kernels.static.estimates import CallEstimate
from aieprof.analysis.kernels.timing import Timing
from aieprof.arch.generations import Tile
from aieprof.program.build import CoreBuild, Schedule
from aieprof.program.code import Bundle
from aieprof.program.flow import ControlFlow, Loop, LoopKind
from aieprof.program.lines import RoutineLines
from aieprof.program.operations import immediate


def loop_row(
    timing: Timing,
    scope: KernelScope,
    loop: Loop,
    lines: RoutineLines | None,
    estimate: CallEstimate,
) -> LoopRow:
    build, flow = timing.build, scope.flow
    body = flow.body(loop)
    straight = flow.is_straight(loop)
    leaf = not loop.children if scope.routine.has_assembly else straight or None
    row = LoopRow(
        build.tile,
        scope.name,
        loop.kind,
        start_pc=body[0].pc,
        end_pc=body[-1].pc,
        nesting=loop.depth if scope.routine.has_assembly else None,
        leaf=leaf,
        straight=straight,
        body_bundles=len(body),
        scheduled_ii=len(body) if leaf else None,
        traced_cycles=traced_cycles(build, body) or None,
    )
    if lines:
        in_body = tuple(line for line, _ in body_lines(loop, lines).most_common())
        row = replace(row, line=loop_line(flow, loop, lines), body_lines=in_body)
    if scope.routine.has_assembly and not loop.children:
        row = _with_assembly(row, flow, loop)
    if fitting := logged(flow, loop, lines, build.schedules or ()):
        row = _with_schedules(row, fitting)
    # The walk may enter a loop in its middle, and leave it before it comes to the top.
    entries, trips = estimate.entries.get(loop), estimate.executions.get((flow, loop.first))
    if entries and trips is not None:
        row = replace(
            row, entries_per_call=entries, trips_per_call=trips, trips_per_entry=trips / entries
        )
    return _with_counts(row, timing, scope, loop) if build.counts else row


def logged_loop_row(tile: Tile | None, schedule: Schedule) -> LoopRow:
    """For a log that comes without its program."""
    row = LoopRow(tile, None, schedule.kind, scheduled_ii=schedule.ii)
    return _with_schedules(row, [schedule])


def traced_cycles(build: CoreBuild, bundles: Iterable[Bundle]) -> Mapping[str, int]:
    pcs = [bundle.pc for bundle in bundles]
    return {event: sum(by_pc.get(pc, 0) for pc in pcs) for event, by_pc in build.traced.items()}


def _with_assembly(row: LoopRow, flow: ControlFlow, loop: Loop) -> LoopRow:
    prologue, epilogue = pipeline_ends(flow, loop)
    row = replace(row, per_trip=slot_use(flow.body(loop)))
    row = replace(row, prologue_bundles=prologue, epilogue_bundles=epilogue)
    write = flow.last_write("lc", loop.first) if loop.kind is LoopKind.HARDWARE else None
    constant = immediate(write[1].operands[-1]) if write else None
    if write is None or constant is None:
        return row
    if write[1].mnemonic.startswith("MOV"):
        return replace(row, trips_per_entry=constant)
    # `add.nc lc, r1, #-4`: the source's trips, less those that the prologue and epilogue do.
    # With 0, an earlier pass may still have pipelined it.
    if write[1].suffix == "nc" and (constant < 0 or (constant == 0 and not prologue)):
        return replace(row, folded_iterations=-constant)
    return row


def _with_schedules(row: LoopRow, schedules: list[Schedule]) -> LoopRow:
    critical = [each.critical_cycle for each in schedules if each.critical_cycle is not None]
    resources = [each.resource_bound for each in schedules if each.resource_bound is not None]
    folded = {each.folded for each in schedules} - {None}
    line = schedules[0].line
    return replace(
        row,
        # The line table's path is the fuller one.
        line=row.line if str(row.line) == str(line) else line,
        critical_cycle=min(critical, default=None),
        critical_cycle_max=max(critical, default=None),
        resource_bound=min(resources, default=None),
        folded_iterations=folded.pop() if len(folded) == 1 else row.folded_iterations,
    )


def _with_counts(row: LoopRow, timing: Timing, scope: KernelScope, loop: Loop) -> LoopRow:
    routine, flow = scope.routine, scope.flow
    entries, trips = timing.entries(flow, loop), timing.trips(flow, loop)
    pcs = {bundle.pc for bundle in flow.body(loop)}
    stalls = [stall for stall in timing.stalls if stall.pc in pcs]
    idle = sum(stall.cycles for stall in stalls if stall.cause is Cause.DONE)
    return replace(
        row,
        entries=entries,
        trips=trips,
        trips_per_entry=trips / entries if entries else row.trips_per_entry,
        cycles=timing.own_cycles(routine, loop.indices) - idle,
        callee_cycles=timing.callee_cycles(routine, loop.indices),
        stall_cycles=sum(stall.cycles for stall in stalls) - idle,
    )
