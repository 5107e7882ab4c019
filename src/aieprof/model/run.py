"""Profiles a design on the timing model, and writes the run folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aieprof.design.structure import Design
from aieprof.device.run_folder import write_pass
from aieprof.errors import InputError
from aieprof.formats.manifest import Pass
from aieprof.formats.run_layout import PROFILE_FOLDER, WORK_FOLDER
from aieprof.formats.simulator.profile_writer import write_function_profiles
from aieprof.formats.vitis.work_folder import write_work_folder
from aieprof.model.activity import RunOutcome
from aieprof.model.caveats import caveats, without_undeclared
from aieprof.model.default_passes import PlannedPass, default_passes, most_traced_cycles
from aieprof.model.designs.catalog import NAMES, design_path
from aieprof.model.engine.array import Engine
from aieprof.model.function_profile import core_totals
from aieprof.model.hardware.array import ModelArray
from aieprof.model.hardware.packets import check_frames
from aieprof.model.recorder import HUNG, Recorder, last_cycle
from aieprof.model.run_folder import manifest_of, new_model_run
from aieprof.model.spec.schema import Spec
from aieprof.model.trace_size import fewest_frames
from aieprof.notices import Notice
from aieprof.progress import Progress, no_progress
from aieprof.settings.planning import plan_from_ini
from aieprof.settings.source import IniFile

_FEWEST_SAMPLES, _MOST_SAMPLES = 16, 64
_READINGS_PER_PASS = 20_000
_LONGEST_INTERVAL = 1 << 30
"""Well inside the 32 bits of a counter, so that no wrap goes unseen."""


@dataclass(frozen=True, slots=True)
class ModelRun:
    design: Design
    outcome: RunOutcome
    passes: tuple[Pass, ...]
    notices: tuple[Notice, ...]
    """About the design, the settings and the data. The last kind is also in the run folder."""


def find_design(design: str | os.PathLike[str]) -> Path:
    """The design file at this path, or else the packaged design of this name."""
    path = Path(design)
    if path.is_file():
        return path
    if str(design) in NAMES:
        return design_path(str(design))
    cause = "it is a folder" if path.is_dir() else "there is no such file"
    raise InputError(path, cause, f"Name a design.toml, or one of {', '.join(NAMES)}.")


def run_design(
    spec: Spec,
    folder: Path,
    inis: Sequence[IniFile] = (),
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> ModelRun:
    """Run one pass for each of `inis`, or those that suit the design if there are none."""
    with new_model_run(folder, force=force) as run:
        engine = Engine(spec)
        engine.check_size(spec.iterations, 0)
        design = engine.design
        plans, notices = _given_plans(inis, design) if inis else (default_passes(engine.layout), [])
        plans = [each._replace(plan=without_undeclared(each.plan, engine.layout)) for each in plans]
        for _, plan in plans:
            check_frames(list(fewest_frames(engine.layout, plan)))
        # The model is deterministic, so every pass can watch the same execution.
        recorders = [
            Recorder(ModelArray(engine, ecc_scrubbing=bool(inis)), design, plan)
            for _, plan in plans
        ]
        start = max(recorder.array.now for recorder in recorders) + 1
        outcome = engine.run(spec.iterations, at=start, progress=progress)
        end = last_cycle(outcome) if outcome.deadlock else engine.end(outcome.end).end
        passes = tuple(
            Pass(f"pass-{number}" if len(plans) > 1 else ".", description)
            for number, (description, _) in enumerate(plans, 1)
        )
        lasting = caveats(engine, [plan for _, plan in plans]) if inis else []
        for done, each in enumerate(passes):
            progress("Recording", done, len(passes))
            recorder = recorders.pop(0)  # which frees each pass's signals in turn
            recorder.array.extend_horizon(end)
            if inis:
                recorder.run_until(end)
            else:
                lasting += _run_default_pass(recorder, design, outcome, end)
            recording = recorder.finish()
            lasting += recording.notices
            write_pass(run.partial / each.folder, recording, force=False)
        _write_beside_passes(run.partial, engine, end)
        hung = [HUNG] if outcome.deadlock else []
        run.commit(manifest_of(design, [*hung, *lasting], passes))
    return ModelRun(design, outcome, passes, (*engine.notices, *notices, *lasting, *run.notices))


def _given_plans(inis: Sequence[IniFile], design: Design) -> tuple[list[PlannedPass], list[Notice]]:
    plans, notices = [], []
    for ini in inis:
        plan, remarks = plan_from_ini(ini, design)
        if not plan.modules:
            causes = "".join(f"{each.message} " for each in remarks[:1])
            remedy = f"{causes}Run `aieprof check` on it, or leave out --ini."
            raise InputError(ini.name, "it selects nothing in this design", remedy)
        plans.append(PlannedPass(Path(ini.name).name, plan))
        notices += remarks
    return plans, notices


def _run_default_pass(
    recorder: Recorder, design: Design, outcome: RunOutcome, end: int
) -> list[Notice]:
    traced = most_traced_cycles(design)
    if not recorder.counters and traced < end:
        recorder.array.extend_horizon(traced)
        recorder.run_until(traced)
        message = f"The trace covers the first {traced:,} cycles. The counters cover all {end:,}."
        return [Notice.info("trace-shortened", message)]
    # The wait after a deadlock must not thin out the samples of what led to it.
    for until in (outcome.end, end) if outcome.deadlock else (end,):
        recorder.interval_cycles = _suitable_interval(until - recorder.array.now, recorder.counters)
        recorder.run_until(until)
    return []


def _suitable_interval(cycles: int, counters: int) -> int:
    samples = min(max(_READINGS_PER_PASS // max(counters, 1), _FEWEST_SAMPLES), _MOST_SAMPLES)
    return min(-(-cycles // samples), _LONGEST_INTERVAL)


def _write_beside_passes(folder: Path, engine: Engine, end: int) -> None:
    design = engine.design
    write_work_folder(design, folder / WORK_FOLDER, force=False)
    (folder / PROFILE_FOLDER).mkdir()
    cores = (core_totals(engine, tile, end) for tile in design.programs)
    write_function_profiles(folder / PROFILE_FOLDER, cores, design.geometry)
