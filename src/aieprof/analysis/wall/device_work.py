"""When the device can have worked, as the host's launches and waits bound it."""

from dataclasses import dataclass

import numpy as np

from aieprof.analysis.wall.split import HostCalls, Role
from aieprof.profile.host import Intervals, Nanoseconds, union

_LAYERS = ("cl.*", "xrt.*", "xcl.*")
"""Each of XRT's layers calls those after it, so only the topmost has each launch once."""


@dataclass(frozen=True, eq=False)
class DeviceWork:
    launches: Intervals
    waits: Intervals
    pending: Intervals
    """When a launch had not yet been waited for. It includes the host's waking up."""
    unawaited: int
    """The launches that outnumber the waits. Their work may go on after the last wait."""

    @property
    def window(self) -> tuple[int, int]:
        """From the first launch, or the first wait if the trace has no launch, to the last wait."""
        first = self.launches.start[0] if len(self.launches) else self.waits.start[0]
        return int(first), int(self.waits.end.max())


def device_work(host: HostCalls, enqueues: Intervals) -> DeviceWork | None:
    """None if the host never waited, since nothing then bounds the work."""
    calls = host.calls
    is_wait = host.having(Role.WAITS)
    layer = next((own for own in map(host.named, _LAYERS) if (own & is_wait).any()), None)
    if layer is None:
        return None
    waits = calls.where(is_wait & layer)
    launches = calls.where(host.having(Role.LAUNCHES) & layer)
    # XRT configures its scheduler with commands of its own while it loads an xclbin.
    launches = launches.where(~union([host.loads]).holds(launches.start))
    pending, unawaited = _pending(launches.start, waits.end)
    if len(enqueues):
        # OpenCL's waits cover transfers too, but it records each kernel's own end.
        last = waits.end[waits.end >= enqueues.end.max()].min(initial=waits.end.max())
        return DeviceWork(launches, waits.where(waits.end <= last), union([enqueues]), 0)
    if len(launches) and launches.start[0] > waits.end.max():
        return None
    return DeviceWork(launches, waits, union([pending, waits]), unawaited)


def _pending(launched: Nanoseconds, awaited: Nanoseconds) -> tuple[Intervals, int]:
    time = np.concatenate([launched, awaited])
    order = np.argsort(time, kind="stable")
    time, is_launch = time[order], order < len(launched)
    balance = np.cumsum(np.where(is_launch, 1, -1))
    # A wait with nothing to wait for is a poll, and answers no later launch.
    outstanding = balance - np.minimum(np.minimum.accumulate(balance), 0)
    polling = ~is_launch[1:] & (np.cumsum(is_launch)[:-1] > 0)
    busy = ((outstanding[:-1] > 0) | polling) & (time[1:] <= awaited.max())
    return Intervals(time[:-1][busy], time[1:][busy]), int(outstanding[-1])
