"""A progress bar on stderr that appears only for long work on a terminal."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from aieprof.progress import Progress, no_progress
from aieprof.report.terminal import printable

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(task: str = "") -> Iterator[Progress]:
    """With a `task`, it appears even if the work never says how far it is. That takes a thread."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    with ExitStack() as stack:
        bar = _Bar(task, stack)
        timer = threading.Timer(_QUIET_SECONDS, bar.open)
        if task:
            timer.start()
        try:
            yield bar.update
        finally:
            if task:
                timer.cancel()
                timer.join()


class _Bar:
    def __init__(self, task: str, stack: ExitStack) -> None:
        self._task, self._stack = task, stack
        self._began = time.monotonic()
        self._shown: tuple[rich.progress.Progress, rich.progress.TaskID] | None = None

    def open(self) -> None:
        import rich.console
        import rich.progress

        bar = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TimeElapsedColumn(),
            console=rich.console.Console(stderr=True),
            transient=True,
        )
        self._shown = bar, bar.add_task(self._task, total=None)
        self._stack.enter_context(bar)

    def update(self, task: str, done: int, total: int) -> None:
        if not (self._task or self._shown) and time.monotonic() - self._began > _QUIET_SECONDS:
            self.open()
        if self._shown:
            bar, line = self._shown
            bar.update(line, description=printable(task), completed=done, total=total)
