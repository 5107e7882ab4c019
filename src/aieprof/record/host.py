"""The host command: which program it starts, and running it to an end."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from pathlib import Path

from aieprof.errors import AieprofError
from aieprof.record import ending

_LAUNCHERS = re.compile(r"sudo|env|timeout|time|taskset|nice|chrt|numactl|stdbuf|sh|bash")
_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/opt/xilinx/xrt/bin")
_SCRIPT_BYTES = 65_536
_SCRIPT_WORD = re.compile(r"""[^\s"'`;&|()<>={}]+""")


class Ending(Enum):
    FINISHED = "finished"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True)
class Outcome:
    ending: Ending
    status: int
    """As a shell would give it: 128 plus the number of a signal, and 124 after a timeout."""


@dataclass(frozen=True, slots=True)
class Host:
    command: tuple[str, ...]
    executable: Path
    """The program that loads XRT, as far as the command shows: a launcher is looked through."""
    sudo: bool
    started: tuple[Path, ...] = ()
    """If that is a shell script, the programs that it names."""

    @property
    def homes(self) -> list[Path]:
        """The folders of those programs and of the executable, unless others share them."""
        folders = (each.parent for each in (*self.started, self.executable) if _is_own(each))
        return list(dict.fromkeys(folders))

    def run(
        self,
        environment: Mapping[str, str],
        timeout_seconds: float | None,
        on_start: Callable[[int], None],
        on_timeout: Callable[[], None],
    ) -> Outcome:
        """Run the host to its end. `on_start` gets its process, or its group as `kill` takes it.

        `on_timeout` is called while a host that ran out of time is still there.
        """
        with _signals_as_interrupts(), self._start(environment, on_start) as run:
            try:
                try:
                    status = run.wait(timeout_seconds)
                except subprocess.TimeoutExpired:
                    on_timeout()
                    return Outcome(Ending.INTERRUPTED, 130) if self._end(run) else _TIMED_OUT
            except KeyboardInterrupt:
                self._end(run)
                return Outcome(Ending.INTERRUPTED, 130)
        if status == 0:
            return Outcome(Ending.FINISHED, 0)
        return Outcome(Ending.FAILED, status if status > 0 else 128 - status)

    def _start(
        self, environment: Mapping[str, str], on_start: Callable[[int], None]
    ) -> "subprocess.Popen[bytes]":
        def announce() -> None:
            """In the new process, so that no host ever runs unknown to the guard."""
            on_start(self._target(os.getpid()))

        # In a group of its own, the host can be ended together with whatever it started.
        # But sudo needs the terminal, and passes signals on by itself.
        try:
            return subprocess.Popen(
                self.command,
                env=environment,
                start_new_session=not self.sudo,
                preexec_fn=None if sys.platform == "win32" else announce,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise AieprofError(
                f"The host program {self.command[0]} cannot be started: {error.strerror}. Check "
                "that it was built for this machine, or that a script's #! line is right."
            ) from None

    def _target(self, pid: int) -> int:
        return pid if self.sudo else -pid

    def _end(self, run: "subprocess.Popen[bytes]") -> bool:
        """End the host, gently first. True if the user interrupted the wait."""
        if sys.platform == "win32":
            return ending.end_on_windows(run)
        return ending.end_processes(self._target(run.pid), run.poll)


_TIMED_OUT = Outcome(Ending.TIMED_OUT, 124)


def find_host(command: Sequence[str]) -> Host:
    first = shutil.which(command[0])
    if first is None:
        if Path(command[0]).is_file():
            remedy = f"Make it executable and give its path, such as ./{Path(command[0]).name}."
        else:
            remedy = "Check its path."
        raise AieprofError(f"The host program {command[0]} cannot be started. {remedy}")
    executable, sudo = Path(first), False
    for word in command:
        sudo |= Path(word).name == "sudo"
        if not _LAUNCHERS.fullmatch(Path(word).name):
            found = shutil.which(word) or (word if os.path.isfile(word) else None)  # noqa: PTH113
            if found:
                executable = Path(found)
                break
    executable = _interpreted_by(executable).resolve()
    return Host(tuple(command), executable, sudo, tuple(_started_by(executable)))


def _is_own(program: Path) -> bool:
    """False for an interpreter, and for a program in a folder of the PATH."""
    on_path = (Path(each) for each in os.get_exec_path())
    return not (
        _PYTHON.fullmatch(program.name)
        or program.parent.as_posix() in _SYSTEM_FOLDERS
        or any(each.is_absolute() and each.resolve() == program.parent for each in on_path)
    )


def _started_by(script: Path) -> Iterator[Path]:
    """The programs of the user's that a shell script names by a path, or after a `cd`."""
    head = b""
    with suppress(OSError), script.open("rb") as file:
        head = file.read(_SCRIPT_BYTES)
    if b"\0" in head:
        return
    bases = [Path.cwd(), script.parent]
    for line in head.decode(errors="replace").splitlines():
        words = _SCRIPT_WORD.findall(line.partition("#")[0])
        for before, word in pairwise(["", *words]):
            # A variable at the start, as in $HERE/build/host, most likely holds one of the bases.
            relative = re.sub(r"^(\$\w*)?/", "", word)
            for path in {base / each for base in bases for each in (word, relative)}:
                if before == "cd" and os.path.isdir(path):  # noqa: PTH112
                    bases = [*bases[:2], path]
                elif "/" in word and shutil.which(path) and _is_own(path.resolve()):
                    yield path.resolve()


def _interpreted_by(program: Path) -> Path:
    """XRT sees a Python script as its interpreter. Any other program stands for itself."""
    with suppress(OSError), program.open("rb") as file:
        line = file.readline(256)
        if line.startswith(b"#!"):
            for word in os.fsdecode(line[2:]).split():
                if _PYTHON.fullmatch(Path(word).name) and (found := shutil.which(word)):
                    return Path(found)
    return program


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """A closed terminal or `kill` then ends the host and keeps its data, as Ctrl-C does.

    A background job ignores SIGINT, which the host must not inherit: that is how it is ended.
    """
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGINT, *numbers)
        if number == signal.SIGINT or signal.getsignal(number) is signal.SIG_DFL  # nohup stands
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
