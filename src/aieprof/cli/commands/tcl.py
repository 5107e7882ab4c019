"""`aieprof tcl`: the XSDB flow."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from aieprof import xsdb

if TYPE_CHECKING:
    from aieprof.profile.profile import Profile


@click.command("tcl")
@click.option("--serve", is_flag=True, hidden=True, help="Be the Tcl file's child process.")
def command(serve: bool) -> None:
    """Print the path of the Tcl file that gives XSDB its profiling commands.

    They are aieprofile, aietrace and aiestatus, with AMD's options, and aieevent for the event
    API. Each takes -help.

    \b
    Example, in XSDB:
      connect
      targets 1
      source [exec aieprof tcl]
      aieprofile start -work-dir ./Work -tile-based-aie-metrics all:stalls
    """
    if not serve:
        click.echo(Path(xsdb.__file__).with_name("aieprof.tcl").as_posix())
        return
    from aieprof.cli.output import terminal_width
    from aieprof.report.terminal import notice_lines, printable
    from aieprof.xsdb.link import TclLink
    from aieprof.xsdb.server import Server

    link = TclLink(sys.stdin, sys.stdout, printable)
    Server(
        link, lambda notices: "\n".join(notice_lines(notices, terminal_width())), _explain
    ).serve()


def _explain(profile: "Profile") -> str:
    from aieprof.analysis.analyze import analyze
    from aieprof.cli.output import terminal_width
    from aieprof.report.text import hang, overview
    from aieprof.report.text.page import Page

    analysis, page = analyze(profile), Page(terminal_width())
    overview.verdict(analysis, page)
    hang.bystanders(analysis, page)
    overview.trust(analysis, page)
    return page.text()
