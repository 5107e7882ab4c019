"""A design file as `Inputs`, so that it takes the settings and the searches that a build takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from aieprof.analysis.whatif.inputs import SYSTEM, SYSTEM_KEYS, Inputs, Key, Origin, Setting
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.main_function import main_cycles
from aieprof.model.spec.schema import KernelSpec, Section, Spec, StepSpec, SystemSpec

_KERNEL_KEYS = (Key.CYCLES, Key.MEMORY_STALL, Key.BETWEEN_CALLS)


@dataclass(frozen=True)
class FileInputs(Inputs):
    """The file's own numbers are settings with the origin `DESIGN_FILE`."""

    spec: Spec = field(kw_only=True)
    in_main: Mapping[str, int] = field(kw_only=True)
    """What `main` takes for a call of each kernel, as the file stands."""

    @cached_property
    def stated(self) -> dict[Key, dict[str, float | None]]:
        stated = super().stated
        # The functions that steps call have cycles too, and every size is known.
        called = dict.fromkeys(function for function, _ in _called(self.spec))
        cycles = stated[Key.CYCLES] | called
        return stated | {Key.CYCLES: cycles, Key.BETWEEN_CALLS: dict(self.in_main), Key.BYTES: {}}

    @property
    def periods(self) -> int:
        return 1

    @property
    def launch_iterations(self) -> int:
        return self.spec.iterations

    def written_spec(self) -> Spec:
        spec = self.spec
        changes = [s for s in self.settings.values() if s.origin is not Origin.DESIGN_FILE]
        nodes = (*spec.kernels, *spec.ports, *spec.shared_buffers)
        short = {spec.qualified(name): name for name in nodes}
        for setting in changes:
            if setting.key not in (*_KERNEL_KEYS, *SYSTEM_KEYS):
                spec = _with_setting(spec, short.get(setting.name, setting.name), setting)
        changed = {(s.name, s.key): round(s.value) for s in changes if s.key in _KERNEL_KEYS}
        kernels = {
            name: self._changed_kernel(spec.qualified(name), kernel, changed)
            for name, kernel in spec.kernels.items()
            if changed
        }
        system = {key.value: self.given(SYSTEM, key) for key in SYSTEM_KEYS}
        tables = {"kernels": kernels or spec.kernels, "system": SystemSpec.model_validate(system)}
        return spec.model_copy(update={**tables, "clock_mhz": self.design.clock_mhz})

    def _changed_kernel(
        self, name: str, kernel: KernelSpec, changed: Mapping[tuple[str, Key], int]
    ) -> KernelSpec:
        keys: dict[str, object] = {"steps": _with_cycles(kernel.steps, changed)}
        if (name, Key.CYCLES) in changed or (name, Key.MEMORY_STALL) in changed:
            cycles = round(self.given(name, Key.CYCLES) or 0)
            keys["cycles"] = cycles + changed.get((name, Key.MEMORY_STALL), 0)
        elif kernel.cycles:
            keys["cycles"] = kernel.cycles + _growth(kernel.steps, changed)
        if (name, Key.MEMORY_STALL) in changed:
            keys |= {"loads": 0, "stores": 0}
        if (name, Key.BETWEEN_CALLS) in changed:
            keys["between_calls"] = changed[name, Key.BETWEEN_CALLS]
        return kernel.model_copy(update=keys)


def file_inputs(layout: Layout) -> FileInputs:
    spec = layout.spec
    in_main = {
        spec.qualified(name): main_cycles(kernel, layout.terminals[name]).total
        for name, kernel in spec.kernels.items()
    }
    inputs = FileInputs(replace(layout.design, programs={}), spec=spec, in_main=in_main)
    return inputs.having(Setting(*each, Origin.DESIGN_FILE) for each in _numbers(layout))


def _numbers(layout: Layout) -> Iterator[tuple[str, Key, float]]:
    spec = layout.spec
    for name, kernel in spec.kernels.items():
        yield spec.qualified(name), Key.CYCLES, sum(each.cycles for each in layout.calls[name][0])
        if kernel.between_calls is not None:
            yield spec.qualified(name), Key.BETWEEN_CALLS, kernel.between_calls
    yield from ((function, Key.CYCLES, cycles) for function, cycles in _called(spec))
    for name, port in spec.ports.items():
        if port.mb_per_s:
            yield spec.qualified(name), Key.MB_PER_S, port.mb_per_s
    yield from ((SYSTEM, Key(key), value) for key, value in spec.system if value is not None)
    # The graph cannot tell how often steps take an asynchronous buffer.
    for link in layout.links:
        if any(end.asynchronous for end in link.terminals):
            yield link.name, Key.BYTES, link.source.volume


def _called(spec: Spec) -> Iterator[tuple[str, int]]:
    """Each function that a step calls for a fixed time, with its cycles."""
    steps = [step for kernel in spec.kernels.values() for step in kernel.steps]
    for step in steps:
        steps += step.steps
        if step.call and isinstance(step.cycles, int):
            yield step.call, step.cycles


def _with_setting(spec: Spec, name: str, setting: Setting) -> Spec:
    section: Section = "ports"
    if setting.key in (Key.COUNT, Key.FIFO_DEPTH):
        section = "connections" if setting.name in spec.connections else "shared_buffers"
    name = setting.name if section == "connections" else name
    return spec.changed(section, name, **{setting.key.value: setting.value})


def _with_cycles(
    steps: Sequence[StepSpec], changed: Mapping[tuple[str, Key], int]
) -> tuple[StepSpec, ...]:
    def keys(step: StepSpec) -> dict[str, object]:
        cycles = step.cycles
        if step.call and isinstance(cycles, int):
            cycles += _call_growth(step, changed)
        return {"cycles": cycles, "steps": _with_cycles(step.steps, changed)}

    return tuple(step.model_copy(update=keys(step)) for step in steps)


def _growth(steps: Sequence[StepSpec], changed: Mapping[tuple[str, Key], int]) -> int:
    """How much longer the changed functions make these steps."""
    return sum(step.times * _call_growth(step, changed) for step in steps)


def _call_growth(step: StepSpec, changed: Mapping[tuple[str, Key], int]) -> int:
    if step.call and isinstance(step.cycles, int) and (step.call, Key.CYCLES) in changed:
        return changed[step.call, Key.CYCLES] - step.cycles
    return _growth(step.steps, changed)
