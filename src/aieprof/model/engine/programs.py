"""A core's program: the compiler's start-up code and `main`, around the kernels' actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from aieprof.arch.generations import Tile
from aieprof.design.structure import Access
from aieprof.model import constants
from aieprof.model.activity import CoreSignal
from aieprof.model.engine.network import Network
from aieprof.model.engine.parts import ResourceUse, TimedOperation
from aieprof.model.spec.actions import Action, word_bytes
from aieprof.model.spec.layout import CXA_FINALIZE, FINI, MAIN, MAIN_INIT
from aieprof.model.spec.links import Terminal
from aieprof.model.spec.main_function import main_cycles
from aieprof.model.spec.schema import KernelSpec

_BRIEF = 2
"""The cycles between a return and the next call or return, in the exit code."""
_MOVE_SIGNALS = {
    (Access.STREAM, False): CoreSignal.STREAM_GET,
    (Access.STREAM, True): CoreSignal.STREAM_PUT,
    (Access.CASCADE, False): CoreSignal.CASCADE_GET,
    (Access.CASCADE, True): CoreSignal.CASCADE_PUT,
}


@dataclass(eq=False, slots=True)
class CoreOperation(TimedOperation):
    """A core's operation, with what its instructions show to counters and trace."""

    enters: str | None = None
    returns: bool = False
    event: int | None = None
    instructions: Mapping[CoreSignal, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CoreProgram:
    code: Sequence[CoreOperation]
    start_up: range
    iteration: range
    exit: range


def core_program(network: Network, tile: Tile) -> CoreProgram:
    start_up = [
        CoreOperation(constants.MAIN_INIT_CYCLES - 2 * _BRIEF, enters=MAIN_INIT),
        CoreOperation(constants.CORE_START_CYCLES - constants.MAIN_INIT_CYCLES, enters=MAIN),
    ]
    iteration: list[CoreOperation] = []
    for name in network.layout.cores[tile]:
        variants: dict[Action, list[CoreOperation]] = {}
        for actions in network.layout.calls[name]:
            if actions[0] not in variants:
                variants[actions[0]] = _call(network, name, actions)
            iteration += variants[actions[0]]
    ending = [
        CoreOperation(_BRIEF, returns=True),
        CoreOperation(_BRIEF),
        CoreOperation(constants.CXA_FINALIZE_CYCLES - _BRIEF, enters=CXA_FINALIZE),
        CoreOperation(constants.FINI_CYCLES, enters=FINI, returns=True),
        CoreOperation(_BRIEF, returns=True),
        CoreOperation(_BRIEF),
    ]
    code = [*start_up, *iteration, *ending]
    loop = range(len(start_up), len(code) - len(ending))
    return CoreProgram(code, range(loop.start), loop, range(loop.stop, len(code)))


def _call(network: Network, name: str, actions: Sequence[Action]) -> list[CoreOperation]:
    """One call of a kernel, within the locking of its synchronous buffers."""
    kernel = network.layout.spec.kernels[name]
    buffers = [end for end in network.layout.terminals[name] if end.is_kernel_buffer]
    main = main_cycles(kernel, network.layout.terminals[name])
    holds = [network.core_holds[end] for end in main.buffers]
    cycles = sum(action.cycles for action in actions)
    loads, stores = _accesses(buffers, kernel, network.traits.core_access_bytes)
    paired = _paired_loads(kernel, loads)
    uses = {
        end: network.bank_uses(network.core_holds[end], count / cycles, paired.get(end, 0) / cycles)
        for end, count in (loads | stores).items()
    }
    exceptions = kernel.fp_exceptions
    mix = {
        CoreSignal.VECTOR: kernel.vector or 0,
        CoreSignal.LOAD: round(sum(loads.values())) if kernel.loads is None else kernel.loads,
        CoreSignal.STORE: round(sum(stores.values())) if kernel.stores is None else kernel.stores,
        CoreSignal.FP_OVERFLOW: exceptions.overflow,
        CoreSignal.FP_UNDERFLOW: exceptions.underflow,
        CoreSignal.FP_INVALID: exceptions.invalid,
        CoreSignal.FP_DIVIDE_BY_ZERO: exceptions.divide_by_zero,
    }
    code = [
        CoreOperation(main.before),
        *(CoreOperation(main.acquire, acquire=hold) for hold in holds),
    ]
    if main.margins:
        code.append(CoreOperation(main.margins))
    done, held = 0, {hold.terminal for hold in holds}
    for action in actions:
        if action.acquire:
            held.add(action.acquire)
        until = done + action.cycles
        shares = {
            signal: count * until // cycles - count * done // cycles
            for signal, count in mix.items()
            if count
        }
        in_use = [use for end in uses if end in held for use in uses[end]]
        code.append(_work(network, action, in_use, shares))
        if action.release:
            held.discard(action.release)
        done = until
    return code + [CoreOperation(main.release, release=hold) for hold in holds]


def _accesses(
    buffers: Sequence[Terminal], kernel: KernelSpec, access_bytes: int
) -> list[dict[Terminal, float]]:
    """Loads by input buffer and stores by output buffer. By default each byte is touched once."""
    shares = []
    for declared, is_source in ((kernel.loads, False), (kernel.stores, True)):
        ends = [end for end in buffers if end.is_source == is_source]
        size = sum(end.size for end in ends)
        total = size / access_bytes if declared is None else declared
        shares.append({end: total * end.size / size for end in ends})
    return shares


def _paired_loads(kernel: KernelSpec, loads: Mapping[Terminal, float]) -> dict[Terminal, float]:
    """The instructions that load from both of the two busiest inputs, for each of those.

    A kernel that declares its `loads` is taken to pair all that it can, as a pipelined loop does.
    """
    busiest = sorted(loads, key=lambda end: -loads[end])[:2]
    if len(busiest) < 2:
        return {}
    usual = 0 if kernel.loads is None else loads[busiest[1]]
    return dict.fromkeys(busiest, usual if kernel.paired_loads is None else kernel.paired_loads)


def _work(
    network: Network, action: Action, uses: list[ResourceUse], instructions: dict[CoreSignal, int]
) -> CoreOperation:
    code = CoreOperation(
        action.cycles,
        network.core_holds[action.acquire] if action.acquire else None,
        network.core_holds[action.release] if action.release else None,
        uses=uses,
        enters=action.enters,
        returns=action.returns,
        event=action.event,
        instructions=instructions,
    )
    sizes: dict[Terminal, int] = {}
    for end, size in action.moves:
        sizes[end] = sizes.get(end, 0) + size
    for end, size in sizes.items():
        words = size / word_bytes(end, network.traits)
        if action.cycles / words < code.top_speed:
            code.top_speed, code.top_speed_flow = action.cycles / words, len(code.flows)
        code.flows = [*code.flows, *network.flows(end, size, action.cycles)]
        signal = _MOVE_SIGNALS[end.access, end.is_source]
        instructions[signal] = instructions.get(signal, 0) + ceil(words)
    return code
