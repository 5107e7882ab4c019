"""The text of `xbutil` and `xrt-smi examine -r aie`, read into the members of its JSON form.

Source: Xilinx/XRT 963c58ee22, ReportAie.cpp, ReportAieShim.cpp and ReportAie2Core.cpp.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aieprof.formats.console import as_printed
from aieprof.formats.json_tree import Node
from aieprof.formats.reading import Context
from aieprof.formats.status.xrt_tiles import REMEDY, dump_profile
from aieprof.profile.profile import Profile

_Tile = dict[str, Any]

_LONGEST_LINE = 1000
_REPORT_START = re.compile(r"(?=Aie_Metadata|AIE Core Tiles)")
_BLOCK = re.compile(r"\b(Core|Tile) ?\[ ?\d+\]$")
_TABLE_ROW = re.compile(r"\[ ?\d+\] (\d{1,4}):(\d{1,4}) \d+:(\d{1,4})")
_NPU_PLACE = re.compile(r"(Column|Row) (\d{1,4})")
_SECTIONS = ("core", "mm2s", "s2mm", "locks", "errors", "events", "bds", "status flags")
_EVENT_LISTS = ("core", "memory", "memory_tile", "pl")
_CHANNEL_MEMBERS = ("channel status", "current bd")


def read_examine_text(text: str, path: Path, context: Context) -> list[Profile]:
    """One profile for each report in the text."""
    profiles = []
    for part in _REPORT_START.split(_report_lines(text)):
        report = _Report()
        for line in part.splitlines():
            report.add(" ".join(line[:_LONGEST_LINE].split()))
        graph_tiles, others = (
            [Node(tile, path, REMEDY) for tile in tiles] for tiles in report.tiles()
        )
        if graph_tiles or others:
            profiles.append(
                dump_profile(path, context, graph_tiles, others, complete=report.is_complete())
            )
    return profiles


def _report_lines(text: str) -> str:
    """The text without what a console put before each line, and without a status that was cut."""
    text = as_printed(text)
    whole, _, last = text.rpartition("\n")
    if "Status" in last:
        text = whole
    before = text.partition("Program Counter")[0].rpartition("\n")[2]
    prefix = before.rstrip() if "Program Counter" in text else ""
    return "\n".join(line.removeprefix(prefix) for line in text.splitlines())


@dataclass
class _Report:
    memory_rows: dict[tuple[str, str], str] = field(default_factory=dict)
    """From the graphs' tables, by the column and row of each core that runs a kernel."""
    graph_tiles: list[_Tile] = field(default_factory=list)
    other_tiles: list[_Tile] = field(default_factory=list)
    tile: _Tile = field(default_factory=dict)
    section: str = ""
    npu_column: str | None = None

    def tiles(self) -> tuple[list[_Tile], list[_Tile]]:
        """The graphs' tiles and the others, less those whose place was cut off."""
        graph_tiles, others = (
            [tile for tile in tiles if {"column", "row"} <= tile.keys()]
            for tiles in (self.graph_tiles, self.other_tiles)
        )
        for tile in graph_tiles:
            tile["memory_row"] = self.memory_rows.get((tile["column"], tile["row"]))
        return graph_tiles, others

    def is_complete(self) -> bool:
        blocks = {(tile.get("column"), tile.get("row")) for tile in self.graph_tiles}
        return bool(self.memory_rows or self.npu_column) and self.memory_rows.keys() <= blocks

    def add(self, line: str) -> None:
        label, _, value = (part.strip(" :") for part in line.lower().partition(":"))
        if row := _TABLE_ROW.search(line):
            self.memory_rows[row[1], row[2]] = row[3]
        elif block := _BLOCK.search(line):
            self._begin(self.graph_tiles if block[1] == "Core" else self.other_tiles)
        elif place := _NPU_PLACE.fullmatch(line):
            self._add_npu_place(place[1], place[2])
        elif "graph[" in label or label.startswith(("rtp", "gmio")):
            self.tile, self.section = {}, ""
        elif ":" not in line:
            self._continue(label)
        elif not value:
            self.section = label if label in _SECTIONS else self.section
        elif label in ("column", "row"):
            if label == "column" and (self.tile or not (self.graph_tiles or self.other_tiles)):
                self._begin(self.graph_tiles)  # The block's heading is missing.
            if value.isdecimal():
                self.tile[label] = value
        else:
            self._add_value(label, value)

    def _begin(self, tiles: list[_Tile]) -> None:
        self.tile, self.section = {}, ""
        tiles.append(self.tile)

    def _add_npu_place(self, label: str, number: str) -> None:
        if label == "Column":
            self.npu_column = number
        elif self.npu_column:
            self._begin(self.other_tiles)
            self.tile.update(column=self.npu_column, row=number)

    def _add_value(self, label: str, value: str) -> None:
        if label == "program counter":
            # It has eight digits, unless the line was cut.
            if "core" in self.tile and len(value) == len("0x00000000"):
                self.tile["core"]["program_counter"] = value
            self.section = ""
        elif self.section == "core" and label == "status":
            self.tile["core"] = {"status": value}
        elif self.section in ("mm2s", "s2mm"):
            dma = self.tile.setdefault("dma", {})
            channels = dma.setdefault(self.section, {"channel": []})["channel"]
            if label == "id":
                channels.append({"id": value})
            elif channels and label in _CHANNEL_MEMBERS:
                channels[-1][label.replace(" ", "_")] = value
        elif self.section == "bds" and label == "bd_num":
            self.tile.setdefault("bd_info", []).append({"bd_num": value, "bd_details": []})
        elif (items := self._items_for(label)) is not None:
            items.append({"name": label, "value": value})

    def _items_for(self, label: str) -> list[_Tile] | None:
        """The list that takes a named value in this section; None for a line of other output."""
        items = None
        if self.section == "locks" and re.fullmatch(r"(lock)?\d+", label):
            items = self.tile.setdefault("locks", [])
        elif self.section == "events" and label in _EVENT_LISTS:
            items = self.tile.setdefault("events", [])
        elif self.section == "errors" and label.isidentifier():
            items = self.tile.setdefault("errors", [{"error": []}])[0]["error"]
        elif self.section == "bds" and "bd_info" in self.tile:
            items = self.tile["bd_info"][-1]["bd_details"]
        return items

    def _continue(self, text: str) -> None:
        """Take a line without a label: one of an NPU's flags, or the rest of a wrapped line."""
        if self.section == "status flags":
            self.tile.setdefault("core", {"status": ""})["status"] += f",{text}"
        elif self.section == "core" and "core" in self.tile and re.fullmatch(r"[\w,]+", text):
            # The last flag stays as well, in case this line is other output.
            status = self.tile["core"]["status"]
            self.tile["core"]["status"] = f"{status},{status.rpartition(',')[2]}{text}"
        elif self.section == "events" and "events" in self.tile and re.fullmatch(r"[\d, ]+", text):
            self.tile["events"][-1]["value"] += text
