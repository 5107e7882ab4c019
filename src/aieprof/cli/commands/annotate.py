"""`aieprof annotate`: looks inside the kernels."""

import shlex
from pathlib import Path

import click

from aieprof.cli.loading import force_option, parse_tile, paths_argument
from aieprof.cli.output import (
    FILE_WIDTH,
    choose_format,
    deliver,
    output_options,
    terminal_width,
)
from aieprof.cli.progress_bar import progress_bar
from aieprof.files import check_writable

_FORMATS = {".txt": "text", ".json": "json", ".html": "html"}
_PATH = click.Path(path_type=Path)


@click.command("annotate")
@paths_argument
@click.option("--kernel", metavar="NAME", help="Only this function, or this instance in the graph.")
@click.option(
    "--source", multiple=True, type=_PATH, metavar="DIR", help="Look for sources here. Repeatable."
)
@click.option(
    "--tile", "tiles", multiple=True, metavar="COLUMN,ROW", help="Only this tile. Repeatable."
)
@click.option("--design", type=_PATH, help="The build, if it is not among or beside the paths.")
@click.option("--generation", metavar="NAME", help="For an event-PC trace, as in report.")
@click.option("--slots", multiple=True, metavar="EVENT,...", help="Likewise.")
# A report repeats its own options in the command that it suggests.
@click.option("--clock-mhz", "--element-type", multiple=True, hidden=True, expose_value=False)
@click.option("--bundles", is_flag=True, help="Also list each bundle with its cycles and lines.")
@click.option("--all", "everything", is_flag=True, help="In text, show every kernel and row.")
@output_options(_FORMATS)
@force_option
def command(
    paths: tuple[Path, ...],
    kernel: str | None,
    source: tuple[Path, ...],
    tiles: tuple[str, ...],
    design: Path | None,
    generation: str | None,
    slots: tuple[str, ...],
    bundles: bool,
    everything: bool,
    format_name: str | None,
    output: Path | None,
    force: bool,
) -> None:
    """Show a kernel's loops, stalls and source lines, and what holds each loop back.

    Each PATH is a Work, .prj or simulator folder, or any of a core's ELF, listing, llvm-objdump
    text, compiler log, instruction profile, event-PC trace and sources.

    \b
    Examples:
      aieprof annotate Work aiesimulator_output --kernel fir
      aieprof annotate Work --tile 24,1 --bundles
      aieprof annotate build/aie.mlir.prj kernel.objdump -o kernels.html
    """
    from aieprof.annotating import annotate

    format_name = choose_format(format_name, output, _FORMATS)
    if output:
        check_writable(output, force=force)
    with progress_bar() as progress:
        annotation = annotate(
            *paths,
            kernel=kernel,
            source=source,
            tiles=[parse_tile(text) for text in tiles],
            design=design,
            generation=generation,
            slots=slots,
            progress=progress,
        )
    if format_name == "json":
        from aieprof.report.annotation.json_report import annotation_document
        from aieprof.report.json_rows import json_text

        text = json_text(annotation_document(annotation, bundles=bundles))
    elif format_name == "html":
        from aieprof.report.annotation.html import render_html

        text = render_html(annotation, shlex.join(map(str, paths)))
    else:
        from aieprof.report.annotation.text import render_text
        from aieprof.report.text.page import Page

        width = FILE_WIDTH if output else terminal_width()
        page = Page(width, everything=everything, colour=output is None)
        text = render_text(annotation, page, bundles=bundles)
    deliver(text, output, force=force)
