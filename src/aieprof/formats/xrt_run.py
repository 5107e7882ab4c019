"""XRT's account of a run, `xrt.run_summary` and `summary.csv`: what it holds and what it lacks.

Neither has an AI Engine measurement, but they explain why a run has none.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.json_tree import read_json
from aieprof.formats.reading import Context, InputFile, read_each
from aieprof.notices import Notice, listed
from aieprof.profile.profile import Profile

SUMMARY_LIMIT_BYTES = 100 * MEGABYTE
_REMEDY = "Copy it again from the folder where the host program ran."
_SETTING = re.compile(r"\W*XRT_INI_SETTING\W*?([,;\t])")


class _Feature(NamedTuple):
    key: str
    """Its switch in `[Debug]`, which also begins the names of its files."""
    title: str
    file_suffix: str
    usual_cause: str


_FEATURES = (
    _Feature("aie_profile", "profiling", ".csv", "the settings selected no tile"),
    _Feature(
        "aie_trace",
        "trace",
        ".txt",
        "the graph was compiled without --event-trace=runtime, or the settings selected no tile",
    ),
)


class _Listing(NamedTuple):
    path: Path
    names: tuple[str, ...]
    emulated: bool


def claims(file: InputFile) -> bool:
    return _is_listing(file) or is_summary(file)


def read(files: Sequence[InputFile], context: Context) -> Profile:
    notices: list[Notice] = []
    listings = read_each(filter(_is_listing, files), _read_listing, notices)
    summaries = read_each(filter(is_summary, files), _read_settings, notices)
    settings = summaries[0] if summaries else {}
    folders = {file.path.parent for file in files}
    present = {path.name for folder in folders for path in folder.iterdir()}
    written = {name for listing in listings for name in listing.names}
    if listings or summaries:
        notices += _feature_notices(settings, written | present, is_listed=bool(listings))
    for listing in listings:
        notices += _listing_notices(listing, present)
    return Profile(notices=tuple(notices), files=tuple(file.path for file in files))


def _is_listing(file: InputFile) -> bool:
    marked = file.text.lstrip().startswith("{") and '"this_file"' in file.text
    return (marked and '"vp"' in file.text) or file.path.name.lower() == "xrt.run_summary"


def is_summary(file: InputFile) -> bool:
    text = file.text.lower()
    return "profile summary" in text[:400] and "generated on" in text


def _read_listing(file: InputFile) -> _Listing:
    root = read_json(file.path, _REMEDY)
    names = (PurePosixPath(entry["name"].text()).name for entry in root["files"].each())
    target = root["generation"]["target"].otherwise("").text()
    return _Listing(file.path, tuple(names), target.endswith("_EMU"))


def _read_settings(file: InputFile) -> dict[str, str]:
    """The `xrt.ini` settings that XRT used, defaults included."""
    settings = {}
    for number, line in enumerate(read_text(file.path, SUMMARY_LIMIT_BYTES).splitlines(), 1):
        if row := _SETTING.match(line):
            try:
                cells = next(csv.reader([line], delimiter=row[1]))
            except csv.Error as error:
                raise InputError(file.path, f"it is not CSV ({error})", _REMEDY, number) from None
            if len(cells) > 2:
                settings[cells[1].strip()] = cells[2].strip()
    return settings


def _feature_notices(
    settings: Mapping[str, str], names: set[str], *, is_listed: bool
) -> Iterator[Notice]:
    def has_file(feature: _Feature) -> bool:
        return any(n.startswith(feature.key) and n.endswith(feature.file_suffix) for n in names)

    lacking = [feature for feature in _FEATURES if not has_file(feature)]
    switched_on = [each for each in lacking if settings.get(each.key, "").lower() in ("1", "true")]
    for feature in switched_on:
        chosen = _chosen_sets(settings, feature)
        outcome = "XRT wrote no file for it" if is_listed else "its files are not here"
        yield Notice.warning(
            f"no-{feature.title}-output",
            f"AI Engine {feature.title} was on ({chosen or 'with no metric set'}), but {outcome}. "
            f"Usually {feature.usual_cause}. Test xrt.ini with `aieprof check`.",
        )
    off = [each for each in lacking if each not in switched_on]
    if off and len(lacking) == len(_FEATURES):
        titles = " and ".join(each.title for each in off)
        keys = " or ".join(f"{each.key}=true" for each in off)
        verb = "was" if len(off) == 1 else "were"
        state = f"{verb} off" if all(each.key in settings for each in off) else "left no file"
        yield Notice.info(
            "profiling-off",
            f"AI Engine {titles} {state} in this run. Set {keys} under [Debug] in xrt.ini and "
            "choose metric sets; `aieprof plan` writes such a file.",
        )


def _chosen_sets(settings: Mapping[str, str], feature: _Feature) -> str:
    return "; ".join(
        f"{key.rpartition('.')[2]}={value}"
        for key, value in settings.items()
        if key.lower().startswith(feature.key) and key.endswith("_metrics") and value
    )


def _listing_notices(listing: _Listing, present: set[str]) -> Iterator[Notice]:
    name = listing.path.name
    if listing.emulated:
        yield Notice.info("emulation", f"{name} is from an emulation run, not from a board.")
    absent = [each for each in listing.names if each not in present]
    needed = [each for each in absent if each.startswith(("aie_profile", "aie_trace", "aie_event"))]
    if needed:
        yield Notice.warning(
            "missing-files",
            f"{name} lists {listed(needed)}, which the folder lacks. What they measured is not "
            "in this report. Copy them from the board.",
        )
    if traces := [each for each in absent if each.endswith("_trace.csv") and each not in needed]:
        yield Notice.info(
            "missing-files",
            f"{name} lists {listed(traces)}, which the folder lacks. Copy every host trace here "
            "to have the wall time split.",
        )
    if others := [each for each in absent if each not in (*needed, *traces)]:
        yield Notice.info(
            "missing-files",
            f"{name} lists {listed(others)}, which the folder lacks. This report "
            "loses no AI Engine measurement by that.",
        )
