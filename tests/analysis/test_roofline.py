"""The roofline's points and ceilings, against arithmetic."""

import pytest

import aieprof as package
from aieprof.analysis.roofline import design_roofline, kernel_roofline
from aieprof.model.spec.loading import spec_text
from tests.formats.mlir import gemm
from tests.model.small_designs import between_ports

AMPLE_DDR = {"ddr_mb_per_s": 200_000}


def analysis_of(tmp_path, cycles, **keys):
    spec = between_ports(cycles, 4096, device="npu2", clock_mhz=1000, **keys)
    (tmp_path / "design.toml").write_text(spec_text(spec))
    return package.estimate(tmp_path / "design.toml").analysis


@pytest.mark.parametrize(("cycles", "work", "rate"), [(2004, 1, 2), (84, 0.25, 8)])
def test_a_kernel_lies_on_the_ceiling_that_limits_it(tmp_path, cycles, work, rate):
    roofline = kernel_roofline(analysis_of(tmp_path, cycles, system=AMPLE_DDR).loads)
    assert [(point.work, point.bytes_per_cycle) for point in roofline.points] == [(work, rate)]
    assert [ceiling.bytes_per_cycle for ceiling in roofline.ceilings] == [8]


def test_a_design_lies_on_the_ceiling_of_a_full_ddr(tmp_path):
    roofline = design_roofline(analysis_of(tmp_path, 84, system={"ddr_mb_per_s": 4000}).loads)
    ceilings = {ceiling.name: ceiling.bytes_per_cycle for ceiling in roofline.ceilings}
    assert ceilings == pytest.approx({"DDR": 4, "ports' streams": 16})
    assert roofline.points[0].bytes_per_cycle == pytest.approx(4)


def test_known_macs_are_the_work_and_the_peak_is_the_ceiling(tmp_path):
    (tmp_path / "aie.mlir").write_text(gemm.written(calls=4))
    cycles = ("matmul.cycles=9000", "zero.cycles=300")
    analysis = package.estimate(tmp_path / "aie.mlir", assume=cycles).analysis
    roofline = design_roofline(analysis.loads, analysis.macs)
    assert (roofline.unit, roofline.peak) == ("MACs", 2 * analysis.macs[0].peak)
    macs = 2 * 4 * 32 * 64 * 16
    assert roofline.points[0].work == pytest.approx(macs / analysis.period.cycles)
    assert roofline.points[0].intensity == pytest.approx(macs / (4 * (8192 + 2048) + 4096))
