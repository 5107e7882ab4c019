"""The bar shows long work on a terminal, and nothing otherwise."""

import io
import sys
import time

import pytest

from aieprof.cli import progress_bar as module
from aieprof.cli.progress_bar import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def terminal(monkeypatch):
    """Returns a function, since pytest replaces stderr again once the fixtures are set up."""

    def attach(quiet_seconds):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(module, "_QUIET_SECONDS", quiet_seconds)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return attach


def test_work_that_reports_nothing_is_shown_by_its_name(terminal):
    screen = terminal(quiet_seconds=0)
    deadline = time.monotonic() + 30
    with progress_bar("Analysing"):
        while "Analysing" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "Analysing" in screen.getvalue()


def test_work_that_reports_is_shown_with_its_share(terminal):
    screen = terminal(quiet_seconds=-1)
    with progress_bar() as progress:
        progress("Decoding", 1, 4)
    assert "Decoding" in screen.getvalue()
    assert "25%" in screen.getvalue()


def test_short_work_shows_nothing(terminal):
    screen = terminal(quiet_seconds=60)
    with progress_bar("Reading") as progress:
        progress("Decoding", 1, 4)
    assert not screen.getvalue()
