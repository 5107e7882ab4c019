"""Writes a timeline whole or not at all, with the module that is named after its format."""

import importlib
import importlib.util
from pathlib import Path

from aieprof.errors import AieprofError
from aieprof.files import writing_whole
from aieprof.progress import Progress, counting
from aieprof.report.timeline.tracks import Timeline


def check_available(file_format: str) -> None:
    if file_format == "parquet" and importlib.util.find_spec("pyarrow") is None:
        raise AieprofError("Parquet needs the pyarrow package. Run: pip install pyarrow")


def write_timeline(
    timeline: Timeline, path: Path, file_format: str, progress: Progress, *, force: bool
) -> None:
    advance = counting(progress, f"Writing {path.name}", timeline.size)
    writer = importlib.import_module(f"{__package__}.{file_format}")
    with writing_whole(path, force=force) as stream:
        writer.write(timeline, stream, advance)
