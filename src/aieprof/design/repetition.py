"""The repetition vector of a synchronous dataflow graph: the solution of its balance equations."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from typing import Generic, TypeVar

_Actor = TypeVar("_Actor", bound=Hashable)


@dataclass(frozen=True)
class RepetitionVector(Generic[_Actor]):
    counts: Mapping[_Actor, int]
    """How often each actor runs in an iteration."""
    groups: Mapping[_Actor, _Actor]
    """For each actor, the first of those to which connections tie its rate."""
    unbalanced: Sequence[str]
    """The connections that no counts can balance."""


def repetition_vector(
    actors: Sequence[_Actor], amounts: Mapping[str, Mapping[_Actor, int]], *, common: bool
) -> RepetitionVector[_Actor]:
    """The smallest whole counts at which all ends of each connection move the same amount.

    `amounts` gives, by connection, what each actor moves when it runs once. With `common`, the
    first actors of all groups run equally often.
    """
    connections = defaultdict(list)
    for name, ends in amounts.items():
        for actor in ends:
            connections[actor].append(name)
    rates: dict[_Actor, Fraction] = {}
    groups: dict[_Actor, _Actor] = {}
    unbalanced, seen = [], set()
    for first in actors:
        if first in rates:
            continue
        rates[first], members = Fraction(1), [first]
        for actor in members:
            groups[actor] = first
            for name in connections[actor]:
                if name in seen:
                    continue
                seen.add(name)
                volume = rates[actor] * amounts[name][actor]
                for other, amount in amounts[name].items():
                    if other not in rates:
                        rates[other] = volume / amount
                        members.append(other)
                    elif rates[other] * amount != volume:
                        unbalanced.append(name)
    scales: dict[_Actor, int] = defaultdict(lambda: 1)
    for actor, rate in rates.items():
        scales[groups[actor]] = lcm(scales[groups[actor]], rate.denominator)
    if common:
        scales = dict.fromkeys(scales, lcm(*scales.values()))
    counts = {actor: int(rate * scales[groups[actor]]) for actor, rate in rates.items()}
    return RepetitionVector(counts, groups, unbalanced)
