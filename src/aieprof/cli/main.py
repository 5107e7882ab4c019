"""The `aieprof` program: finds the command, runs it, and turns errors into exit status 2."""

import atexit
import errno
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from aieprof.cli import commands
from aieprof.errors import AieprofError
from aieprof.files import protecting_inputs
from aieprof.report.terminal import printable

_KEPT_BYTES = 16 << 20
_OUT_OF_MEMORY = (
    "There is not enough memory for this. Give it fewer or shorter captures, or run it on a "
    "machine with more memory."
)


class _UnusableInputError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AieprofError as error:
            raise _UnusableInputError(printable(str(error))) from error
        except MemoryError:
            raise _UnusableInputError(_OUT_OF_MEMORY) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when a pipe's reader has gone
            place = f"{error.filename}: " if error.filename else ""
            raise _UnusableInputError(printable(f"{place}{error.strerror or error}.")) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aieprof")
@click.pass_context
def cli(context: click.Context) -> None:
    """The open profiler for AMD AI Engine arrays (Versal and Ryzen AI NPUs).

    \b
    Examples:
      aieprof demo
      aieprof report trace.txt --design aie.mlir
    """
    # The XSDB server lasts for many commands, and each may update what an earlier one read.
    if context.invoked_subcommand != "tcl":
        context.with_resource(protecting_inputs())
    # A report's millions of rows hold no cycles, so searching them frees nothing.
    if context.invoked_subcommand == "report" and gc.isenabled():
        gc.disable()
        context.call_on_close(gc.enable)


def main() -> None:
    # The default makes the collector search the imported modules over and over, and again at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    _import_numpy_without_blas_threads()
    _keep_freed_memory()
    _make_printing_safe()
    cli(prog_name="aieprof")


def _keep_freed_memory() -> None:
    """Else each chunk's arrays go back to the system, and are faulted in again for the next.

    glibc keeps up to twice the largest block that was ever freed: mallopt(3), M_MMAP_THRESHOLD.
    """
    bytes(_KEPT_BYTES // 2)


def _make_printing_safe() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr is None:  # as under pythonw, or after 2>&-
        sys.stderr = io.StringIO()


def _import_numpy_without_blas_threads() -> None:
    """Nothing here uses BLAS, and starting its threads costs more than a small report."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        importlib.import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]  # a recorded host program must not inherit it
