"""How long work reports its progress without printing anything itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done so far and the units in all."""


def no_progress(task: str, done: int, total: int) -> None:
    """The `Progress` for callers that show none."""


def counting(progress: Progress, task: str, total: int) -> Callable[[int], None]:
    """A function that adds to the units done, and reports them."""
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        progress(task, done, total)

    return advance
