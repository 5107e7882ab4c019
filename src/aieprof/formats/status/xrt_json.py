"""XRT's status as JSON: `aie_status_*.json` of any release, and `xrt-smi examine -f json`."""

import json
import lzma
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size
from aieprof.formats.console import as_printed
from aieprof.formats.json_tree import Node, parse_json
from aieprof.formats.reading import Context, InputFile
from aieprof.formats.status.xrt_tiles import REMEDY, dump_profile
from aieprof.notices import Notice, counted
from aieprof.profile.profile import Profile

LIMIT_BYTES = 250 * MEGABYTE
"""All 400 tiles of a VC1902, with their descriptors, take about 50 MB."""

_TILE_START = re.compile(r'\{\s*"column"\s*:')


def read_json_dump(file: InputFile, context: Context) -> Profile:
    text = _text(file)
    if not text.lstrip().startswith("{") and "{" in text:
        text = as_printed(text)
        text = text[text.find("{") : text.rfind("}") + 1]
    try:
        root = parse_json(text, file.path, REMEDY)
    except InputError as error:
        return _what_is_left(text, error, context)
    devices = root["devices"].each() or [root]
    device = next((each for each in devices if any(_tiles(each))), None)
    if device is None:
        said = (report["error_msg"] for each in devices for report in (each, each["aie_metadata"]))
        why = next((f' (XRT says "{each.text()}")' for each in said if each.present), "")
        raise InputError(file.path, f"it is a status report that lists no tile{why}", REMEDY)
    return dump_profile(file.path, context, *_tiles(device), complete=True)


def _text(file: InputFile) -> str:
    if file.path.suffix.lower() != ".xz":
        return file.read_text(LIMIT_BYTES)
    check_size(file.path, LIMIT_BYTES)
    try:
        with lzma.open(file.path) as stream:
            content = stream.read(LIMIT_BYTES + 1)
    except (lzma.LZMAError, EOFError):
        raise InputError(file.path, "it cannot be unpacked", "Copy it again.") from None
    if len(content) > LIMIT_BYTES:
        cause = f"it unpacks to more than the limit of {LIMIT_BYTES // MEGABYTE} MB"
        raise InputError(file.path, cause, "Check that this is the file you meant.")
    return InputFile.holding(file.path, content).read_text(LIMIT_BYTES)


def _tiles(device: Node) -> tuple[list[Node], list[Node]]:
    """The graphs' tiles, and the others. Before 2023.2 each report is a file of its own."""
    arrays = (device, device["aie_metadata"])
    graphs = [graph for report in arrays for graph in report["graphs"].each()]
    reports = (device, device["aie_mem_status"], device["aie_shim_status"])
    others = [tile for report in reports for tile in report["tiles"].each()]
    for column in device["aie_core"]["columns"].each():
        for tile in column["tiles"].each():
            members = {"column": column["col"], "row": tile["row"], "core": tile["core"]}
            others.append(replace(tile, value={key: each.value for key, each in members.items()}))
    return [tile for graph in graphs for tile in graph["tile"].each()], others


def _what_is_left(text: str, error: InputError, context: Context) -> Profile:
    """XRT rewrites the file at each poll, so a kill can cut it. Whole cores are still of use."""
    nodes = (Node(each, error.path, REMEDY) for each in _whole_tiles(text))
    tiles = [node for node in nodes if node["core"].present]
    if not tiles:
        raise error
    message = (
        f"{error.path}: {error.cause}, so only its first {counted(len(tiles), 'tile')} could be "
        "read. Other cores may be missing."
    )
    profile = dump_profile(error.path, context, tiles, [], complete=False)
    return replace(
        profile, notices=(Notice.warning("status-incomplete", message), *profile.notices)
    )


def _whole_tiles(text: str) -> Iterator[object]:
    decoder, end = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while start := _TILE_START.search(text, end):
            tile, end = decoder.raw_decode(text, start.start())
            yield tile
