from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aieprof
from aieprof.analysis.single_pass.latency import measure_pass
from aieprof.analysis.single_pass.path import PathStep, Stage, StepKind, divide, waiting
from aieprof.design.structure import Direction
from aieprof.model.engine.array import Engine
from aieprof.model.run import run_design
from aieprof.notices import Notice
from tests.analysis.single_pass.simulations import (
    MAIN,
    START_UP,
    beats,
    core,
    design,
    link,
    profile,
    two_kernels,
)
from tests.model.random_graphs import random_pipeline


def path_of(run):
    single = measure_pass(run)
    assert sum(step.cycles for step in single.critical_path) == single.latency_cycles
    return {step.name: step.cycles for step in single.critical_path}


def near(expected):
    return pytest.approx(expected, abs=2 * MAIN)


@pytest.mark.parametrize("inlined", [False, True])
def test_a_chain_has_its_ports_and_kernels_in_order(inlined):
    path = path_of(two_kernels(inlined=inlined))
    assert list(path) == ["g.in", "g.a", "g.b", "g.out"]
    assert list(path.values()) == near([1000, 5000, 3000, 1000])


def test_the_path_takes_the_slower_of_two_branches():
    graph = design(link("in", "a"), link("in", "b"), link("a", "c"), link("b", "c"))
    a, b = core("a", 300, lock_wait=940), core("b", 900, lock_wait=1940)
    path = path_of(profile(graph, a, b, core("c", 100, lock_wait=3110)))
    assert path == near({"g.in": 2000, "g.b": 900, "b>c": 250, "g.c": 100})


def test_an_input_that_comes_late_is_a_wait():
    assert path_of(two_kernels(late=20_000))["wait for g.in"] == near(20_000)


def test_an_input_that_came_before_the_cores_started_still_counts():
    path = path_of(profile(design(link("in", "a")), core("a", 500)))
    assert path == near({"g.in": 1000, "g.a": 500})


def test_a_stamped_input_gives_the_latency_itself():
    run = two_kernels()
    run = replace(run, transfers=(*run.transfers, beats("g.in", Direction.INPUT, 60_000)))
    assert sum(path_of(run).values()) == 77_996 - 60_000


@pytest.mark.parametrize(("first", "second"), [(9000, 4000), (4000, 9000)])
def test_of_kernels_that_stream_to_each_other_the_busier_gets_the_time(first, second):
    graph = design(link("in", "a", 0), link("a", "b", 0), link("b", "out", 0))
    a = core("a", first, words=100, stream_wait=9000 - first)
    b = core("b", second, words=100, stream_wait=9050 - second)
    path = path_of(profile(graph, a, b))
    assert path["g.a" if first > second else "g.b"] == near(9000)
    assert sum(path.values()) == near(9050 + START_UP)


def test_a_stream_kernel_that_its_port_holds_back_leaves_the_time_to_the_port():
    busy_for_most_of_it = core("a", 7000, words=2500, stream_wait=3000)
    path = path_of(profile(design(link("in", "a", 0)), busy_for_most_of_it))
    assert path["g.in"] == near(10_000)


def test_a_stream_can_drain_long_after_its_kernel():
    out = beats("g.out", Direction.OUTPUT, 9000)
    run = profile(design(link("a", "out", 0)), core("a", 300, words=1), ports=(out,))
    assert sum(path_of(run).values()) == near(START_UP + 1000)


def test_packets_queue_at_their_port():
    merge = {"packet_streams": ("merge",)}
    graph = design(link("a", "out", **merge), link("b", "out", **merge))
    path = path_of(profile(graph, core("a", 500), core("b", 600)))
    assert path == near({"start-up": START_UP, "g.a": 500, "g.out": 2008})


def test_a_feedback_loop_is_gone_round_once():
    graph = design(link("a", "b", dma=False), link("b", "a", dma=False), link("b", "out"))
    path = path_of(profile(graph, core("a", 500), core("b", 600, lock_wait=515)))
    assert list(path) == ["start-up", "g.a", "g.b", "g.out"]


def test_function_profiles_alone_give_nearly_the_same_latency():
    whole = two_kernels()
    bare = replace(whole, cores=tuple(replace(each, by_instruction=()) for each in whole.cores))
    assert sum(path_of(bare).values()) == pytest.approx(sum(path_of(whole).values()), abs=200)
    assert "profile_instr" in measure_pass(bare).method


def test_without_a_graph_cores_are_ordered_by_their_times():
    run = replace(two_kernels(), design=None)
    assert list(path_of(run)) == ["start-up", "wait for data", "run_a", "run_b", "g.out"]


def test_the_profile_of_an_early_core_is_not_the_designs_latency():
    whole = replace(two_kernels(), design=None)
    assert not measure_pass(whole).partial
    assert measure_pass(replace(whole, cores=whole.cores[:1])).partial
    assert measure_pass(replace(two_kernels(), cores=whole.cores[1:])).partial


def test_part_of_the_latency_lacks_the_output_of_a_core_with_no_profile():
    whole = two_kernels()
    part = measure_pass(replace(whole, cores=whole.cores[:1]))
    assert part.critical_path[-1].name == "g.a"
    assert part.latency_cycles == pytest.approx(6000, abs=50)


def test_a_wait_for_the_first_input_is_not_said_to_start_with_it():
    assert measure_pass(two_kernels()).span == "from first input to last output"
    assert measure_pass(two_kernels(late=20_000)).span == "from the cores' start to last output"


def test_stamped_ports_alone_give_a_latency():
    ports = beats("in", Direction.INPUT, 100), beats("out", Direction.OUTPUT, 5000)
    expected = {"in": 1000, "inside the array": 3900, "out": 1000}
    assert path_of(profile(None, ports=ports)) == near(expected)


@pytest.mark.parametrize(
    "run",
    [
        two_kernels(calls=8),
        replace(two_kernels(), notices=(Notice.warning("cores-unfinished", ""),)),
    ],
    ids=["long", "unfinished"],
)
def test_only_a_short_whole_run_has_one(run):
    assert measure_pass(run) is None


@given(
    st.lists(st.tuples(st.sampled_from(StepKind), st.integers(0, 900), st.integers(-99, 3000))),
    st.integers(-500, 0),
    st.integers(1, 2500),
)
def test_any_stages_add_up(stages, start, end):
    stages = [Stage((PathStep("x", k, 1),), busy, at, waiting("w")) for k, busy, at in stages]
    cycles = [step.cycles for step in divide(stages, start, end)]
    assert sum(cycles) == end - start
    assert min(cycles) >= 0


@pytest.mark.parametrize("seed", range(4))
def test_a_run_of_the_model_has_the_latency_that_its_engine_gave(tmp_path, seed):
    spec = random_pipeline(seed, device="vc1902", iterations=1)
    run_design(spec, tmp_path / "run")
    latency = sum(path_of(aieprof.load(tmp_path / "run")).values())
    assert latency == pytest.approx(Engine(spec).run(1).end, rel=0.05)


def test_heterosvd_passes_through_its_fifteen_stages(corpus):
    single = measure_pass(aieprof.load(corpus / "aiesim/heterosvd-128core-2023.2"))
    kernels = [step for step in single.critical_path if step.kind is StepKind.KERNEL]
    assert [step.name.rpartition("[")[2] for step in kernels] == [f"{n}]" for n in range(15)]
    # The instruction profiles of all its cores, which the corpus lacks, give 11,145.
    assert single.latency_cycles == pytest.approx(11_145, rel=0.02)
