"""`Session`: one plan applied to one device, from programming to putting everything back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.interface_dma import Extent
from aieprof.design.structure import Design
from aieprof.device import offload
from aieprof.device.changes import Changes, put_back
from aieprof.device.programming import changes_for, flush_writes
from aieprof.device.protocol import ClockGatedError, Device, Write
from aieprof.device.running import start_together
from aieprof.device.sampling import Sampler
from aieprof.device.survey import Survey
from aieprof.notices import Notice
from aieprof.profile.counters import Counter
from aieprof.settings.plan import Plan


@dataclass(frozen=True, eq=False)
class Recording:
    """What one pass measured."""

    design: Design
    plan: Plan
    counters: tuple[Counter, ...]
    streams: tuple[NDArray[np.uint32], ...] = ()
    """The words of each trace stream."""
    notices: tuple[Notice, ...] = ()


class Session:
    """Making one programs the device; everything is checked before the first write.

    The caller decides when time passes and when to sample. Leaving a `with` block restores.
    """

    def __init__(
        self,
        device: Device,
        design: Design,
        plan: Plan,
        *,
        trace_address: int = offload.DEFAULT_ADDRESS,
        survey: Survey | None = None,
    ) -> None:
        self._device = device
        self._design = design
        self._buffers = []
        if plan.traced:
            self._buffers = offload.share_out(
                design, Extent(trace_address, plan.trace_buffer_bytes)
            )
        survey = survey or Survey(device)
        survey.check(plan)
        offload.check_idle(device, self._buffers)
        self._plan = start_together(device, survey, plan)
        self._sampler = Sampler(device, plan)
        self._undo: list[Write] = []
        self._program([offload.changes_for(device, self._buffers), changes_for(self._plan)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.restore()

    @property
    def interval_seconds(self) -> float:
        return self._plan.interval_us / 1e6

    @property
    def samples(self) -> int:
        return self._sampler.samples

    def sample(self) -> None:
        self._sampler.sample()

    def sample_until(self, done: Callable[[], bool]) -> None:
        """Sample now, and after each interval until `done`."""
        self.sample()
        while not done():
            self._device.wait(self.interval_seconds)
            self.sample()

    def sampled(self) -> Recording:
        """The samples so far. This needs no access to the device."""
        return Recording(self._design, self._plan, self._sampler.counters())

    def collect(self) -> Recording:
        """End the trace and read it back. If the link fails, this can be tried again."""
        notices: tuple[Notice, ...] = ()
        try:
            self._device.write(flush_writes(self._plan))
        except ClockGatedError:
            message = (
                "The array was released before the trace was stopped, so each unit's last "
                "packet is missing. To keep them, stop the trace before the application exits."
            )
            notices = (Notice.warning("trace-not-flushed", message),)
        streams = tuple(offload.read_back(self._device, each.extent) for each in self._buffers)
        notices += offload.notices_of(self._buffers, streams)
        return Recording(self._design, self._plan, self._sampler.counters(), streams, notices)

    def finish(self) -> Recording:
        """`collect`, then `restore`."""
        with self:
            return self.collect()

    def restore(self) -> None:
        """Put back every setting that was changed. After that has worked, this does nothing."""
        if self._undo:
            # A trace unit whose stop event is cleared while it runs would never stop.
            put_back(self._device, flush_writes(self._plan) + self._undo)
            self._undo = []

    def _program(self, steps: list[Changes]) -> None:
        edits = [changes.against(self._device) for changes in steps]
        for buffer in self._buffers:
            self._device.clear_memory(*buffer.extent)
        self._undo = [write for edit in reversed(edits) for write in edit.undo]
        try:
            self._device.write([write for edit in edits for write in edit.do])
        except BaseException:
            self.restore()
            raise
