"""Sorts files into runs, and reads each run with the readers that claim its files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from aieprof.errors import InputError
from aieprof.formats.quoting import only_quotes
from aieprof.formats.reading import UNREADABLE_FILE, Context, InputFile, Reader
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.notices import Notice
from aieprof.profile.merge import combine, in_sequence
from aieprof.profile.profile import Clock, Profile, Source

if TYPE_CHECKING:
    from aieprof.formats.manifest import Manifest

TRACES = "trace_files"
_READERS = (TRACES, "counters.reader", "status.reader", "simulator.reader", "host.reader")
"""Modules of `formats` that are a `Reader`. The first to claim a file gets it."""
_AIE_READERS = (TRACES, "counters.reader", "simulator.reader")


@cache
def _reader(name: str) -> Reader:
    """Imported on demand: a bare trace is reported without loading any of them."""
    return cast(Reader, import_module(f"aieprof.formats.{name}"))


def reader_for(file: InputFile) -> str | None:
    if only_quotes(file):
        return None
    return next((name for name in _READERS if _reader(name).claims(file)), None)


@dataclass
class Run:
    """The files of one recording, each with the name of its reader."""

    folder: Path | None = None
    manifest: "Manifest | None" = None
    files: list[tuple[str, InputFile]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    """Where the folder differs from its manifest."""

    def read(self, context: Context) -> Profile:
        manifest = self.manifest
        if manifest is None or self.folder is None:
            return _of_one_source(_read_families(self.files, context))
        stated = None if manifest.clock_mhz is None else Clock(manifest.clock_mhz, MANIFEST_NAME)
        context = replace(
            context,
            generation=context.generation or manifest.generation,
            clock=context.clock or stated,
            design=context.design or manifest.design,
        )
        passes: dict[Path, list[tuple[str, InputFile]]] = {
            self.folder / each.folder: [] for each in manifest.passes
        }
        apart: list[tuple[str, InputFile]] = []
        for name, file in self.files:
            passes.get(file.path.parent.resolve(), apart).append((name, file))

        def read_pass(files: list[tuple[str, InputFile]]) -> Profile:
            parts = _read_families(files, context)
            return combine([replace(part, source=manifest.source) for part in parts])

        notices = (*self.notices, *manifest.notices)
        facts = Profile(manifest.source, context.generation, context.clock, context.design, notices)
        measured = combine(
            [facts, in_sequence([*map(read_pass, passes.values())]), read_pass(apart)]
        )
        return replace(measured, clock=context.clock or measured.clock)


def sort_into_runs(files: Iterable[tuple[str, InputFile]], root: Path | None) -> list[Run]:
    """One run for each manifest, and one for the files that none describes."""
    runs: dict[Path | None, Run] = {}
    top = root and root.resolve()

    @cache
    def manifest_in(path: Path) -> "Manifest":
        from aieprof.formats.manifest import read_manifest

        return read_manifest(path)

    @cache
    def owner(folder: Path) -> Path | None:
        for above in (folder, *folder.parents[:2]):
            if (above / MANIFEST_NAME).is_file():
                listed = (above / each.folder for each in manifest_in(above / MANIFEST_NAME).passes)
                inside = top is not None and above.is_relative_to(top)
                return above if inside or above == folder or folder in listed else None
        return None

    if top and owner(top) == top:
        runs[top] = Run(top, manifest_in(top / MANIFEST_NAME))
    for name, file in files:
        folder = owner(file.path.parent.resolve())
        if folder not in runs:
            runs[folder] = Run(folder, manifest_in(folder / MANIFEST_NAME) if folder else None)
        runs[folder].files.append((name, file))
    loose = runs.pop(None, Run())
    for run in runs.values():
        loose.files += _take_strangers(run)
    # A file that was named, but is no part of the run beside it, stands alone.
    return [run for run in (*runs.values(), loose) if run.files or (top and run.manifest)]


def _take_strangers(run: Run) -> list[tuple[str, InputFile]]:
    """Keep in the run only its own files, and note its damage. Gives the named ones of the rest."""
    from aieprof.formats.run_damage import damage, left_out, strangers

    assert run.folder
    assert run.manifest
    # Host traces and status dumps may be added to a board's run. Nothing may be to the model's.
    modelled = run.manifest.source is Source.MODEL
    doubtful = [file.path for name, file in run.files if modelled or name in _AIE_READERS]
    foreign = strangers(run.folder, run.manifest, doubtful)
    taken = [(name, file) for name, file in run.files if file.path in foreign]
    run.files = [(name, file) for name, file in run.files if file.path not in foreign]
    run.notices += damage(run.folder, run.manifest)
    run.notices += left_out([file.path for _, file in taken if not file.named])
    return [(name, file) for name, file in taken if file.named]


def _read_families(files: Sequence[tuple[str, InputFile]], context: Context) -> list[Profile]:
    families = defaultdict(list)
    for name, file in files:
        families[name].append(file)
    return [_read_family(name, families[name], context) for name in _READERS if name in families]


def _read_family(name: str, files: Sequence[InputFile], context: Context) -> Profile:
    try:
        return _reader(name).read(files, context)
    except InputError as error:
        return Profile(notices=(Notice.error(UNREADABLE_FILE, str(error)),))


def _of_one_source(parts: Sequence[Profile]) -> Profile:
    """A project folder may hold a simulation beside a board run. The board's data wins."""
    measured = {part.source for part in parts if part.has_measurements}
    if not {Source.HARDWARE, Source.SIMULATOR} <= measured:
        return combine(parts)
    simulated = next(part for part in parts if part.source == Source.SIMULATOR)
    message = (
        f"The simulator output in {simulated.files[0].parent} is left out, since hardware data "
        "lies beside it. Name it alone to report on it."
    )
    left_out = Profile(notices=(Notice.warning("simulation-left-out", message),))
    return combine([left_out, *(part for part in parts if part is not simulated)])
