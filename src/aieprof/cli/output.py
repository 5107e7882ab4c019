"""Where a command's result goes, and in which format."""

import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import click

from aieprof.errors import AieprofError
from aieprof.files import write_text
from aieprof.notices import Notice
from aieprof.report.terminal import notice_lines, printable

FILE_WIDTH = 100
_NARROWEST, _WIDEST = 60, 160

_Command = Callable[..., None]

all_option = click.option(
    "--all", "everything", is_flag=True, help="In text, show every row of every table."
)


def terminal_width() -> int:
    return min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)


def command_line(*words: object) -> str:
    """The words, quoted for this system's shell."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(map(str, words))
    return shlex.join(map(str, words))


def output_options(by_suffix: Mapping[str, str]) -> Callable[[_Command], _Command]:
    """A decorator that adds `--format` and `-o`, as `choose_format` takes them."""
    format_option = click.option(
        "--format",
        "format_name",
        type=click.Choice(list(dict.fromkeys(by_suffix.values())), case_sensitive=False),
        help="Default: by the extension of -o, or else text.",
    )
    output_option = click.option(
        "-o", "--output", type=click.Path(path_type=Path), help="Write to this file."
    )
    return lambda command: format_option(output_option(command))


def choose_format(named: str | None, output: Path | None, by_suffix: Mapping[str, str]) -> str:
    """`--format`, or else the format that the output's extension stands for, or else text."""
    if named or output is None:
        return named or "text"
    if output.suffix.lower() not in by_suffix:
        raise AieprofError(
            f"{output}: its extension does not tell the format. Use {', '.join(by_suffix)}, "
            "or pass --format."
        )
    return by_suffix[output.suffix.lower()]


def deliver(text: str, output: Path | None, *, force: bool) -> None:
    if output is None:
        if sys.stdout is None:
            raise AieprofError("There is no standard output to print to. Name a file with -o.")
        encoding = sys.stdout.encoding or "utf-8"
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)
    else:
        write_text(output, text, force=force)
        click.echo(f"Wrote {printable(str(output))}", err=True)


def show_notices(notices: Iterable[Notice]) -> None:
    """Print notices to stderr, for commands whose result has no place for them."""
    for line in notice_lines(notices, terminal_width()):
        click.echo(line, err=True)
