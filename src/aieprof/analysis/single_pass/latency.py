"""`SinglePass`: the latency of a short simulation, and its critical path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from aieprof.analysis.conclusions import HANG_NOTICES
from aieprof.analysis.frames import PortFrames
from aieprof.analysis.simulation import is_wrapper, profiled_cores, unreturned
from aieprof.analysis.single_pass.core_work import CoreWork, core_work, with_traced_waits
from aieprof.analysis.single_pass.path import UNPLACED, PathStep, StepKind, divide
from aieprof.analysis.single_pass.with_graph import GraphWalk
from aieprof.analysis.single_pass.without_graph import chain_of_cores, chain_of_ports
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.transfers import first_input_time_ns
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Direction
from aieprof.profile.counters import name_tiles
from aieprof.profile.profile import Profile, Source
from aieprof.profile.simulation import PortTransfers

MOST_ITERATIONS = 4
"""A longer run has a steady state, which tells more than its latency."""

_GRAPH_END_CYCLES = 500
"""In real runs, the first core leaves `main` about 200 cycles after the last core is done."""
_INCOMPLETE_RUN = (*HANG_NOTICES, "cores-unfinished")


@dataclass(frozen=True, slots=True)
class SinglePass:
    latency_cycles: int
    """From the first input to the last output, over all `iterations`."""
    critical_path: tuple[PathStep, ...]
    """In the order of the data. Its cycles add up to the latency."""
    iterations: int | None
    """None where only ports were measured."""
    cores: Mapping[Tile, CoreWork]
    method: str
    """How the latency was arrived at, in sentences."""
    span: str = "from first input to last output"
    """Its two ends, which are others where the files do not show those."""
    partial: bool = False
    """True if cores without a profile may have run later, so that it is not the design's."""


def measure_pass(
    profile: Profile, loads: Steady | None = None, *, any_length: bool = False
) -> SinglePass | None:
    """None unless the files are of a whole simulation, of a few iterations or `any_length`."""
    stopped = profile.snapshots or any(each.code in _INCOMPLETE_RUN for each in profile.notices)
    if stopped or profile.only_tiles:
        return None
    cores = with_traced_waits(core_work(profile), loads or Steady())
    if not cores:
        return _between_ports(profile)
    iterations = min(core.iterations for core in cores.values())
    if (iterations > MOST_ITERATIONS and not any_length) or not _is_whole(profile, cores):
        return None
    clock_mhz = profile.clock.mhz if profile.clock else None
    unprofiled = _unprofiled_cores(profile, cores)
    partial = bool(unprofiled) or not (_has_graph(profile) or _ends_with(cores))
    # The outputs may then be those of a core without a profile.
    outputs = [] if partial else stamped_outputs(profile)
    if profile.design and _has_graph(profile) and not unprofiled:
        chain = GraphWalk(Dataflow(profile.design, clock_mhz), cores, outputs).chain()
    else:
        chain = chain_of_cores(cores, outputs, clock_mhz)
    stamped = _stamped_latency(profile, outputs)
    start = chain.start if stamped is None else chain.end - stamped
    latency, path = chain.end - start, tuple(divide(chain.stages, start, chain.end))
    # Under hardware emulation, a core lives on for as long as the host takes.
    if 2 * sum(step.cycles for step in path if step.name == UNPLACED.name) >= latency:
        return None
    method = " ".join(_method(profile, cores, input_stamped=stamped is not None))
    span = _span(path, input_stamped=stamped is not None, partial=partial)
    return SinglePass(latency, path, iterations, cores, method, span, partial)


def _has_graph(profile: Profile) -> bool:
    return bool(profile.design and profile.design.connections)


def _ends_with(cores: Mapping[Tile, CoreWork]) -> bool:
    """Whether the simulator ended the graph as soon as the last of these cores was done."""
    finishes = [core.finish for core in cores.values() if core.finish is not None]
    lifetimes = [core.lifetime for core in cores.values() if core.lifetime]
    if not finishes or not lifetimes:
        return bool(lifetimes)
    return min(lifetimes) - max(finishes) <= _GRAPH_END_CYCLES


def _span(path: Sequence[PathStep], *, input_stamped: bool, partial: bool) -> str:
    before_work = takewhile(lambda step: step.kind is not StepKind.KERNEL, path)
    waited = any(step.kind is StepKind.WAIT for step in before_work)
    start = "the cores' start" if waited and not input_stamped else "first input"
    if partial:
        return f"from {start} to the end of the last core that has a profile"
    end = "last output" if path[-1].kind is StepKind.TRANSFER else "the last core's end"
    return f"from {start} to {end}"


def _between_ports(profile: Profile) -> SinglePass | None:
    inputs = [p for p in profile.transfers if len(p.time_ps) and p.direction is Direction.INPUT]
    outputs = stamped_outputs(profile)
    if not (inputs and outputs and profile.clock):
        return None
    first = min(inputs, key=lambda port: port.time_ps[0])
    last = max(outputs, key=lambda port: port.time_ps[-1])
    chain = chain_of_ports(first, last, profile.clock.mhz)
    if chain.end <= chain.start or len(PortFrames(last)) > MOST_ITERATIONS:
        return None
    path = tuple(divide(chain.stages, chain.start, chain.end))
    return SinglePass(chain.end - chain.start, path, None, {}, "Both ends are time-stamped.")


def _method(
    profile: Profile,
    cores: Mapping[Tile, CoreWork],
    *,
    input_stamped: bool,
) -> Iterator[str]:
    if not input_stamped:
        yield "The inputs have no time stamps, so the first is timed by the cores' start."
    if unprofiled := _unprofiled_cores(profile, cores):
        yield f"No call was profiled on {name_tiles(unprofiled)}, so the graph cannot be followed."
    elif not _has_graph(profile):
        yield (
            "With no graph, a core is taken to follow the one at whose end it began. "
            "--design Work gives the true order, and the transfers."
        )
    if all(core.by_instruction for core in cores.values()):
        yield "A kernel's cycles here include main's handling of its locks."
    elif profile.source is Source.SIMULATOR:
        yield (
            "Without profile_instr_C_R.txt for every core, the path is computed from the calls' "
            "lengths, and the end is known to about 200 cycles."
        )


def stamped_outputs(profile: Profile) -> list[PortTransfers]:
    """The ports with beats. One of unknown direction is an output, as most stamped files are."""
    return [p for p in profile.transfers if len(p.time_ps) and p.direction is not Direction.INPUT]


def _stamped_latency(profile: Profile, outputs: list[PortTransfers]) -> int | None:
    if not outputs or profile.clock is None:
        return None
    last = max(outputs, key=lambda port: port.time_ps[-1])
    first_ns = first_input_time_ns(profile, last.pass_index)
    if first_ns is None or first_ns * 1000 >= last.time_ps[-1]:
        return None
    return round((int(last.time_ps[-1]) / 1000 - first_ns) * profile.clock.mhz / 1000)


def _is_whole(profile: Profile, cores: Mapping[Tile, CoreWork]) -> bool:
    """Whether every core that started finished its calls."""
    design = profile.design
    for core in (each.totals for each in profiled_cores(profile)):
        has_kernel = design is None or not design.kernels or design.kernels_at(core.tile)
        if core.instructions and has_kernel and core.tile not in cores:
            return False
        if any(not is_wrapper(name) for name, _ in unreturned(core)):
            return False
    return True


def _unprofiled_cores(profile: Profile, cores: Mapping[Tile, CoreWork]) -> list[Tile]:
    """The other cores of the graphs that these belong to."""
    graphs = profile.design.graphs if profile.design else ()
    running = (graph for graph in graphs if not cores.keys().isdisjoint(graph.core_tiles))
    return [tile for graph in running for tile in graph.core_tiles if tile not in cores]
