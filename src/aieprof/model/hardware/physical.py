"""The events that the engine's activity drives directly. Those it does not model stay low."""

import re
from collections.abc import Mapping
from typing import Protocol

from aieprof.arch.generations import Module, Tile
from aieprof.arch.switch_ports import SwitchPort, switch_port
from aieprof.design.structure import Design
from aieprof.model.activity import (
    FOREVER,
    CallLog,
    CoreSignal,
    DmaActivity,
    LockActivity,
    PortActivity,
    Signal,
)
from aieprof.model.hardware.unit import ModuleUnit


class Activity(Protocol):
    """What the hardware observes of the engine."""

    @property
    def design(self) -> Design: ...

    def core(self, tile: Tile, signal: CoreSignal, /) -> Signal: ...

    def calls(self, tile: Tile, /) -> CallLog: ...

    def port(self, tile: Tile, port: SwitchPort, /) -> PortActivity: ...

    def dma(self, tile: Tile, s2mm: bool, channel: int, /) -> DmaActivity: ...

    def locks(self, tile: Tile, /) -> Mapping[int, LockActivity]: ...

    def bank_conflicts(self, tile: Tile, /) -> Mapping[int, Signal]: ...


NEVER = Signal.solid()

CORE_EVENTS = {
    "ACTIVE": CoreSignal.ACTIVE,
    "MEMORY_STALL": CoreSignal.MEMORY_STALL,
    "STREAM_STALL": CoreSignal.STREAM_STALL,
    "CASCADE_STALL": CoreSignal.CASCADE_STALL,
    "LOCK_STALL": CoreSignal.LOCK_STALL,
    "INSTR_EVENT_0": CoreSignal.EVENT_0,
    "INSTR_EVENT_1": CoreSignal.EVENT_1,
    "INSTR_CALL": CoreSignal.CALL,
    "INSTR_RETURN": CoreSignal.RETURN,
    "INSTR_VECTOR": CoreSignal.VECTOR,
    "INSTR_LOAD": CoreSignal.LOAD,
    "INSTR_STORE": CoreSignal.STORE,
    "INSTR_STREAM_GET": CoreSignal.STREAM_GET,
    "INSTR_STREAM_PUT": CoreSignal.STREAM_PUT,
    "INSTR_CASCADE_GET": CoreSignal.CASCADE_GET,
    "INSTR_CASCADE_PUT": CoreSignal.CASCADE_PUT,
    "INSTR_LOCK_ACQUIRE_REQ": CoreSignal.LOCK_ACQUIRE,
    "INSTR_LOCK_RELEASE_REQ": CoreSignal.LOCK_RELEASE,
    "FP_OVERFLOW": CoreSignal.FP_OVERFLOW,
    "FP_UNDERFLOW": CoreSignal.FP_UNDERFLOW,
    "FP_INVALID": CoreSignal.FP_INVALID,
    "FP_DIV_BY_ZERO": CoreSignal.FP_DIVIDE_BY_ZERO,
    # The nearest flags of AIE-ML and later, which share those event numbers.
    "FP_HUGE": CoreSignal.FP_OVERFLOW,
    "INT_FP_0": CoreSignal.FP_UNDERFLOW,
    "FP_INF": CoreSignal.FP_DIVIDE_BY_ZERO,
}

_DMA_FIELDS = {
    "START_TASK": "start_task",
    "START_BD": "start_bd",
    "FINISHED_BD": "finished_bd",
    "FINISHED_TASK": "finished_task",
    "GO_TO_IDLE": "finished_task",
    "STALLED_LOCK": "lock_stall",
    "STALLED_LOCK_ACQUIRE": "lock_stall",
    "STREAM_STARVATION": "stream_wait",
    "STREAM_BACKPRESSURE": "stream_wait",
}

_DMA = re.compile(rf"(?:NOC0_)?DMA_(S2MM|MM2S)_(SEL)?(\d)_({'|'.join(_DMA_FIELDS)})")
# Lock selectors keep their reset values, so selector n watches lock n.
_LOCK = re.compile(r"(?:NOC0_)?LOCK_(?:SEL)?(\d+)_(ACQ|ACQUIRED|ACQ_GE|REL|RELEASED)")
_CONFLICT = re.compile(r"CONFLICT_DM_BANK_(\d+)")


def physical_signal(activity: Activity, unit: ModuleUnit, event: str) -> Signal:
    if unit.module is Module.CORE:
        return _core_signal(activity, unit.tile, event)
    if match := _DMA.fullmatch(event):
        direction, selected, number, what = match.groups()
        channel = (
            unit.field(f"{direction.lower()}_sel{number}_channel") if selected else int(number)
        )
        signal: Signal = getattr(
            activity.dma(unit.tile, direction == "S2MM", channel), _DMA_FIELDS[what]
        )
        return signal
    if match := _LOCK.fullmatch(event):
        lock = activity.locks(unit.tile).get(int(match[1]))
        if lock is None:
            return NEVER
        return lock.acquired if match[2].startswith("ACQ") else lock.released
    if match := _CONFLICT.fullmatch(event):
        # The engine's banks are pairs. A pair's conflicts show on its even member.
        pair, odd = divmod(int(match[1]), 2)
        return NEVER if odd else activity.bank_conflicts(unit.tile).get(pair, NEVER)
    return NEVER


def is_produced(module: Module, event: str) -> bool:
    """Whether any design can raise this physical event."""
    if module is Module.CORE:
        return event == "DISABLED" or event in CORE_EVENTS
    if _CONFLICT.fullmatch(event):
        return module is Module.MEMORY
    return bool(_DMA.fullmatch(event) or _LOCK.fullmatch(event))


def monitored_port(activity: Activity, unit: ModuleUnit, monitor: int) -> SwitchPort | None:
    return switch_port(
        activity.design.geometry.generation,
        unit.module,
        master=bool(unit.field(f"port_{monitor}_master_slave")),
        port_id=unit.field(f"port_{monitor}_id"),
    )


def busy_port(running: Signal) -> PortActivity:
    """A port that never stalls."""
    starts, ends = running.spans()
    return PortActivity(running, NEVER, Signal.solid([0, *ends], [*starts, FOREVER]), NEVER)


def _core_signal(activity: Activity, tile: Tile, event: str) -> Signal:
    if event == "DISABLED":
        return busy_port(activity.core(tile, CoreSignal.ACTIVE)).idle
    return activity.core(tile, CORE_EVENTS[event]) if event in CORE_EVENTS else NEVER
