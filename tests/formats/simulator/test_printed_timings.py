import pytest

import aieprof
from aieprof.formats.simulator.printed_timings import printed_timings, quoted
from tests.formats.simulator.samples import write


@pytest.mark.parametrize(
    "line",
    [
        "start = 100,end = 350,total = 250",
        "Loop cycle count: 250",
        "cycles_taken=250",
        "kernel took 250 cycles",
        "Throughput: 3.5",
    ],
)
def test_the_usual_ways_to_print_a_time_are_found(line):
    assert printed_timings(f"Output samples: 3\n{line}\n") == (line,)


def test_the_simulators_own_lines_are_left_out():
    assert not printed_timings("660 ns [ERROR] tile_25_1: access out of boundary\n[INFO]: 4 ns\n")


def test_a_few_lines_are_quoted_whole():
    assert quoted(["a 1 cycle", "a 2 cycles"]) == '"a 1 cycle" and "a 2 cycles"'


def test_many_alike_are_given_by_the_largest():
    lines = [f"call {index}: cycles={n}" for index, n in enumerate([90, 1200, 85, 90, 91, 300])]
    assert quoted([*lines, "latency 7 ns"]) == (
        '"call 1: cycles=1200" (the largest of 6 such lines; the least has 85) and "latency 7 ns"'
    )


def test_the_verdict_on_a_log_alone_gives_the_times_that_it_holds(tmp_path):
    log = "cycle count: 321\nSimulation Finished, Sim result: 0 Total Simulation time 9 us\n"
    verdict = aieprof.analyze(aieprof.load(write(tmp_path, {"sim.log": log}))).verdict
    for words in ('"cycle count: 321"', "9,000.0 ns", "aiesimulator --profile"):
        assert words in verdict.message
