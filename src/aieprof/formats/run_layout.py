"""The names of what a run folder holds."""

from collections.abc import Iterable
from pathlib import Path

MANIFEST_NAME = "aieprof-run.json"
INI_NAME = "xrt.ini"
WORK_FOLDER = "Work"
PROFILE_FOLDER = "aiesimulator_output"
PASS_FOLDERS = "pass-[0-9]*"
DESIGN_NAME = "design.toml"
PAGE_NAME = "report.html"

DATA_FILES = {"profile": "aie_profile*.csv", "trace": "aie_trace_*.txt"}
"""By the `Kind` of the metric sets."""
TRACE_CONFIGS = "aie_event_runtime_config*.json"
STATUS_FILES = "aie_status_*.json"
AIE_FILES = (
    *DATA_FILES.values(),
    TRACE_CONFIGS,
    "aie_event_timestamps*.bin",
    STATUS_FILES,
    "aieshim_status_*.json",
)
"""All that XRT's AI Engine plug-ins write."""

PARTIAL_FOLDER = ".aieprof-partial"
"""Where a new run is built. Readers skip a folder whose name starts with a dot."""
READY_FOLDER = ".aieprof-ready"
"""The same folder once the run is whole, while its files are moved into place."""


def files_matching(folders: Iterable[Path], patterns: Iterable[str]) -> list[Path]:
    """The files that match any of the patterns in any of the folders, in order of name."""
    globs = tuple(patterns)
    found = {path for folder in folders for each in globs for path in folder.glob(each)}
    return sorted(filter(Path.is_file, found))
