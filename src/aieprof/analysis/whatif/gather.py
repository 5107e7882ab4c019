"""From a measured run to the model's inputs, or to the reason why there can be no model."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.analysis.figures import measure
from aieprof.analysis.rows import STALL_EVENTS
from aieprof.analysis.simulation import profiled_cores, unstarted_graphs
from aieprof.analysis.single_pass.latency import MOST_ITERATIONS, SinglePass, measure_pass
from aieprof.analysis.steady.call_times import inner_waits
from aieprof.analysis.verdict.deadlock import known_to_hang
from aieprof.analysis.whatif import kernel_times
from aieprof.analysis.whatif.calibration import calibrated
from aieprof.analysis.whatif.changes import settings_of
from aieprof.analysis.whatif.inputs import CannotModelError, Inputs, Key, Origin, Setting
from aieprof.analysis.whatif.traffic import measured_sizes
from aieprof.design.core_loops import Verb
from aieprof.design.dataflow import endpoints, transfer_bytes
from aieprof.design.structure import Design, Kernel, Port, SharedBuffer
from aieprof.model.constants import PL_CLOCK_DIVISOR
from aieprof.model.system import defaults
from aieprof.notices import listed
from aieprof.profile.profile import Profile

_UNTIMED_CYCLES = 100
"""For a kernel that a deadlock kept from finishing a call. Timing does not decide a deadlock."""
_NARROWEST_PLIO = 32


@dataclass(frozen=True)
class Measured:
    readings: Sequence[Inputs]
    """One, or two where the design does not say how often asynchronous buffers are taken."""
    period: float | None
    """None if the run deadlocked, or was a single pass."""
    whole_run: SinglePass | None = None
    """Of a simulation that shows no period, so that the model is checked against its length."""


def gather(analysis: Analysis, assume: Sequence[str]) -> Measured:
    """The model's inputs from a run and from `assume`, with the time that it must reproduce."""
    design = _usable_design(analysis)
    traced = {calls.tile for calls in analysis.calls if len(calls) > 1}
    paced_by = tuple(kernel.name for kernel in design.kernels if kernel.tile in traced)
    inputs = Inputs(design, paced_by=paced_by if analysis.period else ())
    inputs = inputs.having(usual_ports(inputs))
    # Sizes come first, since counters are read by them. Other values may be relative to a measure.
    sizes = [text for text in assume if "bytes=" in text.lower().replace(" ", "")]
    inputs = inputs.having(settings_of(sizes, inputs, "--assume"))
    figures = measure(analysis.profile, inputs.open_sizes) if sizes else analysis
    hung = analysis.verdict.kind is Limit.DEADLOCK or known_to_hang(analysis)
    period = figures.period.cycles if figures.period and not hung else None
    whole_run = None if hung else _whole_run(analysis, period)
    if whole_run and whole_run.iterations:
        has_mean = whole_run.iterations > MOST_ITERATIONS
        period = whole_run.latency_cycles / whole_run.iterations if has_mean else None
    times = [*_times_in_main(analysis.profile, inputs), *kernel_times.measured_times(figures.loads)]
    if hung:
        times = [each for each in times if each.origin is not Origin.COUNTERS]
    else:
        inputs = inputs.having(measured_sizes(figures, inputs))
    inputs = inputs.having(times)
    inputs = inputs.having(kernel_times.borrowed_times(inputs))
    inputs = inputs.having(settings_of(assume, inputs, "--assume"))
    untimed = [name for name in inputs.calls if inputs.given(name, Key.CYCLES) is None]
    if not (period or whole_run or hung):
        raise _no_period(analysis)
    if untimed and not hung:
        raise _untimed(untimed, inputs, analysis)
    inputs = inputs.having(Setting(n, Key.CYCLES, _UNTIMED_CYCLES, Origin.ASSUMED) for n in untimed)
    readings = [calibrated(reading, period, analysis) for reading in size_readings(inputs)]
    return Measured(readings, period, whole_run)


def _whole_run(analysis: Analysis, period: float | None) -> SinglePass | None:
    if period and analysis.verdict.basis is not Basis.SINGLE_PASS:
        return None
    run = analysis.single_pass or measure_pass(analysis.profile, analysis.loads, any_length=True)
    return run if run and run.iterations and not run.partial else None


def _times_in_main(profile: Profile, inputs: Inputs) -> Iterator[Setting]:
    """From the loop of `main`, which an instruction profile shows even in one iteration."""
    for core in profiled_cores(profile):
        kernels = inputs.design.kernels_at(core.totals.tile)
        rows = (row for row in core.functions if any(k.calls(row.name) for k in kernels))
        calls = sum(row.calls for row in rows)
        if calls and (cycles := core.main_cycles) is not None:
            for kernel in kernels:
                yield Setting(
                    kernel.name, Key.BETWEEN_CALLS, round(cycles / calls), Origin.SIMULATOR
                )


def _usable_design(analysis: Analysis) -> Design:
    profile = analysis.profile
    design = profile.design
    if design is None or not design.kernels:
        raise CannotModelError(
            "no design with kernels was found beside the run",
            "Pass --design with the Work folder, or with the MLIR that holds the cores.",
        )
    check_graph(design)
    if not (profile.has_measurements or analysis.verdict.kind is Limit.DEADLOCK):
        raise CannotModelError(
            "these files hold no trace, counters or simulator profile",
            "Add a run's folder, such as aiesimulator --profile writes. `aieprof estimate` "
            "predicts from the build alone.",
        )
    clock_mhz = profile.clock.mhz if profile.clock else design.clock_mhz
    # Symbols are large, and every job of a sweep carries the design.
    return replace(_started_graphs(design, profile), programs={}, clock_mhz=clock_mhz)


def _started_graphs(design: Design, profile: Profile) -> Design:
    """The design without the top-level graphs that the test bench never ran."""
    idle = unstarted_graphs(profile)
    nodes: tuple[Kernel | Port | SharedBuffer, ...] = (
        *design.kernels,
        *design.ports,
        *design.shared_buffers,
    )
    gone = {node.name for node in nodes if node.graph.partition(".")[0] in idle}
    if not gone or gone >= {kernel.name for kernel in design.kernels}:
        return design
    return replace(
        design,
        graphs=tuple(each for each in design.graphs if each.name not in idle),
        kernels=tuple(each for each in design.kernels if each.name not in gone),
        ports=tuple(each for each in design.ports if each.name not in gone),
        shared_buffers=tuple(each for each in design.shared_buffers if each.name not in gone),
        connections=tuple(
            each for each in design.connections if gone.isdisjoint(e.node for e in endpoints(each))
        ),
    )


def check_graph(design: Design) -> None:
    """Raises `CannotModelError` unless the design states a graph that the model can run."""
    by_hand = "For a graph that you can describe in a design.toml, `aieprof run` still works."
    if design.unmodelled:
        features = "; ".join(design.unmodelled[:4])
        features += "; and more" if len(design.unmodelled) > 4 else ""
        raise CannotModelError(f"the graph uses what is not modelled: {features}", by_hand)
    if not design.connections:
        lack = "names the kernels but not their connections" if design.kernels else "has no graph"
        raise CannotModelError(
            f"{design.origin or 'the design'} {lack}",
            "Give a Work folder that has reports/compiler_report.json, libadf.a, or "
            "MLIR that has object FIFOs or flows.",
        )
    if any(not loop.names(Verb.CALL) for loop in design.core_loops):
        raise CannotModelError("a core passes buffers on without calling a kernel", by_hand)


def usual_ports(inputs: Inputs) -> Iterator[Setting]:
    """A width and a clock for each PLIO whose design does not state them."""
    array_mhz = inputs.design.clock_mhz or defaults("vc1902")["clock_mhz"].value
    usual = {Key.WIDTH_BITS: _NARROWEST_PLIO, Key.CLOCK_MHZ: array_mhz / PL_CLOCK_DIVISOR}
    for key, value in usual.items():
        unknown = (name for name, stated in inputs.stated[key].items() if stated is None)
        yield from (Setting(name, key, value, Origin.ASSUMED) for name in unknown)


def size_readings(inputs: Inputs) -> list[Inputs]:
    """An asynchronous buffer of unknown traffic is taken once a call, or once an iteration."""
    once_a_call, once, unknown = [], [], []
    for connection in inputs.design.connections:
        name = connection.name
        if name not in inputs.stated[Key.BYTES] or inputs.given(name, Key.BYTES):
            continue
        if ends := [end for end in inputs.buffer_ends(connection) if end.size_bytes]:
            size = max(map(transfer_bytes, ends))
            calls = min(inputs.kernels[end.node].repetition for end in ends)
            once_a_call.append(Setting(name, Key.BYTES, size * calls, Origin.ASSUMED))
            once.append(Setting(name, Key.BYTES, size, Origin.ASSUMED))
        else:
            unknown.append(name)
    if unknown:
        example = shlex.quote(f"{unknown[0]}.bytes=1024")
        raise CannotModelError(
            f"the design does not say how much {listed(unknown)} carries, and it was not measured",
            f"State the bytes in one iteration, as in --assume {example}.",
        )
    readings = [once] if once == once_a_call else [once_a_call, once]
    return [inputs.having(each) for each in readings]


def _no_period(analysis: Analysis) -> CannotModelError:
    return CannotModelError(
        "the run shows no period, so a model could not be checked against it",
        "Record several iterations, with a trace of calls or the ports' throughput."
        if analysis.profile.source != "simulator"
        else "Run aiesimulator with --profile, let the graph finish, and keep all its profiles.",
    )


def _untimed(names: Sequence[str], inputs: Inputs, analysis: Analysis) -> CannotModelError:
    first = inputs.kernels[names[0]]
    rows = [row for row in analysis.functions if row.tile == first.tile and not row.wrapper]
    waits = [STALL_EVENTS[key] for key in inner_waits(inputs.flow, first.name)]
    if rows and waits and any(first.name in (row.kernel or "") for row in rows):
        why = f"its calls include waiting, and {listed(sorted(waits))} was not measured in them"
    elif len(inputs.design.kernels_at(first.tile)) > 1:
        why = "it shares a core, and the data does not tell that core's kernels apart"
    else:
        why = f"no calls, and no active and stalled cycles, were measured on tile {first.tile}"
    return CannotModelError(
        f"the stall-free time of {listed(names)} is not known. For {first.name}, {why}",
        "Record calls and stalls for it, or state its cycles, as in --assume "
        f"{shlex.quote(f'{first.name}.cycles=500')}.",
    )
