"""Reading text, and writing files whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import BinaryIO

from aieprof.errors import AieprofError, InputError

MEGABYTE = 1_000_000
SAVE_AS_UTF8 = "Save it as UTF-8 or ASCII."
KEPT = ".aieprof-kept"
"""In the name of whatever was moved or copied so as not to be lost."""

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within the block, a file that has been read as an input is refused as an output."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_inputs(paths: Iterable[Path]) -> None:
    """Count these among the inputs. `check_size` and `read_text` do so for their file."""
    if (inputs := _inputs.get()) is not None:
        inputs.update(paths)


def check_not_input(path: Path) -> None:
    """Refuse to replace or remove an input, under whichever name or link."""
    if not path.is_file():
        return
    for each in _inputs.get() or ():
        if each.is_file() and each.samefile(path):
            is_named_so = path.absolute() in (each.absolute(), each.resolve())
            what = "one of the inputs" if is_named_so else f"the input {each}"
            raise AieprofError(f"{path} is {what}, and would be lost. Choose another output.")


def check_size(path: Path, limit_bytes: int) -> None:
    """Refuse an input that is larger than any real one of its kind."""
    note_inputs([path])
    check_bytes(path, path.stat().st_size, limit_bytes)


def check_bytes(path: Path, size: int, limit_bytes: int) -> None:
    """As `check_size`, also for a member of an archive, which `path` only names."""
    if size > limit_bytes:
        raise InputError(
            path,
            f"it has {size / MEGABYTE:,.0f} MB, and the limit for this kind of file is "
            f"{limit_bytes / MEGABYTE:,.0f} MB",
            "Check that this is the file you meant.",
        )


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text, with any line ends turned into newlines."""
    check_size(path, limit_bytes)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    check_not_utf16(path, text)
    return text


def check_not_utf16(path: Path, text: str) -> None:
    if is_utf16(text):
        raise InputError(path, "it is UTF-16 text", SAVE_AS_UTF8)


def is_utf16(text: str) -> bool:
    """Whether a file's start, read as UTF-8, has a NUL beside each letter."""
    start = text[:32].lstrip("\ufffd")
    return len(start) > 3 and {"\0"} in ({*start[::2]}, {*start[1::2]}) and bool(start.strip("\0"))


def followed(path: Path) -> Path:
    """The absolute path that an output's links lead to. It need not exist."""
    with suppress(FileNotFoundError):
        path.stat()  # for the OSError that names a loop of links
    return path.resolve()


def unused_name(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3` and so on that does not exist."""
    numbered = (path.with_name(f"{path.name}-{n}") if n > 1 else path for n in count(1))
    return next(each for each in numbered if not os.path.lexists(each))


def check_writable(path: Path, *, force: bool) -> None:
    """Fail before slow work if `path` could not take the result."""
    if followed(path).is_dir():
        raise AieprofError(f"{path} is a folder. Name a file to write.")
    check_not_input(path)
    if path.exists() and not force:
        raise AieprofError(f"{path} already exists. Choose another name, or pass --force.")
    if not path.parent.is_dir():
        raise AieprofError(f"{path}: the folder {path.parent} does not exist. Create it first.")


@contextmanager
def writing_whole(path: Path, *, force: bool) -> Iterator[BinaryIO]:
    """A binary file that appears at `path` only if the block ends without an error."""
    check_writable(path, force=force)
    if path.exists() and not path.is_file():
        # A device or a pipe cannot be replaced by renaming.
        with path.open("wb") as stream:
            yield stream
    else:
        with replacing(path) as stream:
            yield stream


def write_text(path: Path, text: str, *, force: bool) -> None:
    with writing_whole(path, force=force) as stream:
        stream.write(text.encode("utf-8", errors="replace"))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """As `writing_whole`, but with no checks. An earlier file passes on its mode and owner."""
    path = followed(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    earlier = path.exists()
    try:
        with partial.open("wb") as stream:
            if earlier:
                _copy_permissions(path, partial)
            yield stream
        if earlier:
            flush_to_disk(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def edit_in_place(path: Path, content: bytes) -> None:
    """Give a file new content, and keep its mode, its owner and its hard links."""
    if content == path.read_bytes():
        return
    status = path.stat()
    if status.st_nlink == 1 and _may_give_to(status.st_uid, status.st_gid):
        with replacing(path) as stream:
            stream.write(content)
        return
    # Writing into the file itself is not atomic, so a copy stands by until it is done.
    backup = unused_name(path.with_name(path.name + KEPT))
    with replacing(backup) as stream:
        shutil.copymode(path, stream.name)
        stream.write(path.read_bytes())
    with path.open("r+b") as target:
        target.write(content)
        target.truncate()
    flush_to_disk(path)
    backup.unlink()


def flush_to_disk(path: Path) -> None:
    """Wait until the file's content would survive a power cut, where the system can tell."""
    with suppress(OSError), path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _may_give_to(user: int, group: int) -> bool:
    if not hasattr(os, "geteuid") or os.geteuid() == 0:
        return True
    return user == os.geteuid() and group in (os.getegid(), *os.getgroups())


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    with suppress(OSError):  # FAT has neither owners nor modes
        if hasattr(os, "chown") and _may_give_to(status.st_uid, status.st_gid):
            os.chown(target, status.st_uid, status.st_gid)
        shutil.copymode(source, target)
