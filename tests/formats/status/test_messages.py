import random

import pytest

import aieprof
from aieprof.arch.core_status import CoreStall, Side, StallKind
from aieprof.arch.generations import Tile
from aieprof.errors import AieprofError
from tests.formats.status.writing import PASTINGS

STUCK = "[XRT] WARNING: Potential stuck cores found in AI Engines. Graph : gr Tile : "
WARNINGS = f"""\
[XRT] WARNING: Potential deadlock/hang found in AI Engines. Graph : gr
{STUCK}(7,2) Status 0x1001 : Enable,Stream_Stall_MS0
{STUCK}(6,2) Status 0x81 : Enable,Lock_Stall_W
"""
TABLE = """\
WARNING: All the cores are in stalled state at T=9000000.000000 ps for a period of 5000ns
|---------------- Core Stall Status ----------------|
(7,1) -> Lock stall ->  Lock_North detected at T=4000000.000000 ps
(8,1) -> Stream stall ->  MS0 detected at T=3500000.000000 ps
(9,1) -> Acc stall ->  In Accumulator stall detected at T=3600000.000000 ps
|---------------------------------------------------|
"""
A_READS = "Node 'g.a' is blocked while reading port 'g.a.in[0]'"
B_WRITES = "Node 'g.b' is blocked while writing port 'g.b.out[1]'"
NO_DATA = "Data unavailable from port 'g.a.in[0]'"


def diagnosis(*statements):
    chain = ["main() is waiting on kernel 'g.a'", *statements]
    steps = (f"  {n}. {chain[n - 1]}\n     because {chain[n]}\n" for n in range(1, len(chain)))
    return "x86simulator: Detected deadlock\nDeadlock diagnosis:\n" + "".join(steps)


CYCLE = diagnosis(A_READS, NO_DATA, B_WRITES, "Unable to write port 'g.b.out[1]'", A_READS)
TIMEOUT = """\
  what():  Command failed to complete successfully (ERT_CMD_STATE_TIMEOUT)
txn_op_idx = 0x0000000D
ctx_pc = 0x28B060AD
"""
DRIVER = "kernel: amdxdna 0000:c6:00.1: [drm] *ERROR* aie2_error: "


@pytest.fixture
def analyze(tmp_path):
    def analysis(text):
        (tmp_path / "console.txt").write_text(text, newline="")
        return aieprof.analyze(aieprof.load(tmp_path))

    return analysis


@pytest.mark.parametrize("pasting", PASTINGS)
@pytest.mark.parametrize("text", [WARNINGS, TABLE, CYCLE, TIMEOUT], ids=lambda text: text[:12])
def test_pasting_changes_nothing(analyze, text, pasting):
    assert analyze(PASTINGS[pasting](text)).profile.snapshots == analyze(text).profile.snapshots


def test_warnings(analyze):
    (snapshot,) = analyze(WARNINGS).profile.snapshots
    assert snapshot.stalled_graphs == ("gr",)
    assert {tile: core.stalls for tile, core in snapshot.cores.items()} == {
        Tile(7, 3): (CoreStall(StallKind.STREAM, writes=True),),
        Tile(6, 3): (CoreStall(StallKind.LOCK, Side.WEST),),
    }


def test_xrt_2022_gives_absolute_rows_for_stalls_and_not_for_errors(analyze):
    error = "[XRT] WARNING: Error(s) found in tile (6,1). Please view status in Vitis Analyzer\n"
    analysis = analyze(f"XRT build version: 2.14.0\n{WARNINGS}{error}")
    states = {row.tile: row.state for row in analysis.hang.cores}
    assert states == {Tile(6, 2): "error", Tile(7, 2): "stalled"}
    assert (analysis.hang.cause, analysis.verdict.subject) == ("error", "tile (6, 2)")


def test_a_cut_status_word_is_not_read_as_another(analyze):
    (core,) = analyze(f"{STUCK}(7,2) Status 0x100").hang.cores
    assert (core.state, core.stalls) == ("stalled", ())


def test_stall_table(analyze):
    analysis = analyze(TABLE)
    (snapshot,) = analysis.profile.snapshots
    assert (snapshot.complete, snapshot.window_ns) == (True, 5000)
    assert [(row.tile, row.detail, row.since_ps) for row in analysis.hang.cores] == [
        (Tile(7, 1), "lock north", 4e6),
        (Tile(8, 1), "stream write", 3.5e6),
        (Tile(9, 1), "cascade read", 3.6e6),
    ]
    assert "first to stall was tile (8, 1)" in analysis.verdict.message


@pytest.mark.parametrize(
    "middle",
    ["[WARNING]: T=580800 ps All Cores in Hang State \n", TABLE.partition("(9,1)")[0]],
    ids=["early", "passed"],
)
def test_a_simulation_that_finished_did_not_hang(analyze, middle):
    text = f"Waiting for core(s) of graph g\n{middle}core(s) are done executing\n"
    assert analyze(text).hang is None


@pytest.mark.parametrize(
    ("text", "cause", "kind", "subject"),
    [
        (CYCLE, "cycle", "deadlock", "g.b.out[1]"),
        (diagnosis(A_READS, NO_DATA, A_READS), "cycle", "deadlock", "g.a.in[0]"),
        (
            diagnosis(A_READS, NO_DATA, "Node 'g.in' is done (exhausted data file)"),
            "starved-input",
            "outside",
            "g.in",
        ),
        (diagnosis(A_READS, NO_DATA, "Node 'g.b' is done"), "unequal-data", "deadlock", "g.b"),
        (diagnosis(A_READS, NO_DATA, B_WRITES), "undecided", "unknown", None),
    ],
    ids=["cycle", "own output", "starved", "finished", "cut"],
)
def test_where_the_x86_chain_ends(analyze, text, cause, kind, subject):
    analysis = analyze(text + "Simulation completed successfully returning zero\n")
    verdict = analysis.verdict
    assert (analysis.hang.cause, verdict.kind, verdict.subject) == (cause, kind, subject)


@pytest.mark.parametrize(
    "text",
    [
        TIMEOUT,
        f"{DRIVER}Firmware timeout state capture:\n{DRIVER}\tTXN OP ID: 0xd\n",
        "Kernel did not complete. Returned status: 8\ntxn_op_idx = 0x0000000D\n",
    ],
    ids=["xrt", "dmesg", "mlir-aie"],
)
def test_a_timeout_is_no_deadlock(analyze, text):
    analysis = analyze(text)
    assert (analysis.hang.cause, analysis.verdict.kind) == ("timeout", "unknown")
    assert [each.value for each in analysis.verdict.evidence] == [13]


@pytest.mark.parametrize(
    "text",
    [
        f"{DRIVER}Row: 3, Col: 1, module 1, event ID 60, category 3\n",
        f"{DRIVER}Tile location (Row, Column): (3, 1)\n{DRIVER}Event (ID): DM_ADDRESS_OUT (60)\n",
    ],
)
def test_the_driver_gives_an_errors_row_first(analyze, text):
    verdict = analyze(TIMEOUT + text).verdict
    assert verdict.subject == "tile (1, 3)"
    assert "DM_ADDRESS_OUT" in verdict.message


def test_a_page_fault_is_named(analyze):
    fault = "amdxdna 0000:c6:00.1: AMD-Vi: Event logged [IO_PAGE_FAULT address=0x9000]\n"
    assert "2 page faults" in analyze(2 * fault + TIMEOUT).verdict.message


def test_mlir_aies_core_line(analyze):
    line = "Core [1, 3] status is 00000201, timer is 99, PC is 000000AC, LR is 00000000\n"
    (core,) = analyze(line).hang.cores
    assert (core.tile, core.stalls, core.pc) == (Tile(1, 3), ("lock",), 0xAC)


@pytest.mark.parametrize(
    "text", ["amdxdna: firmware loaded\nERT_CMD_STATE_COMPLETED\n", "Detected deadlock in mutex\n"]
)
def test_other_logs_are_not_claimed(analyze, text):
    with pytest.raises(AieprofError, match="holds no trace"):
        analyze(text)


def test_cut_and_mixed_messages_give_a_report_or_an_error(analyze):
    rng, texts, reports = random.Random(3), (WARNINGS, TABLE, CYCLE, TIMEOUT), 0
    for _ in range(200):
        pieces = []
        for text in rng.sample(texts, rng.randint(1, 3)):
            start = rng.choice([0, rng.randrange(len(text))])
            pieces.append(text[start : rng.randint(start, len(text))])
        try:
            reports += bool(analyze("".join(pieces)).verdict.message)
        except AieprofError:
            continue
    assert reports > 100


@pytest.mark.parametrize(
    "line",
    [
        "  what():  qds_device::wait() unexpected command state",
        "amdxdna 0000:c6:00.1: amdxdna_tdr_work: Device isn't making progress... Count 7",
        f"{DRIVER}TDR timeout detected",
    ],
)
def test_the_other_words_for_a_timeout(analyze, line):
    analysis = analyze(f"Running.\n{line}\n")
    assert (analysis.hang.cause, analysis.verdict.kind) == ("timeout", "unknown")


def test_a_drivers_error_without_a_launch_is_quoted_only_if_its_file_is_named(analyze, tmp_path):
    (tmp_path / "dmesg.txt").write_text(f"{DRIVER}Init hwctx failed, ret -22\n")
    with pytest.raises(AieprofError, match="Init hwctx failed, ret -22"):
        aieprof.load(tmp_path / "dmesg.txt")
    assert "dmesg.txt" not in str(analyze(TABLE).notices)


def test_a_disabled_core_in_the_stall_table_is_idle(analyze):
    table = TABLE.replace("(8,1) ->", "(8,2) -> Core Disabled detected at T=9.000000 ps\n(8,1) ->")
    cores = {row.tile: (row.state, row.since_ps) for row in analyze(table).hang.cores}
    assert (cores[8, 2], cores[7, 1]) == (("idle", None), ("stalled", 4_000_000))


def test_a_pasted_block_in_the_npus_words_keeps_its_idle_core_and_its_row(analyze):
    block = (
        "Core [ 4]\nColumn : 3\nRow : 4\nCore:\nStatus : Disable\nProgram Counter : 0x00000000\n"
    )
    assert [(row.tile, row.state) for row in analyze(block).hang.cores] == [((3, 4), "idle")]
