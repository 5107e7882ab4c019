"""Each mechanism against a value worked out by hand.

A call costs 30 cycles in `main`, and 7 for each synchronous buffer. A stream moves a word a cycle.
"""

import pytest

from aieprof.errors import AieprofError
from aieprof.model.engine.array import Engine
from tests.model.small_designs import FAST, FAST_DDR, Run, between_ports, design, link

STREAM = {"access": "stream"}


def test_a_slow_kernel_sets_the_period_and_never_waits():
    run = Run(between_ports(1000))
    assert run.period() == 1000 + 30 + 2 * 7
    assert run.each_iteration("k", "lock_stall") == 0


def test_a_quick_kernel_waits_on_a_lock_for_the_rest_of_each_transfer():
    run = Run(between_ports(100))
    assert run.period() == 256
    assert run.each_iteration("k", "lock_stall") == 256 - 144


@pytest.mark.parametrize(
    ("device", "port", "period"),
    [
        ("vc1902", {}, 1024),
        ("vc1902", {"width_bits": 64}, 512),
        ("vc1902", {"width_bits": 64, "clock_mhz": 500}, 320),
        ("vc1902", {"width_bits": 128, "clock_mhz": 625}, 256),
        ("ve2802", {"kind": "gmio"}, 256),
        ("ve2802", {"kind": "gmio", "mb_per_s": 1000}, 1280),
        ("npu1", {}, 256),
        ("npu2", {}, 128),
        ("vek385", {"width_bits": 128, "clock_mhz": 625}, 128),
    ],
)
@pytest.mark.parametrize("slow", ["in", "out"])
def test_a_port_moves_the_lesser_of_its_own_rate_and_the_streams(device, port, period, slow):
    ports = {key: {"kind": "gmio"} for key in ("in", "out")} | {slow: port}
    spec = between_ports(20, device=device, ports=ports, iterations=20, system=FAST_DDR)
    assert Run(spec).period() == period


def test_a_single_buffer_cannot_fill_while_the_kernel_works():
    spec = design({"k": 500}, link("in", "k", count=1))
    # The lock passes to the DMA and back in 5 cycles each way, and `main` overlaps the transfer.
    assert Run(spec).period() == 500 + 7 + 256 + 2 * 5


@pytest.mark.parametrize(("count", "period"), [(1, 300 + 500 + 2 * 7), (2, 500 + 37)])
def test_neighbours_share_a_buffer_without_a_transfer(count, period):
    run = Run(design({"a": 300, "k": 500}, link("a", "k", 8192, count=count)))
    assert run.period() == period


@pytest.mark.parametrize(
    ("tile", "keys"), [([10, 2], {"dma": True}), ([20, 5], {})], ids=["asked", "far"]
)
def test_other_buffers_are_copied_by_dma(tile, keys):
    kernels = {"a": {"cycles": 300, "tile": [10, 1]}, "k": {"cycles": 500, "tile": tile}}
    assert Run(design(kernels, link("a", "k", 8192, **keys))).period() == 2048


def test_each_hop_delays_a_transfer_by_four_cycles():
    def first_call(column):
        kernels = {"a": {"cycles": 9, "tile": [10, 1]}, "k": {"cycles": 9, "tile": [column, 1]}}
        return Run(design(kernels, link("a", "k"))).calls("k")[0][0]

    assert first_call(30) - first_call(20) == 40


def test_an_asynchronous_buffer_is_held_only_between_its_steps():
    steps = [{"acquire": "c0", "cycles": 100, "release": "c0"}]
    run = Run(design({"k": {"cycles": 500, "steps": steps}}, link("in", "k", count=1)))
    assert run.period() == 500 + 30


def test_the_wait_for_an_asynchronous_buffer_lies_inside_the_call():
    steps = [{"acquire": "c0", "cycles": "rest", "release": "c0"}]
    starts, ends = Run(design({"k": {"cycles": 50, "steps": steps}}, link("in", "k"))).calls("k")
    assert (ends - starts)[-1] == 256 - 30


def test_a_buffer_held_over_several_calls_moves_once_an_iteration():
    steps = [{"on_call": 1, "acquire": "c1"}, {"cycles": "rest"}, {"on_call": 4, "release": "c1"}]
    run = Run(between_ports({"cycles": 400, "repetition": 4, "steps": steps}))
    assert run.period() == 4 * (400 + 37)
    assert run.port("in").running.count() == 4 * run.port("out").running.count() == 4 * 12 * 256


def test_a_sliding_window_holds_several_copies():
    steps = [
        {"acquire": ["c0", "c0"]},
        {"times": 6, "acquire": "c0", "cycles": 400, "release": "c0"},
        {"release": ["c0", "c0"]},
    ]
    spec = design({"k": {"cycles": 2417, "loads": 0, "steps": steps}}, link("in", "k", count=8))
    assert Run(spec).period() == 2417 + 30
    assert Run(spec.changed("connections", "c0", count=2)).outcome.deadlock.circular


def test_repetition_joins_buffers_of_different_sizes():
    kernels = {"a": {"cycles": 200, "repetition": 4}, "k": 100}
    run = Run(design(kernels, link("a", {"node": "k", "bytes": 1024}, 256)))
    assert run.period() == 4 * (200 + 37)


def test_kernels_on_one_core_take_turns_in_the_order_of_the_data():
    kernels = {"k": {"cycles": 300, "tile": [9, 1]}, "a": {"cycles": 200, "tile": [9, 1]}}
    run = Run(design(kernels, link("a", "k")))
    assert run.period() == 200 + 300 + 2 * 37
    assert run.calls("a")[0][0] < run.calls("k")[0][0]


def test_back_pressure_stalls_a_streams_writer():
    run = Run(design({"a": 300, "k": 1000}, link("a", "k", **STREAM)))
    assert run.period("a") == 1030
    assert run.each_iteration("a", "stream_stall") == 700
    assert run.each_iteration("k", "stream_stall") == 0
    assert run.port("a").stalled.count(*run.late_iteration("a")) >= 700


def test_starvation_stalls_a_streams_reader():
    run = Run(design({"a": 1000, "k": 300}, link("a", "k", **STREAM)))
    assert run.each_iteration("k", "stream_stall") == 700
    assert run.each_iteration("a", "stream_stall") == 0


def test_a_core_moves_no_more_than_a_word_a_cycle():
    run = Run(between_ports(100, each=STREAM))
    assert run.period() == 256 + 30
    assert run.each_iteration("k", "stream_get") <= 256


@pytest.mark.parametrize(("depth", "period"), [(0, 774 + 8 + 232 / 0.256), (256, 1030)])
def test_a_fifo_absorbs_a_burst(depth, period):
    writer = {"cycles": 1000, "steps": [{"write": "c0"}]}
    run = Run(design({"a": writer, "k": 1000}, link("a", "k", fifo_depth=depth, **STREAM)))
    # Without one, the writer's 774 other cycles follow the reading of all but 24 words.
    assert run.period() == pytest.approx(period, abs=5)


@pytest.mark.parametrize("keys", [{}, STREAM])
def test_the_slowest_branch_holds_up_a_multicast(keys):
    run = Run(design({"k": 300, "slow": 900}, link("in", ["k", "slow"], **keys)))
    assert run.period() == run.period("slow") == 930 + (0 if keys else 7)


@pytest.mark.parametrize(("device", "word"), [("vc1902", 48), ("ve2802", 64)])
def test_a_cascade_stalls_the_quicker_kernel(device, word):
    run = Run(design({"a": 100, "k": 400}, link("a", "k", 3072, access="cascade"), device=device))
    assert run.period("a") == 430
    assert run.each_iteration("a", "cascade_stall") == 300
    assert run.core("a", "stream_stall").count() == 0
    assert run.core("a", "cascade_put").count() == 12 * 3072 // word


def test_feedback_makes_kernels_alternate():
    first = {"cycles": 200, "steps": [{"cycles": "rest"}, {"write": "c0"}, {"read": "c1"}]}
    second = {"cycles": 300, "steps": [{"read": "c0"}, {"cycles": "rest"}, {"write": "c1"}]}
    links = link("k", "b", 4, **STREAM), link("b", "k", 4, **STREAM)
    # Each word takes 8 cycles to arrive, while the read that waits for it has begun.
    assert Run(design({"k": first, "b": second}, *links)).period() == 200 + 30 + 300 + 2 * 8 - 2


@pytest.mark.parametrize(("count", "period"), [(1, 2 * 1024), (2, 1024)])
def test_a_memory_tile_buffer_fills_and_drains_at_once_only_if_double(count, period):
    links = link("in", "m", 4096), link("m", "k")
    kernels = {"k": {"cycles": 50, "repetition": 4}}
    spec = design(kernels, *links, device="ve2802", shared_buffers={"m": {"count": count}})
    assert Run(spec).period() == pytest.approx(period, abs=30)


def test_a_memory_tile_splits_a_buffer_over_parallel_channels():
    links = link("in", "m", 4096), link("m", "k", 2048), link("m", "b", 2048)
    spec = design({"k": 50, "b": 50}, *links, device="ve2802", shared_buffers={"m": {}})
    assert Run(spec).period() == pytest.approx(1024 + 512, abs=30)


def test_data_can_pass_through_a_memory_tile_without_any_kernel():
    links = link("m", "out"), link("in", "m")
    run = Run(design({}, *links, device="npu1", shared_buffers={"m": {"count": 2}}))
    assert run.outcome.deadlock is None
    assert run.port("out").running.count() == 12 * 256


def test_two_buffers_of_a_kernel_in_one_bank_collide():
    kernel = {"cycles": 1000, "loads": 500, "stores": 200}
    links = link("a", "k", banks=[0, 1]), link("k", "b", banks=[0, 1])
    kernels = {"a": {"cycles": 9, "stores": 0}, "k": kernel, "b": {"cycles": 9, "loads": 0}}
    for each in links:
        each["from"] = {"node": each["from"], "memory": [9, 2]}
    for row, name in enumerate(kernels, 1):
        kernels[name]["tile"] = [9, row]
    run = Run(design(kernels, *links))
    assert run.each_iteration("k", "memory_stall") == 1000 * 0.5 * 0.2
    conflicts = run.engine.bank_conflicts(run.tiles["k"])
    assert conflicts[0].count() == conflicts[1].count() == 6 * 100


@pytest.mark.parametrize(("banks", "stalls"), [([0, 0], 256 * 0.5 / 4 / 1.125), ([0, 1], 0)])
def test_a_dma_collides_with_the_core_in_one_cycle_of_four(banks, stalls):
    run = Run(design({"k": {"cycles": 1000, "loads": 500}}, link("in", "k", banks=banks)))
    assert run.each_iteration("k", "memory_stall") == pytest.approx(stalls, abs=5)


def test_nested_functions_events_and_the_instruction_mix():
    inner = {"call": "inner", "cycles": 20, "times": 3}
    steps = [{"event": 0}, {"call": "outer", "cycles": 100, "steps": [inner]}, {"event": 1}]
    kernel = {"cycles": 500, "vector": 320, "fp_exceptions": {"invalid": 2}, "steps": steps}
    run = Run(between_ports(kernel))
    for function, calls, cycles in (("k", 12, 500), ("outer", 12, 100), ("inner", 36, 20)):
        starts, ends = run.calls("k", function)
        assert (ends - starts).tolist() == [cycles] * calls
    assert set(run.core("k", "event_1").start - run.core("k", "event_0").start) == {103}
    counts = {"vector": 320, "load": 32, "store": 32, "fp_invalid": 2, "fp_overflow": 0}
    assert {name: run.each_iteration("k", name) for name in counts} == counts


def test_a_dma_waits_for_its_lock_while_its_port_is_stalled():
    run = Run(between_ports(1000))
    end, window = run.layout.terminals["k"][0], run.late_iteration("k")
    dma = run.engine.dma(end.tile, True, end.channel)
    assert dma.finished_bd.count(*window) == 1
    assert dma.lock_stall.count(*window) == run.port("k").stalled.count(*window) == 1044 - 256


def test_the_work_does_not_grow_with_the_size_of_a_buffer():
    def pieces(scale):
        spec = between_ports(300 * scale, 1024 * scale, ports={"in": FAST, "out": {}})
        return len(Run(spec).port("out").running)

    assert pieces(100_000) <= 2 * pieces(1)


@pytest.mark.parametrize(
    ("iterations", "message"), [(0, "1 or more iterations"), (10**7, "Set `iterations` to 500,000")]
)
def test_a_run_of_impossible_length_is_refused(iterations, message):
    with pytest.raises(AieprofError, match=message):
        Engine(between_ports(100)).run(iterations)


def test_a_graph_runs_only_when_idle():
    engine = Engine(between_ports(100))
    end = engine.run(2).end
    with pytest.raises(AieprofError, match="still running"):
        engine.run(1, at=end - 1)
    end = engine.end(end).end
    with pytest.raises(AieprofError, match="has ended"):
        engine.run(1, at=end)


def test_a_transfer_of_billions_of_cycles_loses_no_word():
    ports = {"in": {"kind": "gmio", "mb_per_s": 7}}
    run = Run(design({"k": 100}, link("in", "k", 1 << 26), ports=ports, iterations=2))
    assert run.port("in").running.count() == 1 << 25
    assert run.outcome.end == pytest.approx((1 << 27) * 1250 / 7, abs=1000)
