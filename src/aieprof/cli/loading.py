"""The arguments by which several commands name a run, and loading it with them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aieprof.arch.generations import Tile
from aieprof.cli.progress_bar import progress_bar
from aieprof.errors import AieprofError, InputError

if TYPE_CHECKING:
    from aieprof.profile.profile import Clock, Profile

_MICROSECONDS = {"ns": 1e-3, "us": 1, "µs": 1, "ms": 1e3, "s": 1e6}
_MOMENT = re.compile(r"(\d{1,19}(?:\.\d{1,12})?(?:e\d)?)\s*(cycles?|ns|us|µs|ms|s)?")
_THOUSANDS = re.compile(r"[,_](?=\d{3}(?!\d))")

_Command = Callable[..., None]


@dataclass(frozen=True)
class ReadingOptions:
    """How to read a run: what its files do not say, and which part of it is wanted."""

    design: Path | None = None
    clock_mhz: float | None = None
    generation: str | None = None
    slots: tuple[str, ...] = ()
    element_type: str | None = None
    start: str | None = None
    end: str | None = None
    tiles: tuple[str, ...] = ()

    def load(self, *paths: Path) -> "Profile":
        from aieprof.formats.loading import load
        from aieprof.profile.narrow import narrow

        tiles = [parse_tile(text) for text in self.tiles]
        for path in paths:
            if path.suffix.lower() == ".json":
                _refuse_saved_report(path)
        with progress_bar("Reading") as progress:
            profile = load(
                *paths,
                design=self.design,
                clock_mhz=self.clock_mhz,
                generation=self.generation,
                slots=self.slots,
                element_type=self.element_type,
                progress=progress,
            )
        start = _cycle("--from", self.start, profile.clock)
        return narrow(profile, start, _cycle("--to", self.end, profile.clock), tiles)


paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
force_option = click.option("--force", is_flag=True, help="Overwrite what exists.")

_OPTIONS = (
    click.option(
        "--design",
        type=click.Path(path_type=Path),
        help="The Work folder, or the MLIR or insts file. Default: the one beside the run.",
    ),
    click.option("--clock-mhz", type=float, metavar="MHZ", help="The array's clock."),
    click.option(
        "--generation", metavar="NAME", help="aie, aie-ml (npu1), aie2p (npu2) or aie2ps."
    ),
    click.option(
        "--slots",
        multiple=True,
        metavar="[MODULE=]EVENT,...",
        help="Events in slot order, for a trace with no configuration. The module is the core "
        "unless named. Repeat for other modules.",
    ),
    click.option(
        "--element-type", metavar="TYPE", help="The values in PLIO files, such as int32 or cint16."
    ),
    click.option(
        "--from", "start", metavar="WHEN", help="Start at this cycle, or at a time such as 20us."
    ),
    click.option("--to", "end", metavar="WHEN", help="End before this cycle or time."),
    click.option(
        "--tile", "tiles", multiple=True, metavar="COLUMN,ROW", help="Only this tile. Repeatable."
    ),
)


def reading_options(command: _Command) -> _Command:
    """Adds the `ReadingOptions` to a command, which gets them as its `reading` argument."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        reading = ReadingOptions(
            **{each.name: arguments.pop(each.name) for each in fields(ReadingOptions)}
        )
        command(reading=reading, **arguments)

    decorated: _Command = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _refuse_saved_report(path: Path) -> None:
    from aieprof.report.saved import is_saved_report

    if is_saved_report(path):
        remedy = "Name the run that it was made from. Only `aieprof diff` reads saved reports."
        raise InputError(path, "it is a saved report, which holds totals and no capture", remedy)


def parse_tile(text: str) -> Tile:
    match = re.fullmatch(r"[({\[]?\s*(\d{1,4})\s*[,:_ ]\s*(\d{1,4})\s*[)}\]]?", text.strip())
    if not match:
        raise AieprofError(f"--tile {text!r} is not a tile. Give its column and row, as in 1,2.")
    return Tile(int(match[1]), int(match[2]))


def _cycle(option: str, text: str | None, clock: "Clock | None") -> int | None:
    if text is None:
        return None
    match = _MOMENT.fullmatch(_THOUSANDS.sub("", text.strip().lower()))
    if not match:
        raise AieprofError(
            f"{option} {text!r} is neither a cycle, as in 5000, nor a time, as in 4us."
        )
    if match[2] not in _MICROSECONDS:
        return int(match[1]) if match[1].isdigit() else round(float(match[1]))
    if clock is None:
        raise AieprofError(f"{option} {text} needs the clock. Pass --clock-mhz, or give cycles.")
    return round(float(match[1]) * _MICROSECONDS[match[2]] * clock.mhz)
