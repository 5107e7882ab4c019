"""A machine's limits are recovered from a run of the model that had them."""

from dataclasses import replace

import pytest

import aieprof as library

DESIGN = """
version = 1
device = "npu2"
iterations = 40
system = {{ {system} }}
kernels.k = {{ cycles = 600 }}
ports.in = {{ row_bytes = 128, pitch_bytes = 4096 }}
ports.out = {{}}
connections.x = {{ from = "in", to = "k", bytes = 8192 }}
connections.y = {{ from = "k", to = "out", bytes = 1024 }}
"""


def as_on_a_board(profile):
    """No file states a board's limits."""
    return replace(profile, design=replace(profile.design, system=None))


@pytest.fixture
def fitted(aieprof, tmp_path):
    def run(system, *assume, stored=False):
        (tmp_path / "design.toml").write_text(DESIGN.format(system=system))
        assert aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run").exit_code == 0
        profile = library.load(tmp_path / "run")
        profile = profile if stored else as_on_a_board(profile)
        result = library.whatif(profile, "k.cycles=50%", assume=assume)
        return {s.key: s.value for s in result.inputs if s.origin == "fitted to the run"}, result

    return run


@pytest.mark.parametrize("row_ns", [10, 35])
def test_the_cost_of_a_row_is_recovered(fitted, row_ns):
    values, result = fitted(f"row_ns = {row_ns}", "in.row_bytes=128")
    assert values == {"row_ns": pytest.approx(row_ns, rel=0.03)}
    assert result.predictions[0].gain == pytest.approx(0, abs=0.005)


def test_a_stated_limit_is_not_fitted(fitted):
    values, result = fitted("row_ns = 35", "in.row_bytes=128", "system.row_ns=35")
    assert (values, result.reproduction.reproduced) == ({}, True)


def test_a_limit_in_the_run_folder_is_not_fitted(fitted):
    values, result = fitted("row_ns = 35", stored=True)
    assert (values, result.reproduction.reproduced) == ({}, True)
    assert [s.origin for s in result.inputs if s.key == "row_ns"] == ["design file"]


def test_no_limit_is_fitted_to_a_value_that_no_machine_has(fitted):
    values, result = fitted("row_ns = 400", "in.row_bytes=128")
    assert values == {}
    assert [s.name for s in result.inputs if s.origin == "measured traffic"] == ["gr.in"]


def test_a_limit_that_the_run_beat_does_not_cap_a_gain(aieprof, tmp_path):
    """With the default cost of a row, its input would take longer than the kernel does."""
    design = DESIGN.format(system="row_ns = 1").replace("cycles = 600", "cycles = 2800")
    (tmp_path / "design.toml").write_text(design)
    assert aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run").exit_code == 0
    profile = as_on_a_board(library.load(tmp_path / "run"))
    result = library.whatif(profile, "k.cycles=50%", assume="in.row_bytes=128")
    assert result.predictions[0].gain == pytest.approx(0.5, abs=0.03)
    assert any("a gain is the most to expect" in each for each in result.assumptions)
