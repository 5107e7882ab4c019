"""Fits the supply of a design's GMIO ports to a run, which shows what this machine gives."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Limit
from aieprof.analysis.whatif.build import build
from aieprof.analysis.whatif.changes import RANGES
from aieprof.analysis.whatif.inputs import SYSTEM, Inputs, Key, Origin, Setting
from aieprof.analysis.whatif.prediction import binding_parts
from aieprof.analysis.whatif.simulate import period_of, simulate
from aieprof.design.structure import Access, Direction, PortKind
from aieprof.model import demands
from aieprof.model.system import defaults, device_of
from aieprof.notices import listed
from aieprof.profile.profile import Source

_CLOSE = 0.005
"""A fit ends this near its target, which lies as far from the run's period."""
_WORTH_FITTING = 3 * _CLOSE
_BEYOND_RANGE = 2
"""The published machines are few, so another may lie this many times outside their range."""
_MOST_STEPS = 8
_NEARLY = 0.97
"""A supply that needs so much of the period would show as the limit."""


class _DeadlockError(Exception):
    pass


def calibrated(inputs: Inputs, period: float | None, analysis: Analysis) -> Inputs:
    """The inputs with the machine's limits: by default, or fitted where those miss `period`.

    A limit is fitted only to a value that a machine could have. A run that waits for a slower
    supply than that gets its ports' measured rates.
    """
    inputs = inputs.having(_stated_limits(inputs))
    keys = [key for key in _limits_that_apply(inputs) if inputs.given(SYSTEM, key) is None]
    if analysis.profile.source is Source.SIMULATOR:
        # The simulator's DDR is not a machine's.
        unlimited = RANGES[Key.DDR_MB_PER_S][1]
        keys = [key for key in keys if key is Key.DDR_MB_PER_S]
        return inputs.having(Setting(SYSTEM, key, unlimited, Origin.ASSUMED) for key in keys)
    inputs = inputs.having(
        Setting(SYSTEM, key, inputs.value(SYSTEM, key) or 0, Origin.DEFAULT) for key in keys
    )
    if keys and period:
        with suppress(_DeadlockError):
            return _fitted(inputs, keys, period, analysis)
    return inputs


def supply_assumptions(inputs: Inputs) -> Iterator[str]:
    """What the user should know about where the supply's figures came from."""
    settings = inputs.settings.values()
    if fitted := [f"{SYSTEM}.{s.key}" for s in settings if s.origin is Origin.CALIBRATED]:
        yield (
            f"The cores' waits for data come from {listed(fitted)}. That was fitted to this run, "
            "so the check above does not test it, and another limit of DDR could be the cause."
        )
    elif lifted := [f"{SYSTEM}.{s.key}" for s in settings if s.origin is Origin.LIFTED]:
        yield (
            f"The run did not wait for its data as the default of {listed(lifted)} would have it, "
            "and does not show how fast the data could come. So that limit is left out, and a "
            "gain is the most to expect."
        )
    elif rates := [s.name for s in settings if (s.key, s.origin) == (Key.MB_PER_S, Origin.TRAFFIC)]:
        yield (
            f"What lies behind {listed(rates)} is no faster than in this run. That rate was taken "
            "from the run, so the check above does not test it."
        )
    elif any(each.origin is Origin.DEFAULT for each in settings):
        yield (
            "DDR has the device's default limits, which this run does not test. A prediction in "
            "which the supply is the limit rests on them."
        )
    if any(each.name == SYSTEM for each in settings) and inputs.design.clock_mhz is None:
        mhz = defaults(device_of(inputs.design.geometry))["clock_mhz"].value
        yield f"The array runs at {mhz:,.0f} MHz, for MB/s and ns. --clock-mhz states another."


def _stated_limits(inputs: Inputs) -> Iterator[Setting]:
    """Those of a design file's `[system]` table that the user has not replaced."""
    stated = asdict(inputs.design.system) if inputs.design.system else {}
    for key, value in stated.items():
        if value is not None and inputs.given(SYSTEM, Key(key)) is None:
            yield Setting(SYSTEM, Key(key), value, Origin.DESIGN_FILE)


def _limits_that_apply(inputs: Inputs) -> Iterator[Key]:
    """The machine's limits that this design's ports can meet."""
    ports = [name for name in inputs.stated[Key.TASKS] if not inputs.given(name, Key.MB_PER_S)]
    if any(inputs.value(name, Key.ROW_BYTES) for name in ports):
        yield Key.ROW_NS
    if inputs.stated[Key.TASKS]:
        yield Key.DDR_MB_PER_S
    if any((inputs.value(name, Key.TASKS) or 1) > 1 for name in ports):
        yield Key.TASK_CYCLES


def _fitted(inputs: Inputs, keys: list[Key], period: float, analysis: Analysis) -> Inputs:
    modelled = _period(inputs)
    # A run whose cores set the pace shows only that its supply is fast enough, and not how fast.
    if analysis.verdict.kind in (Limit.COMPUTE, Limit.MEMORY_CONFLICT):
        beaten = modelled > period * (1 + _WORTH_FITTING) or _supply_binds(inputs, modelled)
        if beaten and (lifted := _lifted(inputs, keys, period)):
            return lifted
    if abs(modelled / period - 1) <= _WORTH_FITTING:
        return inputs
    if modelled < period and not _only_the_supply_is_unknown(inputs):
        return inputs
    layout = build(inputs).layout
    links = (demands.link_cycles(layout, link) for link in layout.links)
    if demands.ddr_cycles(layout) > max(links, default=0):
        keys = sorted(keys, key=lambda key: key is not Key.DDR_MB_PER_S)
    for key in keys:
        if setting := _fit(inputs, key, modelled, period):
            return inputs.having([setting])
    if modelled > period and len(keys) > 1:
        # A faster machine may beat several of the defaults, each of which then hides the others.
        rest = [_setting(key, _extreme(inputs, key, slower=False)) for key in keys[1:]]
        relaxed = inputs.having(rest)
        if setting := _fit(relaxed, keys[0], _period(relaxed), period):
            return relaxed.having([setting])
    if modelled < period and analysis.verdict.kind is Limit.OUTSIDE:
        return inputs.having(_measured_supply(inputs, period, analysis.verdict.subject))
    return inputs


def _lifted(inputs: Inputs, keys: list[Key], period: float) -> Inputs | None:
    """Without the fewest limits that let the cores set the pace; None if they are not the cause."""
    free = [
        Setting(SYSTEM, key, RANGES[key][1 if key is Key.DDR_MB_PER_S else 0], Origin.LIFTED)
        for key in keys
    ]
    for trial in (*(inputs.having([each]) for each in free), inputs.having(free)):
        if not _supply_binds(trial, period) and _period(trial) <= period * (1 + _WORTH_FITTING):
            return trial
    return None


def _supply_binds(inputs: Inputs, period: float) -> bool:
    return any(SYSTEM in part for part in binding_parts(build(inputs), _NEARLY * period))


def _only_the_supply_is_unknown(inputs: Inputs) -> bool:
    """Whether the cores' waits can have no other cause that the model lacks."""
    design = inputs.design
    guessed = any(each.origin is Origin.ASSUMED for each in inputs.settings.values())
    ends = (end for kernel in inputs.kernels for end in inputs.flow.ends(kernel))
    buffers_only = all(end.point.access is Access.BUFFER for end in ends)
    return buffers_only and not guessed and all(p.kind is PortKind.GMIO for p in design.ports)


def _fit(inputs: Inputs, key: Key, modelled: float, period: float) -> Setting | None:
    """The value nearest to the default that gives `period`; None if no machine has one."""
    slower = modelled < period
    target = period * (1 - _CLOSE if slower else 1 + _CLOSE)
    extreme = _extreme(inputs, key, slower=slower)
    near = inputs.value(SYSTEM, key) or 0, modelled
    far = extreme, _period(inputs.having([_setting(key, extreme)]))
    if (far[1] < target) == slower:
        return None
    for step in range(_MOST_STEPS):
        # The period bends where the limit starts to bind, which stalls interpolation alone.
        share = 0.5 if step % 2 else (target - near[1]) / (far[1] - near[1])
        value = near[0] + share * (far[0] - near[0])
        found = _period(inputs.having([_setting(key, value)]))
        if abs(found / target - 1) <= _CLOSE:
            break
        if (found < target) == slower:
            near = value, found
        else:
            far = value, found
    return _setting(key, value)


def _extreme(inputs: Inputs, key: Key, *, slower: bool) -> float:
    """The limit of the slowest, or else the fastest, machine that is taken to exist."""
    known = defaults(device_of(inputs.design.geometry))[key]
    is_rate = key is Key.DDR_MB_PER_S
    return known.low / _BEYOND_RANGE if slower == is_rate else known.high * _BEYOND_RANGE


def _setting(key: Key, value: float) -> Setting:
    return Setting(SYSTEM, key, round(value, 1 if key is Key.ROW_NS else 0), Origin.CALIBRATED)


def _measured_supply(inputs: Inputs, period: float, subject: str | None) -> Iterator[Setting]:
    """The rate of the port that the verdict names or, if it names none, of each input."""
    flow = inputs.flow
    ports = [port for port in flow.design.ports if port.name == subject]
    ports = ports or [port for port in flow.design.ports if port.direction is Direction.INPUT]
    mhz = build(inputs).layout.clock_mhz
    for port in ports:
        volume = sum(inputs.volumes.get(end.connection.name, 0) for end in flow.ends(port.name))
        rate = round(volume / inputs.periods / period * mhz, 1)
        if rate >= RANGES[Key.MB_PER_S][0] and inputs.given(port.name, Key.MB_PER_S) is None:
            yield Setting(port.name, Key.MB_PER_S, rate, Origin.TRAFFIC)


def _period(inputs: Inputs) -> float:
    model = build(inputs)
    period = period_of(model, simulate(model))
    if period is None:
        raise _DeadlockError
    return period
