"""The times and rates that a design's own kernels and test bench print into the simulator's log."""

import re
from collections import defaultdict
from collections.abc import Sequence

from aieprof.notices import listed

_TIMING = re.compile(
    r"""\d[ ]*(cycles?|[num]s|[MG]B(ps|/s)|[MG]sps|samples/s)\b
    | (cycles?|latency|throughput)([ _](count|taken|elapsed|used))?\W+\d
    | start\W+\d+\W+end\W+\d+\W+total\W+\d  # as UG1079 prints two readings of tile.cycles()
    """,
    re.I | re.X,
)
_SIMULATORS_OWN = re.compile(
    r"Total Simulation time|\| *(IN|OUT) *\||\b(INFO|WARNING|WRN|MSG|ERROR)\b|\bme\["
)
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_LONGEST_LINE = 160
_MOST_QUOTED = 5


def printed_timings(text: str) -> tuple[str, ...]:
    lines = (" ".join(line.strip("-=*# \t").split())[:_LONGEST_LINE] for line in text.splitlines())
    return tuple(
        each for each in lines if _TIMING.search(each) and not _SIMULATORS_OWN.search(each)
    )


def quoted(lines: Sequence[str]) -> str:
    """The lines for a sentence. Of many that differ only in their figures, the largest is given."""
    if len(lines) <= _MOST_QUOTED:
        return listed((f'"{line}"' for line in lines), _MOST_QUOTED)
    alike: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        alike[_FIGURE.sub("", line)].append(line)
    return listed(map(_largest, alike.values()), _MOST_QUOTED)


def _largest(alike: Sequence[str]) -> str:
    if len(alike) == 1:
        return f'"{alike[0]}"'
    ordered = sorted(alike, key=lambda line: float(_last_figure(line)))
    least = _last_figure(ordered[0])
    return f'"{ordered[-1]}" (the largest of {len(alike):,} such lines; the least has {least})'


def _last_figure(line: str) -> str:
    return str(_FIGURE.findall(line)[-1])
