import json
import lzma
import random
from dataclasses import replace

import pytest

import aieprof
from aieprof.arch.core_status import CoreStall, Side, StallKind, decode_status, memory_at
from aieprof.arch.generations import Generation, Tile
from aieprof.errors import AieprofError
from aieprof.formats.status import xrt_json
from aieprof.profile.status import DmaStatus, LockState
from tests.formats.status.writing import PASTINGS, bare_json, descriptor, device_json, text, tile

LONG_EVENTS = ", ".join(map(str, [1, 2, 5, 22, 26, 28, 29, 31, 32, 35, 38, 39, 44, *range(73, 99)]))
TILES = [
    tile(24, 0, "disabled, east_lock_stall", s2mm="stalled_on_requesting_lock", events=LONG_EVENTS),
    tile(25, 0, "enabled, stream_stall_ms0", pc=0x310, locks={2: "acquired_for_write"}),
    tile(26, 1, "disabled, reset", pc=0, memory_row=None),
]


@pytest.fixture
def load(tmp_path):
    def loaded(content, name="dump.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return aieprof.load(tmp_path / name, **options)

    return loaded


def codes(profile):
    return [notice.code for notice in profile.notices]


def test_what_a_dump_holds(load):
    profile = load(bare_json(TILES), "aie_status_edge.json")
    (snapshot,) = profile.snapshots
    assert (profile.generation, snapshot.complete) == (Generation.AIE, True)
    assert list(snapshot.cores) == [Tile(24, 1), Tile(25, 1)]
    first, second = snapshot.tiles[Tile(24, 1)], snapshot.tiles[Tile(25, 1)]
    assert first.core.stalls == (CoreStall(StallKind.LOCK, Side.EAST),)
    assert (first.core.state, first.core.pc, first.core.returned) == ("stalled", 0x1CA, False)
    assert first.channels[True, 0] == DmaStatus(idle=False, lacks_lock=True)
    assert second.core.stalls == (CoreStall(StallKind.STREAM, writes=True),)
    assert (second.core.returned, second.locks) == (True, {2: LockState.FILLING})
    assert snapshot.tiles[Tile(26, 2)].core is None


@pytest.mark.parametrize("pasting", PASTINGS)
def test_text_gives_what_json_does_however_it_was_pasted(load, pasting):
    expected = load(bare_json(TILES), "a.json").snapshots[0]
    found = load(PASTINGS[pasting](text(TILES))).snapshots[0]
    assert replace(found, path=expected.path) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("smi.json", device_json(TILES, platforms=["x" * 9000])),
        ("aie_status_edge.json.xz", lzma.compress(device_json(TILES).encode())),
        ("issue.md", PASTINGS["fenced"](bare_json(TILES) + "\n")),
    ],
    ids=["after other reports", "packed", "fenced"],
)
def test_each_json_layout(load, name, content):
    assert load(content, name).snapshots[0].tiles == load(text(TILES)).snapshots[0].tiles


@pytest.mark.parametrize("write", [device_json, text])
def test_aie_ml_has_counts_and_descriptors_and_its_cores_start_in_row_3(load, write):
    own = tile(3, 0, "enable", locks={0: 1, 1: 0}, s2mm="running", bd_info=descriptor(0, 1))
    profile = load(write([own]))
    status = profile.snapshots[0].tiles[Tile(3, 3)]
    assert status.locks == {0: 1, 1: 0}
    assert status.channels[True, 0] == DmaStatus(False, None, acquires=0, releases=1)
    assert codes(profile) == ["status-rows"]


def test_the_rows_of_2021_are_absolute(load):
    tiles = [tile(24, row, "enabled", memory_row=str(row - 1)) for row in (1, 2)]
    assert list(load(text(tiles)).snapshots[0].cores) == [Tile(24, 1), Tile(24, 2)]


@pytest.mark.parametrize(
    ("status", "events", "state"),
    [
        ("disabled, core_done", "1, 46, 47", "done"),
        ("enabled, south_memory_stall", "1", "running"),
        ("enabled, error_halt, east_lock_stall", "1", "error"),
        ("enabled, east_lock_stall", "1, 60", "error"),
        ("enabled, east_lock_stall", "1, 31, 48, 50, 61, 63, 68", "stalled"),
        ("Enabled, North_Lock_Stall", "1", "stalled"),
        ("cascade_stall_mcd", "1", "stalled"),
        ("disabled, reset", "1", "idle"),
        ("enabled, debug_halt", "1", "idle"),
    ],
)
def test_a_cores_state(load, status, events, state):
    (core,) = load(bare_json([tile(1, 0, status, events=events)])).snapshots[0].cores.values()
    assert core.state == state


def test_each_stall_bit():
    stalls = [decode_status(1 << bit)[1][0] for bit in range(2, 16)]
    assert [each.kind for each in stalls[::4]] == ["memory", "lock", "stream", "cascade"]
    assert "".join(each.side for each in stalls[:8]) == "swneswne"
    assert [each.writes for each in stalls[8:]] == [False, False, True, True, False, True]


def test_which_side_is_a_cores_own_memory():
    assert memory_at(Generation.AIE, Tile(5, 1), Side.EAST) == Tile(5, 1)
    assert memory_at(Generation.AIE, Tile(5, 2), Side.EAST) == Tile(6, 2)
    assert memory_at(Generation.AIE, Tile(5, 2), Side.WEST) == Tile(5, 2)
    assert memory_at(Generation.AIE_ML, Tile(5, 4), Side.WEST) == Tile(4, 4)


def test_an_npus_report_as_json_and_as_text(load):
    core = {"status": ["Enable", "Lock_Stall_W"], "pc": "0x000002a0"}
    columns = [{"col": "0"}, {"col": "1", "tiles": [{"row": "2", "core": core}]}]
    printed = (
        "AIE Core Tiles\n  Column 1\n    Status: active\n    Tiles\n      Row 2\n"
        "        Status Flags:\n          Enable\n          Lock_Stall_W\n"
        "        Program Counter       : 0x000002a0\n        DMA MM2S Channels:\n"
    )
    document = json.dumps({"devices": [{"aie_core": {"columns": columns}}]})
    for content in (document, printed):
        found = load(content).snapshots[0].cores[Tile(1, 2)]
        assert (found.stalls, found.pc) == ((CoreStall(StallKind.LOCK, Side.WEST),), 0x2A0)


def test_a_gated_core_is_named_and_not_guessed(load):
    gated = tile(3, 0, "clock_gated", locks={0: "clock_gated"}, s2mm="clock_gated")
    profile = load(bare_json([TILES[0], gated]))
    assert list(profile.snapshots[0].cores) == [Tile(24, 1)]
    assert (profile.snapshots[0].complete, codes(profile)) == (False, ["status-incomplete"])


def test_a_cut_dump_gives_its_whole_cores(load):
    whole = device_json(TILES)
    profile = load(whole[: whole.index("stream_stall")], "aie_status_edge.json")
    assert list(profile.snapshots[0].cores) == [Tile(24, 1)]
    assert "cut short" in profile.notices[0].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ('{"description": "Aie_Metadata", "gra', "cut short"),
        ('{"description": "Aie_Metadata", "error_msg": "no such node"}', "no such node"),
        (bare_json([tile(10**6, 0, "enabled")]), "column should be a whole number"),
    ],
)
def test_a_dump_that_gives_nothing(load, content, cause):
    with pytest.raises(AieprofError, match=cause):
        load(content, "aie_status_edge.json")


def test_a_text_report_of_an_array_that_is_off(load):
    with pytest.raises(AieprofError, match="status report that gives no tile"):
        load("AIE\n  No AIE columns are active on the device\n")


def test_the_limit_holds_after_unpacking(load, monkeypatch):
    monkeypatch.setattr(xrt_json, "LIMIT_BYTES", 1000)
    with pytest.raises(AieprofError, match="unpacks to more than the limit"):
        load(lzma.compress(b" " * 2000), "aie_status_edge.json.xz")


@pytest.mark.parametrize("write", [device_json, text])
def test_a_dump_cut_anywhere_never_shows_another_tile_or_address(load, write):
    whole, expected = write(TILES), load(write(TILES)).snapshots[0].cores
    for end in random.Random(1).sample(range(len(whole)), 150):
        try:
            snapshots = load(whole[:end]).snapshots
        except AieprofError:
            continue
        for place, core in snapshots[0].cores.items():
            assert core.pc in (None, expected[place].pc)
            assert core.state == expected[place].state
            assert core.returned in (None, expected[place].returned)


@pytest.mark.parametrize("write", [device_json, text])
def test_damage_gives_a_report_or_an_error(load, write):
    rng, lines, reports = random.Random(2), write(TILES).splitlines(), 0
    for _ in range(120):
        damaged = list(lines)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(damaged))
            damaged[place] = rng.choice([*lines, "", "Row : ²", ":", '"core": 5,', "Column : -1"])
        try:
            reports += bool(aieprof.analyze(load("\n".join(damaged))).verdict.message)
        except AieprofError:
            continue
    assert reports > 10
