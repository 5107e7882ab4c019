"""XSDB's current folder as a run folder. Counters and a trace of one design may share it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.device.run_folder import COUNTERS_NAME, write_pass
from aieprof.device.session import Recording
from aieprof.errors import AieprofError
from aieprof.formats.listed_files import ListedFile
from aieprof.formats.manifest import Manifest, manifest_text, read_manifest
from aieprof.formats.new_run import NewRun, new_run
from aieprof.formats.run_layout import (
    AIE_FILES,
    DATA_FILES,
    MANIFEST_NAME,
    TRACE_CONFIGS,
    files_matching,
)
from aieprof.notices import Notice

SAMPLING_CUT = "sampling-cut-short"

_FILES = {Kind.PROFILE: (COUNTERS_NAME,), Kind.TRACE: (DATA_FILES[Kind.TRACE], TRACE_CONFIGS)}


@dataclass(frozen=True, slots=True)
class Destination:
    folder: Path
    kind: Kind
    manifest: Manifest
    force: bool

    def check(self) -> None:
        """Fail now if the results could not be written."""
        if not os.access(self.folder, os.W_OK):
            raise AieprofError(f"{self.folder} cannot be written to. Change to another folder.")
        obstacles = files_matching([self.folder], _FILES[self.kind])
        if (self.folder / MANIFEST_NAME).exists() and self._companion() is None:
            obstacles.append(self.folder / MANIFEST_NAME)
        if obstacles and not self.force:
            raise AieprofError(
                f"{obstacles[0]} already exists. Change to another folder, or add -force."
            )

    def write(
        self,
        recording: Recording,
        notices: Iterable[Notice],
        warn: Callable[[Iterable[Notice]], None],
    ) -> list[Path]:
        """The files that were written. `warn` is told of any others that had to be set aside."""
        with new_run(self.folder) as run:
            companion = self._companion()
            earlier = companion.notices if companion else ()
            kept = [
                notice
                for notice in earlier
                if (notice.code == SAMPLING_CUT) != (self.kind is Kind.PROFILE)
            ]
            paths = write_pass(run.partial, recording, force=False)
            if companion is None:
                _set_other_run_aside(run)
            manifest = replace(self.manifest, notices=(*kept, *recording.notices, *notices))
            run.commit(manifest, self._of_other_kind(companion) if companion else ())
        warn(run.notices)
        return [self.folder / path.name for path in paths]

    def _of_other_kind(self, companion: Manifest) -> list[ListedFile]:
        patterns = next(each for kind, each in _FILES.items() if kind is not self.kind)
        if companion.files is not None:
            return [each for each in companion.files if any(map(Path(each.name).match, patterns))]
        # Nothing proves that aieprof wrote these, so they get no digest and are never removed.
        paths = files_matching([self.folder], patterns)
        return [ListedFile(path.name, path.stat().st_size, sha256="") for path in paths]

    def _companion(self) -> Manifest | None:
        """The manifest that an earlier command left here for the same design."""
        try:
            found = read_manifest(self.folder / MANIFEST_NAME)
        except (AieprofError, FileNotFoundError):
            return None
        bare = replace(found, notices=(), files=None)
        return found if manifest_text(bare) == manifest_text(self.manifest) else None


def _set_other_run_aside(run: NewRun) -> None:
    """-force asks to replace one kind of result, and so is no leave to remove another run."""
    manifest = run.folder / MANIFEST_NAME
    if manifest.exists():
        try:
            passes = [run.folder / each.folder for each in read_manifest(manifest).passes]
        except AieprofError:
            passes = []
        run.set_aside([manifest, *files_matching(passes, AIE_FILES)])
