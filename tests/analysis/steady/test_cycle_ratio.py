from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.steady.cycle_ratio import Edge, ratio_of, slowest_cycle

EVENTS = 5
graphs = st.dictionaries(
    st.tuples(*[st.integers(0, EVENTS - 1)] * 2), st.tuples(st.integers(1, 9), st.integers(1, 3))
)


@given(graphs)
def test_no_cycle_is_slower_than_the_one_found(graph):
    edges = {ends: Edge(*ends, *weights) for ends, weights in graph.items()}
    rounds = (order for size in range(1, EVENTS + 1) for order in permutations(range(EVENTS), size))
    cycles = ([*zip(order, order[1:] + order[:1], strict=True)] for order in rounds)
    ratios = [ratio_of([edges[e] for e in cycle]) for cycle in cycles if edges.keys() >= set(cycle)]
    listed = list(edges.values())
    found = [listed[index] for index in slowest_cycle(listed, 0)]
    assert (ratio_of(found) if found else None) == pytest.approx(max(ratios, default=None))
