"""Writes small run folders in XRT's formats."""

import json

import numpy as np

from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.metric_sets import CORE_PREFIX, Kind, find_metric_set
from aieprof.formats.trace.encoder import encode_event_pc, encode_event_time, interleave
from aieprof.formats.trace.packets import Unit
from aieprof.formats.trace.words import xrt_text
from aieprof.formats.xrt_trace.config import (
    CONFIG_NAME,
    PACKET_TYPES,
    TileConfig,
    UnitConfig,
    Watched,
    write_config,
)
from aieprof.profile.event_runs import EventRuns

FIR = Tile(4, 3)
DATA_NAME = "aie_trace_plio_0_0.txt"


def configure(tile, module, name, generation=Generation.AIE_ML, *, start="ACTIVE", **changes):
    """A tile set up as XRT does it. `changes` go to the unit that has the stream switch."""
    recipe = find_metric_set(Kind.TRACE, module, name).recipe(generation, gmio="details" in name)
    numbers, memory = event_numbers(generation, module), event_numbers(generation, Module.MEMORY)
    own = {
        "events": tuple(numbers[event] for event in recipe.events),
        "ports": tuple(Watched(port.number, port.master) for port in recipe.ports),
        "s2mm": tuple(Watched(channel, True) for channel in recipe.s2mm_selection),
        "mm2s": tuple(Watched(channel, False) for channel in recipe.mm2s_selection),
    } | changes
    if module is not Module.CORE:
        unit = UnitConfig(PACKET_TYPES[module], 1, numbers["USER_EVENT_1"], **own)
        return TileConfig(tile, name, {module: unit})
    sent = [numbers[start], numbers["INSTR_EVENT_1"]]

    def slot(event):
        if not event.startswith(CORE_PREFIX):
            return memory[event]
        sent.append(numbers[event.removeprefix(CORE_PREFIX)])
        return memory[f"BROADCAST_{len(sent) - 1}"]

    slots = tuple(map(slot, recipe.memory_events))
    free_running = any(word in name for word in ("dma", "s2mm", "mm2s"))
    ends = ("TRUE", "USER_EVENT_0") if free_running else ("BROADCAST_0", "BROADCAST_1")
    units = {
        Module.CORE: UnitConfig(0, sent[0], sent[1], broadcasts=tuple(sent), **own),
        Module.MEMORY: UnitConfig(1, memory[ends[0]], memory[ends[1]], slots),
    }
    return TileConfig(tile, name, units)


def timed(tile, module, spans, *, end=10_000):
    """An event-time stream from each slot's list of (start, end)."""
    runs = EventRuns.from_spans([np.array(each, np.int64).reshape(-1, 2).T for each in spans])
    payload = encode_event_time(runs, start=1, end=end, timer=5000)
    return Unit(tile, module, PACKET_TYPES[module], 0), payload


def times_of(marks, tile=FIR, **options):
    """The memory unit's stream. A mark is (cycle, "call" or "return", address)."""
    spans = [[(t, t + 1) for t, each, _ in marks if each == kind] for kind in ("call", "return")]
    return timed(tile, Module.MEMORY, spans, **options)


def addresses_of(marks, tile=FIR, *, start=1, end=10_000):
    time, mask, pc = np.array([(t, 1 if k == "call" else 2, pc) for t, k, pc in marks]).T
    ones = np.ones_like(time)
    payload = encode_event_pc(time, pc, mask, ones, start=start, end=end, timer=4999 + start)
    return Unit(tile, Module.CORE, 0, 0), payload


def save(folder, tiles, streams, *, config=CONFIG_NAME, data=DATA_NAME):
    write_config(folder / config, tiles, force=True)
    (folder / data).write_bytes(xrt_text(interleave(streams)))
    return folder


def report(aieprof, *arguments):
    result = aieprof("report", *arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def codes(document):
    return {notice["code"] for notice in document["notices"]}
