"""What `check`, `plan` and `metrics` share: their options, and reading the design."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from aieprof.cli.output import deliver, show_notices
from aieprof.design.structure import Design
from aieprof.notices import Notice, cautions
from aieprof.report.terminal import printable

if TYPE_CHECKING:
    from aieprof.settings.releases import Release

DESIGN_HELP = "The Work folder, its aie_control_config.json, a run folder, MLIR or a design.toml."

format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="Default: text.",
)

xrt_version_option = click.option(
    "--xrt-version",
    metavar="RELEASE",
    help="The board's XRT, as in 2023.2 or 2.16. Default: the one that the files show, or else "
    "the newest.",
)


def read_release(stated: str | None, design: Path | None, beside: Sequence[Path] = ()) -> "Release":
    """The release that `--xrt-version` states, or else the one that the files show."""
    from aieprof.formats.xrt_release import find_release
    from aieprof.settings.releases import Release, release_name

    return find_release(design, beside) if stated is None else Release(release_name(stated))


def read_design(path: Path) -> Design:
    if path.suffix.lower() == ".toml":
        from aieprof.model.spec.layout import lay_out
        from aieprof.model.spec.loading import load_spec

        return lay_out(load_spec(path)).design
    from aieprof.formats.design_files import load_design

    notices: list[Notice] = []
    design = load_design(path, notices)
    # Infos tell of missing symbols and connections, which settings can do without.
    show_notices(cautions(notices))
    return design


def print_lines(lines: Iterable[str]) -> None:
    deliver("".join(f"{printable(line)}\n" for line in lines), None, force=False)
