import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.arch.generations import Generation, Tile
from aieprof.design.structure import Direction
from aieprof.profile.profile import Clock
from tests.formats.simulator.samples import (
    function_text,
    log_text,
    messages,
    port_text,
    read,
    summary_text,
    vcd_text,
)

PORT = {"port name": "DataOut", "Type": "OUT", "Throughput": "600.000000 MBps"}
RATES = json.dumps({"plio_throughput": {"port0": PORT}})
VCD = vcd_text({"array.tile_4_1.cm.event_trace.event28_active": [(1, 1), (9, 0)]}, 10)


def output_folder(name, beats=2, reports=(), written_as=None):
    return {
        f"{name}/profile_funct_4_0.txt": function_text(),
        f"{name}/default.aierun_summary": summary_text(written_as or name, reports=reports),
        f"{name}/data/out.txt": port_text(range(1000, 1000 + beats)),
    }


def test_one_run_joins_its_files(tmp_path):
    profile = read(tmp_path, {**output_folder("aiesimulator_output"), "sim.log": log_text()})
    assert profile.generation is Generation.AIE
    assert profile.clock == Clock(1250, "default.aierun_summary")
    ports = {p.name: (p.direction, len(p.time_ps), p.stated_mb_per_s) for p in profile.transfers}
    assert ports == {"DataIn": (Direction.INPUT, 0, 1250.5), "DataOut": (Direction.OUTPUT, 2, 600)}
    assert messages(profile.notices) == {"simulated-time": "The simulation covers 7,748.0 ns."}


def test_two_runs_are_never_mixed(tmp_path):
    files = {
        **output_folder("aiesimulator_output", beats=2, reports=["first.vcd"]),
        **output_folder("again", beats=5),
        "AIESimulator.log": log_text("again"),
        "plio_throughput_info.json": RATES,
        "another.vcd": "not read",
        "first.vcd": VCD,
    }
    profile = read(tmp_path, files)
    assert (len(profile.cores), len(profile.traces)) == (1, 1)
    assert [(len(port.time_ps), port.stated_mb_per_s) for port in profile.transfers] == [(2, None)]
    (notice,) = profile.notices
    for name in ("again/", "AIESimulator.log", "plio_throughput_info.json", "another.vcd"):
        assert name in notice.message.partition("Left out")[2]


@pytest.mark.parametrize(("log_names", "kept"), [("aiesimulator_output", True), ("later", False)])
def test_a_renamed_folder_keeps_its_own_log_only(tmp_path, log_names, kept):
    files = output_folder("saved", written_as="aiesimulator_output")
    notices = messages(read(tmp_path, {**files, "AIESimulator.log": log_text(log_names)}).notices)
    assert ("simulated-time" in notices, "other-simulator-run" in notices) == (kept, not kept)


def test_a_stamped_reference_file_is_not_this_runs_port(tmp_path):
    files = {**output_folder("aiesimulator_output"), "data/golden.txt": port_text([5, 6])}
    profile = read(tmp_path, files)
    assert [port.name for port in profile.transfers] == ["out"]
    assert "golden.txt" in messages(profile.notices)["other-simulator-run"]


def test_a_second_profile_of_a_core_is_left_out(tmp_path):
    old = function_text().replace(" 1026\n", " 7\n")
    profile = read(tmp_path, {"old.txt": old, "profile_funct_4_0.txt": function_text()})
    assert [core.cycles for core in profile.cores] == [1026]
    assert "old.txt" in messages(profile.notices)["other-simulator-run"]


def test_a_profile_that_the_summary_does_not_list_is_suspect(tmp_path):
    files = output_folder("out", reports=["profile_funct_9_0.txt"])
    assert "profile_funct_4_0.txt" in messages(read(tmp_path, files).notices)["stale-profiles"]


def test_a_log_alone_gives_cores_and_rates_and_says_what_it_lacks(tmp_path):
    profile = read(tmp_path, {"AIESimulator.log": log_text()})
    assert [(core.tile, core.cycles) for core in profile.cores] == [(Tile(4, 1), None)]
    assert [port.stated_mb_per_s for port in profile.transfers] == [1250.5, 600]
    assert profile.clock is None
    assert {"profiles-missing", "port-data-missing"} <= {*messages(profile.notices)}


def test_an_empty_output_is_a_port_without_beats(tmp_path):
    files = {"AIESimulator.log": log_text(finished=False), "aiesimulator_output/data/out.txt": ""}
    (port,) = read(tmp_path, files).transfers
    assert (port.name, port.stamped, len(port.time_ps)) == ("out", True, 0)


@pytest.mark.parametrize(
    ("log", "code", "words"),
    [
        (log_text(finished=False, middle="Aborted"), "simulation-unfinished", '"Aborted"'),
        (log_text(middle="Exiting!"), "cores-unfinished", "7,748.0 ns"),
        (log_text(middle="(4, 0) Lock Stall Detected"), "simulation-hang", "(4, 0) Lock Stall"),
    ],
)
def test_a_bad_ending_is_reported(tmp_path, log, code, words):
    assert words in messages(read(tmp_path, {"AIESimulator.log": log}).notices)[code]


COMPILER_OUTPUT = "INFO: [aiecompiler 77-1] no deadlock detected in 12 ms\n" * 400


@pytest.mark.parametrize("name", ["console.txt", "run.log", "nohup.out", "job.o4711", "output"])
@pytest.mark.parametrize("prefix", ["", "2025-01-02T03:04:05Z ", "\x1b[32m"])
def test_a_log_is_found_inside_console_output(tmp_path, name, prefix):
    lines = (COMPILER_OUTPUT + log_text() + "make: done\n").splitlines()
    profile = read(tmp_path, {name: "".join(f"{prefix}{line}\n" for line in lines)})
    rates = {port.name: port.stated_mb_per_s for port in profile.transfers}
    assert rates == {"DataIn": 1250.5, "DataOut": 600}
    assert {notice.severity for notice in profile.notices} == {"info"}
    assert "printed-timings" not in messages(profile.notices)


def test_a_console_copy_of_the_log_is_no_other_run(tmp_path):
    files = {"AIESimulator.log": log_text(), "make.log": COMPILER_OUTPUT + log_text()}
    assert "other-simulator-run" not in messages(read(tmp_path, files).notices)


def test_of_two_runs_in_one_console_the_last_is_reported(tmp_path):
    text = log_text(finished=False) + log_text().replace("600.0", "700.0")
    profile = read(tmp_path, {"console.txt": text})
    assert profile.transfers[1].stated_mb_per_s == 700
    assert "2 simulations" in messages(profile.notices)["other-simulator-run"]


def test_timings_that_the_design_printed_are_quoted(tmp_path):
    log = log_text(middle="core(s) are done executing\n---LATENCY : 110 cycles\nvalue 7")
    quoted = messages(read(tmp_path, {"a.log": log}).notices)["printed-timings"]
    assert 'printed "LATENCY : 110 cycles".' in quoted


def test_the_simulated_time_comes_with_the_iterations(tmp_path):
    log = log_text(middle="Set 3 iterations for the core(s) of graph g\ncore(s) are done executing")
    assert (
        "ns, for 3 iterations" in messages(read(tmp_path, {"a.log": log}).notices)["simulated-time"]
    )


def test_a_finished_run_of_2021_is_no_crash(tmp_path):
    log = (
        "13:41:20.0 [ info] @  -nan / aiesimulator.read_config : AIE Frequencey: 1e+09\n"
        "13:42:46.5 [ info] @ 57751 / main.sc_main       : Simulation finished.\n"
        "13:43:54.6 [ info] @ 57751 / main.final_cleanup :  Sim result: 0\n"
    )
    profile = read(tmp_path, {"aiesimulator.log": log, "p.txt": function_text()})
    assert messages(profile.notices) == {"simulated-time": "The simulation covers 57,751.0 ns."}
    assert profile.clock.mhz == 1000


def test_the_rate_table_stands_alone(tmp_path):
    (port,) = read(tmp_path, {"rates.json": RATES}).transfers
    assert (port.name, port.stated_mb_per_s, port.stamped) == ("DataOut", 600, False)


def test_a_clock_of_zero_is_unknown_and_options_override(tmp_path):
    files = {"default.aierun_summary": summary_text(mhz=0, part="xcve2802-vsvh1760")}
    profile = read(tmp_path, files)
    assert (profile.clock, profile.generation) == (None, Generation.AIE_ML)
    given_clock = Clock(1000, "--clock-mhz")
    profile = read(tmp_path, clock=given_clock, generation=Generation.AIE)
    assert (profile.clock, profile.generation) == (given_clock, Generation.AIE)


@given(
    st.sampled_from(
        [
            ("AIESimulator.log", log_text()),
            ("default.aierun_summary", summary_text()),
            ("plio_throughput_info.json", RATES),
        ]
    ),
    st.integers(0, 600),
    st.integers(0, 60),
    st.text('[]{}":,1a\n', max_size=4),
)
def test_a_damaged_record_does_not_lose_the_profiles(tmp_path_factory, record, at, lost, junk):
    name, text = record
    files = {name: text[:at] + junk + text[at + lost :], "p.txt": function_text()}
    assert read(tmp_path_factory.mktemp("run"), files).cores[0].cycles == 1026
