"""The result of `plan`: each pass as an xrt.ini and as XSDB commands."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.formats.xsdb_command import command_lines, status_line
from aieprof.notices import counted
from aieprof.report.settings.check import SCHEMA
from aieprof.report.terminal import notice_lines, paragraph
from aieprof.settings import keys
from aieprof.settings.passes import Passes, XrtPass
from aieprof.settings.releases import Release
from aieprof.settings.resources import is_npu


def xsdb_script(one: XrtPass, design: Design | None, work_dir: Path) -> str | None:
    """None for an NPU, and for the host's calls: XSDB can reach neither."""
    if one.settings.option(keys.STATUS) == "true":
        return f"# While the run hangs:\n{status_line(work_dir)}\n"
    if design is None or is_npu(design.geometry) or one.settings.recorders:
        return None
    kinds = [kind for kind in (Kind.TRACE, Kind.PROFILE) if one.settings.is_on(kind)]
    lines = [line for kind in kinds for line in command_lines(one.settings, kind, design, work_dir)]
    if one.traces:
        lines += ["# Once the application has ended: aietrace stop"]
    return "".join(f"{line}\n" for line in lines)


def plan_text(
    question: str,
    planned: Passes,
    design: Design | None,
    work_dir: Path,
    width: int,
    *,
    in_full: bool,
) -> list[str]:
    """Settings are not wrapped or indented, so that they can be copied."""
    passes = planned.passes
    subject = f"{question} on {design.geometry.generation.traits.title}" if design else question
    lines = [f"{subject} takes {counted(len(passes), 'pass', 'passes')}."] if passes else []
    lines += notice_lines(planned.notices, width)
    for number, one in enumerate(passes, 1):
        if in_full or number == 1:
            lines.append("")
        lines += paragraph(f"Pass {number}: {one.description}", width, indent="  ")
        if in_full:
            lines += ["", "# xrt.ini", *one.ini_text().splitlines()]
            if script := xsdb_script(one, design, work_dir):
                lines += ["", "# XSDB", *script.splitlines()]
    return lines


def plan_json(
    question: str, planned: Passes, design: Design | None, work_dir: Path, release: Release
) -> dict[str, object]:
    return {
        "schema": SCHEMA,
        "question": question,
        "generation": design and design.geometry.generation,
        "xrt_release": release.name,
        "notices": [asdict(each) for each in planned.notices],
        "passes": [
            {
                "description": one.description,
                "ini": one.ini_text(),
                "xsdb": xsdb_script(one, design, work_dir),
            }
            for one in planned.passes
        ],
    }


def plan_files(passes: Sequence[XrtPass], design: Design | None, work_dir: Path) -> dict[Path, str]:
    """By path within the output folder."""
    files = {}
    for number, one in enumerate(passes, 1):
        files[Path(f"pass-{number}", "xrt.ini")] = one.ini_text()
        if script := xsdb_script(one, design, work_dir):
            files[Path(f"pass-{number}", "xsdb.tcl")] = script
    return files
