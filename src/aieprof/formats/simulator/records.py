"""What a simulation says about itself: its run summary and its throughput table."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from aieprof.arch.generations import Generation
from aieprof.design.structure import Direction
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile

_JSON_LIMIT_BYTES = 50 * MEGABYTE
_REMEDY = "Run aiesimulator again, or copy the file again."
NUMBER = r"(\d{1,18}(?:\.\d{1,18})?(?:e[+-]?\d{1,2})?)"
_RATE = re.compile(rf"\s*{NUMBER} *MB(?:ps|/s)\s*", re.I)
DIRECTIONS = {"IN": Direction.INPUT, "OUT": Direction.OUTPUT}
# Parts as the logs and summaries spell them. The simulator calls the VE2802 "VC2802".
_PARTS = (
    (re.compile(r"(?:xc|xq)?vc1[589]02|(?:xc)?ve1752"), Generation.AIE),
    (re.compile(r"(?:xc|xq)?v[ec]2[0-8]02"), Generation.AIE_ML),
    (re.compile(r"(?:xc)?2ve3\d{3}"), Generation.AIE_ML_V2),
)


@dataclass(frozen=True, slots=True)
class StatedRate:
    """A row of the table that the simulator prints from 2024.1 on."""

    name: str
    direction: Direction
    mb_per_s: float


@dataclass(frozen=True, slots=True)
class SimulationSummary:
    path: Path
    generation: Generation | None
    clock_mhz: float | None
    output_folder: str | None
    """The name that its folder had when it was written."""
    reports: frozenset[str]
    """The names of the files that the run wrote."""


def is_summary(file: InputFile) -> bool:
    written_as_one = b"<ENTRY>" in file.head[:64] and b'.aierun_summary"' in file.head[:1024]
    return written_as_one or (file.path.suffix == ".aierun_summary" and not is_x86_summary(file))


def is_x86_summary(file: InputFile) -> bool:
    """x86simulator's has the same suffix, and is one JSON document."""
    return file.path.suffix == ".aierun_summary" and b'"x86sim"' in file.head


def is_rate_table(file: InputFile) -> bool:
    return b'"plio_throughput"' in file.head[:256] or file.path.name == "plio_throughput_info.json"


def read_rate_table(path: Path) -> tuple[StatedRate, ...]:
    try:
        ports = json.loads(read_text(path, _JSON_LIMIT_BYTES))["plio_throughput"]
        return tuple(_stated_rate(port) for port in (ports or {}).values())
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError(path, "its table of ports is damaged or cut short", _REMEDY) from None


def _stated_rate(port: dict[str, Any]) -> StatedRate:
    rate = _RATE.fullmatch(port["Throughput"])
    if rate is None:
        raise ValueError(port["Throughput"])
    return StatedRate(port["port name"].strip(), DIRECTIONS[port["Type"]], float(rate[1]))


def read_summary(path: Path) -> SimulationSummary:
    """The file is JSON objects between `<ENTRY>` lines. One that a killed run cut is left out."""
    pieces = read_text(path, _JSON_LIMIT_BYTES).split("</ENTRY>")[:-1]
    try:
        entries = [json.loads(piece.partition("<ENTRY>")[2]) for piece in pieces]
        build: dict[str, Any] = next(
            (e["buildSummary"] for e in entries if "buildSummary" in e), {}
        )
        clocks = (known_clock_mhz(float(k.get("frequency", 0))) for k in build.get("kernels", ()))
        reports = (entry["report"].get("path", "") for entry in entries if "report" in entry)
        return SimulationSummary(
            path,
            generation_of_part(build.get("hardwarePlatform")),
            next(filter(None, clocks), None),
            PurePosixPath(entries[0].get("thisFile", "")).parent.name or None,
            frozenset(PurePosixPath(report).name for report in reports),
        )
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError, OverflowError):
        raise InputError(path, "its entries are damaged or missing", _REMEDY) from None


def known_clock_mhz(mhz: float) -> float | None:
    """2021.1 writes 0 for a clock that it does not know."""
    return mhz if 1 <= mhz <= 100_000 else None


def generation_of_part(part: str | None) -> Generation | None:
    return next((each for name, each in _PARTS if part and name.match(part.lower())), None)
