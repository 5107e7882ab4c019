"""`aieprof demo`: run a packaged design on the timing model, and report on it."""

from pathlib import Path

import click

from aieprof.cli.loading import ReadingOptions
from aieprof.cli.model_runs import run_on_model
from aieprof.cli.output import command_line, show_notices, terminal_width
from aieprof.cli.reporting import report, run_arguments
from aieprof.files import unused_name
from aieprof.model.designs.catalog import NAMES, design_path
from aieprof.report.terminal import paragraph, printable


@click.command("demo", epilog="\n".join(["\b", "Designs:", *(f"  {name}" for name in NAMES)]))
@click.argument("name", default=NAMES[0])
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The run folder to write. Default: a new one named aieprof-demo.",
)
@click.option("--list", "listing", is_flag=True, help="Describe the designs, and run none.")
@click.option("--force", is_flag=True, help="Replace an earlier demo in DIR.")
def command(name: str, output: Path | None, listing: bool, force: bool) -> None:
    """Try aieprof on a packaged design, with no board.

    It runs the design on the timing model and reports on the run. The folder also gets
    report.html, and the design.toml for you to change and run again.

    \b
    Examples:
      aieprof demo
      aieprof demo normalization-v4 -o v4
    """
    if listing:
        _list_designs()
        return
    from aieprof.formats.new_run import add_to_run
    from aieprof.formats.run_layout import DESIGN_NAME, PAGE_NAME
    from aieprof.model.run_folder import new_model_run

    text = design_path(name).read_text("utf-8")
    folder = output or unused_name(Path("aieprof-demo"))
    copy, page = folder / DESIGN_NAME, folder / PAGE_NAME
    with new_model_run(folder, (DESIGN_NAME, PAGE_NAME), force=force) as trial:
        show_notices(trial.notices)  # It is entered only for its checks of these two names.
    click.echo(run_on_model(name, (), folder, force=force) + "\n", err=True)
    report([folder], ReadingOptions())
    show_notices(add_to_run(folder, {DESIGN_NAME: text, PAGE_NAME: _html_report(folder)}))
    click.echo(printable(f"\nFor the array and the timeline, open in a browser:\n  {page}"))
    rerun = command_line("aieprof", "run", copy, "-o", f"{folder}-changed")
    click.echo(printable(f"To try a change, edit the design and run it:\n  {rerun}"))
    click.echo("For other designs: aieprof demo --list")


def _html_report(folder: Path) -> str:
    from aieprof.analysis.analyze import analyze
    from aieprof.report.html.render import render_html

    reading = ReadingOptions()
    return render_html(analyze(reading.load(folder)), run_arguments([folder], reading))


def _list_designs() -> None:
    column = max(map(len, NAMES)) + 2
    for name in NAMES:
        title = design_path(name).read_text("utf-8").partition("\n")[0].lstrip("# ")
        click.echo("\n".join(paragraph(title, terminal_width(), first=name.ljust(column))))
    click.echo("\nNext: aieprof demo NAME")
