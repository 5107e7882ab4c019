"""Which launches the steady state is taken from, where a run has too many to study each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aieprof.analysis.rows import FunctionRow
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.notices import Notice
from aieprof.profile.traces import Trace

MOST_LAUNCHES = 1001
"""Of one pass. The number is odd, so that the launch with the median period is among them."""


class LaunchSample(NamedTuple):
    traces: Sequence[Trace]
    cores: Sequence[CoreTrace]
    notices: Sequence[Notice] = ()


def sample_launches(
    traces: Sequence[Trace], cores: Sequence[CoreTrace], functions: Iterable[FunctionRow]
) -> LaunchSample:
    """All of them or, of too many, some at even steps from the shortest period to the longest.

    Steps in time would miss every other launch of a host that takes turns between two jobs.
    """
    periods: dict[int, dict[int, float]] = defaultdict(dict)
    for trace in traces:
        periods[trace.pass_index][trace.launch] = 0
    most = max(map(len, periods.values()), default=0)
    if most <= MOST_LAUNCHES:
        return LaunchSample(traces, cores)
    for row in functions:
        if row.period and not row.wrapper:
            own = periods[row.pass_index]
            own[row.launch] = max(own.get(row.launch, 0), row.period.cycles)
    kept = {
        index: _at_even_steps(sorted(own, key=own.__getitem__)) for index, own in periods.items()
    }
    message = (
        f"The verdict, the loads and any pauses come from {MOST_LAUNCHES:,} of the {most:,} "
        "launches, taken at even steps from the fastest to the slowest. The other tables cover all."
    )
    return LaunchSample(
        [trace for trace in traces if trace.launch in kept[trace.pass_index]],
        [core for core in cores if core.calls.launch in kept.get(core.calls.pass_index, ())],
        [Notice.info("sampled-launches", message)],
    )


def _at_even_steps(launches: Sequence[int]) -> set[int]:
    last = len(launches) - 1
    return {launches[step * last // (MOST_LAUNCHES - 1)] for step in range(MOST_LAUNCHES)}
