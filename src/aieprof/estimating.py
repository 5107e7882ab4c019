"""`aieprof.estimate`: reads a design file or a build, and asks the timing model."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from shlex import quote

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit, Verdict
from aieprof.analysis.estimate import sweep as sweeps
from aieprof.analysis.estimate.design_file import file_inputs
from aieprof.analysis.estimate.estimate import Estimate, estimate_model
from aieprof.analysis.estimate.from_build import MissingInputsError, build_inputs
from aieprof.analysis.estimate.listed_inputs import listed_inputs
from aieprof.analysis.kernels.rows import EstimateRow
from aieprof.analysis.single_pass.missing_profiles import PROFILES, build_alone
from aieprof.analysis.whatif.build import build
from aieprof.analysis.whatif.changes import RANGES, settings_of
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.model.designs.catalog import NAMES, design_path
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.loading import load_spec
from aieprof.model.spec.schema import MAX_ITERATIONS
from aieprof.notices import Notice
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.progress import Progress, no_progress

_ARRAY_CLOCK = re.compile(
    r"(?:system\.)?clock_mhz\s*=\s*([0-9]+(?:[,_][0-9]{3})?(?:\.[0-9]+)?)", re.IGNORECASE
)
"""As the table of inputs names it. A PLIO's clock needs the PLIO's name."""
_CLOCK_ORIGINS = {
    Origin.GIVEN: "--clock-mhz",
    Origin.DESIGN_FILE: "the design file",
    Origin.BUILD: "the design",
    Origin.DEFAULT: "the device's default",
}


@dataclass(frozen=True)
class _Reading:
    """A design as the model's inputs, and where its clock and its iterations came from."""

    inputs: Inputs
    design: Design
    clock: Origin
    iterations: Origin
    schedules: Sequence[EstimateRow] = ()
    notices: Sequence[Notice] = ()


def estimate(
    design: str | PathLike[str],
    *changes: str,
    assume: str | Iterable[str] = (),
    sweep: str | Iterable[str] = (),
    clock_mhz: float | None = None,
    iterations: int | None = None,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> Estimate:
    """The period, the run's time and the limit that the timing model expects of a design.

    Args:
        design: A design file, MLIR, a `.prj` folder, a `Work` folder or `libadf.a`.
        changes: Such as `"fir.cycles=200"` or `"ddr_mb_per_s=30000"`.
        assume: What the files do not state, in the same form.
        sweep: Lists of values, such as `"fir.cycles=100,200"`. Every combination is estimated.
        clock_mhz: The array's clock, in place of the design's or the device's default.
        iterations: Of one launch, in place of the design's.
        executor: What runs a sweep. Default: this process or, if that is slow, a process pool.
        progress: Called with a task's name, the units done and the units in all.

    Raises:
        AieprofError: If the design cannot be modelled, or lacks a number. The message names it.
    """
    _check_range("--iterations", iterations, MAX_ITERATIONS)
    assume, sweep = (
        [texts] if isinstance(texts, str) else list(texts) for texts in (assume, sweep)
    )
    assume, clock_mhz = _without_clock(assume, clock_mhz)
    settings, clock_mhz = _without_clock(changes, clock_mhz)
    _check_range("--clock-mhz", clock_mhz, RANGES[Key.CLOCK_MHZ][1])
    path = Path(design)
    if not path.exists() and str(design) in NAMES:
        path = design_path(str(design))
    read = _read_design_file if path.suffix.lower() == ".toml" else _read_build
    reading = read(path, assume, clock_mhz, iterations)
    inputs = reading.inputs.having(settings_of(settings, reading.inputs))
    result = _estimate(replace(reading, inputs=inputs))
    if sweep:
        return replace(result, sweep=tuple(sweeps.sweep(inputs, sweep, executor, progress)))
    return result


def estimate_or_reason(analysis: Analysis, paths: Sequence[Path]) -> Analysis | Estimate:
    """The estimate of a build that was read from `paths` with no run, or a verdict on why not."""
    profile, next_step = analysis.profile, analysis.verdict.next_step
    assert profile.design is not None
    given = profile.clock.mhz if profile.clock and profile.clock.origin == "--clock-mhz" else None
    try:
        return _estimate(_of_build(profile.design, paths, analysis.notices, (), given, None))
    except MissingInputsError as error:
        cause = error.cause
        next_step = f"aieprof estimate {quote(str(paths[0]))} {error.options}"
    except AieprofError as error:
        cause = str(error)
    message = f"Nothing has run, and the build alone gives no estimate. {cause}"
    if build_alone(analysis):
        message += f" To measure it instead, add {PROFILES}."
    verdict = Verdict(Limit.UNKNOWN, None, message, next_step=next_step, basis=Basis.STATIC)
    return replace(analysis, verdict=verdict)


def _without_clock(texts: Iterable[str], mhz: float | None) -> tuple[list[str], float | None]:
    """The texts that do not set the array's clock, and the last clock that is given."""
    others = []
    for text in texts:
        if match := _ARRAY_CLOCK.fullmatch(text.strip()):
            mhz = float(match[1].replace(",", "").replace("_", ""))
        else:
            others.append(text)
    return others, mhz


def _check_range(option: str, value: float | None, most: int) -> None:
    if value is not None and not 1 <= value <= most:
        raise AieprofError(f"{option} is from 1 to {most:,}, not {value}.")


def _estimate(reading: _Reading) -> Estimate:
    model = build(reading.inputs)
    clock = Clock(model.layout.clock_mhz, _CLOCK_ORIGINS[reading.clock])
    generation = reading.design.geometry.generation
    profile = Profile(Source.MODEL, generation, clock, reading.design, tuple(reading.notices))
    inputs = listed_inputs(model, reading.schedules, reading.clock, reading.iterations)
    return estimate_model(model, inputs, profile)


def _read_design_file(
    path: Path, assume: Sequence[str], clock_mhz: float | None, iterations: int | None
) -> _Reading:
    spec = load_spec(path)
    clock = Origin.DESIGN_FILE if spec.clock_mhz else Origin.DEFAULT
    length = Origin.DESIGN_FILE if "iterations" in spec.model_fields_set else Origin.ASSUMED
    keys = {"clock_mhz": clock_mhz or spec.clock_mhz, "iterations": iterations or spec.iterations}
    inputs = file_inputs(lay_out(spec.model_copy(update=keys)))
    return _Reading(
        inputs.having(settings_of(assume, inputs, "--assume")),
        inputs.design,
        Origin.GIVEN if clock_mhz else clock,
        Origin.GIVEN if iterations else length,
    )


def _read_build(
    path: Path, assume: Sequence[str], clock_mhz: float | None, iterations: int | None
) -> _Reading:
    from aieprof.formats.design_files import load_design

    notices: list[Notice] = []
    return _of_build(load_design(path, notices), [path], notices, assume, clock_mhz, iterations)


def _of_build(
    design: Design,
    paths: Sequence[Path],
    notices: Sequence[Notice],
    assume: Sequence[str],
    clock_mhz: float | None,
    iterations: int | None,
) -> _Reading:
    schedules = _schedules(paths)
    clocked = replace(design, clock_mhz=clock_mhz or design.clock_mhz)
    inputs = build_inputs(clocked, schedules, assume, iterations)
    clock = Origin.BUILD if design.clock_mhz else Origin.DEFAULT
    length = Origin.BUILD if inputs.launch_iterations else Origin.ASSUMED
    return _Reading(
        inputs,
        design,
        Origin.GIVEN if clock_mhz else clock,
        Origin.GIVEN if iterations else length,
        schedules,
        notices,
    )


def _schedules(paths: Sequence[Path]) -> list[EstimateRow]:
    from aieprof.annotating import static_estimates

    rows = []
    for path in paths:
        try:
            rows += static_estimates(path)
        except AieprofError:
            continue  # It holds no program, so each kernel's cycles are asked for.
    return rows
