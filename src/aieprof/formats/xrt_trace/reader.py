"""Reads XRT's event trace: `aie_event_runtime_config*.json` with its `aie_trace_*.txt` files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.design.placement import moved_past_listing
from aieprof.errors import InputError
from aieprof.formats.reading import UNREADABLE_FILE, Context, InputFile, read_each
from aieprof.formats.trace.capture import Capture, read_capture
from aieprof.formats.xrt_trace import notices as say
from aieprof.formats.xrt_trace.config import OWN_MARK, TileConfig, read_config
from aieprof.formats.xrt_trace.edges import level_between_edges
from aieprof.formats.xrt_trace.file_names import DATA_NAME, context_id, is_config
from aieprof.formats.xrt_trace.functions import FunctionTracer
from aieprof.formats.xrt_trace.generation import possible_generations
from aieprof.formats.xrt_trace.slots import SlotNamer
from aieprof.notices import Notice
from aieprof.profile.merge import in_sequence
from aieprof.profile.profile import Profile, Source


def read(files: Sequence[InputFile], context: Context) -> Profile:
    """One pass for each configuration. A configuration alone finds its data beside it."""
    configs = sorted({file.path for file in files if is_config(file)})
    data = sorted({file.path for file in files if not is_config(file)})
    if not data:
        data = [path for path in _beside(configs, DATA_NAME) if _owner(path, configs, strict=True)]
    groups: dict[Path | None, list[Path]] = {config: [] for config in configs}
    for path in data:
        groups.setdefault(_owner(path, configs), []).append(path)
    return in_sequence([_read_pass(config, paths, context) for config, paths in groups.items()])


def _beside(paths: Sequence[Path], name: re.Pattern[str]) -> list[Path]:
    neighbours = (each for folder in {path.parent for path in paths} for each in folder.iterdir())
    return sorted(path for path in neighbours if name.fullmatch(path.name) and path.is_file())


def _owner(data: Path, configs: Sequence[Path], *, strict: bool = False) -> Path | None:
    """The configuration that a data file belongs to: by its id, and from its own folder first."""
    near = [config for config in configs if config.parent == data.parent] or configs
    same = [config for config in near if context_id(config) == context_id(data)]
    open_to_all = [
        c for c in near if context_id(c) is None or (context_id(data) is None and not strict)
    ]
    return next(iter(same or open_to_all), None)


def _read_pass(config: Path | None, data: Sequence[Path], context: Context) -> Profile:
    notices: list[Notice] = []
    files = [InputFile.at(config)] if config else []
    configs = read_each(files, lambda file: read_config(file.path), notices)
    tiles: Sequence[TileConfig] = configs[0] if configs else ()
    paths = (*(file.path for file in files), *data)
    if config and not data:
        return Profile(notices=(*notices, say.no_data(config, tiles)), files=paths)
    try:
        capture = read_capture(data, context.progress)
    except InputError as error:
        return Profile(notices=(*notices, Notice.error(UNREADABLE_FILE, str(error))))
    if shift := _column_shift(tiles, capture):
        tiles = [replace(t, tile=Tile(t.tile.column + shift, t.tile.row)) for t in tiles]
        design = context.design and moved_past_listing(context.design, shift)
        context = replace(context, design=design)
    notices += say.explained(capture.notices, capture, tiles)
    notices += say.coverage(config if configs else None, capture, tiles)
    profile = replace(_named(capture, tiles, context), design=context.design if shift else None)
    # aieprof writes the same files for a board and for the model; its manifest says which.
    source = None if any(OWN_MARK in file.text for file in files) else Source.HARDWARE
    return replace(profile, source=source, notices=(*notices, *profile.notices), files=paths)


def _column_shift(tiles: Sequence[TileConfig], capture: Capture) -> int:
    """How far right of the configuration the partition was loaded; 0 unless only one place fits."""
    configured = {(each.tile, module) for each in tiles for module in each.units}
    sent = {(unit.tile, unit.module) for unit in capture.units}
    if not configured or not configured.isdisjoint(sent):
        return 0
    leftmost = min(tile.column for tile, _ in sent) if sent else 0
    shifts = [
        shift
        for shift in {leftmost - tile.column for tile, _ in configured}
        if shift > 0 and {(Tile(t.column - shift, t.row), m) for t, m in sent} <= configured
    ]
    return shifts[0] if len(shifts) == 1 else 0


def _named(capture: Capture, tiles: Sequence[TileConfig], context: Context) -> Profile:
    design = context.design
    possible = possible_generations(tiles)
    generations: Sequence[Generation] = possible
    notices = []
    if context.generation:
        generations = [context.generation]
    elif design and design.geometry.generation in possible:
        generations = [design.geometry.generation]
    elif design and len(possible) > 1:
        notices.append(say.design_of_other_generation(design, possible))
        design = None
    namers = {
        (config.tile, module): SlotNamer(config, generations, design)
        for config in tiles
        for module in config.units
    }
    slots = {(tile, module): namer.slots(module) for (tile, module), namer in namers.items()}
    pc_traces = [
        replace(trace, slots=slots.get((trace.tile, Module.CORE), trace.slots))
        for trace in capture.pc_traces
    ]
    tracer = FunctionTracer(pc_traces)
    traces = []
    for unnamed in capture.traces:
        key = (unnamed.tile, unnamed.module)
        trace = replace(unnamed, slots=slots.get(key, unnamed.slots))
        traces.append(trace)
        if namer := namers.get(key):
            tracer.add(trace, namer)
            if (slot := namer.edge_slot()) and (level := level_between_edges(trace, slot)):
                traces.append(level)
    return Profile(
        generation=generations[0] if len(generations) == 1 else None,
        notices=(*notices, *say.generation(generations, possible, traces), *tracer.notices()),
        traces=tuple(traces),
        pc_traces=tuple(pc_traces),
        calls=tuple(tracer.calls),
    )
