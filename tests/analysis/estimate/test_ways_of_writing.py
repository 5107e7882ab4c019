"""One experiment gives one estimate, however its design file is written."""

import json

import pytest

import aieprof as package
from aieprof.model.spec.loading import spec_text
from tests.model.small_designs import design, link

GIB = 1 << 30
GMIO = {"kind": "gmio"}


@pytest.fixture
def estimate(tmp_path):
    def of(spec, *changes, **options):
        (tmp_path / "design.toml").write_text(spec_text(spec))
        return package.estimate(tmp_path / "design.toml", *changes, **options)

    return of


def lanes(count, size, *, reads=True, writes=True, in_cores=False, **keys):
    """Each lane has a core or a memory tile's buffer, and a GMIO in, out or both."""
    nodes = [f"n{n}" for n in range(count)]
    links = [link(f"in{node}", node, size) for node in nodes if reads]
    links += [link(node, f"out{node}", size) for node in nodes if writes]
    ends = (end for each in links for end in (each["from"], each["to"]))
    ports = {end: GMIO for end in ends if end not in nodes}
    if in_cores:
        return design(dict.fromkeys(nodes, 1), *links, ports=ports, **keys)
    buffers = {node: {"count": 2} for node in nodes}
    return design({}, *links, ports=ports, shared_buffers=buffers, **keys)


@pytest.mark.parametrize(
    ("size", "way"),
    [(256, {}), (GIB // 4, {}), (4096, {"in_cores": True}), (4096, {"reads": False})],
)
def test_a_gibibyte_through_four_channels_of_phoenix(estimate, size, way):
    keys = {"device": "npu1", "clock_mhz": 1797, "iterations": GIB // 4 // size}
    spec = lanes(4, size, writes="reads" in way, **way, **keys)
    assert GIB / estimate(spec).wall_us == pytest.approx(27_390, rel=0.01)


def test_a_buffer_that_is_never_read_is_pointed_out(estimate):
    notices = estimate(lanes(1, 4096, writes=False, device="npu1")).notices
    assert any("n0 is never read" in notice.message for notice in notices)


@pytest.mark.parametrize("in_cores", [False, True])
@pytest.mark.parametrize(
    ("count", "kind", "words"),
    [(1, "transfer", ""), (2, "outside", "queue for DDR"), (8, "outside", "DDR is full")],
)
def test_a_copy_s_limit_is_named_with_or_without_cores(estimate, in_cores, count, kind, words):
    verdict = estimate(lanes(count, 4096, in_cores=in_cores, device="npu2")).verdict
    assert verdict.kind == kind
    assert words in verdict.message


def test_after_a_busy_ddr_the_next_limit_is_a_stream(estimate):
    limit = estimate(lanes(2, 4096, device="npu2")).next_limit
    assert (limit.kind, limit.period_cycles) == ("transfer", pytest.approx(512))


@pytest.mark.parametrize(("writes", "mb_per_s"), [(False, 15_600), (True, 11_000)])
def test_a_vck190_reads_quicker_when_it_does_not_write(estimate, writes, mb_per_s):
    spec = lanes(16, 1024, writes=writes, in_cores=True, clock_mhz=1000)
    moved = len(spec.ports) * 1024 * 1000
    assert moved / estimate(spec).period_cycles == pytest.approx(mb_per_s, rel=0.01)
    doubled = estimate(spec, "ddr_mb_per_s=x2")
    assert moved / doubled.period_cycles == pytest.approx(2 * mb_per_s, rel=0.01)


def test_limits_may_be_in_the_file_assumed_or_set(estimate):
    system = {"ddr_mb_per_s": 20_000, "launch_us": 100}
    stated = estimate(lanes(4, 4096, device="npu1", clock_mhz=1800, system=system))
    plain = lanes(4, 4096, device="npu1")
    texts = ["clock_mhz=1,800", "ddr_mb_per_s=20000", "launch_us=100"]
    assert estimate(plain, assume=texts).wall_us == stated.wall_us
    assert estimate(plain, *(f"system.{text}" for text in texts)).wall_us == stated.wall_us


def test_every_core_of_a_full_array_keeps_its_own_dma_channels(estimate):
    grid = [(row, column) for row in range(4) for column in range(4)]
    kernels = {f"k{r}{c}": {"cycles": 5000, "tile": [c, r + 2]} for r, c in grid}
    links = [link(f"in_a{r}", [f"k{r}{c}" for c in range(4)], 4096) for r in range(4)]
    links += [link(f"in_b{c}", [f"k{r}{c}" for r in range(4)], 4096) for c in range(4)]
    links += [link(f"k{r}{c}", f"join{c}", 16_384) for r, c in grid]
    joins = {f"join{c}": {"count": 2} for c in range(4)}
    spec = design(kernels, *links, device="npu1", shared_buffers=joins)
    assert estimate(spec).verdict.kind == "compute"


def test_a_run_folder_keeps_the_machine_s_limits(aieprof, tmp_path):
    spec = lanes(4, 4096, in_cores=True, device="npu2", system={"ddr_mb_per_s": 9000})
    path = tmp_path / "design.toml"
    path.write_text(spec_text(spec.model_copy(update={"iterations": 40})))
    assert aieprof("run", path, "-o", tmp_path / "run").exit_code == 0
    verdict = json.loads(aieprof("report", tmp_path / "run", "--format", "json").stdout)["verdict"]
    assert verdict["subject"] == "DDR"
    assert "its limit is 9,000" in verdict["message"]


@pytest.mark.parametrize(("iterations", "kind"), [(1, "unknown"), (30, "transfer")])
def test_a_run_of_a_copy_needs_to_repeat_for_a_verdict(aieprof, tmp_path, iterations, kind):
    path = tmp_path / "design.toml"
    path.write_text(spec_text(lanes(1, 4096, device="npu1", iterations=iterations)))
    assert aieprof("run", path, "-o", tmp_path / "run").exit_code == 0
    assert package.analyze(package.load(tmp_path / "run")).verdict.kind == kind
