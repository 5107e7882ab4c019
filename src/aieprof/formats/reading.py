"""What every reader is given, and how one bad file is kept from losing the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from aieprof.arch.generations import Generation, Module
from aieprof.design.structure import Design
from aieprof.errors import InputError
from aieprof.files import check_bytes, read_text
from aieprof.notices import Notice
from aieprof.profile.profile import Clock, Profile
from aieprof.progress import Progress, no_progress

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build

HEAD_BYTES = 8192
UNREADABLE_FILE = "unreadable-file"

_Content = TypeVar("_Content")


@dataclass(frozen=True, slots=True)
class InputFile:
    path: Path
    head: bytes
    """Its first `HEAD_BYTES`, by which its kind is told."""
    named: bool = False
    """True if the user named it, false if it was found in a folder."""
    content: bytes | None = None
    """All of it, where it is no file of its own: a member of an archive, or data in memory."""

    @classmethod
    def at(cls, path: Path, *, named: bool = False) -> "InputFile":
        with path.open("rb") as stream:
            return cls(path, stream.read(HEAD_BYTES), named)

    @classmethod
    def holding(cls, path: Path, content: bytes, *, named: bool = False) -> "InputFile":
        """`path` only names it in messages."""
        return cls(path, content[:HEAD_BYTES], named, content)

    @property
    def text(self) -> str:
        return self.head.decode("utf-8-sig", errors="replace")

    def mentions(self, words: bytes) -> bool:
        """Whether the head has these lower-case words in any case: far quicker than a pattern."""
        return words in self.head.lower()

    def read_text(self, limit_bytes: int) -> str:
        """All of it as text, whether it is a file or held in memory."""
        if self.content is None:
            return read_text(self.path, limit_bytes)
        check_bytes(self.path, len(self.content), limit_bytes)
        return self.content.decode("utf-8-sig", errors="replace")


@dataclass(frozen=True)
class Context:
    """What is known about a run before its measurements are read."""

    generation: Generation | None = None
    """From `--generation` or a manifest. It overrides what the files and the design say."""
    clock: Clock | None = None
    """From `--clock-mhz` or a manifest. It overrides what the files and the design say."""
    design: Design | None = None
    builds: Sequence["Build"] = ()
    """From mlir-aie. Which one applies, and in which columns, only a capture can tell."""
    slots: Mapping[Module, tuple[str, ...]] = field(default_factory=dict)
    """Event names in slot order, from `--slots`."""
    element_type: str | None = None
    """The type of the values in PLIO files, from `--element-type`."""
    progress: Progress = no_progress


class Reader(Protocol):
    """A module that turns one family of files into a `Profile`."""

    def claims(self, file: InputFile) -> bool:
        """Whether the file belongs to this family. Quick, and never raises."""

    def read(self, files: Sequence[InputFile], context: Context) -> Profile:
        """Read all that one run left of this family. Passes count from 0."""


def read_each(
    files: Iterable[InputFile], read: Callable[[InputFile], _Content], notices: list[Notice]
) -> list[_Content]:
    """The content of each readable file. Every other file adds an error to `notices`."""
    contents = []
    for file in files:
        try:
            contents.append(read(file))
        except InputError as error:
            notices.append(Notice.error(UNREADABLE_FILE, str(error)))
    return contents
