"""Kernels that leave the vector unit idle."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aieprof.analysis.calls import REGION
from aieprof.analysis.conclusions import Evidence, EvidenceScope, Finding
from aieprof.analysis.findings.diagnosis import Diagnosis
from aieprof.analysis.findings.wording import others
from aieprof.analysis.rows import CallGroup, FunctionRow
from aieprof.analysis.verdict.wording import title
from aieprof.arch.generations import Tile

_SCALAR = 0.02
"""Of a kernel's work. Scalar code has a few vector instructions too, as to set or copy memory."""
_LOW = 0.5
"""Of a kernel's work. Below this, most of it is not vector work."""


class _Code(NamedTuple):
    """A function, a group of its calls, or all that a core runs."""

    tile: Tile
    subject: str
    title: str
    same: object
    """Shared by the copies of one source, which one fix would mend."""
    vector_use: float
    """Of its cycles outside stalls."""
    part: float = 1.0
    """Of its core's work."""


def idle_vector_units(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`scalar-kernel` or `low-vector-use`, once for all copies of a limiting kernel."""
    copies = defaultdict(list)
    for code in _measured_code(diagnosis):
        # A stall that was not measured would pass for scalar work.
        certain = diagnosis.steady.cores[code.tile].busy is not None or code.vector_use == 0
        if certain and code.vector_use < _LOW:
            copies[code.same, code.vector_use < _SCALAR].append(code)
    for codes in copies.values():
        saving = {code.tile: _other_work(diagnosis, code) for code in codes}
        if diagnosis.worthwhile(saving):
            worst = max(codes, key=lambda code: saving[code.tile])
            yield _finding(worst, saving, diagnosis)


def _other_work(diagnosis: Diagnosis, code: _Code) -> float:
    core = diagnosis.steady.cores[code.tile]
    load = core.in_kernels if core.calls.marked else core.estimate
    return max(load - (core.memory or 0), 0) * code.part * (1 - code.vector_use)


def _finding(code: _Code, saving: Mapping[Tile, float], diagnosis: Diagnosis) -> Finding:
    evidence = (
        Evidence(
            "vector cycles, of those not stalled",
            code.vector_use,
            "fraction",
            code.tile,
            scope=EvidenceScope.CAPTURE,
        ),
        Evidence("other instructions, of the period", saving[code.tile], "fraction", code.tile),
    )
    also = others(len(saving) - 1)
    if code.vector_use < _SCALAR:
        amount = "hardly any" if code.vector_use else "no"
        rule, message = "scalar-kernel", f"{code.title} runs {amount} vector instructions{also}."
        advice = (
            "Write its inner loop with aie::vector and the AIE API. If it only moves data, copy "
            "whole vectors, or let a DMA do it."
        )
    else:
        rule = "low-vector-use"
        message = f"{code.title} uses the vector unit in {code.vector_use:.0%} of its work{also}."
        advice = (
            "Read the inner loop's initiation interval in the compiler's log. Mark pointers "
            "__restrict, state the least trip count, and move scalar work out of the loop."
        )
    return Finding(rule, code.subject, message, evidence, advice, diagnosis.gain(saving))


def _measured_code(diagnosis: Diagnosis) -> Iterator[_Code]:
    figures, cores = diagnosis.figures, diagnosis.steady.cores
    traced = defaultdict(list)
    for row in figures.functions:
        if "vector" in row.split and not row.wrapper and row.tile in cores:
            traced[row.tile].append(row)
    for rows in traced.values():
        yield from _traced_code(rows, diagnosis)
    uses = {row.tile: 0.0 for row in figures.tiles if row.shares.get("vector") == 0}
    for metric in figures.metrics:
        if metric.name == "vector_utilisation" and metric.value is not None:
            uses[metric.tile] = metric.value
    for tile in sorted(uses.keys() & cores.keys() - traced.keys()):
        same = _sources(diagnosis, tile) or tile
        yield _Code(tile, cores[tile].subject, title(cores[tile]), same, uses[tile])


def _traced_code(rows: list[FunctionRow], diagnosis: Diagnosis) -> Iterator[_Code]:
    """From the launch with most work in it. Markers lie within functions, so functions go first."""
    rows = [row for row in rows if row.name != REGION.name] or rows
    longest = max(rows, key=_work)
    rows = [r for r in rows if (r.pass_index, r.launch) == (longest.pass_index, longest.launch)]
    whole = sum(map(_work, rows))
    for row in rows:
        marked, core = row.name == REGION.name, diagnosis.steady.cores[row.tile]
        subject = core.subject if marked else row.kernel or row.name
        same = (_sources(diagnosis, row.tile) or row.tile) if marked else row.name
        parts: tuple[FunctionRow | CallGroup, ...] = row.groups if marked and row.groups else (row,)
        for index, calls in enumerate(parts, 1):
            name = f"{subject} on {core.place}" if row.kernel or not marked else title(core)
            if isinstance(calls, CallGroup):
                name = f"Group {index} of the calls on {core.place}"
                if calls.kernel and len(core.parts) > 1:
                    subject, name = calls.kernel, f"{calls.kernel} on {core.place}"
            if work := _work(calls):
                use = calls.split["vector"] * calls.calls / work
                yield _Code(row.tile, subject, name, (same, index), use, work / whole)


def _work(calls: FunctionRow | CallGroup) -> float:
    return (calls.split["vector"] + calls.split["rest"]) * calls.calls


def _sources(diagnosis: Diagnosis, tile: Tile) -> tuple[str, ...]:
    design = diagnosis.figures.profile.design
    return tuple(kernel.function for kernel in design.kernels_at(tile)) if design else ()
