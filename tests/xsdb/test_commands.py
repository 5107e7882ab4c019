"""The Tcl commands, in a real tclsh, on the timing model."""

import json
import shutil
from pathlib import Path

import pytest

from aieprof.arch.generations import Module, Tile
from aieprof.device.block import Block
from aieprof.formats.design_files import load_design
from tests.xsdb.fake_xsdb import FakeXsdb

DESIGN = Path(__file__).with_name("ug1701.toml")

UG1701_PROFILE = r"""
aieprofile start -graphs myGraph -work-dir ./Work \
      -graph-based-aie-metrics "dut:kernel1:heat_map" \
      -tile-based-aie-metrics "all:stalls" \
      -graph-based-aie-memory-metrics "dut:all:write_throughputs" \
      -tile-based-aie-memory-metrics "{4,1}:{6,2}:conflicts; {8,3}:dma_locks" \
      -tile-based-interface-tile-metrics "2:10:input_throughputs:3" \
      -interval 20  -samples 100
"""
UG1701_PROFILE_INI = """
[Debug]
aie_profile = true
[AIE_profile_settings]
graph_based_aie_metrics = dut:kernel1:heat_map
tile_based_aie_metrics = all:stalls
graph_based_aie_memory_metrics = dut:all:write_throughputs
tile_based_aie_memory_metrics = {4,1}:{6,2}:conflicts; {8,3}:dma_locks
tile_based_interface_tile_metrics = 2:10:input_throughputs:3
"""
STALLS = "aieprofile start -tile-based-aie-metrics all:stalls -samples 5"
FUNCTIONS = "aietrace start -config-level functions_all_stalls -base-address 0x900000000"
RESTORE = "source aieprof-restore.tcl"
RUN = "application run; application wait"


@pytest.fixture(scope="module")
def work(aieprof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("design") / "run"
    assert aieprof("run", DESIGN, "-o", folder).exit_code == 0
    return folder / "Work"


@pytest.fixture
def xsdb(work, tmp_path):
    folder = tmp_path / "board"
    shutil.copytree(work, folder / "Work")
    return FakeXsdb(DESIGN, folder)


@pytest.fixture
def report(aieprof):
    def read(folder):
        result = aieprof("report", folder, "--format", "json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return read


@pytest.fixture
def modelled(aieprof, report, tmp_path):
    def run(ini, design=DESIGN):
        (tmp_path / "given.ini").write_text(ini)
        result = aieprof("run", design, "--ini", tmp_path / "given.ini", "-o", tmp_path / "run")
        assert result.exit_code == 0, result.stderr
        shutil.rmtree(tmp_path / "run" / "aiesimulator_output")  # It has every tile's calls.
        return report(tmp_path / "run")

    return run


def totals(document):
    keys = ("column", "row", "module", "channel", "event")
    return {tuple(row[key] for key in keys): row["total"] for row in document["counters"]}


def calls(document):
    keys = ("column", "row", "name", "calls", "cycles")
    return sorted(tuple(row[key] for key in keys) for row in document["functions"])


def assert_restored(xsdb):
    """Only strobes, which hold no state, may differ."""
    names = {xsdb.register_name(address) for address in xsdb.changed_registers()}
    assert names <= {"event_generate"}


def test_ug1701s_profile_command_agrees_with_run(xsdb, report, modelled):
    result = xsdb.run(UG1701_PROFILE)
    assert result.status == 0, result.stderr
    document = report(xsdb.folder)
    assert document["source"] == "model"
    found, expected = totals(document), totals(modelled(UG1701_PROFILE_INI))
    # This DMA still waits for its lock after the graph has ended, and XSDB samples on for 1.98 s.
    waiting = (8, 4, "memory", None, "GROUP_DMA_ACTIVITY")
    assert found.pop(waiting) == pytest.approx(1.98 * 1250e6, abs=expected.pop(waiting))
    assert found == expected
    assert {key[2] for key in totals(document)} == {"core", "memory", "interface"}
    assert sum(totals(document).values()) > 10_000
    assert xsdb.count("after") == 99
    assert_restored(xsdb)


@pytest.mark.parametrize(
    ("option", "key", "selector", "tiles"),
    [
        (
            "-graph-based-aie-tile-metrics",
            "graph_based_aie_tile_metrics",
            "graph1:kernel2:all_stalls_dma; graph3:all:all_dma",
            {(6, 3), (8, 4)},
        ),
        ("-tile-based-aie-tile-metrics", "tile_based_aie_tile_metrics", "4:1:all_dma", {(4, 2)}),
    ],
)
def test_ug1076s_trace_options_agree_with_run(xsdb, report, modelled, option, key, selector, tiles):
    result = xsdb.run(
        f'aietrace start -graphs myGraph -work-dir ./Work {option} "{selector}"\n'
        f"{RUN}; application end; aietrace stop"
    )
    assert result.status == 0, result.stderr
    assert "overwrites DDR from 0x900000000" in result.stderr
    expected = modelled(f"[Debug]\naie_trace=true\n[AIE_trace_settings]\n{key}={selector}")
    found = calls(report(xsdb.folder))
    assert {row[:2] for row in found if row[3] == 12} == tiles
    assert found == calls(expected)
    assert_restored(xsdb)


@pytest.mark.parametrize("basis", ["graph", "tile"])
def test_every_kind_of_module_agrees_with_run_on_aie_ml(report, modelled, tmp_path, basis):
    everywhere = "all:all" if basis == "graph" else "all"
    sets = {
        "profile": {
            "aie": "execution",
            "aie_memory": "conflicts",
            "memory_tile": "input_channels",
            "interface_tile": "packets",
        },
        "trace": {
            "aie_tile": "functions",
            "memory_tile": "output_channels",
            "interface_tile": "output_ports",
        },
    }
    ini, commands = "[Debug]\naie_profile=true\naie_trace=true\n", {}
    for kind, chosen in sets.items():
        keys = {
            f"{basis}_based_{at}_metrics": f"{everywhere}:{each}" for at, each in chosen.items()
        }
        ini += f"[AIE_{kind}_settings]\n" + "".join(f"{k}={v}\n" for k, v in keys.items())
        commands[kind] = " ".join(f"-{k.replace('_', '-')} {v}" for k, v in keys.items())
    expected = modelled(ini, "normalization-v2")
    shutil.copytree(tmp_path / "run" / "Work", tmp_path / "board" / "Work")
    xsdb = FakeXsdb("normalization-v2", tmp_path / "board")
    result = xsdb.run(
        f"aietrace start {commands['trace']}\n"
        f"aieprofile start {commands['profile']} -samples 3 -interval 1\n"
        "application end; aietrace stop"
    )
    assert result.status == 0, result.stderr
    found = report(xsdb.folder)
    assert totals(found) == totals(expected)
    assert {key[2] for key in totals(found)} == {"core", "memory", "memory_tile", "interface"}
    assert {row["module"] for row in found["events"]} >= {"memory_tile", "interface"}
    kernels = [[row for row in calls(each) if row[2] != "main"] for each in (found, expected)]
    assert kernels[0] == kernels[1] != []
    assert_restored(xsdb)


def test_a_sample_takes_two_commands_for_a_core(xsdb):
    reads = []
    xsdb.on_wait = lambda: reads.append(xsdb.count("mrd"))
    xsdb.run(STALLS)
    assert reads[-1] - reads[-2] == 4 * 2 + 1  # and one asks whether the clock still runs


def test_counters_and_a_trace_share_the_board_and_the_folder(xsdb, report):
    result = xsdb.run(f"{FUNCTIONS}; {STALLS}; aietrace stop")
    assert result.status == 0, result.stderr
    document = report(xsdb.folder)
    assert len(calls(document)) == 4
    assert len(totals(document)) == 4 * 2  # ECC scrubbing and the trace's tick have the others.
    assert_restored(xsdb)
    design = load_design(xsdb.folder / "Work")
    allowed = {kernel.tile for kernel in design.kernels} | {design.trace_ports[0].tile}
    assert {design.geometry.locate(address)[0] for address in xsdb.found} == allowed


def test_a_trace_that_starts_in_mid_run_names_its_calls(xsdb, report):
    xsdb.graph.run()
    xsdb.started = True
    xsdb.device.wait(2500 / 1250e6)
    xsdb.cycles_per_write = 3
    result = xsdb.run(f"{FUNCTIONS}; application wait; aietrace stop")
    assert result.status == 0, result.stderr
    rows = {row["name"]: row for row in report(xsdb.folder)["functions"]}
    assert 0 < rows["kernel2"]["calls"] < 12
    assert rows["kernel2"]["min"] == 500


def test_counters_in_use_are_left_alone(xsdb, report):
    core = Block(xsdb.device.geometry, Tile(4, 2), Module.CORE)
    xsdb.device.write(core.counter_events(2, "INSTR_CALL", "INSTR_CALL"))
    assert xsdb.run(STALLS).status == 0
    assert sum(key[:2] == (4, 2) for key in totals(report(xsdb.folder))) == 2
    assert xsdb.device.read([core.counter_address(2)])[0] >= 12
    assert not {core.counter_address(0), core.counter_address(2)} & xsdb.found.keys()


def test_a_dry_run_lists_what_a_real_one_writes(xsdb):
    listed = xsdb.run(f"{STALLS} -dry-run; {FUNCTIONS} -dry-run").stdout
    assert xsdb.count("mwr") == 0
    assert sorted(path.name for path in xsdb.folder.glob("aie*")) == []
    assert "(4, 2)   performance_control0" in listed
    assert "Memory from 0x900000000 to 0x9007fffff is set to 0." in listed
    xsdb.run(f"{FUNCTIONS}; aietrace clearconfig; {STALLS}")
    addresses = {int(line.split()[0], 16) for line in listed.splitlines() if line.startswith("0x")}
    assert addresses == xsdb.found.keys()


def test_a_dry_run_needs_no_board(xsdb):
    result = xsdb.run(
        f"application unplug; {STALLS} -dry-run\n"
        "aieevent start -dry-run out io_stream_running_event_count"
    )
    assert "(9, 0)   performance_control0" in result.stdout
    assert result.status == 0
    assert "assumes that every register holds 0" in result.stdout


def test_bad_input_fails_before_any_write(xsdb):
    (xsdb.folder / "aie_trace_0.txt").touch()
    cases = {
        "aieprofile begin": "takes start, not begin",
        "aieprofile start": "No metric set",
        f"{STALLS} -sample 3": "Did you mean -samples?",
        f"{STALLS} -interval soon": "-interval takes",
        f"{STALLS} -work-dir Nowhere": "Nowhere does not exist",
        "aieprofile start -tile-based-aie-metrics all:colours": "colours",
        'aieprofile start -tile-based-aie-metrics "{40,1}:stalls"': "nothing to measure",
        "aietrace stop": "No trace is running",
        FUNCTIONS: "aie_trace_0.txt already exists",
        f"{FUNCTIONS} -force -depth 8": "too small",
        "aieevent start nowhere io_stream_running_event_count": "no port 'nowhere'",
        "aieevent start out io_nothing": "not an option",
        "aieevent read handle7": "not a handle",
    }
    result = xsdb.run("\n".join(f'puts "[catch {{{case}}} m] [join [split $m]]"' for case in cases))
    for line, message in zip(result.stdout.splitlines(), cases.values(), strict=True):
        assert line.startswith("1 ")
        assert message in line
    assert xsdb.count("mwr") == 0


def test_an_entry_that_selects_nothing_or_is_shadowed_is_a_warning(xsdb):
    result = xsdb.run(
        f'{STALLS} -graph-based-aie-metrics "dut:kernel1:heat_map" '
        '-tile-based-aie-memory-metrics "{40,1}:conflicts"'
    )
    assert result.status == 0
    assert "dut:kernel1:heat_map" in result.stderr
    assert "{40,1}:conflicts" in result.stderr


def test_a_link_that_drops_keeps_the_samples_and_can_restore_later(xsdb, report):
    xsdb.on_wait = lambda: setattr(xsdb, "connected", xsdb.count("after") < 3)
    result = xsdb.run(f"catch {{{STALLS}}} m; puts $m; application plug; {RESTORE}")
    assert f"run `{RESTORE}`" in result.stdout
    assert not list(xsdb.folder.glob("aieprof-restore*"))
    document = report(xsdb.folder)
    assert any("after 3 of 5 samples" in each["message"] for each in document["notices"])
    assert sum(totals(document).values()) > 0
    assert_restored(xsdb)


def test_a_link_that_drops_during_programming_can_be_undone(xsdb):
    xsdb.on_write = lambda: setattr(xsdb, "connected", xsdb.count("mwr") != 9)
    result = xsdb.run(f"catch {{{STALLS}}} m; puts $m")
    assert RESTORE in result.stdout
    assert xsdb.changed_registers()
    xsdb.run(f"application plug; {RESTORE}")
    assert_restored(xsdb)


def test_leaving_with_no_link_saves_what_the_next_xsdb_must_undo(xsdb):
    words = "aieevent start out io_stream_running_event_count"
    result = xsdb.run(
        f"{FUNCTIONS}; set h [{words}]; {words}; application unplug; catch {{aieevent stop $h}}"
    )
    assert RESTORE in result.stderr
    result = xsdb.run(f"application plug; {STALLS} -dry-run; {RESTORE}")
    assert "may still hold counters" in result.stderr
    assert_restored(xsdb)


def test_the_samples_outlive_xsdb_itself(xsdb, report):
    xsdb.run(
        f"set n 0; proc after {{ms}} {{ask after $ms; if {{[incr ::n] > 1}} vanish}}; {STALLS}"
    )
    assert any(each["code"] == "sampling-cut-short" for each in report(xsdb.folder)["notices"])
    xsdb.run(RESTORE)
    assert_restored(xsdb)


def test_a_trace_can_be_read_again_after_the_link_drops(xsdb, report):
    result = xsdb.run(
        f"{FUNCTIONS}; {RUN}; application unplug; catch {{aietrace stop}} m; puts $m\n"
        "application plug; aietrace stop"
    )
    assert "still in DDR" in result.stdout
    assert [row[3] for row in calls(report(xsdb.folder))] == [12] * 4


@pytest.mark.parametrize("ending", ["exit", "", "error oops"])
def test_leaving_xsdb_restores_the_board(xsdb, ending):
    xsdb.run(f"{FUNCTIONS}; aieevent start out io_stream_running_event_count; {ending}")
    assert xsdb.found
    assert_restored(xsdb)


def test_names_with_tcl_syntax_stay_text(xsdb, report):
    name = "a b {c $HOME [exit] é;|x"
    (xsdb.folder / name).mkdir()
    (xsdb.folder / "Work").rename(xsdb.folder / name / name)
    result = xsdb.run(
        f"set name [lindex [glob -types d *] 0]; cd $name\n"
        f"{STALLS} -work-dir $name -graphs $name\n"
        "catch {aieevent read $name} m; puts $m"
    )
    assert result.status == 0, result.stderr
    assert f"'{name}' is not a handle" in result.stdout
    assert report(xsdb.folder / name)["counters"]


def test_earlier_results_are_overwritten_only_with_force(xsdb):
    result = xsdb.run(f"{STALLS}; catch {{{STALLS}}} m; puts $m; {STALLS} -force")
    assert result.status == 0
    assert "aie_profile.csv already exists" in result.stdout
    assert "Nothing was recorded" in result.stderr


def test_the_event_api_works_over_the_link(xsdb):
    result = xsdb.run(
        f"""
        set words [aieevent start myGraph.in0 io_stream_running_event_count]
        set delay [aieevent start -work-dir Work in1 out io_stream_start_difference_cycles]
        puts [aieevent start in2 io_total_stream_running_to_idle_cycles]
        {RUN}
        puts "[aieevent read $words] [aieevent read $delay]"
        aieevent stop $words; aieevent stop $delay
        """
    )
    invalid, words, delay = result.stdout.split()
    assert (invalid, int(words)) == ("invalid_handle", 12 * 256 // 4)
    assert 300 + 500 + 250 < int(delay) < 2000
    assert_restored(xsdb)


def test_help_lists_options_and_sets(xsdb):
    text = xsdb.run("aieprofile -help; aietrace start -help; puts [aieevent -help]").stdout
    for word in ("-samples", "heat_map", "-base-address", "all_stalls_dma", "aieevent read"):
        assert word in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_missing_program_is_explained(xsdb):
    result = xsdb.run(f"set ::aieprof::program {{no-such-program}}; {STALLS}")
    assert result.status == 1
    assert "Cannot start aieprof" in result.stderr
