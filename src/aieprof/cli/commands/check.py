"""`aieprof check`: what XRT will measure with an xrt.ini, and each mistake in it."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from aieprof.cli.loading import force_option
from aieprof.cli.output import command_line, terminal_width
from aieprof.cli.settings_options import (
    DESIGN_HELP,
    format_option,
    print_lines,
    read_design,
    read_release,
    xrt_version_option,
)
from aieprof.errors import AieprofError
from aieprof.files import check_writable, edit_in_place, writing_whole
from aieprof.notices import Severity
from aieprof.report.terminal import notice_lines

if TYPE_CHECKING:
    from aieprof.design.structure import Design
    from aieprof.settings.checking import Check


@click.command("check")
@click.argument("path", metavar="XRT_INI", type=click.Path(path_type=Path))
@click.option("--design", "design_path", type=click.Path(path_type=Path), help=DESIGN_HELP)
@xrt_version_option
@format_option
@click.option("--fix", is_flag=True, help="Write a corrected file, with its comments kept.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="Where --fix writes. Default: NAME.fixed.ini beside the file.",
)
@force_option
def command(
    path: Path,
    design_path: Path | None,
    xrt_version: str | None,
    format_name: str,
    fix: bool,
    output: Path | None,
    force: bool,
) -> None:
    """Show what XRT will measure with an xrt.ini, and each mistake in it.

    The exit status is 1 if XRT would not do what was plainly meant. With --fix, it is 1 if
    something had to be left out. XRT_INI may also be XRT's JSON settings.

    \b
    Examples:
      aieprof check xrt.ini --design Work
      aieprof check xrt.ini --design Work --fix
      aieprof check xrt.ini --design Work --fix -o xrt.ini --force
    """
    from aieprof.formats.xrt_ini import ini_bytes, is_json, read_ini, with_line_ends_of
    from aieprof.report.settings.check import check_json, check_text, json_text
    from aieprof.settings.checking import check_ini
    from aieprof.settings.reading.older_releases import read_for_release

    if output and not fix:
        raise click.UsageError("-o names the file that --fix writes. Add --fix.")
    path = path / "xrt.ini" if path.is_dir() else path
    ini = read_for_release(read_ini(path), read_release(xrt_version, design_path, [path.parent]))
    output = output or path.with_name(f"{path.stem}.fixed.ini")
    # Mending an xrt.ini in place is the one case in which an output may be an input.
    in_place = force and output.is_file() and output.samefile(path) and not is_json(path)
    if fix and not in_place:
        _check_output(path, output, force)
    design = read_design(design_path) if design_path else None
    check, width = check_ini(ini, design), terminal_width()
    failed = bool(check.count(Severity.ERROR))
    with_design = f" --design {command_line(design_path)}" if design_path else ""
    with_release = f" --xrt-version {ini.release.name}" if xrt_version else ""
    fixed = None
    if fix:
        from aieprof.settings.fixing import fix_ini

        fixed = fix_ini(ini, design)
        content = with_line_ends_of(path.read_bytes(), ini_bytes(fixed.text))
        if in_place:
            edit_in_place(output, content)
        else:
            with writing_whole(output, force=force) as stream:
                stream.write(content)
        failed = not fixed.is_whole
    if format_name == "json":
        done = fixed and {"file": str(output), "notices": [*map(asdict, fixed.notices)]}
        click.echo(json_text({**check_json(check), "fix": done}), nl=False)
    elif fixed:
        step = f"Next:\n  aieprof check {command_line(output)}{with_design}{with_release}"
        lines = [*notice_lines(fixed.notices, width), f"Wrote {output}.", step]
        print_lines([*check_text(check, width), "", *lines])
    else:
        step = _next_step(check, design, command_line(path), with_design, with_release)
        print_lines([*check_text(check, width), step])
    click.get_current_context().exit(int(failed))


def _check_output(path: Path, output: Path, force: bool) -> None:
    if not force and output.is_file() and output.samefile(path):
        raise AieprofError(f"{output} already exists. To mend it in place, pass --force.")
    check_writable(output, force=force)


def _next_step(
    check: "Check", design: "Design | None", path: str, with_design: str, with_release: str
) -> str:
    from aieprof.record.no_output_causes import unmet_needs

    if check.count(Severity.ERROR):
        return f"Next:\n  aieprof check {path}{with_design}{with_release} --fix"
    if not with_design:
        again = f"aieprof check {path} --design Work{with_release}"
        return f"Next, for names, tiles and counters:\n  {again}"
    if design and check.settings.all_entries and (unmet := unmet_needs(design, [Path.cwd()])):
        return "\n".join(notice_lines(unmet, terminal_width()))
    return f"Next:\n  aieprof record --ini {path}{with_design} -o run -- ./host"
