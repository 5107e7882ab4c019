"""Per-function figures from traced calls: lengths, where the cycles go, and the period."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, repeat
from operator import attrgetter, or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis import call_statistics as statistics
from aieprof.analysis.call_statistics import CallSets, Lengths
from aieprof.analysis.calls import call_lengths_of, own_part
from aieprof.analysis.columns import rows_from
from aieprof.analysis.core_batches import CALLS_AT_ONCE, CoreBatch, batches
from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_KEYS, CallGroup, FunctionRow
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.arch.generations import Tile
from aieprof.profile.traces import Calls

_STALLS = {SHARE_KEYS[event]: event for event in ANY_STALL_EVENTS}

KernelNames = Callable[[Tile, str], str | None]
"""Gives `FunctionRow.kernel` for a function's tile and name."""


def traced_functions(
    cores: Sequence[CoreTrace], kernel_names: KernelNames = lambda tile, name: None
) -> list[FunctionRow]:
    """In the order of the cores, and of their functions."""
    rows: dict[CoreTrace, tuple[FunctionRow, ...]] = dict.fromkeys(cores, ())
    for batch in batches(cores):
        for core, row in _rows(_JoinedCalls(batch), kernel_names):
            rows[core] += (row,)
    return list(chain.from_iterable(rows.values()))


class _JoinedCalls:
    """The calls of a batch of cores or launches, laid end to end on one axis."""

    def __init__(self, batch: CoreBatch) -> None:
        self.cores, self._batch = batch.cores, batch
        every = [core.calls for core in batch.cores]
        self.first_calls = np.cumsum([0, *(len(each.start) for each in every)])
        self.calls = every[0] if len(every) == 1 else self._joined(every)
        self.inclusive = call_lengths_of(self.calls)
        self.own = own_part(self.calls, self.inclusive)
        self.parts = self._split()

    def breaks(self, owners: Sequence[int]) -> dict[int, list[int]]:
        """For each set whose core lost data, where it did. `owners` has each set's core."""
        lost = {index: [start for start, _ in own] for index, own in self._batch.gaps.items()}
        return {index: lost[owner] for index, owner in enumerate(owners) if owner in lost}

    def _joined(self, every: Sequence[Calls]) -> Calls:
        """Each one's functions stay its own, so that they give rows of their own."""
        sizes = np.diff(self.first_calls)
        first_functions = np.cumsum([0, *(len(each.functions) for each in every[:-1])])
        parent = np.concatenate([each.parent for each in every])
        return Calls(
            every[0].tile,
            tuple(function for each in every for function in each.functions),
            np.concatenate([each.function for each in every]) + np.repeat(first_functions, sizes),
            self._batch.joined([each.start for each in every]),
            self._batch.joined([each.end for each in every]),
            np.where(parent < 0, parent, parent + np.repeat(self.first_calls[:-1], sizes)),
        )

    def _split(self) -> dict[str, Lengths]:
        """Each call's own cycles by the keys of `FunctionRow.split`; empty if none was traced."""
        parts: dict[str, Lengths] = {}
        vector = None
        for unit, trace in enumerate(self.cores[0].traces):
            stalls = {
                key: mask
                for key, event in _STALLS.items()
                if key not in parts and (mask := trace.mask_of(event))
            }
            # Growing unions count a cycle with two causes once, under the first.
            masks = list(accumulate(stalls.values(), or_))
            vector_mask = trace.mask_of("INSTR_VECTOR") if vector is None else 0
            if not (masks or vector_mask):
                continue
            within = self._cycles_within(unit, [*masks, vector_mask] if vector_mask else masks)
            for row, key in enumerate(stalls):
                parts[key] = own_part(self.calls, within[row] - (within[row - 1] if row else 0))
            if vector_mask:
                vector = own_part(self.calls, within[-1].copy())
        if not parts and vector is None:
            return {}
        rest = self.own
        for cycles in parts.values():
            rest = np.maximum(rest - cycles, 0)
        if vector is not None:
            # The pipeline reports an instruction and a stall in one cycle, but each takes its own.
            parts = {"vector": np.minimum(vector, rest), **parts}
            rest = rest - parts["vector"]
        return {**parts, "rest": rest}

    def _cycles_within(self, unit: int, masks: Sequence[int]) -> Lengths:
        runs, calls = self._batch.runs(unit), self.calls
        within = np.empty((len(masks), len(calls)), self.inclusive.dtype)
        for first in range(0, len(calls), CALLS_AT_ONCE):
            part = slice(first, first + CALLS_AT_ONCE)
            within[:, part] = runs.cycles_within(masks, calls.start[part], calls.end[part])
        return within


def _rows(
    joined: _JoinedCalls, kernel_names: KernelNames
) -> Iterator[tuple[CoreTrace, FunctionRow]]:
    calls = joined.calls
    sets, called = _by_function(calls)
    owners = (joined.first_calls.searchsorted(sets.members[sets.bounds[:-1]], "right") - 1).tolist()
    cores = [joined.cores[owner] for owner in owners]
    functions = [calls.functions[index] for index in called]
    names = [function.name for function in functions]
    wrappers = set(filter(is_wrapper, set(names)))
    own = statistics.distributions(sets, joined.own)
    is_nested = joined.own is not joined.inclusive
    groups = _groups(joined, sets, owners)
    rows = rows_from(
        FunctionRow,
        len(cores),
        tile=map(attrgetter("calls.tile"), cores),
        name=names,
        pc=map(attrgetter("pc"), functions),
        calls=sets.sizes,
        cycles=statistics.totals(sets, joined.own),
        inclusive_cycles=statistics.totals(sets, joined.inclusive),
        own=own,
        inclusive=statistics.distributions(sets, joined.inclusive) if is_nested else own,
        split=statistics.means(sets, joined.parts),
        period=statistics.periods(sets, calls.start, joined.breaks(owners)),
        groups=map(groups.get, range(len(cores)), repeat(())),
        wrapper=map(wrappers.__contains__, names),
        kernel=(
            ", ".join(core.kernels)
            if core.kernels and core.marked
            else kernel_names(core.calls.tile, name)
            for core, name in zip(cores, names, strict=True)
        ),
        traced=repeat(True),
        launch=map(attrgetter("calls.launch"), cores),
        pass_index=map(attrgetter("calls.pass_index"), cores),
    )
    return zip(cores, rows, strict=True)


def _by_function(calls: Calls) -> tuple[CallSets, list[int]]:
    """The calls of each function that has any, and those functions' indices."""
    counts = np.bincount(calls.function)
    called = counts.nonzero()[0]
    members = np.argsort(calls.function, kind="stable")
    return CallSets(members, np.concatenate([[0], counts[called].cumsum()])), called.tolist()


class _Group(NamedTuple):
    of_set: int
    kernel: str | None
    members: NDArray[np.intp]


def _groups(
    joined: _JoinedCalls, sets: CallSets, owners: Sequence[int]
) -> Mapping[int, tuple[CallGroup, ...]]:
    """By set, its calls by kernel or else by length, longest first."""
    chosen = list(_group_members(joined, sets, owners))
    if not chosen:
        return {}
    groups = CallSets.of([each.members for each in chosen])
    breaks = joined.breaks([owners[each.of_set] for each in chosen])
    rows = map(
        CallGroup,
        groups.sizes,
        statistics.distributions(groups, joined.own),
        statistics.means(groups, joined.parts),
        statistics.periods(groups, joined.calls.start, breaks),
        (each.kernel for each in chosen),
    )
    found: dict[int, tuple[CallGroup, ...]] = defaultdict(tuple)
    for group, row in zip(chosen, rows, strict=True):
        found[group.of_set] += (row,)
    return found


def _group_members(joined: _JoinedCalls, sets: CallSets, owners: Sequence[int]) -> Iterator[_Group]:
    by_length = statistics.groups_by_length(sets, joined.own)
    for index, owner in enumerate(owners):
        core = joined.cores[owner]
        kernels = core.kernels if core.kernels and core.marked else {}
        if len(kernels) > 1:
            first = joined.first_calls[owner]
            groups = (_Group(index, name, first + own) for name, own in kernels.items())
            yield from sorted(groups, key=lambda group: -joined.own[group.members].mean())
        elif index in by_length:
            kernel = next(iter(kernels), None)
            yield from (_Group(index, kernel, members) for members in by_length[index])
