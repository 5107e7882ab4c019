"""Applies every rule, and puts the findings in the order in which to act on them."""

from dataclasses import replace

from aieprof.analysis.conclusions import Basis, Finding, Limit
from aieprof.analysis.findings import balance, data_movement, faults, impossible
from aieprof.analysis.findings.bank_conflicts import costly_conflicts
from aieprof.analysis.findings.call_overhead import call_overhead
from aieprof.analysis.findings.ddr import ddr_limits
from aieprof.analysis.findings.diagnosis import Diagnosis
from aieprof.analysis.findings.vector_use import idle_vector_units
from aieprof.analysis.verdict.wording import sentence

_WRONG_RESULTS = (
    impossible.impossible_counts,
    impossible.impossible_throughput,
    faults.memory_errors,
    faults.floating_point_exceptions,
)
_SPEED = (
    data_movement.too_few_buffers,
    data_movement.single_buffers,
    data_movement.narrow_ports,
    data_movement.full_streams,
    costly_conflicts,
    idle_vector_units,
    call_overhead,
    balance.unbalanced_stages,
    balance.spare_cores,
    balance.underused_cores,
)
_ABOUT_CODE = ("bank-conflict", "scalar-kernel", "low-vector-use")
_CAUSES = {
    Limit.MEMORY_CONFLICT: "bank-conflict",
    Limit.BUFFERING: "too-few-buffers",
}


def ranked_findings(diagnosis: Diagnosis) -> tuple[Finding, ...]:
    """Wrong results first, then the cure for the verdict's cause, and the rest by their gain."""
    findings = [finding for rule in _WRONG_RESULTS for finding in rule(diagnosis.figures)]
    # Speeding up what was observed gains nothing while it waits for something else.
    waits = diagnosis.verdict.kind in (Limit.DEADLOCK, Limit.OUTSIDE)
    if diagnosis.verdict.basis is not Basis.SINGLE_PASS:
        findings += ddr_limits(diagnosis)
    if not waits:
        cure = _CAUSES.get(diagnosis.verdict.kind)
        speed = [finding for rule in _SPEED for finding in rule(diagnosis)]
        if diagnosis.verdict.basis is Basis.SINGLE_PASS:
            # Such a run has no period to shorten, but what is said of a kernel's code holds.
            speed = [replace(each, gain=None) for each in speed if each.rule in _ABOUT_CODE]
        findings += sorted(speed, key=lambda f: (f.rule != cure, f.gain is None, -(f.gain or 0)))
    findings += faults.full_program_memory(diagnosis.figures)
    return tuple(replace(each, message=sentence(each.message)) for each in findings)
