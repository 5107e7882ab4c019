"""XSDB's current folder as a run folder. Counters and a trace of one design may share it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.device.run_folder import COUNTERS_NAME, write_pass
from aieprof.device.session import Recording
from aieprof.errors import AieprofError
from aieprof.formats.manifest import (
    MANIFEST_NAME,
    Manifest,
    manifest_text,
    read_manifest,
    write_manifest,
)
from aieprof.notices import Notice

SAMPLING_CUT = "sampling-cut-short"

_FILES = {
    Kind.PROFILE: (COUNTERS_NAME,),
    Kind.TRACE: ("aie_trace_*.txt", "aie_event_runtime_config*.json"),
}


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
        obstacles = self._earlier_files()
        if (self.folder / MANIFEST_NAME).exists() and self._companion() is None:
            obstacles.append(self.folder / MANIFEST_NAME)
        if obstacles and not self.force:
            raise AieprofError(
                f"{obstacles[0]} already exists. Change to another folder, or add -force."
            )

    def write(self, recording: Recording, notices: Iterable[Notice] = ()) -> list[Path]:
        companion = self._companion()
        kept = [
            notice
            for notice in (companion.notices if companion else ())
            if (notice.code == SAMPLING_CUT) != (self.kind is Kind.PROFILE)
        ]
        earlier = self._earlier_files()
        paths = write_pass(self.folder, recording, force=self.force)
        for path in set(earlier) - set(paths):
            path.unlink()
        manifest = replace(self.manifest, notices=(*kept, *recording.notices, *notices))
        write_manifest(self.folder, manifest, force=True)
        return paths

    def _earlier_files(self) -> list[Path]:
        return sorted(path for pattern in _FILES[self.kind] for path in self.folder.glob(pattern))

    def _companion(self) -> Manifest | None:
        """The manifest that an earlier command left here for the same design."""
        try:
            found = read_manifest(self.folder / MANIFEST_NAME)
        except (AieprofError, FileNotFoundError):
            return None
        same = manifest_text(replace(found, notices=())) == manifest_text(self.manifest)
        return found if same else None
