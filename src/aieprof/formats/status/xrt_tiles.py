"""The tiles of XRT's status reports, which have the same members as JSON and as text.

Source: Xilinx/XRT 963c58ee22, info_aie.cpp and info_aie2.cpp, and its tags from 2021.1 on.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.arch.core_status import CoreState, decode_status, fatal_events, status_word
from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.design.validity import MOST_COLUMNS, MOST_ROWS
from aieprof.formats.json_tree import Node
from aieprof.formats.reading import Context
from aieprof.formats.status.rows import placed
from aieprof.notices import Notice, listed
from aieprof.profile.profile import Profile, Source
from aieprof.profile.status import CoreStatus, DmaStatus, LockState, Reporter, Snapshot, TileStatus

REMEDY = "Take the dump again while the run hangs: `aieprof plan hang` says how."

_LOCK_STATES = {state.value: state for state in LockState}
_EVENT_MODULES = {"core": Module.CORE, "memory": Module.MEMORY, "pl": Module.INTERFACE}
_NPU_FLAG = re.compile(r"disable|lock_stall_[nsew]")
"""Only info_aie2.cpp writes these, and its rows are absolute."""
_NUMBER = re.compile(r"0x[\da-f]{1,8}|\d{1,10}")


def dump_profile(
    path: Path,
    context: Context,
    graph_tiles: Sequence[Node],
    other_tiles: Sequence[Node],
    *,
    complete: bool,
) -> Profile:
    """One dump. `other_tiles` have absolute rows: interface and memory tiles, and an NPU's."""
    notices: list[Notice] = []
    shown = _generation([*graph_tiles, *other_tiles])
    design = context.design
    generation = context.generation or (design.geometry.generation if design else shown)
    tiles: dict[Tile, TileStatus] = {}
    # A pasted report may lack the table that says which tiles run kernels.
    has_table = any(map(_runs_a_kernel, graph_tiles))
    # One graph's core may be another's DMA tile, and is then listed twice.
    for node in sorted(graph_tiles, key=_runs_a_kernel):
        status = _tile_status(node, generation or Generation.AIE)
        idle = status.core and status.core.state is CoreState.IDLE
        unused = idle and has_table and not _runs_a_kernel(node)
        tiles[_place(node)] = replace(status, core=None) if unused else status
    absolute = _has_absolute_rows(graph_tiles)
    tiles = placed(tiles, path, context, notices, generation=shown, absolute=absolute)
    tiles |= {_place(n): _tile_status(n, generation or Generation.AIE_ML) for n in other_tiles}
    if unread := [node for node in graph_tiles if _runs_a_kernel(node) and _word(node) is None]:
        complete = False
        message = (
            f"{path.name} has no status for the core that it calls {listed(map(_place, unread))}. "
            "A tile reads as clock-gated once the host has ended, so take the dump while it runs."
        )
        notices.append(Notice.warning("status-incomplete", message))
    snapshot = Snapshot(Reporter.DUMP, path, tiles, complete)
    return Profile(
        Source.HARDWARE,
        # AIE-ML's successors write the same, so only the first generation is certain.
        shown if shown is Generation.AIE else None,
        notices=tuple(notices),
        files=(path,),
        snapshots=(snapshot,),
    )


def _place(node: Node) -> Tile:
    return Tile(node["column"].integer(0, MOST_COLUMNS), node["row"].integer(0, MOST_ROWS))


def _runs_a_kernel(node: Node) -> bool:
    """The other tiles of a graph only lend it their DMA."""
    return node["memory_row"].present


def _has_absolute_rows(nodes: Sequence[Node]) -> bool | None:
    """XRT 2021 gives cores absolute rows, but not the memories beside them. None if unclear."""
    if any(_NPU_FLAG.fullmatch(flag) for flag in _flags(nodes)):
        return True
    cores = [node for node in nodes if _number(node["memory_row"]) is not None]
    steps = {_place(node).row - node["memory_row"].integer() for node in cores}
    if -1 in steps or any(node["bd_info"].present for node in nodes):
        return False
    if 2 in steps or (steps == {1} and len(cores) > 1):
        return True
    return False if steps == {0} else None


def _generation(nodes: Sequence[Node]) -> Generation | None:
    """The first generation's locks have states, and its cores are `enabled`, not `enable`."""
    for node in nodes:
        for value in _locks(node).values():
            return Generation.AIE if isinstance(value, LockState) else Generation.AIE_ML
    flags = _flags(nodes)
    if "enable" in flags:
        return Generation.AIE_ML
    return Generation.AIE if "enabled" in flags else None


def _flags(nodes: Sequence[Node]) -> set[str]:
    return {flag.strip().lower() for node in nodes for flag in _words(node["core"]["status"])}


def _tile_status(node: Node, generation: Generation) -> TileStatus:
    events = {name: _numbers(value) for name, value in _by_name(node["events"]).items()}
    errors = [
        word.strip()
        for module in node["errors"].each()
        for value in _by_name(module["error"]).values()
        for word in _words(value)
    ]
    for name, numbers in events.items():
        # A memory tile's events are named `memory` too.
        in_memory_tile = name.startswith("memory") and not node["core"].present
        module = Module.MEMORY_TILE if in_memory_tile else _EVENT_MODULES.get(name)
        errors += fatal_events(generation, module, numbers) if module else ()
    core = None
    if (word := _word(node)) is not None:
        state, stalls = decode_status(word)
        if errors and state in (CoreState.STALLED, CoreState.RUNNING):
            state = CoreState.ERROR
        pc = _number(node["core"]["program_counter"].otherwise(node["core"]["pc"].value))
        core = CoreStatus(state, stalls, pc, _has_returned(events.get("core", []), generation))
    return TileStatus(core, _locks(node), dict(_channels(node, generation)), tuple(errors))


def _word(node: Node) -> int | None:
    return status_word(_words(node["core"]["status"]))


def _has_returned(events: Sequence[int], generation: Generation) -> bool | None:
    """None if the list, which is in order, may have been cut before that event."""
    returned = event_numbers(generation, Module.CORE)["INSTR_RETURN"]
    return returned in events if max(events, default=0) >= returned else None


def _locks(node: Node) -> dict[int, LockState | int]:
    locks: dict[int, LockState | int] = {}
    for name, value in _by_name(node["locks"]).items():
        state = _LOCK_STATES.get(str(value.value).lower(), _number(value))
        if (number := re.search(r"\d{1,3}", name)) and state is not None:
            locks[int(number[0])] = state
    return locks


def _channels(node: Node, generation: Generation) -> Iterator[tuple[tuple[bool, int], DmaStatus]]:
    descriptors = {_number(each["bd_num"]): each["bd_details"] for each in node["bd_info"].each()}
    for direction in ("mm2s", "s2mm"):
        for channel in node["dma"][direction]["channel"].each():
            status = str(channel["channel_status"].otherwise("clock_gated").value).lower()
            if status == "clock_gated" or (number := _number(channel["id"])) is None:
                continue
            current = descriptors.get(_number(channel["current_bd"]))
            fields = {k: _number(v) for k, v in _by_name(current).items()} if current else {}
            locked = fields.get("lock_acq_enable") and status != "idle"
            yield (
                (direction == "s2mm", number),
                DmaStatus(
                    idle=status == "idle",
                    lacks_lock="stalled" in status if generation is Generation.AIE else None,
                    acquires=fields.get("lock_id") if locked else None,
                    releases=fields.get("lock_rel_id") if locked else None,
                ),
            )


def _by_name(items: Node) -> Mapping[str, Node]:
    named = (each for each in items.each() if each["name"].present)
    return {each["name"].text().lower(): each["value"] for each in named}


def _words(node: Node) -> list[str]:
    """The items of a list, or of text with commas."""
    if isinstance(node.value, str):
        return [word for word in re.split(r"[,|]", node.value) if word.strip()]
    return [each.text() for each in node.each()]


def _numbers(node: Node) -> list[int]:
    return [int(word) for word in _words(node) if re.fullmatch(r"\s*[0-9]{1,3}\s*", word)]


def _number(node: Node) -> int | None:
    """None for `clock_gated`, which any value can be."""
    text = str(node.value).strip().lower()
    return int(text, 16 if "x" in text else 10) if _NUMBER.fullmatch(text) else None
