"""`aieprof annotate` on whole projects, on each subset of their files, and on damaged ones."""

import json
import shlex
from itertools import combinations

import numpy as np
import pytest

import aieprof as package
from aieprof.analysis.kernels.measured import hottest_loop, inlined_kernels
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.formats.trace.encoder import encode_event_pc, interleave
from aieprof.formats.trace.packets import Unit
from tests.formats.mlir.samples import attribute_writes, device
from tests.formats.trace.captures import padded_text
from tests.kernels import fir
from tests.kernels.programs import Program, log, log_block

AT = fir.PROGRAM.labels
KINDS = ("elf", "listing", "log", "profile")


def document(aieprof, *arguments):
    result = aieprof("annotate", *arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def codes(found):
    return {notice["code"] for notice in found["notices"]}


def members(row, *names):
    return tuple(row[name] for name in names)


def hardware_loop(found):
    (loop,) = (row for row in found["loops"] if row["kind"] == "hardware")
    return loop


def test_all_files_together(aieprof, tmp_path):
    found = document(aieprof, fir.project(tmp_path))
    assert found["notices"] == []
    expected = {
        "column": 4,
        "row": 1,
        "function": "fir",
        "start_pc": AT["body"],
        "end_pc": AT["last"],
        "source_file": "fir.cc",
        "source_line": 3,
        "nesting": 3,
        "limit": "dependence",
        "scheduled_ii": 4,
        "critical_cycle": 4,
        "resource_bound": 1,
        "folded_iterations": 1,
        "entries": 2,
        "trips": 198,
        "source_trips_per_entry": 100,
        "stall_cycles": 40,
        "cycles_per_trip": (198 * 4 + 40) / 198,
        "prologue_bundles": 1,
        "epilogue_bundles": 1,
    }
    assert hardware_loop(found).items() >= expected.items()
    assert [members(row, "cause", "cause_pc", "cycles", "buffers") for row in found["stalls"]] == [
        ("memory", AT["body"], 40, ["buf0", "taps"]),
        ("lock", AT["acquire"], 500, ["buf0"]),
        ("done", AT["done"], 7000, []),
    ]
    (estimate,) = found["estimates"]
    assert members(estimate, "min_cycles", "max_cycles") == (fir.CALL_CYCLES, fir.CALL_CYCLES)
    kernel = found["functions"][0]
    assert members(kernel, "function", "calls", "cycles") == ("fir", 2, 2 * fir.CALL_CYCLES + 40)
    assert [row["rule"] for row in found["findings"]] == ["loop-dependence", "loop-bank-conflict"]


def test_lines_go_through_inlining_and_add_up_to_the_kernel(aieprof, tmp_path):
    lines = document(aieprof, fir.project(tmp_path))["lines"]
    assert [members(row, "source_file", "source_line", "cycles") for row in lines] == [
        ("fir.cc", 3, 4),
        ("fir.cc", 4, 198 + 40),
        ("fir.cc", 5, 3 * 198 + 2),
    ]


@pytest.mark.parametrize(
    "kinds", [each for size in (1, 2, 3) for each in combinations(KINDS, size)], ids="+".join
)
def test_each_subset_gives_what_it_can_and_names_what_is_missing(aieprof, tmp_path, kinds):
    whole = hardware_loop(document(aieprof, fir.project(tmp_path / "whole")))
    found = document(aieprof, fir.project(tmp_path / "part", *kinds))
    loop = hardware_loop(found)
    assembly = "listing" in kinds or "profile" in kinds
    known = {
        "scheduled_ii": True,
        "start_pc": kinds != ("log",),
        "critical_cycle": "log" in kinds,
        "source_line": "log" in kinds or ("elf" in kinds and assembly),
        "per_trip": assembly,
        "trips": "profile" in kinds,
    }
    assert {name: loop[name] for name in known} == {
        name: whole[name] if is_known else None for name, is_known in known.items()
    }
    assert ("listing-missing" in codes(found)) == (not assembly)
    if kinds != ("log",):
        missing = {"elf": "lines", "log": "log", "profile": "instruction-profile"}
        for kind, code in missing.items():
            assert (f"{code}-missing" in codes(found)) == (kind not in kinds)
    for form in ("text", "html"):
        assert aieprof("annotate", tmp_path / "part", "--bundles", "--format", form).exit_code == 0


def test_text_shows_the_source_inert_and_within_the_width(aieprof, tmp_path):
    text = aieprof("annotate", fir.project(tmp_path), "--bundles").stdout
    assert "fir on (4, 1), inlined into main" in text
    assert "596  71%  5 |     sum = aie::mac(sum, x, c);" in text
    assert "VMAC.48 bm0" in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("command", ["annotate", "report"])
def test_html_shows_loops_and_source_as_text(aieprof, tmp_path, command):
    page = aieprof(command, fir.project(tmp_path), "--format", "html").stdout
    assert "sum = aie::mac(sum, x, c);" in page
    assert "is held by a dependence" in page
    assert "// &lt;b&gt;&amp;" in page


def test_the_simulators_folder_finds_the_build_and_sources_beside_it(tmp_path):
    annotation = package.annotate(fir.project(tmp_path) / "aiesimulator_output", kernel="FIR")
    assert annotation.loops[0].critical_cycle == 4
    assert list(annotation.sources) == ["/build/fir.cc"]


def test_source_option_comes_first_and_an_edited_source_is_noticed(aieprof, tmp_path):
    edited = fir.project(tmp_path / "edited", "source", source="//\n" * 5 + fir.SOURCE)
    found = document(aieprof, fir.project(tmp_path / "run"), "--source", edited)
    assert codes(found) == {"source-differs"}


def test_a_source_is_never_overwritten(aieprof, tmp_path):
    source = fir.project(tmp_path) / "src/fir.cc"
    result = aieprof("annotate", tmp_path, "--format", "text", "-o", source, "--force")
    assert result.exit_code == 2
    assert source.read_text() == fir.SOURCE


@pytest.mark.parametrize(
    ("option", "message"),
    [(("--kernel", "iir"), "There are: fir."), (("--tile", "9,9"), "They are of (4, 1).")],
)
def test_a_wrong_choice_lists_the_right_ones(aieprof, tmp_path, option, message):
    result = aieprof("annotate", fir.project(tmp_path), *option)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_folder_without_a_program_is_refused(aieprof, tmp_path):
    result = aieprof("annotate", fir.project(tmp_path, "source", "main"))
    assert result.exit_code == 2
    assert "holds no core's ELF" in result.stderr


@pytest.mark.parametrize("kind", ["listing", "elf"])
def test_a_file_of_another_build_is_left_out(aieprof, tmp_path, kind):
    other = Program(fir.TEXT.replace("lc, #99", "lc, #49"))
    content = other.listing() if kind == "listing" else other.elf(fir.INLINED)
    found = document(aieprof, fir.project(tmp_path, **{kind: content}))
    assert "other-build" in codes(found)
    assert hardware_loop(found)["trips_per_call"] == 99


def test_a_log_of_another_build_gives_no_bounds(aieprof, tmp_path):
    found = document(aieprof, fir.project(tmp_path, log=log(log_block(30, 4, 2, 2))))
    assert hardware_loop(found)["critical_cycle"] is None
    assert "log-missing" in codes(found)


def test_a_core_that_only_links_takes_the_log_of_another(aieprof, tmp_path):
    fir.project(tmp_path, log=log())
    (tmp_path / "Work/aie/5_0.log").write_text(fir.FILES["log"][1])
    found = document(aieprof, tmp_path)
    assert members(hardware_loop(found), "column", "critical_cycle") == (4, 4)


def test_of_two_entries_an_inlined_loop_takes_the_one_from_main(aieprof, tmp_path):
    both = log(log_block(3, 4, 4, id=9, number=18), log_block(3, 4, 3, id=2, number=3))
    loop = hardware_loop(document(aieprof, fir.project(tmp_path, log=both)))
    assert members(loop, "critical_cycle", "critical_cycle_max") == (4, 4)


def test_two_entries_that_fit_alike_give_a_range(aieprof, tmp_path):
    both = log(log_block(3, 4, 4, id=9), log_block(3, 4, 3, id=2))
    loop = hardware_loop(document(aieprof, fir.project(tmp_path, log=both)))
    assert members(loop, "critical_cycle", "critical_cycle_max") == (3, 4)


@pytest.mark.parametrize("kind", ["listing", "elf"])
def test_a_cut_file_is_an_error_alone_and_a_notice_among_others(aieprof, tmp_path, kind):
    content = fir.FILES[kind][1]
    cut = {kind: content[: len(content) // 2]}
    assert "unreadable-file" in codes(document(aieprof, fir.project(tmp_path / "all", **cut)))
    result = aieprof("annotate", fir.project(tmp_path / "one", kind, **cut))
    assert result.exit_code == 2
    assert "Build the design again" in result.stderr


def test_a_wait_that_never_ended_is_shown_as_a_gap(aieprof, tmp_path):
    blocked = Program(fir.TEXT.replace("NOP + 7000", "NOP")).profile(total=9000)
    found = document(aieprof, fir.project(tmp_path, "profile", profile=blocked))
    assert "cycles-unattributed" in codes(found)


PEANO = """
scale():
    MOVXM ls, #.LBB0_1
    MOVXM le, #.L_LEnd0
    ADD.NC lc, r0, #-0x2
    EVENT #0
    .LBB0_1: VLDA x0, [p0], #0x40
    NOP x2
    .L_LEnd0: VST x0, [p1], #0x40
    EVENT #1
    RET lr
    NOP x5
"""


@pytest.fixture
def peano_project(tmp_path):
    caller = "core_0_2():\n MOVA r0, #0x20\n JL #scale\n NOP x5\n RET lr\n NOP x5\n"
    linked = Program(caller + PEANO, Generation.AIE2P)
    (tmp_path / "main_core_0_2.elf").write_bytes(linked.elf())
    (tmp_path / "kernel.txt").write_text(Program(PEANO, Generation.AIE2P).objdump())
    return linked


def test_an_objects_assembly_is_moved_to_its_place_in_the_elf(aieprof, tmp_path, peano_project):
    loop = hardware_loop(document(aieprof, tmp_path))
    start = peano_project.labels[".LBB0_1"]
    assert members(loop, "row", "start_pc", "scheduled_ii", "folded_iterations") == (2, start, 4, 2)
    assert loop["per_trip"]["empty_bundles"] == 2


def test_an_event_pc_trace_is_summed_by_loop(aieprof, tmp_path, peano_project):
    start = peano_project.labels[".LBB0_1"]
    pc, cycles = np.array([peano_project.labels["scale"], start, start + 4]), np.array([5, 30, 12])
    time, mask = np.array([1, 10, 50]), np.ones(3, np.int64)
    payload = encode_event_pc(time, pc, mask, cycles, start=1, end=100, timer=7)
    words = interleave([(Unit(Tile(0, 2), Module.CORE, 0, 1), payload)])
    (tmp_path / "trace.txt").write_bytes(padded_text(words))
    # Event-PC mode, with MEMORY_STALL in the first slot.
    writes = attribute_writes(writes={0x340D0: 1, 0x340D4: 1, 0x340E0: 23})
    (tmp_path / "aie.mlir").write_text(device(writes, "npu2"))
    found = document(aieprof, tmp_path)
    assert hardware_loop(found)["traced_cycles"]["MEMORY_STALL"] == 42
    assert sum(row["cycles"] for row in found["stalls"] if row["cause"] == "memory") == 47


def test_report_recovers_the_inlined_kernel_and_its_hottest_loop(tmp_path):
    profile = package.load(fir.project(tmp_path))
    (kernel,) = inlined_kernels(profile.cores[0], profile.design)
    assert (kernel.name, kernel.calls, kernel.exact) == ("fir", 2, True)
    assert (kernel.cycles, kernel.stall_cycles) == (2 * fir.CALL_CYCLES + 40, 40)
    assert hottest_loop(profile, Tile(4, 1)) == (
        "fir takes 416 cycles a call in a loop at line 3 of fir.cc that does 1 vector multiply "
        "in 4 cycles."
    )


def test_without_the_elf_an_inlined_kernel_is_its_loop_less_the_lock_waits(tmp_path):
    profile = package.load(fir.project(tmp_path, "profile"))
    (kernel,) = inlined_kernels(profile.cores[0], None)
    assert (kernel.calls, kernel.exact) == (2, False)
    assert kernel.cycles == 2 * (7 + fir.CALL_CYCLES + 7) + 40


def test_the_profile_tells_how_many_rows_lie_below_the_cores(aieprof, tmp_path):
    loop = hardware_loop(
        document(aieprof, fir.project(tmp_path, profile=fir.PROGRAM.profile((4, 2))))
    )
    assert members(loop, "row", "trips", "critical_cycle") == (2, 198, 4)


@pytest.mark.parametrize("kinds", [(), ("profile", "main")], ids=["whole", "no ELF"])
def test_the_command_that_a_report_suggests_works(aieprof, tmp_path, kinds):
    quick = Program(fir.TEXT.replace("NOP + 500", "NOP + 5")).profile()
    run = fir.project(tmp_path, *kinds, profile=quick) / fir.FILES["profile"][0]
    (tmp_path / "Work/aie/9_0.lst").write_text(fir.PROGRAM.listing())
    result = aieprof("report", run, "--clock-mhz", 1250, "--generation", "aie", "--format", "json")
    step = json.loads(result.stdout)["verdict"]["next_step"]
    _, command, _, *options = shlex.split(step)
    result = aieprof(command, run, "--clock-mhz", 1250, "--generation", "aie", *options)
    assert "fir on (4, 1)" in result.stdout
    assert "(9, 1)" not in result.stdout


def test_an_object_of_another_build_is_left_out(aieprof, tmp_path, peano_project):
    other = Program(PEANO.replace("#-0x2", "#-0x1"), Generation.AIE2P)
    (tmp_path / "kernel.txt").write_text(other.objdump())
    found = document(aieprof, tmp_path)
    assert "other-build" in codes(found)
    assert hardware_loop(found)["per_trip"] is None
