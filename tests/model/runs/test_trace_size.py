import pytest

from aieprof.errors import AieprofError
from aieprof.formats.xrt_ini import parse_ini
from aieprof.model import run
from aieprof.model.engine.array import Engine
from aieprof.model.hardware import packets
from aieprof.model.spec.loading import load_spec
from tests.model.random_graphs import random_spec

PORTS = parse_ini(
    "[Debug]\naie_trace = true\n[AIE_trace_settings]\n"
    "tile_based_interface_tile_metrics = all:input_output_ports\n"
)


def frames_before_and_after(spec, folder, monkeypatch):
    before, after = [], []
    monkeypatch.setattr(run, "check_frames", before.append)
    monkeypatch.setattr(packets, "check_frames", after.append)
    run.run_design(spec, folder / "run", [PORTS])
    return before[0], after[-1]


@pytest.mark.parametrize("seed", range(12))
def test_no_trace_is_shorter_than_was_foreseen(tmp_path, monkeypatch, seed):
    spec = random_spec(seed, device="vc1902")
    before, after = frames_before_and_after(spec, tmp_path, monkeypatch)
    assert sum(before) <= sum(after)
    assert max(before) <= max(after)


def test_too_long_a_trace_of_slow_ports_is_refused_before_the_run(tmp_path, monkeypatch):
    spec = load_spec(run.find_design("two-kernels"))
    monkeypatch.setattr(packets, "MAX_UNIT_FRAMES", 100 * 32 - 1)
    monkeypatch.delattr(Engine, "run")
    with pytest.raises(AieprofError, match="3,199 frames from one unit"):
        run.run_design(spec, tmp_path / "run", [PORTS])
