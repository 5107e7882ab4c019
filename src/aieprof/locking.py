"""Keeps two aieprof processes from writing to one folder at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aieprof.errors import AieprofError

LOCK_NAME = ".aieprof-lock"


@contextmanager
def sole_writer(folder: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Hold the folder's lock during the block. The system frees it if this process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise AieprofError(
            f"Another aieprof is writing to {folder}, and the two runs' files would mix. "
            "Wait for it to end."
        ) from None
    try:
        yield
    finally:
        # Removed while it is held, or the next writer could lose its own. Windows refuses that,
        # and there filelock removes it.
        with suppress(OSError):
            (folder / LOCK_NAME).unlink()
        lock.release()
