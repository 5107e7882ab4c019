"""Writes a run folder. Every command that does so goes through here, and keeps these rules:

- One process writes to a folder at a time.
- The new run is built in a hidden folder, and takes the earlier one's place only when it is whole.
- Only files that the earlier manifest lists, and that are unchanged, are removed. Anything else
  that is in the way is set aside.
- The next writer finishes a replacement that was cut short.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from aieprof.errors import AieprofError
from aieprof.files import KEPT, check_not_input, flush_to_disk, followed, unused_name, write_text
from aieprof.formats.listed_files import ListedFile, list_file
from aieprof.formats.manifest import Manifest, read_manifest, write_manifest
from aieprof.formats.run_layout import (
    AIE_FILES,
    DESIGN_NAME,
    INI_NAME,
    MANIFEST_NAME,
    PAGE_NAME,
    PARTIAL_FOLDER,
    PASS_FOLDERS,
    PROFILE_FOLDER,
    READY_FOLDER,
    WORK_FOLDER,
    files_matching,
)
from aieprof.locking import sole_writer
from aieprof.notices import Notice, listed
from aieprof.profile.profile import Source

SET_ASIDE = "files-set-aside"

_DEMO_FILES = (DESIGN_NAME, PAGE_NAME)
_DESIGN_FILES = (WORK_FOLDER, *_DEMO_FILES)
"""They are of use without the run, so they go only when the new run has their like."""


@dataclass
class NewRun:
    """A run that is being written to `partial`. `commit` moves it to `folder`."""

    folder: Path
    notices: list[Notice] = field(default_factory=list)
    """What was set aside, for the user to be told."""

    @property
    def partial(self) -> Path:
        return self.folder / PARTIAL_FOLDER

    def earlier(self) -> Manifest | None:
        """The manifest of the run that the folder holds now, if any."""
        path = self.folder / MANIFEST_NAME
        return read_manifest(path) if path.is_file() else None

    def check_replaceable(self, names: Sequence[str], *, force: bool) -> None:
        """Fail before slow work. `names`: what the new run writes beside its measurements."""
        earlier = self.earlier()
        if earlier is None:
            patterns = (*names, PASS_FOLDERS, *AIE_FILES)
            if found := [path for each in patterns for path in sorted(self.folder.glob(each))]:
                raise AieprofError(
                    f"{self.folder} holds {found[0].name}, which no run of aieprof wrote. "
                    "Choose another folder."
                )
            return
        if not force:
            raise AieprofError(
                f"{self.folder} already holds a run. Choose another folder, or pass --force."
            )
        in_the_way = [self.folder / name for name in names]
        for path in (*in_the_way, *_files_of(self.folder, earlier, names)):
            check_not_input(path)

    def commit(self, manifest: Manifest, carried: Iterable[ListedFile] = ()) -> None:
        """Replace the earlier run. The `carried` ones of its files stay, as part of the new."""
        paths = [path for path in _files_below(self.partial) if path.name != MANIFEST_NAME]
        earlier = self.earlier()
        files = {each.name: each for each in carried}
        if earlier and earlier.files:
            files |= {each.name: each for each in earlier.files if each.name in _DEMO_FILES}
        for path in paths:
            entry = list_file(self.partial, path)
            files[entry.name] = entry
        write_manifest(self.partial, replace(manifest, files=tuple(files.values())), force=True)
        if earlier:
            for path in _files_below(self.partial):
                flush_to_disk(path)
        self.partial.rename(self.folder / READY_FOLDER)
        self._install()

    def set_aside(self, paths: Iterable[Path]) -> None:
        """Move these files or folders of the run folder to a new hidden one within it."""
        kept = unused_name(self.folder / KEPT)
        names = []
        # The manifest goes last, so that no data is ever left without its label.
        for path in sorted(set(paths), key=lambda each: (each.name == MANIFEST_NAME, each)):
            if os.path.lexists(path):  # unless it went with its folder
                name = path.relative_to(self.folder)
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                path.rename(kept / name)
                _remove_empty_folders(path, self.folder)
                names.append(name.parts[0])
        if names:
            message = (
                f"Files that may be yours were in the way, and are now in {kept}: "
                f"{listed(names)}. Delete that folder if you do not need them."
            )
            self.notices.append(Notice.warning(SET_ASIDE, message))

    def _install(self) -> None:
        """Move the ready run into place. It can be cut short at any point, and be repeated."""
        ready = self.folder / READY_FOLDER
        if (ready / MANIFEST_NAME).exists():
            self._clear_earlier(read_manifest(ready / MANIFEST_NAME))
            (ready / MANIFEST_NAME).replace(self.folder / MANIFEST_NAME)
        names = [path.relative_to(ready) for path in _files_below(ready)]
        self.set_aside(self._obstacles(names))
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / name).rename(self.folder / name)
        shutil.rmtree(ready)

    def _clear_earlier(self, new: Manifest) -> None:
        """Remove the earlier run's own files, and set aside all else in the new run's way."""
        ready = self.folder / READY_FOLDER
        names = [Path(each.name) for each in new.files or () if (ready / each.name).exists()]
        carried = {self.folder / each.name for each in new.files or ()}
        carried -= {self.folder / name for name in names}
        doubtful = []
        if earlier := self.earlier():
            written = [name.parts[0] for name in names]
            paths = set(_files_of(self.folder, earlier, written)) - carried
            if earlier.files is None:
                doubtful = [*paths, self.folder / MANIFEST_NAME]
            for each in earlier.files or ():
                path = self.folder / each.name
                if path in paths and not path.is_symlink() and each.is_unchanged(self.folder):
                    path.unlink()
                    _remove_empty_folders(path, self.folder)
        self.set_aside([*doubtful, *self._obstacles(names)])

    def _obstacles(self, names: Iterable[Path]) -> Iterator[Path]:
        """Whatever has one of these names, or is no plain folder where one is needed."""
        for name in names:
            above = (self.folder / each for each in reversed(name.parents[:-1]))
            blocking = (each for each in above if each.is_symlink() or each.is_file())
            path = next(blocking, self.folder / name)
            if os.path.lexists(path):
                yield path

    def _has_gathered(self) -> bool:
        """Whether the unfinished run is a recording with files from XRT."""
        names = {path.name for path in _files_below(self.partial) if not path.match(".*")}
        return MANIFEST_NAME in names and bool(names - {MANIFEST_NAME, INI_NAME})

    def _clear_partial(self) -> None:
        if self._has_gathered():
            kept = self.partial.rename(unused_name(self.folder / KEPT))
            message = f"What an unfinished run had gathered is in {kept}."
            self.notices.append(Notice.warning(SET_ASIDE, message))
        elif self.partial.exists():
            shutil.rmtree(self.partial)

    @contextmanager
    def building(self) -> Iterator[None]:
        """Mend what a killed writer left, and provide `partial` for the block."""
        if (self.folder / READY_FOLDER).exists():
            self._install()
        self._clear_partial()
        self.partial.mkdir()
        try:
            yield
        except BaseException:
            # What was gathered stays where a kill would leave it, since no notice gets out.
            if not self._has_gathered():
                self._clear_partial()
            raise
        self._clear_partial()


@contextmanager
def new_run(folder: Path) -> Iterator[NewRun]:
    """An empty run for `folder`, which stays as it is unless the block commits the run."""
    if followed(folder).exists() and not folder.is_dir():
        raise AieprofError(f"{folder} is a file. Name a folder for the run.")
    is_new = not folder.exists()
    followed(folder).mkdir(parents=True, exist_ok=True)
    run = NewRun(folder)
    try:
        with sole_writer(folder), run.building():
            yield run
    finally:
        if is_new:
            with suppress(OSError):  # It is not empty.
                folder.rmdir()


def add_to_run(folder: Path, texts: Mapping[str, str]) -> list[Notice]:
    """Write these files, by name, as part of the folder's run. Gives what the user must be told."""
    with new_run(folder) as run:
        for name, text in texts.items():
            write_text(run.partial / name, text, force=False)
        manifest = read_manifest(folder / MANIFEST_NAME)
        run.commit(manifest, manifest.files or ())
    return run.notices


def _files_of(folder: Path, earlier: Manifest, written: Sequence[str]) -> list[Path]:
    """The earlier run's files that a new run displaces, if it writes these top-level names.

    Without a list in the manifest, they are all that look like a run's.
    """
    if earlier.files is None:
        passes = [folder / each.folder for each in earlier.passes]
        paths = files_matching(passes, AIE_FILES)
        if earlier.source is Source.MODEL:
            paths += files_matching([folder], (f"{PROFILE_FOLDER}/*", f"{WORK_FOLDER}/**/*"))
        paths += files_matching([each for each in passes if each != folder], [INI_NAME])
        names = [PurePosixPath(path.relative_to(folder).as_posix()) for path in paths]
    else:
        names = [PurePosixPath(each.name) for each in earlier.files]
    spared = set(_DESIGN_FILES) - set(written)
    return [
        folder / name
        for name in names
        if spared.isdisjoint(name.parts[:1])
        and not any((folder / each).is_symlink() for each in name.parents[:-1])
    ]


def _files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _remove_empty_folders(removed: Path, top: Path) -> None:
    with suppress(OSError):  # The first that holds something ends it.
        for folder in removed.relative_to(top).parents[:-1]:
            (top / folder).rmdir()
