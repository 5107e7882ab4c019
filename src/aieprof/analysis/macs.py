"""Multiply-accumulates (MACs) a cycle, and their share of a core's peak."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt, prod
from typing import NamedTuple

from aieprof.analysis.figures import Figures
from aieprof.analysis.steady.call_times import CallTime
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.arch.generations import Generation, Tile
from aieprof.arch.peaks import peak_macs
from aieprof.design.structure import Kernel
from aieprof.errors import AieprofError
from aieprof.notices import listed

_MATRIX_KERNEL = re.compile("matmul|matvec|gemm|gemv", re.IGNORECASE)
_TYPES = {
    "i4": "int4",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "bf16": "bfloat16",
    "f32": "float",
}
_STATED = re.compile(
    r"(?:(?P<name>.+)=)?(?P<count>[0-9][0-9,_]{0,15}(?:[x*][0-9][0-9,_]{0,15}){0,7})"
    r"(?::(?P<types>\w+(?:,\w+)?))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class MacRate:
    """One kernel on one core."""

    kernel: str
    tile: Tile
    macs: int
    """In one call."""
    origin: str
    """`--macs` or `shapes`."""
    in_call: float
    """MACs a cycle from the start of a call to its end."""
    sustained: float | None
    """MACs a cycle over the period, with waits and all other work."""
    peak: int | None
    peak_type: str | None
    """The operands for which `peak` holds."""
    cores: int
    """The cores that this one stands for, itself included."""


class _Work(NamedTuple):
    macs: int
    types: tuple[str, ...]
    origin: str


def mac_rates(figures: Figures, stated: Sequence[str] = ()) -> tuple[MacRate, ...]:
    """Of each timed kernel whose work is stated, as `[KERNEL=]MxKxN[:TYPE]`, or plain to see."""
    flow = figures.loads.flow
    timed = [(core, *each) for core in figures.loads.cores.values() for each in _timed(core)]
    kernels = {name: flow.kernels.get(name) if flow else None for _, name, _ in timed}
    work = {name: found for name, k in kernels.items() if k and (found := _from_shapes(k))}
    texts = [stated] if isinstance(stated, str) else stated
    for text in texts:
        work |= _stated(text, kernels, figures)
    return tuple(
        _rate(figures, core, name, call, work[name]) for core, name, call in timed if name in work
    )


def _timed(core: CoreLoad) -> Iterator[tuple[str, CallTime]]:
    """The core's kernels with their mean calls. Without a design, it has one."""
    yield from core.calls.kernels.items()
    if core.calls.typical and not core.kernels:
        yield core.subject, core.calls.typical


def _from_shapes(kernel: Kernel) -> _Work | None:
    """M x K x N, for a matrix kernel whose three operands have M x K, K x N and M x N elements."""
    operands = [each for each in kernel.arguments if each.shape]
    if not _MATRIX_KERNEL.search(kernel.function) or len(operands) != 3:
        return None
    sizes = [prod(each.shape) for each in operands]
    macs = isqrt(prod(sizes))
    plain = all(each.element_type.removeprefix("u") in _TYPES for each in operands)
    if not plain or macs**2 != prod(sizes) or any(not size or macs % size for size in sizes):
        return None
    return _Work(macs, _operand_types(kernel), "shapes")


def _operand_types(kernel: Kernel | None) -> tuple[str, ...]:
    types = [each.element_type for each in kernel.arguments if each.shape] if kernel else []
    return tuple(_TYPES.get(each.removeprefix("u"), each) for each in types[:-1][:2])


def _stated(text: str, kernels: dict[str, Kernel | None], figures: Figures) -> dict[str, _Work]:
    """The work of each kernel that the text names or, if it names none, of the busiest."""
    match = _STATED.fullmatch("".join(text.split()))
    factors = re.split("[xX*]", re.sub("[,_]", "", match["count"])) if match else ["0"]
    if not (match and (macs := prod(map(int, factors)))):
        raise AieprofError(
            f"--macs {text[:200]!r} is no amount of work. Give the MACs of one call, as in 196608, "
            "64x64x48 or matmul=64x64x48:int8."
        )
    if not kernels:
        raise AieprofError(
            "--macs needs a kernel's cycles, and these files time none. Mark the kernel with "
            "event0() and event1(), or trace or profile its calls."
        )
    wanted = match["name"] or figures.loads.busiest.subject
    if not match["name"] and (busiest := kernels.get(wanted)):
        wanted = busiest.function
    names = [name for name, k in kernels.items() if wanted in (name, k and k.function)]
    if not names:
        raise AieprofError(
            f"--macs {text[:200]!r}: no calls of {wanted} were timed. Name one of "
            f"{listed(kernels, 8)}, as in --macs {next(iter(kernels))}={macs}."
        )
    types = tuple(
        _TYPES.get(each, each) for each in (match["types"] or "").lower().split(",") if each
    )
    return {name: _Work(macs, types or _operand_types(kernels[name]), "--macs") for name in names}


def _rate(figures: Figures, core: CoreLoad, name: str, call: CallTime, work: _Work) -> MacRate:
    steady, in_call = figures.loads, work.macs / max(call.cycles, 1)
    sustained = None
    if steady.flow and name in steady.flow.kernels and not steady.whole_run:
        rate = steady.rates.get(steady.flow.group(name))
        sustained = rate * steady.flow.firings(name) * work.macs if rate and steady.period else None
    elif steady.period and not core.kernels:
        sustained = work.macs / steady.period.cycles
    peak, peak_type = _peak(figures.profile.generation, work.types, in_call)
    cores = 1 + len(core.stands_for)
    return MacRate(
        name, core.tile, work.macs, work.origin, in_call, sustained, peak, peak_type, cores
    )


def _peak(
    generation: Generation | None, types: tuple[str, ...], measured: float
) -> tuple[int | None, str | None]:
    """The peak for these operands and its name, if the hardware has one."""
    peak = peak_macs(generation, *types) if generation and types else None
    # AIE2P multiplies bfloat16 matrices by converting them to bfp16, which no argument shows.
    block = peak_macs(generation, "bfp16") if generation and set(types) == {"bfloat16"} else None
    if block and peak and measured > peak:
        return block, "bfp16"
    return (peak, " x ".join(dict.fromkeys(types))) if peak else (None, None)
