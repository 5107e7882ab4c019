"""Which of a core's traced calls are the user's, and not those of the compiler's own code."""

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.simulation import is_wrapper
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls


def is_kernel_call(calls: Calls) -> NDArray[np.bool_]:
    """For each call, whether it is of a kernel or of a function that a kernel calls."""
    users = np.array([not is_wrapper(each.name) for each in calls.functions], np.bool_)
    return users[calls.function]


def outermost(calls: Calls, chosen: NDArray[np.bool_]) -> Cycles:
    """The indices of the chosen calls that no other chosen call made."""
    return np.flatnonzero(chosen & ~(chosen[calls.parent] & (calls.parent >= 0)))
