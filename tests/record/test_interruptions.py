"""Stops `record`, `run` and `check --fix` at each step that changes a file, and runs them again."""

import json
import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from aieprof import AieprofError, load
from aieprof.record import guard, passes
from tests.folders import contents
from tests.record.support import OWN, STALLS, script, soon

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.chown", "os.truncate"}
STOPPED = 99
ONE_KERNEL = """\
version = 1
device = "vc1902"
iterations = 3
ports = { in = {}, out = {} }
kernels.k.cycles = 100
connections.input = { from = "in", to = "k", bytes = 64 }
connections.output = { from = "k", to = "out", bytes = 64 }
"""
FAULTY = b"# J\xfcrgen\n" + STALLS.replace("true", "True").encode()
TWO_PASSES = ("--ini", "stalls.ini") * 2

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it stops a forked process")


@contextmanager
def no_guard(*_):
    yield lambda _: None


def is_change(event, arguments):
    opened = event == "open" and not isinstance(arguments[0], int)
    return event in CHANGES or (opened and arguments[2] & (os.O_WRONLY | os.O_RDWR))


def restore(copy):
    """Makes the working folder hold just what the copy does."""
    for path in Path.cwd().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(copy, Path.cwd(), dirs_exist_ok=True)


def power_cuts(aieprof, words):
    """Yields in each state that the folder is in before any of the command's changes.

    A cut runs no more code, so one run that is copied as it goes stands for all of them.
    """
    copies = Path.cwd().with_name("cuts")
    copies.mkdir()
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
    else:
        try:
            sys.addaudithook(copying_into(copies))
            os._exit(aieprof(*words).exit_code)
        finally:
            os._exit(STOPPED)
    steps = sorted(int(path.name) for path in copies.iterdir())
    assert len(steps) > 2
    for step in steps:
        restore(copies / str(step))
        yield step


def copying_into(copies):
    """An audit hook that copies the working folder before each change, if its state is new."""
    here, changes, states, copying = Path.cwd(), count(), [], threading.Lock()

    def copy(event, arguments):
        if is_change(event, arguments) and not copying.locked():
            with copying:
                step, state = next(changes), (contents(here), set(here.rglob("*")))
                if state not in states:
                    states.append(state)
                    shutil.copytree(here, copies / str(step))

    return copy


def run_until(aieprof, words, step, manner):
    """Runs the command in a child that stops before its `step`-th change. True if it got there."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == STOPPED
    changes, stopped = count(), []

    def stop(event, arguments):
        if is_change(event, arguments) and next(changes) == step:
            if manner != "ctrl-c":
                os._exit(STOPPED)
            stopped.append(step)
            raise KeyboardInterrupt

    try:
        if manner == "kill":
            passes.guarded = guard.guarded
        sys.addaudithook(stop)
        aieprof(*words)
    finally:
        os._exit(STOPPED if stopped else 0)


def stops(aieprof, words, manner):
    """Yields after each stop, each from the same start: at all steps, or at a seeded few."""
    if manner == "power cut":
        yield from power_cuts(aieprof, words)
        return
    start = shutil.copytree(Path.cwd(), Path.cwd().with_name("start"))
    choice = random.Random(11)
    for step in (8 * block + choice.randrange(8) for block in count()):
        if not run_until(aieprof, words, step, manner):
            assert step > 2
            return
        yield step
        restore(start)


def state_of_run():
    """The number of counters that `run` is read to hold, or None if not as a whole run."""
    try:
        profile = load("run")
    except AieprofError:
        return None
    damaged = {"run-damaged", "run-incomplete"} & {each.code for each in profile.notices}
    return None if damaged else len(profile.counters)


def add_files(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"my {name}")
    return {name: f"my {name}".encode() for name in names}


def as_released():
    """Takes the list of files from the run's manifest, as the first release wrote it."""
    manifest = Path("run/aieprof-run.json")
    members = json.loads(manifest.read_text())
    del members["files"]
    manifest.write_text(json.dumps(members))


@pytest.mark.parametrize("manner", ["power cut", "kill", "ctrl-c"])
def test_record(aieprof, manner, monkeypatch):
    def words(*inis):
        return ("record", "--design", "design.toml", *inis, "--force", "-o", "run", "./host.sh")

    monkeypatch.setattr(passes, "guarded", no_guard)
    Path("design.toml").write_text(ONE_KERNEL)
    subprocess.run(["./host.exe", "counters"], check=True)
    Path("aie_profile_edge.csv").rename("saved")
    script("host.sh", "cp saved aie_profile_edge.csv")
    aieprof(*words("--ini", "stalls.ini"))
    mine = add_files("aie_profile_edge.csv", "run/notes.txt", "run/pass-1/notes.txt")
    mine["xrt.ini"] = OWN

    def all_is_back():
        return mine.items() <= contents(".").items()

    for step in stops(aieprof, words(*TWO_PASSES), manner):
        if manner == "kill":
            assert soon(lambda: not list(Path().glob("?*.aieprof-*"))), step
            wait_for_guard()
        assert manner == "power cut" or all_is_back(), step
        state = state_of_run()
        assert state in (1, 2) or (state is None and Path("run/.aieprof-ready").is_dir()), step
        assert aieprof(*words(*TWO_PASSES)).exit_code == 0, step
        # After a power cut the host's file is the newer one, and so it keeps the name.
        if manner == "power cut" and Path("aie_profile_edge.csv.aieprof-earlier").exists():
            Path("aie_profile_edge.csv.aieprof-earlier").replace("aie_profile_edge.csv")
        assert all_is_back(), step
        assert state_of_run() == 2, step


def wait_for_guard():
    """The guard's command line names the folder that it works in."""

    def is_there(path):
        try:
            return os.fsencode(Path.cwd()) in path.read_bytes()
        except OSError:
            return False

    assert soon(lambda: not any(map(is_there, Path("/proc").glob("[0-9]*/cmdline"))))


@pytest.mark.parametrize(
    ("manner", "earlier"),
    [("power cut", "listed"), ("power cut", "released"), ("ctrl-c", "listed")],
)
def test_run(aieprof, manner, earlier):
    Path("design.toml").write_text(ONE_KERNEL)
    words = ("run", "design.toml", "--ini", "stalls.ini", "--force", "-o", "run")
    first = aieprof(*words, "--ini", "stalls.ini")
    assert first.exit_code == 0, first.output
    old = state_of_run()
    mine = add_files("run/notes.txt", "run/pass-1/notes.txt")
    precious = set(add_files("run/Work/mine.txt").values())
    if earlier == "released":
        as_released()
        precious |= set(contents("run").values())
    for step in stops(aieprof, words, manner):
        state = state_of_run()
        assert state in (old, old // 2) or Path("run/.aieprof-ready").is_dir(), step
        assert state in (old, old // 2, None), step
        assert aieprof(*words).exit_code == 0, step
        assert mine.items() <= contents(".").items(), step
        assert precious <= set(contents("run").values()), step
        assert state_of_run() == old // 2, step


@pytest.mark.parametrize("linked", [False, True])
def test_check_fix(aieprof, linked):
    words = ("check", "xrt.ini", "--fix", "-o", "xrt.ini", "--force")
    mended = FAULTY.replace(b"True", b"true")
    # A copy of the folder would lose the hard link, so each step has a run of its own.
    for step in count():
        Path("xrt.ini").write_bytes(FAULTY)
        Path("xrt.ini").chmod(0o600)
        Path("link.ini").unlink(missing_ok=True)
        if linked:
            os.link("xrt.ini", "link.ini")
        if not run_until(aieprof, words, step, "power cut"):
            break
        assert Path("xrt.ini").read_bytes() in (FAULTY, mended), step
        assert aieprof(*words).exit_code == 0, step
        assert Path("xrt.ini").read_bytes() == mended, step
        assert Path("xrt.ini").stat().st_mode & 0o777 == 0o600, step
    assert step > 2
