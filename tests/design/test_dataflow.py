from aieprof.design.dataflow import Channel, Dataflow
from aieprof.design.repetition import repetition_vector
from aieprof.model.designs.catalog import design_path
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.loading import load_spec


def test_the_repetition_vector_is_the_smallest_that_balances():
    amounts = {"ab": {"a": 2, "b": 3}, "bc": {"b": 4, "c": 1}}
    vector = repetition_vector("abcd", amounts, common=False)
    assert vector.counts == {"a": 3, "b": 2, "c": 8, "d": 1}
    assert vector.groups == {"a": "a", "b": "a", "c": "a", "d": "d"}
    assert not vector.unbalanced
    assert repetition_vector("abcd", amounts, common=True).counts["d"] == 3


def test_two_paths_of_different_ratios_cannot_balance():
    amounts = {"one": {"a": 1, "b": 1}, "other": {"a": 2, "b": 1}}
    assert repetition_vector("ab", amounts, common=False).unbalanced == ["other"]


def test_a_measurement_finds_its_connection_by_key():
    design = lay_out(load_spec(design_path("peak-detect"))).design
    flow = Dataflow(design)
    end = flow.end_of(Channel(None, None, "mygraph.in"))
    assert (end.node, end.writes, flow.volume(end.connection)) == ("mygraph.in", True, 512)
    assert flow.end_of(Channel(None, None, "no such port")) is None
    order = flow.nodes_in_order()
    assert order.index("mygraph.in") < order.index("mygraph.p_d") < order.index("mygraph.d_s")
