"""The report as JSON. Scripts depend on these names: add members freely, and rename none."""

import json
from dataclasses import asdict
from typing import Any

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Evidence, Finding, Verdict
from aieprof.analysis.rows import Distribution, FunctionRow, Period, PortRow
from aieprof.arch.generations import Tile
from aieprof.profile.counters import Counter
from aieprof.report.loads_json import loads_document

SCHEMA = 1

_Json = dict[str, Any]
_STATISTICS = ("min", "median", "mean", "max", "stdev")


def render_json(analysis: Analysis) -> str:
    """One line per row: easy to read and to diff, and far quicker than full indentation."""
    encode = json.JSONEncoder(allow_nan=False).encode
    members = []
    for name, value in report_document(analysis).items():
        if isinstance(value, list) and value:
            rows = ",\n".join(f"    {encode(row)}" for row in value)
            members.append(f'  "{name}": [\n{rows}\n  ]')
        else:
            members.append(f'  "{name}": {encode(value)}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def report_document(analysis: Analysis) -> _Json:
    profile = analysis.profile
    return {
        "schema": SCHEMA,
        "source": profile.source,
        "generation": profile.generation,
        "clock_mhz": profile.clock and profile.clock.mhz,
        "clock_origin": profile.clock and profile.clock.origin,
        "notices": [asdict(notice) for notice in analysis.notices],
        "verdict": _verdict(analysis.verdict),
        "findings": [_finding(finding) for finding in analysis.findings],
        **_period(analysis.period),
        "loads": loads_document(analysis.loads),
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
                **_place(row.tile),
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
                **_place(row.tile),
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
                **_place(row.tile),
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
                **_place(row.tile),
                "pc": row.pc,
                "function": row.function,
                "assembly": row.assembly,
                "executions": row.executions,
                "stall_cycles": row.stall_cycles,
            }
            for row in analysis.stalling_instructions
        ],
    }


def _place(tile: Tile | None) -> _Json:
    return {"column": tile and tile.column, "row": tile and tile.row}


def _unit(row: Any) -> _Json:
    return {**_place(row.tile), "module": row.module, "launch": row.launch, "pass": row.pass_index}


def _period(period: Period | None) -> _Json:
    return {
        "period_cycles": period and period.cycles,
        "period_spread_cycles": period.spread if period and period.gaps else None,
    }


def _statistics(distribution: Distribution | None, prefix: str = "") -> _Json:
    return {prefix + name: getattr(distribution, name, None) for name in _STATISTICS}


def _function(row: FunctionRow) -> _Json:
    return {
        **_place(row.tile),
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


def _port(row: PortRow) -> _Json:
    return {
        "name": row.name,
        **_place(row.tile),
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
    }


def _counter(counter: Counter) -> _Json:
    return {
        **_place(counter.tile),
        "module": counter.module,
        "pass": counter.pass_index,
        "channel": counter.channel,
        "port": counter.port and str(counter.port),
        "set": counter.metric_set,
        "event": counter.event,
        "total": counter.total,
        "elapsed_cycles": counter.elapsed_cycles,
    }


def _evidence(evidence: tuple[Evidence, ...]) -> list[_Json]:
    return [
        {"name": each.name, "value": each.value, "unit": each.unit, **_place(each.tile)}
        for each in evidence
    ]


def _verdict(verdict: Verdict) -> _Json:
    return {
        "kind": verdict.kind,
        "basis": verdict.basis,
        "subject": verdict.subject,
        "message": verdict.message,
        "evidence": _evidence(verdict.evidence),
        "path": list(verdict.path),
        "next_step": verdict.next_step,
    }


def _finding(finding: Finding) -> _Json:
    return {
        "rule": finding.rule,
        "subject": finding.subject,
        "message": finding.message,
        "evidence": _evidence(finding.evidence),
        "advice": finding.advice,
        "gain": finding.gain,
    }
