import json
from dataclasses import replace

import pytest

from aieprof import analyze, load
from aieprof.arch.core_status import CoreStall, StallKind
from aieprof.arch.generations import Tile
from aieprof.design.structure import Direction, Parameter
from aieprof.profile.status import DmaStatus, TileStatus
from tests.analysis.hang.token_game import stuck_profile
from tests.formats.status.test_messages import STUCK, TIMEOUT
from tests.formats.status.writing import bare_json, descriptor, tile

CAUSES = {
    "starved": ("starved-input", "outside"),
    "blocked": ("blocked-output", "outside"),
    "loop": ("cycle", "deadlock"),
}
K0_WRITES = tile(25, 0, "enabled, stream_stall_ms0", pc=0x290)
K1_WAITS = tile(24, 0, "enabled, east_lock_stall")


@pytest.mark.parametrize("fault", CAUSES)
def test_the_locks_give_the_cause_in_any_graph(fault):
    for seed in range(60):
        profile, truth = stuck_profile(seed, fault, with_locks=True)
        analysis = analyze(profile)
        assert (analysis.hang.cause, analysis.verdict.kind) == CAUSES[fault], seed
        if fault != "loop":
            assert analysis.verdict.subject == {"starved": "in", "blocked": "out"}[fault]
            for row in analysis.hang.cores:
                assert truth[row.tile] in [wait.connection for wait in row.waits]


@pytest.mark.parametrize("fault", CAUSES)
def test_stalls_alone_never_give_a_wrong_cause(fault):
    for seed in range(60):
        cause = analyze(stuck_profile(seed, fault, with_locks=False)[0]).hang.cause
        at_a_port = () if fault == "loop" else ("port",)
        assert cause in (CAUSES[fault][0], "undecided", *at_a_port), seed


@pytest.fixture
def explain(tmp_path, demo):
    def analysis(*dumps, design="stream-deadlock"):
        for number, tiles in enumerate(dumps):
            content = tiles if isinstance(tiles, str) else bare_json(tiles)
            (tmp_path / f"status-{number}.txt").write_text(content)
        return analyze(load(tmp_path, design=demo(design)))

    return analysis


def codes(analysis):
    return {notice.code for notice in analysis.notices}


def test_a_cycle_with_its_functions_and_its_fifo(explain):
    analysis = explain([K0_WRITES, K1_WAITS])
    verdict = analysis.verdict
    assert (verdict.kind, verdict.basis, verdict.subject) == ("deadlock", "status", "stream")
    assert "a FIFO of 32 words on stream" in verdict.message
    assert [(row.function, row.waits_for) for row in analysis.hang.cores] == [
        ("main", "gr.k0"),
        ("aie_dest1", "gr.k1"),
    ]
    assert "run-hung" in codes(analysis)


def test_a_trace_and_a_dump_give_the_same_chain(explain, demo):
    traced = analyze(load(demo("stream-deadlock"))).hang
    assert traced.chain == explain([K0_WRITES, K1_WAITS]).hang.chain
    assert traced.cores == ()


def test_cores_that_await_their_first_data(explain):
    first = tile(25, 0, "enabled, east_lock_stall", s2mm="running", events="1, 44")
    analysis = explain([first, K1_WAITS])
    assert (analysis.verdict.kind, analysis.verdict.subject) == ("outside", "gr.in")
    assert [wait.node for wait in analysis.hang.chain] == ["gr.k1", "gr.k0"]
    assert "One dump cannot show" in analysis.verdict.message
    assert "run-hung" not in codes(analysis)
    assert "One dump" not in explain([first, K1_WAITS], [first, K1_WAITS]).verdict.message


@pytest.mark.parametrize(
    ("k0", "k1", "cause", "kind", "subject"),
    [
        ("stream_stall_ms0", "stream_stall_ms0", "blocked-output", "outside", "gr.dataout"),
        ("disabled, core_done", "stream_stall_ss0", "unequal-data", "deadlock", "stream"),
        ("enabled", "east_lock_stall", "running", "unknown", "gr.k0"),
        ("disabled, reset", "east_lock_stall", "undecided", "unknown", "gr.k0"),
        ("enabled, error_halt", "east_lock_stall", "error", "unknown", "gr.k0 on tile (25, 1)"),
        ("disabled, core_done", "disabled, core_done", "finished", "unknown", None),
        ("enabled", "enabled, west_memory_stall", "running", "unknown", None),
        ("disabled, reset", "disabled, reset", "not-started", "unknown", None),
        ("stream_stall_ms0", "stream_stall_ss0", "undecided", "unknown", None),
    ],
)
def test_where_the_waits_end(explain, k0, k1, cause, kind, subject):
    analysis = explain([tile(25, 0, k0), tile(24, 0, k1)])
    verdict = analysis.verdict
    assert (analysis.hang.cause, verdict.kind, verdict.subject) == (cause, kind, subject)


def test_the_design_decides_how_a_warning_counts_rows(explain):
    for row in (0, 1):
        text = f"{STUCK}(25,{row}) Status 0x1001 : x\n{STUCK}(24,{row}) Status 0x201 : x\n"
        assert explain(text).verdict.subject == "stream"


def test_one_named_core_proves_no_cycle_but_the_model_can_suggest_it(explain):
    named = f"{STUCK}(25,0) Status 0x1001 : x\n"
    assert explain(named).verdict.kind == "unknown"
    verdict = explain("Potential deadlock/hang found in AI Engines. Graph : gr\n" + named).verdict
    assert (verdict.kind, "most likely" in verdict.message) == ("deadlock", True)


def test_another_designs_dump_is_not_explained_by_this_one(explain):
    analysis = explain([tile(3, 0, "enabled, east_lock_stall")])
    assert "design-mismatch" in codes(analysis)
    assert analysis.hang.cores[0].kernels == ()


def test_the_counts_of_a_multicast_tell_a_cycle_from_a_starved_input(explain):
    def core(row, side, pc, free, full):
        status, locks = f"enable, {side}_lock_stall", {0: free, 1: full}
        return tile(18, row, status, pc=pc, locks=locks, s2mm="running", bd_info=descriptor(0, 1))

    mean = core(0, "east", 0x1B4, 1, 0)
    full = [core(row, "south", 0x232, 0, 1) for row in (2, 4)]
    hang = explain([mean, *full], design="normalization-v1").hang
    assert [wait.node for wait in hang.chain] == ["gr.k_mean", "gr.k_deviation"]
    assert [(wait.node, wait.on) for wait in hang.bystanders] == [("gr.k_norm", "gr.k_deviation")]
    assert all("more than a tile's memory holds" in cure.message for cure in hang.cures)
    assert "Give each reader of blocks a connection of its own" in hang.verdict.message
    empty = [core(row, "east", 0x1B4, 1, 0) for row in (2, 4)]
    assert explain([mean, *empty], design="normalization-v1").verdict.subject == "gr.in"


def test_no_return_proves_nothing_of_a_kernel_that_may_be_inlined(explain):
    unsure = tile(25, 0, "enabled, east_lock_stall", events="1, 35, 44")
    profile = explain([unsure, tile(24, 0, "enabled, stream_stall_ms0")]).profile
    core = replace(profile.snapshots[0].cores[Tile(25, 1)], stalls=(CoreStall(StallKind.LOCK),))
    tiles = profile.snapshots[0].tiles | {Tile(25, 1): TileStatus(core)}
    profile = replace(profile, snapshots=(replace(profile.snapshots[0], tiles=tiles),))
    bare = replace(profile, design=replace(profile.design, programs={}))
    assert [analyze(each).hang.cores[1].waits_for for each in (profile, bare)] == ["gr.in", None]


def test_a_synchronous_parameter_can_be_the_cause(explain):
    ready = tile(25, 0, "enabled, east_lock_stall", s2mm="stalled_on_requesting_lock")
    profile = explain([ready, K1_WAITS]).profile
    k0, k1 = profile.design.kernels
    k0 = replace(k0, parameters=(Parameter("in[1]", Direction.INPUT, synchronous=True),))
    verdict = analyze(replace(profile, design=replace(profile.design, kernels=(k0, k1)))).verdict
    assert (verdict.kind, verdict.subject) == ("outside", "gr.k0.in[1]")


def test_an_idle_interface_channel_is_named(explain):
    profile = explain([K0_WRITES, tile(24, 0, "enabled, stream_stall_ms0")]).profile
    ports = tuple(replace(port, channel=0) for port in profile.design.ports)
    (snapshot,) = profile.snapshots
    idle = {Tile(24, 0): TileStatus(channels={(True, 0): DmaStatus(True, False)})}
    snapshots = (replace(snapshot, tiles=snapshot.tiles | idle),)
    changed = replace(profile, design=replace(profile.design, ports=ports), snapshots=snapshots)
    assert "no transfer queued" in analyze(changed).verdict.message


def test_a_stall_at_the_end_of_a_measured_run_leaves_its_verdict(explain, demo):
    measured = replace(load(demo("peak-detect")), source=None)
    starved = [tile(24, row, "enabled, stream_stall_ss0") for row in (0, 2)]
    snapshots = explain(starved, design="peak-detect").profile.snapshots
    analysis = analyze(replace(measured, snapshots=snapshots))
    assert analysis.verdict == analyze(measured).verdict
    assert not {"run-hung", "run-unfinished"} & codes(analysis)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    "content",
    [bare_json([K0_WRITES, K1_WAITS]), TIMEOUT, "(24,1) -> Stream stall -> SS0 at T=9 ps"],
    ids=["dump", "timeout", "stall table"],
)
def test_a_hung_run_fails_the_gate(aieprof, demo, tmp_path, content, saved):
    hung = tmp_path / "console.txt"
    hung.write_text(content)
    if saved:
        aieprof("report", hung, "-o", tmp_path / "hung.json")
        hung = tmp_path / "hung.json"
    result = aieprof("diff", demo("peak-detect"), hung, "--fail-over", "5")
    assert result.exit_code == 1
    assert "ends in a hang" in " ".join(result.stdout.split())


def test_every_format_shows_it_and_names_stay_text(aieprof, tmp_path):
    name = "=<b>k</b>\x07"
    step = f"Node '{name}' is blocked while reading port 'p'"
    (tmp_path / "x86.log").write_text(f"Deadlock diagnosis:\n1. {step}\n because {step}\n")
    shown = {
        form: aieprof("report", tmp_path, "--format", form).stdout
        for form in ("text", "json", "csv", "html")
    }
    assert json.loads(shown["json"])["hang"]["chain"][0]["name"] == name
    assert "&lt;b&gt;k" in shown["html"]
    assert "<b>k</b>" not in shown["html"]
    assert not any("\x07" in text for text in shown.values())
    assert ",=<b>" not in shown["csv"]
