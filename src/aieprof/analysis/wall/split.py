"""Splits the host's time into parts that add up. Each moment goes to the outermost call."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aieprof.profile.host import NS_PER_MS, Intervals, NamedIntervals, Nanoseconds, union


class Role(StrEnum):
    SET_UP = "set-up"
    """Opening and closing the device, loading it, and making kernels and buffers."""
    SYNCS = "syncs"
    LAUNCHES = "launches"
    WAITS = "waits"
    OTHER = "other calls"
    """Registers and run-time parameters."""
    PROFILER = "profiler"
    OUTSIDE = "outside traced calls"


# The names that XRT passes to `profiling_wrapper`, from 2020.2 to 2026.1, and OpenCL's.
_ROLES = {
    Role.LAUNCHES: r"xrt::(run::start|graph::(run|resume)|runlist::execute)|xclExecBuf\w*"
    r"|xrt(RunStart|KernelRun|GraphRun|GraphResume)|clEnqueue(NDRangeKernel|Task)",
    Role.WAITS: r"xrt::(run|runlist|graph)::(wait2?|end|state)|xclExecWait"
    r"|xrt(Run(Wait\w*|State)|Graph(Wait\w*|End)|GMIOWait)|cl(Finish|WaitForEvents)",
    Role.SYNCS: r"xrt::(aie::)?bo::(sync|read|write|copy)|xrtBO(Sync|Read|Write|Copy)"
    r"|xrt\w*SyncBO\w*|xcl((Sync|Read|Write|Copy)BO|Unmgd\w+)"
    r"|clEnqueue(Migrate|Read|Write|Copy|Fill|Map|Unmap)\w+|cl(Read|Write)Stream",
    Role.OTHER: r".*((read|write)_?(register|aie_\w+|port)|update_port|RTP|Profiling(::\w+)?)"
    r"|xcl(Reg)?(Read|Write)|unnamed.*",
}
_LOADS = r".*load_?xclbin.*|.*register_xclbin|clCreateProgramWithBinary"
_CLOSES = r"xclClose|xrtDeviceClose|clReleaseProgram"
_BUFFER_CALLS = r"xrt::bo::\w+|xrtBO\w+|xcl\w+BO|xclGetBOProp\w*"
_MAPS = r"xrt::bo::map|xclMapBO"


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    ms: float
    largest: tuple[tuple[str, float], ...] = ()
    """The calls that take most of it, with their ms."""


@dataclass(frozen=True, slots=True)
class Gap:
    """The longest stretch outside traced calls."""

    start_ms: float
    ms: float
    after: str
    """The call that precedes it."""
    before_profiler: bool
    """True if it ends where XRT reads its trace back."""


def role_of(name: str) -> Role:
    """What a host call is for, by its name. One that is not listed counts as set-up."""
    return next((role for role, pattern in _ROLES.items() if _is(pattern, name)), Role.SET_UP)


def _is(pattern: str, name: str) -> bool:
    # Up to 2021.1 the HAL trace wrote `ExecWait` for `xclExecWait`.
    full_name = f"xcl{name}" if re.match("[A-Z][a-z]", name) else name
    return bool(re.fullmatch(pattern, full_name, re.IGNORECASE))


class HostCalls:
    """The calls of one run, with what each is for. There is at least one."""

    def __init__(self, calls: NamedIntervals) -> None:
        self.calls = calls
        self._roles = [role_of(name) for name in calls.names]
        self._reach: Nanoseconds = np.maximum.accumulate(calls.end)
        before = np.append(calls.start[0], self._reach[:-1])
        self._own = Intervals(np.maximum(calls.start, before), self._reach)
        """The time of each call that no earlier call covers."""

    def having(self, role: Role) -> NDArray[np.bool_]:
        return np.asarray(np.array([each is role for each in self._roles])[self.calls.name])

    def named(self, pattern: str) -> NDArray[np.bool_]:
        matches = [_is(pattern, name) for name in self.calls.names]
        return np.asarray(np.array(matches)[self.calls.name])

    def time_in(self, role: Role) -> Intervals:
        if role is Role.PROFILER:
            return self.profiler
        return union([self._own.where(self.having(role) & (self._own.lengths > 0))])

    @cached_property
    def loads(self) -> Intervals:
        return self.calls.where(self.named(_LOADS))

    @cached_property
    def profiler(self) -> Intervals:
        """XRT's own work on its trace buffers.

        It makes and uploads them within the xclbin load, where a program syncs nothing. It reads
        them back when the device closes, or with a last map and sync at exit.
        """
        calls, is_sync = self.calls, self.having(Role.SYNCS)
        closes = calls.where(self.named(_CLOSES))
        around = union([self.loads, closes])
        syncs = calls.where(is_sync)
        first, last = (np.searchsorted(syncs.start, each) for each in (around.start, around.end))
        around = around.where(last > first)
        if not len(around):
            return Intervals()
        inside = around.time_within(calls.start, calls.end) == calls.lengths
        own = self.named(_BUFFER_CALLS) & inside & around.holds(calls.start)
        work = self.having(Role.LAUNCHES) | self.having(Role.WAITS)
        late_closes = closes.start[closes.start >= calls.end[work].max(initial=0)]
        if len(late_closes) and work.any():
            own |= is_sync & (calls.start >= late_closes[0])
        if len(calls) > 1 and is_sync[-1] and self.named(_MAPS)[-2]:
            own[-2:] = True
        return union([calls.where(own)])

    def parts(self, span_ns: int) -> tuple[Part, ...]:
        own = self._own.lengths - self.profiler.time_within(self._own.start, self._own.end)
        by_name = np.bincount(self.calls.name, own, len(self.calls.names)) / NS_PER_MS
        by_role: dict[Role, dict[str, float]] = {role: {} for role in Role}
        for name, role, ms in zip(self.calls.names, self._roles, by_name.tolist(), strict=True):
            if ms:
                by_role[role][name] = by_role[role].get(name, 0) + ms
        totals = {role: sum(own.values(), 0.0) for role, own in by_role.items()}
        totals[Role.PROFILER] = self.profiler.total_ms
        totals[Role.OUTSIDE] = (span_ns - int(self._own.lengths.sum())) / NS_PER_MS
        return tuple(
            Part(role.value, ms, tuple(sorted(by_role[role].items(), key=lambda c: -c[1])[:3]))
            for role, ms in totals.items()
            if ms or role not in (Role.OTHER, Role.PROFILER)
        )

    def longest_gap(self) -> Gap | None:
        gaps = self.calls.start[1:] - self._reach[:-1]
        if not len(gaps) or gaps.max() <= 0:
            return None
        index = int(gaps.argmax())
        previous = int(self.calls.end[: index + 1].argmax())
        return Gap(
            int(self._reach[index]) / NS_PER_MS,
            int(gaps[index]) / NS_PER_MS,
            self.calls.names[self.calls.name[previous]],
            bool(self.profiler.holds(self.calls.start[index + 1 : index + 2])[0]),
        )
