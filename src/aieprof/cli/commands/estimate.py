"""`aieprof estimate`: predict a design's speed before it runs."""

from collections.abc import Sequence
from pathlib import Path

import click

from aieprof.cli.loading import force_option
from aieprof.cli.output import all_option, choose_format, command_line, output_options
from aieprof.cli.progress_bar import progress_bar
from aieprof.files import check_writable

_FORMATS = {".txt": "text", ".json": "json", ".html": "html"}
_KEYS = """\b
Keys:
  of a kernel      cycles, memory_stall, between_calls
  of a connection  count (of buffers), fifo_depth (in words), bytes
  of a PLIO        width_bits, clock_mhz, mb_per_s
  of a GMIO        row_bytes, pitch_bytes, tasks, mb_per_s
  of the system    ddr_mb_per_s, launch_us, row_ns, task_cycles, clock_mhz
Values: 200, or relative to the present one: 50%, x2, /2, +1, -20%"""


@click.command("estimate", epilog=_KEYS)
@click.argument("design")
@click.option(
    "--assume",
    multiple=True,
    metavar="NAME.KEY=VALUE",
    help="A fact that the files lack, such as a kernel's cycles. Repeatable.",
)
@click.option(
    "--set", "changes", multiple=True, metavar="NAME.KEY=VALUE", help="A change. Repeatable."
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="NAME.KEY=VALUES",
    help="Try each of 100,200,400 or of 100..800:100. Repeat for every combination.",
)
@click.option("--clock-mhz", type=float, metavar="MHZ", help="The array's clock.")
@click.option("--iterations", type=int, metavar="N", help="The iterations of one launch.")
@output_options(_FORMATS)
@all_option
@force_option
def command(
    design: str,
    assume: tuple[str, ...],
    changes: tuple[str, ...],
    sweep: tuple[str, ...],
    clock_mhz: float | None,
    iterations: int | None,
    format_name: str | None,
    output: Path | None,
    everything: bool,
    force: bool,
) -> None:
    """Predict a design's period, run time and limit, with no run.

    DESIGN is a design file, MLIR, a .prj folder, a Work folder or libadf.a. Kernel cycles come
    from the compiled code where it is at hand, and are asked for otherwise.

    \b
    Examples:
      aieprof estimate Work
      aieprof estimate aie.mlir --assume matmul.cycles=1400
      aieprof estimate design.toml --sweep fir.cycles=200..800:200 --sweep '*.count=1,2'
    """
    from aieprof.cli.estimates import show_estimate
    from aieprof.estimating import estimate

    format_name = choose_format(format_name, output, _FORMATS)
    if output:
        check_writable(output, force=force)
    with progress_bar() as progress:
        result = estimate(
            design,
            *changes,
            assume=assume,
            sweep=sweep,
            clock_mhz=clock_mhz,
            iterations=iterations,
            progress=progress,
        )
    given: dict[str, Sequence[object]] = {
        "--clock-mhz": [f"{clock_mhz:g}"] if clock_mhz else [],
        "--iterations": [iterations] if iterations else [],
        "--assume": assume,
        "--set": changes,
    }
    options = (word for option, values in given.items() for v in values for word in (option, v))
    arguments = command_line(design, *options)
    show_estimate(result, arguments, format_name, output, force=force, everything=everything)
