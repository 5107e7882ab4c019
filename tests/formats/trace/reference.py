"""Slow, plain counterparts of the trace code, written from the format's bit layouts."""

import numpy as np

from aieprof.profile.event_runs import EventRuns

# Each frame's fixed leading bits, and the widths of the fields that follow them.
FRAMES = {
    "single": [("0", 3, 4), ("100", 3, 10), ("101", 3, 18)],
    "multiple": [("1100", 8, 4), ("110100", 8, 10), ("110101", 8, 18)],
    "repeat": [("1110", 0, 4), ("110110", 0, 10)],
    "filler": [("11111110", 0, 0)],
    "sync": [("11111111", 0, 0)],
}


def make_runs(rows):
    """Runs from (idle cycles before, mask, period, count), with the first free cycle at 1."""
    times, free = [], 1
    for idle, _, period, count in rows:
        times.append(free + idle)
        free += idle + (count - 1) * period + 1
    _, mask, period, count = np.array(rows, np.int32).reshape(-1, 4).T
    return EventRuns(np.array(times, np.int64), mask.astype(np.uint8), period, count)


def asserted(runs):
    """The mask of every cycle that has one."""
    columns = (runs.time, runs.mask, runs.period, runs.count)
    return {
        time + step * period: mask
        for time, mask, period, count in zip(*(each.tolist() for each in columns), strict=True)
        for step in range(count)
    }


def frames_of(words):
    """(kind, first field, second field) for each event-time frame of some payload words."""
    bits = "".join(f"{word:032b}" for word in words)
    while bits:
        kind, (prefix, first, second) = next(
            (kind, form) for kind in FRAMES for form in FRAMES[kind] if bits.startswith(form[0])
        )
        fields = bits[len(prefix) : len(prefix) + first + second]
        yield kind, int("0" + fields[:first], 2), int("0" + fields[first:], 2)
        bits = bits[len(prefix) + first + second :]


def decode(words):
    """The mask of every asserted cycle, and the last cycle reached."""
    cycles, now, previous = {}, 0, None
    for kind, slots, value in frames_of(words):
        if kind == "filler" or (kind == "repeat" and previous is None):
            continue
        if kind == "sync":
            previous = (0, 1 << 18)
        elif kind != "repeat":
            previous = (1 << slots if kind == "single" else slots, value + 1)
        for _ in range(value if kind == "repeat" else 1):
            now += previous[1]
            if previous[0]:
                cycles[now] = previous[0]
    return cycles, now
