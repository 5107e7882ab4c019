"""`explain_hang`: the cause of a hang, and whether it or the measurements give the verdict."""

from collections.abc import Iterator
from dataclasses import replace

from aieprof.analysis.conclusions import Basis, Limit, Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.hang import from_states
from aieprof.analysis.hang.cores import bystanders, core_evidence, wait_rows
from aieprof.analysis.hang.following import FollowedWaits
from aieprof.analysis.hang.from_chain import stated_chain
from aieprof.analysis.hang.from_waits import WaitExplainer
from aieprof.analysis.hang.moment import Moment, moment_of
from aieprof.analysis.hang.record import Hang, HangCause
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.deadlock import known_to_hang, measured_waits
from aieprof.analysis.verdict.hang_state import hang_state
from aieprof.analysis.verdict.wait_cycle import find_cycle
from aieprof.design.dataflow import Dataflow
from aieprof.notices import Notice
from aieprof.profile.profile import Source
from aieprof.profile.status import Reporter

_FOR_GOOD = (HangCause.CYCLE, HangCause.UNEQUAL_DATA, HangCause.ERROR)
"""Causes that no further data from the host would end."""
_SHORT_WINDOW_NS = 1000
"""A healthy graph can stall for this long, as while its first input arrives."""


def explain_hang(figures: Figures, measured: Verdict) -> tuple[Hang, Verdict]:
    """The hang, and the report's verdict. `measured` is that of all the other files."""
    profile = figures.profile
    if not profile.snapshots:
        return _of_measurements(figures, measured), measured
    moment = moment_of(profile.snapshots)
    hang = _completed(_of_moment(moment, figures), moment, figures)
    hung = hang.stuck and (hang.cause in _FOR_GOOD or moment.simulated)
    notices, verdict = list(moment.notices), hang.verdict
    if not profile.has_measurements:
        notices += _unfinished(hang, moment, figures, hung=hung)
        if measured.basis is Basis.HOST and not hang.stuck:
            verdict = measured
    elif not _is_of_the_measured_run(moment, figures):
        message = (
            f"The verdict leaves out {moment.snapshot.title}, as not of the measured run. Name "
            "that file alone to have it explained."
        )
        notices.append(Notice.warning("status-differs", message))
        verdict = measured
    else:
        # A graph that runs until it is stopped ends in stalls too, so those alone say nothing.
        # Nor does a cycle in one dump, whose tiles are read one after another while others move.
        if measured.kind not in (Limit.DEADLOCK, Limit.UNKNOWN) and hang.cause is HangCause.CYCLE:
            hung = moment.lasted
        if hung or hang.cause is HangCause.TIMEOUT:
            notices += _unfinished(hang, moment, figures, hung=hung)
        if measured.kind is Limit.DEADLOCK and measured.subject and hang.cause not in _FOR_GOOD:
            traced = _of_measurements(figures, measured)
            hang, verdict = replace(traced, cores=hang.cores), measured
        elif not hung and measured.kind is not Limit.UNKNOWN:
            verdict = measured
    return replace(hang, notices=tuple(notices)), verdict


def _of_measurements(figures: Figures, verdict: Verdict) -> Hang:
    """The waits behind a verdict of deadlock from traces or counters."""
    flow = figures.loads.flow
    if flow is None or verdict.subject is None:
        return Hang(HangCause.UNDECIDED, verdict)
    state = hang_state(figures, hung=known_to_hang(figures))
    by_tile = measured_waits(figures, flow, state).by_tile
    cycle = find_cycle(by_tile)
    seen = {tile: waits for tile, waits in by_tile.items() if tile in state.stalls}
    others = bystanders(FollowedWaits(flow, seen, {}).by_tile, cycle)
    return Hang(HangCause.CYCLE, verdict, chain=wait_rows(cycle), bystanders=others)


def _of_moment(moment: Moment, figures: Figures) -> Hang:
    profile, flow = figures.profile, figures.loads.flow
    if chain := moment.snapshot.chain:
        return _with_cures(stated_chain(chain, flow), flow)
    for rule in (from_states.hardware_error, from_states.failed_command, from_states.no_stall):
        if hang := rule(moment, profile):
            return hang
    graph = figures.loads.graph
    if graph and (hang := WaitExplainer(moment, profile, graph).explain()):
        return hang
    return from_states.stalls_alone(moment, profile)


def _with_cures(hang: Hang, flow: Dataflow | None) -> Hang:
    """A cycle that x86simulator states, with the depths that end it in the model."""
    if hang.cause is not HangCause.CYCLE or flow is None:
        return hang
    from aieprof.analysis.hang.cures import modelled_run

    model = modelled_run(flow.design)
    return replace(hang, cures=model.cures(w.connection for w in hang.chain)) if model else hang


def _completed(hang: Hang, moment: Moment, figures: Figures) -> Hang:
    """With the verdict's evidence, its next step, and what the snapshot cannot prove."""
    verdict, order = hang.verdict, {wait.tile: index for index, wait in enumerate(hang.chain)}
    cores = [row for row in hang.cores if row.tile in order or not order]
    cores.sort(key=lambda row: (order.get(row.tile), row.state, row.since_ps is None, row.since_ps))
    sentences = [verdict.message, *(cure.message for cure in hang.cures)]
    # A finished kernel's last data may still be on its way in a single dump.
    in_flight = hang.cause is HangCause.UNEQUAL_DATA and not moment.lasted
    if in_flight or (hang.stuck and hang.cause not in (*_FOR_GOOD, HangCause.TIMEOUT)):
        sentences += _caveats(moment)
    verdict = replace(
        verdict,
        message=" ".join(sentences),
        evidence=verdict.evidence or core_evidence(cores, figures.profile.design),
        next_step=verdict.next_step or _next_step(hang, moment, figures),
        basis=Basis.STATUS,
    )
    return replace(hang, verdict=verdict)


def _caveats(moment: Moment) -> Iterator[str]:
    snapshot = moment.snapshot
    if snapshot.reporter is Reporter.WARNINGS:
        yield (
            "XRT does not name every stalled core, and warns in the same words while a healthy "
            "graph awaits its host's data."
        )
    elif not moment.lasted:
        yield "One dump cannot show that the stalls last: a second with the same PCs would."
    elif snapshot.window_ns and snapshot.window_ns < _SHORT_WINDOW_NS:
        yield (
            f"The simulator waited only {snapshot.window_ns:g} ns, which can stop a healthy run: "
            "raise --hang-detect-time to be sure."
        )


def _next_step(hang: Hang, moment: Moment, figures: Figures) -> str | None:
    flow, reporter = figures.loads.flow, moment.snapshot.reporter
    if hang.cause is HangCause.UNDECIDED and flow is None and hang.cores:
        return "aieprof report RUN --design Work"
    if hang.cause in (HangCause.UNDECIDED, HangCause.PORT) and reporter is Reporter.WARNINGS:
        return wording.plan_command(figures.loads, "hang")
    return None


def _is_of_the_measured_run(moment: Moment, figures: Figures) -> bool:
    """x86simulator measures nothing, and the model writes no status."""
    source = Source.SIMULATOR if moment.simulated else Source.HARDWARE
    return moment.snapshot.chain is None and figures.profile.source in (source, None)


def _unfinished(hang: Hang, moment: Moment, figures: Figures, *, hung: bool) -> Iterator[Notice]:
    """The notice by which `diff` and scripts know that the run did not end well."""
    where = moment.snapshot.title
    if hung and not known_to_hang(figures):
        yield Notice.error("run-hung", f"The run stopped before it finished, going by {where}.")
    elif hang.stuck and not hung:
        yield Notice.warning("run-unfinished", f"The run had not finished, going by {where}.")
