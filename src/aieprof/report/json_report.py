"""The report as JSON. Scripts depend on these names: add members freely, and rename none."""

from dataclasses import asdict
from typing import Any

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Verdict
from aieprof.analysis.rows import Distribution, FunctionRow, Period, PortRow
from aieprof.profile.counters import Counter
from aieprof.report.critical_path import latency_members
from aieprof.report.hang_json import hang_members
from aieprof.report.json_rows import Json, evidence_rows, finding_row, json_text, place_members
from aieprof.report.loads_json import loads_document
from aieprof.report.macs import macs_rows
from aieprof.report.wall_json import wall_members

SCHEMA = 1

_STATISTICS = ("min", "median", "mean", "max", "stdev")


def render_json(analysis: Analysis) -> str:
    return json_text(report_document(analysis))


def report_document(analysis: Analysis) -> Json:
    profile = analysis.profile
    return {
        "schema": SCHEMA,
        "source": profile.source,
        "generation": profile.generation,
        "clock_mhz": profile.clock and profile.clock.mhz,
        "clock_origin": profile.clock and profile.clock.origin,
        "notices": [asdict(notice) for notice in analysis.notices],
        "verdict": _verdict(analysis.verdict),
        "findings": [finding_row(finding) for finding in analysis.findings],
        **_period(analysis.period),
        **latency_members(analysis),
        "loads": loads_document(analysis.loads),
        "macs": macs_rows(analysis.macs),
        **hang_members(analysis.hang),
        **wall_members(analysis.wall),
        "coverage": [
            {
                **_unit(row),
                "start": row.start,
                "end": row.end,
                "cycles": row.cycles,
                "has_start": row.has_start,
                "has_stop": row.has_stop,
                "gaps": row.gaps,
            }
            for row in analysis.coverage
        ],
        "functions": [_function(row) for row in analysis.functions],
        "tiles": [
            {
                **place_members(row.tile),
                "kernels": list(row.kernels),
                "cycles": row.cycles,
                "instructions": row.instructions,
                "program_bytes": row.program_bytes,
                "shares": dict(row.shares),
            }
            for row in analysis.tiles
        ],
        "ports": [_port(row) for row in analysis.ports],
        "events": [
            {
                **_unit(row),
                "slot": row.slot.number,
                "event": row.slot.event,
                "label": row.slot.label,
                "cycles": row.cycles,
                "spans": row.spans,
            }
            for row in analysis.events
        ],
        "addresses": [
            {
                **place_members(row.tile),
                "launch": row.launch,
                "pass": row.pass_index,
                "pc": row.pc,
                "function": row.function,
                "slot": row.slot.number,
                "event": row.slot.event,
                "cycles": row.cycles,
            }
            for row in analysis.addresses
        ],
        "counters": [_counter(counter) for counter in profile.counters],
        "metrics": [
            {
                **place_members(row.tile),
                "module": row.module,
                "pass": row.pass_index,
                "channel": row.channel,
                "subject": row.subject,
                "name": row.name,
                "value": row.value,
                "unit": row.unit,
            }
            for row in analysis.metrics
        ],
        "stalling_instructions": [
            {
                **place_members(row.tile),
                "pc": row.pc,
                "function": row.function,
                "assembly": row.assembly,
                "executions": row.executions,
                "stall_cycles": row.stall_cycles,
                "cause": row.cause,
            }
            for row in analysis.stalling_instructions
        ],
    }


def _unit(row: Any) -> Json:
    return {
        **place_members(row.tile),
        "module": row.module,
        "launch": row.launch,
        "pass": row.pass_index,
    }


def _period(period: Period | None) -> Json:
    return {
        "period_cycles": period and period.cycles,
        "period_spread_cycles": period.spread if period and period.gaps else None,
    }


def _statistics(distribution: Distribution | None, prefix: str = "") -> Json:
    return {prefix + name: getattr(distribution, name, None) for name in _STATISTICS}


def _function(row: FunctionRow) -> Json:
    return {
        **place_members(row.tile),
        "launch": row.launch,
        "pass": row.pass_index,
        "name": row.name,
        "kernel": row.kernel,
        "pc": row.pc,
        "calls": row.calls,
        "cycles": row.cycles,
        "inclusive_cycles": row.inclusive_cycles,
        **_statistics(row.own),
        **_statistics(row.inclusive, "inclusive_"),
        **_period(row.period),
        "split": dict(row.split),
        "groups": [
            {
                "kernel": group.kernel,
                "calls": group.calls,
                **_statistics(group.own),
                **_period(group.period),
                "split": dict(group.split),
            }
            for group in row.groups
        ],
        "wrapper": row.wrapper,
        "traced": row.traced,
    }


def _port(row: PortRow) -> Json:
    return {
        "name": row.name,
        **place_members(row.tile),
        "launch": row.launch,
        "pass": row.pass_index,
        "direction": row.direction,
        "beats": row.beats,
        "bytes": row.bytes,
        "mb_per_s": row.mb_per_s,
        "steady_mb_per_s": row.steady_mb_per_s,
        "bytes_per_cycle": row.bytes_per_cycle,
        "steady_bytes_per_cycle": row.steady_bytes_per_cycle,
        "beats_per_us": row.beats_per_us,
        "steady_beats_per_us": row.steady_beats_per_us,
        "running_share": row.running_share,
        "stalled_share": row.stalled_share,
        "period_ns": row.period_ns,
        "latency_ns": row.latency_ns,
        "first_ns": row.first_ns,
        "last_ns": row.last_ns,
        "frames": row.frames,
        "frame_mb_per_s": row.frame_mb_per_s,
        "frame_beats_per_us": row.frame_beats_per_us,
        "stated_mb_per_s": row.stated_mb_per_s,
    }


def _counter(counter: Counter) -> Json:
    return {
        **place_members(counter.tile),
        "module": counter.module,
        "pass": counter.pass_index,
        "channel": counter.channel,
        "port": counter.port and str(counter.port),
        "set": counter.metric_set,
        "event": counter.event,
        "total": counter.total,
        "elapsed_cycles": counter.elapsed_cycles,
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "kind": verdict.kind,
        "basis": verdict.basis,
        "subject": verdict.subject,
        "message": verdict.message,
        "evidence": evidence_rows(verdict.evidence),
        "path": list(verdict.path),
        "next_step": verdict.next_step,
    }
