"""DDR, packet streams, strided rows, DMA tasks and paired loads, against arithmetic."""

from math import hypot
from random import Random

import numpy as np
import pytest

from aieprof.model.ddr import PortTraffic, delivered_mb_per_s
from aieprof.model.demands import least_period
from aieprof.model.engine.array import Engine
from aieprof.model.engine.repeats import RepeatFinder
from aieprof.model.spec.layout import lay_out
from aieprof.model.timing import latency, run_cycles, sample_runs
from tests.model.small_designs import Run, between_ports, design, link


def copies(sizes, ddr, *, access="buffer", cycles=20, **keys):
    """A kernel between two ports for each pair of sizes. A stream moves 4,000 MB/s."""
    links = []
    for n, (read, written) in enumerate(sizes):
        links += [
            link(f"in{n}", f"k{n}", read, access=access),
            link(f"k{n}", f"out{n}", written, access=access),
        ]
    kernels = {f"k{n}": cycles for n in range(len(sizes))}
    system = {"ddr_mb_per_s": ddr}
    return design(kernels, *links, device="npu1", clock_mhz=1000, system=system, **keys)


def period(spec):
    return sample_runs(lay_out(spec)).period


@pytest.mark.parametrize(("pairs", "expected"), [(3, 2457.6), (6, 4915.2)])
def test_ports_share_ddr_once_they_ask_for_much_more_than_it_gives(pairs, expected):
    assert period(copies([(4096, 4096)] * pairs, 10_000)) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("written", "ddr", "expected"),
    [(4096, 100_000, 1024), (4096, 10_000, hypot(1024, 0.9 * 819.2)), (4, 5000, hypot(1024, 410))],
)
def test_below_the_limit_ports_queue_for_ddr(written, ddr, expected):
    assert period(copies([(4096, written)], ddr)) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_a_faster_ddr_never_delivers_less_nor_more_than_its_limit(seed):
    rng = Random(seed)
    ports = [PortTraffic(rng.random() < 0.6, rng.randint(1, 99)) for _ in range(rng.randint(1, 9))]
    limits = range(1000, 200_000, 1000)
    rates = [delivered_mb_per_s(ports, 4000, limit) for limit in limits]
    assert rates == sorted(rates)
    assert all(rate <= limit for rate, limit in zip(rates, limits, strict=True))


def test_a_port_that_asks_for_little_leaves_the_rest_to_the_others():
    spec = copies([(4096, 64)] * 2, 6000, iterations=40)
    assert Run(spec).period("k0") == pytest.approx(2 * 4160 / 6, rel=0.01)


@pytest.mark.parametrize("sizes", [(4096, 1024), (1024, 4096), (4096, 3072)])
def test_ports_that_a_stream_ties_together_fill_ddr_exactly(sizes):
    spec = copies([sizes] * 3, 5000, access="stream", cycles=1024)
    assert period(spec) == pytest.approx(3 * sum(sizes) / 5, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_ddr_never_moves_more_than_its_limit_and_loses_nothing(seed, monkeypatch):
    rng = Random(seed)
    sizes = [(256 * rng.randint(1, 8), 256 * rng.randint(1, 8)) for _ in range(rng.randint(2, 5))]
    ddr, access = rng.randint(2000, 9000), rng.choice(["buffer", "stream"])
    spec = copies(sizes, ddr, access=access, cycles=rng.randint(512, 900), iterations=30)
    run = Run(spec)
    times = np.arange(0, run.outcome.end + 500, 500)
    moved = sum(4 * run.port(name).running.before(times) for name in spec.ports)
    assert moved[-1] == 30 * sum(map(sum, sizes))
    assert np.diff(moved).max() <= ddr / 2 + 8 * len(spec.ports)
    assert run.outcome.end >= 30 * least_period(run.layout)
    monkeypatch.setattr(RepeatFinder, "skip", lambda *_: 0)
    assert Engine(spec).run(30).end == pytest.approx(run.outcome.end, abs=2)


@pytest.mark.parametrize(
    ("keys", "row_cycles"),
    [
        ({"row_bytes": 32, "pitch_bytes": 4096}, 20 + 16),
        ({"row_bytes": 64, "pitch_bytes": 4096}, 20 + 16),
        ({"row_bytes": 128}, 20 + 32),
        ({"row_bytes": 64, "pitch_bytes": 64}, 16),
    ],
)
def test_a_strided_row_costs_its_bursts_and_a_fixed_time(keys, row_cycles):
    spec = copies([(4096, 64)], 50_000, ports={"in0": keys})
    assert period(spec) == pytest.approx(4096 / keys["row_bytes"] * row_cycles, rel=0.001)


def test_each_later_dma_task_waits_for_the_controller():
    whole = Run(copies([(1024, 64)], 50_000))
    split = Run(copies([(1024, 64)], 50_000, ports={"in0": {"tasks": 4}}))
    assert split.outcome.end - whole.outcome.end == pytest.approx(3 * (2785 + 249), abs=3)
    port = split.layout.terminals["in0"][0]
    dma = split.engine.dma(port.tile, False, port.channel)
    assert (dma.start_task.count(), dma.finished_task.count()) == (4, 4)
    assert split.port("in0").running.count() == 12 * 256


@pytest.mark.parametrize("tasks", [1, 3, 40, 700, 4000, 8000])
def test_an_extrapolated_run_is_as_long_as_a_whole_one(tasks):
    spec = copies([(2048, 2048)] * 2, 12_000, iterations=4000, ports={"in0": {"tasks": tasks}})
    runs = sample_runs(lay_out(spec))
    assert run_cycles(runs) == pytest.approx(Engine(spec).run(4000).end, rel=0.03)
    assert runs.period == pytest.approx(run_cycles(runs) / 4000, rel=0.01)


def packet_switched(kernels):
    links = [link("in", f"k{n}", 512, packet_stream="split") for n in range(kernels)]
    links += [link(f"k{n}", "out", 512, packet_stream="merge") for n in range(kernels)]
    return design({f"k{n}": 300 for n in range(kernels)}, *links)


def test_packets_take_turns_on_their_stream():
    assert period(packet_switched(8)) == pytest.approx(8 * 129, rel=0.002)
    # The last packet follows seven others in, and finds the way out free.
    assert latency(lay_out(packet_switched(8))) == pytest.approx(9 * 129 + 300, abs=100)


def test_a_packet_switched_port_shows_the_words_of_all_its_connections():
    run = Run(packet_switched(3))
    times = np.arange(run.outcome.end)
    for name in ("in", "out"):
        port = run.port(name)
        assert port.running.count() == pytest.approx(12 * 3 * 128, rel=0.01)
        assert np.array_equal(sum(signal.before(times) for signal in port[:3]), times)


@pytest.mark.parametrize(
    ("keys", "bank", "stalls"), [({}, 0, 512), ({}, 1, 0), ({"paired_loads": 0}, 0, 47)]
)
def test_paired_loads_from_one_bank_stall_every_time(keys, bank, stalls):
    inputs = link("in0", "k", banks=0, count=1), link("in1", "k", banks=bank, count=1)
    run = Run(design({"k": {"cycles": 5600, "loads": 1024, **keys}}, *inputs, iterations=1))
    assert run.core("k", "memory_stall").count() == pytest.approx(stalls, abs=1)


@pytest.mark.parametrize(
    ("kernel", "connection", "in_main"),
    [
        ({}, {}, 44),
        ({"parameters": 2}, {}, 58),
        ({}, {"margin": 256}, 60),
        ({"between_calls": 90}, {"margin": 256}, 90),
        ({"between_calls": 9}, {}, 9),
    ],
)
def test_main_adds_its_cycles_to_each_call(kernel, connection, in_main):
    spec = between_ports({"cycles": 1000, **kernel}, each=connection)
    assert period(spec) == least_period(lay_out(spec)) == 1000 + in_main


def test_nested_loops_hold_an_output_over_several_calls():
    product = {"acquire": "c0", "call": "matmul", "cycles": 500, "release": "c0"}
    steps = [
        {"acquire": "c1", "call": "zero", "cycles": 100},
        {"times": 2, "steps": [{"times": 3, "steps": [product]}]},
        {"release": "c1"},
    ]
    run = Run(between_ports({"steps": steps}))
    assert [len(run.calls("k", name)[0]) for name in ("zero", "matmul")] == [12, 72]
    assert run.period() == 30 + 1 + 104 + 1 + 6 * 504 - 1


@pytest.mark.parametrize(("device", "extra"), [("npu1", 0), ("npu2", 160)])
def test_on_strix_a_strided_row_takes_more_of_ddr_than_its_bytes(device, extra):
    spec = copies([(4096, 1024)] * 2, 2000, ports={"in0": {"row_bytes": 128}}, iterations=40)
    end = Engine(spec.model_copy(update={"device": device})).run(40).end
    assert end == pytest.approx(40 * (2 * 5120 + 32 * extra) / 2, rel=0.03)
