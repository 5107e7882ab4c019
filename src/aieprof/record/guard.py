"""A second process that finishes a pass if aieprof is killed: it ends the host, gathers XRT's
files and puts the user's back. Run as a module, this file is that process.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_LOCK_WAIT_SECONDS = 5

Tell = Callable[[int], None]
"""Tells the guard the host's process, as for `kill`, or 0 when its files have been gathered."""


@contextmanager
def guarded(working: Collection[Path], touched: Collection[Path], into: Path) -> Iterator[Tell]:
    """A guard for the block, in which XRT writes to `working` and backups are in `touched`."""
    if sys.platform == "win32":
        # It could not wait for the host there. The next recording puts the files back.
        yield lambda _: None
        return
    folders = json.dumps([[*map(str, working)], [*map(str, touched)], str(into.resolve())])
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, folders],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    ) as guard:

        def tell(target: int) -> None:
            assert guard.stdin
            with suppress(BrokenPipeError):
                guard.stdin.write(b"%d\n" % target)

        try:
            yield tell
        finally:
            guard.kill()


def _take_over(target: int, working: list[str], touched: list[str], into: str) -> None:
    from aieprof.locking import sole_writer
    from aieprof.record.backup import restore
    from aieprof.record.collect_outputs import collect_outputs
    from aieprof.record.ending import end_processes

    with ExitStack() as locks:
        for folder in touched:
            locks.enter_context(sole_writer(Path(folder), _LOCK_WAIT_SECONDS))
        if target:
            end_processes(target)
            with suppress(OSError):  # What stays behind is kept beside the earlier file.
                collect_outputs([*map(Path, working)], Path(into))
        for folder in touched:
            for notice in restore(Path(folder)):
                sys.stderr.write(f"aieprof: {notice.message}\n")


if __name__ == "__main__":
    told = sys.stdin.read().split()  # This returns when the recording process is gone.
    _take_over(int(told[-1]) if told else 0, *json.loads(sys.argv[1]))
