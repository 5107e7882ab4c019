"""Every number that an estimate rests on, with its origin and, if it is uncertain, its range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aieprof.analysis.estimate.design_file import FileInputs
from aieprof.analysis.estimate.from_build import schedule_of
from aieprof.analysis.kernels.rows import EstimateRow
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.inputs import SYSTEM, Key, Origin, Setting

ITERATIONS = "iterations"
_WITH_MEMORY_STALLS = 1.1
"""A schedule holds no stall. On the Strix captures, memory stalls add 3% to 7% to a kernel."""
_PORT_KEYS = (Key.ROW_BYTES, Key.PITCH_BYTES, Key.TASKS)


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    key: str
    value: float
    origin: Origin
    low: float
    high: float
    source: str | None = None
    """For a default, the measurement that it comes from."""


def listed_inputs(
    model: Model, schedules: Sequence[EstimateRow], clock: Origin, iterations: Origin
) -> list[Input]:
    """The last two say where the clock and the number of iterations came from."""
    inputs = model.inputs
    settings = [
        setting
        for setting in inputs.settings.values()
        if setting.name != SYSTEM
        if not (setting.key is Key.BYTES and setting.origin is Origin.DESIGN_FILE)
    ]
    return [
        *_system(model, clock),
        _exact(SYSTEM, ITERATIONS, model.spec.iterations, iterations),
        *(_of_setting(setting, model, schedules) for setting in settings),
        *_layouts_in_ddr(
            model, Origin.DESIGN_FILE if isinstance(inputs, FileInputs) else Origin.BUILD
        ),
    ]


def _exact(name: str, key: str, value: float, origin: Origin) -> Input:
    return Input(name, key, value, origin, value, value)


def _system(model: Model, clock: Origin) -> Iterator[Input]:
    """Those of the machine's limits that the design can meet."""
    layout, ports = model.layout, model.spec.ports.values()
    matters = {
        Key.CLOCK_MHZ: True,
        Key.DDR_MB_PER_S: bool(layout.gmio_ends),
        Key.LAUNCH_US: layout.system.launch_us > 0,
        Key.ROW_NS: any(port.strided_row_bytes for port in ports),
        Key.TASK_CYCLES: any(port.tasks > 1 for port in ports),
    }
    for key, default in layout.system_defaults.items():
        if setting := model.inputs.settings.get((SYSTEM, Key(key))):
            yield _exact(SYSTEM, key, setting.value, setting.origin)
        elif key == Key.CLOCK_MHZ and clock is not Origin.DEFAULT:
            yield _exact(SYSTEM, key, layout.clock_mhz, clock)
        elif matters[Key(key)]:
            value, low, high, source = default
            yield Input(SYSTEM, key, value, Origin.DEFAULT, low, high, source)


def _of_setting(setting: Setting, model: Model, schedules: Sequence[EstimateRow]) -> Input:
    name, key, value = setting.name, setting.key, setting.value
    if setting.origin is not Origin.SCHEDULE:
        return _exact(name, key, value, setting.origin)
    row = schedule_of(model.inputs.kernels[name], schedules)
    low = row.min_cycles if row and row.min_cycles else value
    stalls_known = model.inputs.given(name, Key.MEMORY_STALL) is not None
    high = value if stalls_known else round(value * _WITH_MEMORY_STALLS)
    return Input(name, key, value, setting.origin, low, high)


def _layouts_in_ddr(model: Model, origin: Origin) -> Iterator[Input]:
    inputs = model.inputs
    for key in _PORT_KEYS:
        for name, value in inputs.stated[key].items():
            if value and value > 1 and inputs.given(name, key) is None:
                yield _exact(name, key, value, origin)
