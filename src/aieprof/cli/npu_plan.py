"""`aieprof plan` for an mlir-aie design, which sets up its own trace."""

from pathlib import Path

from aieprof.cli.output import terminal_width
from aieprof.cli.settings_options import print_lines
from aieprof.design.structure import Design
from aieprof.files import check_writable, write_text
from aieprof.formats.mlir import kinds as mlir
from aieprof.formats.reading import InputFile
from aieprof.report.settings.check import json_text
from aieprof.report.settings.npu_trace import trace_plan_files, trace_plan_json, trace_plan_text
from aieprof.settings.focus import Focus
from aieprof.settings.npu_trace import plan_trace
from aieprof.settings.questions import Question
from aieprof.settings.resources import is_npu


def sets_up_its_own_trace(design: Design) -> bool:
    origin = Path(design.origin or "")
    return is_npu(design.geometry) and origin.is_file() and mlir.claims(InputFile.at(origin))


def show_trace_plan(
    question: Question,
    design: Design,
    focus: Focus,
    output: Path | None,
    *,
    as_json: bool,
    force: bool,
) -> int:
    """Print the set-up, or write it into `output`. Returns the exit status."""
    plan = plan_trace(question, design, focus)
    paths = {}
    if output and plan.units:
        output.mkdir(parents=True, exist_ok=True)
        paths = {output / name: text for name, text in trace_plan_files(plan).items()}
    for path in paths:
        check_writable(path, force=force)
    for path, text in paths.items():
        write_text(path, text, force=force)
    if as_json:
        lines = json_text(trace_plan_json(question, plan, design.geometry.generation)).splitlines()
    else:
        lines = trace_plan_text(question, plan, terminal_width(), in_full=not output)
        lines += [f"Wrote {path}" for path in paths]
        if plan.units:
            lines += ["", "Next: build and run the design, then", "  aieprof report trace.txt"]
    print_lines(lines)
    return int(not plan.units)
