from dataclasses import replace

import pytest

from aieprof.analysis.rows import Distribution
from aieprof.analysis.simulation import (
    function_rows,
    is_wrapper,
    stalling_instructions,
    tile_rows,
)
from aieprof.analysis.simulation_notices import simulation_notices
from tests.formats.simulator.samples import (
    FUNCTIONS,
    function_text,
    instruction_text,
    messages,
    read,
)

NEVER = (0, (0, "-", "-"), (0, "-", "-"), (0, 0))


@pytest.fixture
def profile(tmp_path):
    return read(tmp_path, {"f": function_text(), "i": instruction_text()})


def test_function_rows(profile):
    rows = {row.name: row for row in function_rows(profile)}
    assert [name for name, row in rows.items() if row.wrapper] == ["main", "_main_init"]
    assert "_fini" not in rows
    scale = rows["scale<4, 2>"]
    assert (scale.own, scale.inclusive) == (Distribution(70, 80, 100), Distribution(90, 100, 120))
    assert scale.split == pytest.approx({"stall": 37 / 3, "rest": 203 / 3})


def test_a_tiles_stall_share_comes_from_its_instructions(profile):
    (row,) = tile_rows(profile)
    assert (row.cycles, row.instructions, row.program_bytes) == (1026, 295, 500)
    assert row.shares == {"stall": (694 + 37) / 1026}


def test_main_is_never_the_hot_spot(profile):
    stalls = [(row.function, row.stall_cycles) for row in stalling_instructions(profile)]
    assert stalls == [("scale<4, 2>", 37), ("main", 694)]
    assert [*messages(simulation_notices(profile))] == ["main-is-waiting"]


def test_an_instruction_profile_alone_has_no_inclusive_time(tmp_path):
    profile = read(tmp_path, {"i": instruction_text()})
    scale = function_rows(profile)[1]
    assert (scale.calls, scale.cycles, scale.inclusive_cycles, scale.own) == (3, 240, None, None)
    assert "function-profile-missing" in messages(simulation_notices(profile))


def test_a_function_that_never_returned_is_named_with_its_cycles(tmp_path):
    functions = [FUNCTIONS[0], ("main", "_main", *NEVER), *FUNCTIONS[2:]]
    profile = read(tmp_path, {"f": function_text(functions), "i": instruction_text()})
    message = messages(simulation_notices(profile))["function-never-returned"]
    assert "main on (4, 1) ran 700 cycles" in message
    assert tile_rows(profile)[0].shares == {}


@pytest.mark.parametrize(
    ("kernels", "code"), [([], "kernel-inlined"), ([("k", "_Z1kv", *NEVER)], "kernel-not-called")]
)
def test_a_missing_kernel_row_is_explained(tmp_path, kernels, code):
    profile = read(tmp_path, {"f": function_text([*FUNCTIONS[:2], *kernels])})
    assert "tile (4, 1)" in messages(simulation_notices(profile))[code]


def test_wrappers_are_the_compilers_names_only():
    assert all(map(is_wrapper, ["main", "_main", "_main_init", "__cxa_finalize", "_fini"]))
    assert not any(map(is_wrapper, ["fini", "start", "main_loop", "filter::main"]))


def test_cycles_of_no_instruction_make_the_stall_share_a_lower_bound(profile):
    (core,) = profile.cores
    longer = replace(core, cycles=2 * sum(each.cycles for each in core.by_instruction))
    notices = simulation_notices(replace(profile, cores=(longer,)))
    assert "up to 50% of the cycles" in messages(notices)["cycles-unattributed"]
