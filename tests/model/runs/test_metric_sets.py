"""Every metric set of every generation, through `run --ini` and `report`."""

import re
from collections import Counter
from itertools import zip_longest

import pytest

from aieprof.arch.generations import Generation, Module
from aieprof.arch.metric_sets import BYTE_COUNT, LATENCY, Kind, metric_sets
from aieprof.model.spec.schema import Spec
from aieprof.profile.counters import event_family
from tests.model.runs.support import codes, everywhere, function, ini, totals

DEVICES = {"aie": "vc1902", "aie-ml": "ve2802", "aie2p": "npu2", "aie2ps": "vek385"}
KEYS = {"core": "aie", "memory": "aie_memory", "interface": "interface_tile"}
CALLS = 12

# What the design below gives no cause for.
QUIET = {
    "INSTR_EVENT_1",  # It would end the trace.
    "PERF_CNT_0",  # The first generation's trace tick is slower than the run.
    "PERF_CNT_1",
}


def busy_design(generation):
    """Two kernels that do everything the model knows. Each column has one port."""
    device = DEVICES[generation]
    staged = generation is not Generation.AIE
    exceptions = {"overflow": 1, "underflow": 2, "invalid": 3, "divide_by_zero": 4}
    marks = [{"event": 0, "cycles": 10}]

    def link(source, sink, size, **keys):
        return {"from": source, "to": sink, "bytes": size} | keys

    connections = {
        "first": link("m" if staged else "in", "a", 512, banks=[0, 0]),
        "second": link("ddr_in", "a", 256, banks=[0, 0]),
        "words": link("a", "b", 64, access="stream"),
        "sums": link("a", "b", 1152, access="cascade"),
        "third": link("b", "out", 1024, banks=[1, 1]),
        "fourth": link("b", "ddr_out", 128, banks=[1, 1]),
    }
    slow = {"mb_per_s": 2000}
    return Spec(
        device=device,
        iterations=CALLS,
        ports={
            "in": {"column": 6, "width_bits": 128} if device != "npu2" else {"column": 1},
            "out": {"column": 7} | slow,
            "ddr_in": {"kind": "gmio", "column": 2},
            "ddr_out": {"kind": "gmio", "column": 3},
        },
        shared_buffers={"m": {"count": 2}} if staged else {},
        kernels={
            "a": {"cycles": 300, "vector": 100, "loads": 280, "stores": 200, "steps": marks}
            | {"fp_exceptions": exceptions},
            "b": {"cycles": 500, "vector": 200, "loads": 480, "stores": 300},
        },
        connections=({"staged": link("in", "m", 512)} if staged else {}) | connections,
    )


def lines_for(kind, metric_set):
    if metric_set.name == LATENCY:
        return ["interface_tile_latency = gr:in:gr:out"]
    if metric_set.name == BYTE_COUNT:
        return [f"graph_based_interface_tile_metrics = gr:in:{BYTE_COUNT}:1024"]
    traced_core = kind is Kind.TRACE and metric_set.module is Module.CORE
    key = "aie_tile" if traced_core else KEYS.get(metric_set.module, metric_set.module)
    return everywhere(**{key: metric_set.name})


def batches(generation):
    """Sets of different tiles share a run. The two modules of a compute tile take turns."""
    for kind in Kind:
        core, memory, *others = (metric_sets(kind, module, generation) for module in Module)
        for batch in zip_longest(core + memory, *others):
            sets = [each for each in batch if each]
            name = "-".join([generation, kind, *(each.name for each in sets)])
            yield pytest.param(generation, kind, sets, id=name)


def measured(document, metric_set):
    """The totals by event family, in the modules that a set takes."""
    compute = (Module.CORE, Module.MEMORY)
    modules = compute if metric_set.module in compute else (metric_set.module,)
    found = Counter()
    for rows, figure in ((document["counters"], "total"), (document["events"], "cycles")):
        for row in rows:
            if row["module"] in modules:
                found[event_family(row["event"])] += row[figure]
    return found


def never_raised(document, event):
    notices = [each["message"] for each in document["notices"] if each["code"] == "not-modelled"]
    return any(re.search(rf"\b{event}\b", message) for message in notices)


def has_no_cause(metric_set, event):
    interface = metric_set.module is Module.INTERFACE
    return (
        event in QUIET
        or (event.endswith("FINISHED_TASK") and not interface)  # A tile's task is endless.
        or (event.endswith("STALLED_LOCK") and interface)  # A GMIO takes no locks.
        or (event == "PORT_STALLED" and metric_set.name.endswith("_trace"))
        or (event == "PORT_TLAST" and metric_set.name in ("input_channels", "mem_trace"))
    )


@pytest.mark.parametrize(
    ("generation", "kind", "sets"), [each for name in Generation for each in batches(name)]
)
def test_every_event_of_a_set_is_seen_or_said_to_be_unmodelled(run, report, generation, kind, sets):
    settings = {kind: [line for each in sets for line in lines_for(kind, each)]}
    watched = {"aie_trace": {"aie_tile": "functions"}, "mem_trace": {"memory_tile": "all_dma"}}
    traces = [line for each in sets for line in everywhere(**watched.get(each.name, {}))]
    document = report(run(busy_design(generation), ini(**{"trace": traces} | settings)))
    assert (document["source"], document["generation"]) == ("model", generation)
    assert {each["severity"] for each in document["notices"]} <= {"info", "warning"}
    if traces:
        document["events"] = []
    for each in sets:
        if (kind, each.name) == (Kind.TRACE, "execution"):
            assert "execution-mode" in codes(document)
            continue
        found = measured(document, each)
        assert found, each.name
        silent = [event for event in found if not found[event] and not has_no_cause(each, event)]
        assert [event for event in silent if not never_raised(document, event)] == [], each.name
        if kind is Kind.PROFILE:
            assert any(row["module"] == each.module for row in document["metrics"]), each.name


@pytest.mark.parametrize("generation", Generation)
def test_instruction_counts_are_the_declared_ones(run, report, generation):
    sets = ("execution", "floating_point", "read_throughputs", "events")
    document = report(run(busy_design(generation), *(ini(everywhere(aie=each)) for each in sets)))
    traits = generation.traits
    expected = {
        "INSTR_VECTOR": [100, 200],
        "INSTR_LOAD": [280, 480],
        "INSTR_STORE": [200, 300],
        "FP_INVALID": [0, 3],
        "INSTR_STREAM_GET": [0, 64 // traits.core_stream_bytes],
        "INSTR_CASCADE_GET": [0, 1152 // traits.cascade_bytes],
        "INSTR_EVENT_0": [0, 1],
    }
    for event, counts in expected.items():
        assert sorted(totals(document, event)) == [CALLS * count for count in counts], event


def test_ecc_scrubbing_takes_a_counter_under_given_settings_only(run, report):
    design = busy_design(Generation.AIE)
    given = report(run(design, ini(everywhere(aie="floating_point"))))
    assert "counter-dropped" in codes(given)
    assert totals(given, "FP_DIV_BY_ZERO") == []
    default = report(run(design))
    assert "counter-dropped" not in codes(default)
    assert sorted(totals(default, "FP_DIV_BY_ZERO")) == [0, CALLS * 4]


@pytest.mark.parametrize("generation", [Generation.AIE, Generation.AIE2P])
def test_event1_ends_a_trace_under_given_settings_only(run, report, generation):
    marks = [{"event": 0, "cycles": 10}, {"event": 1, "cycles": 10}]
    design = busy_design(generation).changed("kernels", "a", steps=marks)
    given = report(run(design, ini(trace=everywhere(aie_tile="functions"))))
    assert "trace-ended-by-event1" in codes(given)
    default = report(run(design))
    assert (function(default, "a")["calls"], function(default, "a")["traced"]) == (CALLS, True)
    assert {each["severity"] for each in default["notices"]} == {"info"}
