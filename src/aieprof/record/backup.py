"""Moves a user's file out of XRT's way, and puts it back without ever replacing a newer one.

All state is in the names of files, so any process can put them back, at any time and twice.
"""

import os
from pathlib import Path

from aieprof.files import KEPT, replacing, unused_name
from aieprof.notices import Notice

_STAND_IN = ".aieprof-absent"
"""A copy of what aieprof put in the file's place, which proves that it may be removed again."""
_EARLIER = ".aieprof-earlier"


def back_up(path: Path) -> None:
    """Free the name until `restore`."""
    if os.path.lexists(path):
        path.rename(_marked(path, KEPT))


def is_backed_up(path: Path) -> bool:
    return os.path.lexists(_marked(path, KEPT))


def stand_in(path: Path, content: bytes) -> None:
    """Put `content` at `path` until `restore`."""
    back_up(path)
    for each in (_marked(path, _STAND_IN), path):
        with replacing(each) as stream:
            stream.write(content)


def restore(folder: Path) -> list[Notice]:
    """Put back all that waits in the folder. Gives a warning for each file that is now two."""
    notices = []
    names = {
        path.name.removesuffix(suffix)
        for suffix in (KEPT, _STAND_IN)
        for path in folder.glob(f"?*{suffix}")
    }
    for path in (folder / name for name in sorted(names)):
        _remove_stand_in(path)
        if not is_backed_up(path):
            continue
        kept = _marked(path, KEPT)
        if os.path.lexists(path):
            earlier = kept.rename(unused_name(_marked(path, _EARLIER)))
            message = (
                f"{path} was written while aieprof had the earlier file of that name set aside. "
                f"Both are kept: the earlier one is now {earlier.name}."
            )
            notices.append(Notice.warning("both-files-kept", message))
        else:
            kept.rename(path)
    return notices


def _remove_stand_in(path: Path) -> None:
    proof = _marked(path, _STAND_IN)
    if proof.is_file():
        if path.is_file() and not path.is_symlink() and path.read_bytes() == proof.read_bytes():
            path.unlink()
        proof.unlink()


def _marked(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)
