"""`CoreTrace`: one core's calls in one launch, with its stalls and the kernel of each call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from aieprof.analysis.calls import REGION, Launches
from aieprof.analysis.steady.stalls import Stalls
from aieprof.design.dataflow import Dataflow
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, Trace

if TYPE_CHECKING:
    from aieprof.analysis.steady.loop_places import LoopPlaces


@dataclass(eq=False)
class CoreTrace:
    calls: Calls
    traces: Sequence[Trace]
    kernels: Mapping[str, Cycles]
    """By kernel, the indices of its calls. One that cannot be told apart is absent."""
    places: "LoopPlaces | None"
    """For marked regions on a core whose loop is known."""

    @cached_property
    def stalls(self) -> Stalls:
        return Stalls(self.traces)

    @property
    def marked(self) -> bool:
        """Whether its calls are regions between `event0()` and `event1()`."""
        return self.calls.functions == (REGION,)


def core_trace(calls: Calls, launches: Launches, flow: Dataflow | None) -> CoreTrace:
    """These calls with their traces, and with the kernel of each where the design shows it."""
    traces = launches.beside(calls)
    places, found = None, {}
    kernels = flow.design.kernels_at(calls.tile) if flow else ()
    if calls.functions != (REGION,):
        for kernel in kernels:
            functions = [i for i, each in enumerate(calls.functions) if kernel.calls(each.name)]
            if len(own := np.flatnonzero(np.isin(calls.function, functions))):
                found[kernel.name] = own
    elif flow and (loop := flow.core_loops.get(calls.tile)):
        from aieprof.analysis.steady.loop_places import place_in_loop

        places = place_in_loop(calls, traces, Stalls(traces), loop)
        found = places.kernels
    elif len(kernels) == 1:
        found = {kernels[0].name: np.arange(len(calls))}
    return CoreTrace(calls, traces, found, places)
