"""Trace buffers that a host program saved itself, as mlir-aie's do. Each file is one pass."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from aieprof.arch.generations import TRACE_SLOTS, Module, Tile
from aieprof.design.placement import moved
from aieprof.formats import npu_notices
from aieprof.formats.mlir.choosing import BuildFit, choose_build
from aieprof.formats.reading import Context, InputFile, read_each
from aieprof.formats.trace import parser_json
from aieprof.formats.trace.capture import Capture, decode_buffer
from aieprof.formats.trace.hidden_gaps import with_hidden_gaps
from aieprof.formats.trace.words import WordFile, words_of
from aieprof.notices import Notice
from aieprof.profile.merge import in_sequence
from aieprof.profile.profile import Profile, Source
from aieprof.profile.traces import Slot

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build

_Naming = dict[tuple[Tile, Module], tuple[Module, tuple[Slot, ...]]]
"""By the place and module that the packet headers give: the true module, and the slots."""


def read(files: Sequence[InputFile], context: Context) -> Profile:
    """The captures, with slots named by `--slots` or else by the build that fits them."""
    notices: list[Notice] = []
    buffers = [file for file in files if not parser_json.claims(file)]
    captures = read_each(buffers, lambda file: _read_buffer(file, context), notices)
    # The parser's JSON that lies beside a buffer was made from it, and holds less.
    parsed = [file for file in files if parser_json.claims(file) and (file.named or not captures)]
    captures += read_each(parsed, lambda file: _read_parsed(file, context), notices)
    return in_sequence([Profile(notices=tuple(notices)), *captures])


def _read_parsed(file: InputFile, context: Context) -> Profile:
    profile = _profile(file, parser_json.read_parser_json(file), context.builds, context)
    traces, notices = with_hidden_gaps(profile.traces)
    return replace(profile, traces=traces, notices=(*profile.notices, *notices))


def _read_buffer(file: InputFile, context: Context) -> Profile:
    words = words_of(file, context.progress)
    if slices := _slices(words, context):
        return _longest_slice(file, slices, context)
    return _profile(file, decode_buffer(words, context.progress), context.builds, context)


def _slices(words: WordFile, context: Context) -> dict[str | None, tuple[list["Build"], Capture]]:
    """By device, where several share the buffer: its builds, and what it wrote."""
    builds: dict[str | None, list[Build]] = {}
    for build in context.builds:
        if build.slices:
            builds.setdefault(build.device, []).append(build)
    # A file that ends before the last slice has lost its unused words, and so its offsets.
    if any(part.start >= words.words.nbytes for own in builds.values() for part in own[0].slices):
        return {}
    parts = {device: words.only(own[0].slices) for device, own in builds.items()}
    return {
        device: (builds[device], decode_buffer(part, context.progress))
        for device, part in parts.items()
        if part.words.any()
    }


def _longest_slice(
    file: InputFile, slices: Mapping[str | None, tuple[list["Build"], Capture]], context: Context
) -> Profile:
    """A profile has one design, so it is of the device that ran longest, and names the others."""
    profiles = [
        (builds[0], _profile(file, capture, builds, context)) for builds, capture in slices.values()
    ]
    profiles.sort(key=lambda each: -npu_notices.traced_cycles(each[1]))
    longest = profiles[0][1]
    return replace(longest, notices=(*npu_notices.about_devices(profiles), *longest.notices))


def _profile(
    file: InputFile, capture: Capture, builds: Sequence["Build"], context: Context
) -> Profile:
    notices = list(capture.notices)
    fit = choose_build(capture.units, builds, notices)
    naming = _naming(capture, fit, context.slots)
    traces = tuple(
        trace.named(*named) if (named := naming.get((trace.tile, trace.module))) else trace
        for trace in capture.traces
    )
    pc_traces = tuple(
        replace(trace, slots=naming.get((trace.tile, Module.CORE), (None, trace.slots))[1])
        for trace in capture.pc_traces
    )
    profile = Profile(Source.HARDWARE, traces=traces, pc_traces=pc_traces, files=(file.path,))
    if fit:
        build = fit.build
        notices += npu_notices.about_match(fit, capture)
        profile = replace(
            profile,
            generation=build.setup.geometry.generation,
            design=moved(build.design, fit.match.shift) if build.design else None,
            files=(file.path, build.setup.path),
        )
    notices += npu_notices.about_unnamed(capture, naming.keys())
    notices += npu_notices.about_timers(traces)
    return replace(profile, notices=tuple(notices))


def _naming(
    capture: Capture, fit: BuildFit | None, typed: Mapping[Module, tuple[str, ...]]
) -> _Naming:
    """What the user typed, else what the build sets up, else what the capture itself says."""
    naming: _Naming = {
        (trace.tile, trace.module): (trace.module, trace.slots)
        for slots, alike in groupby(capture.traces, attrgetter("slots"))
        if any(slot.event for slot in slots)
        for trace in alike
    }
    if fit:
        units = fit.match.units.items()
        naming |= {key: (unit.module, unit.slots) for key, unit in units if not unit.changes}
    # Units that share their slots are quickly seen to be alike.
    typed_slots = cache(_typed_slots)
    for unit in capture.units:
        if names := typed.get(unit.module):
            key = (unit.tile, unit.module)
            naming[key] = (unit.module, typed_slots(names, naming.get(key, (None, ()))[1]))
    return naming


def _typed_slots(names: tuple[str, ...], configured: tuple[Slot, ...]) -> tuple[Slot, ...]:
    slots = list(configured or map(Slot, range(TRACE_SLOTS)))
    for number, name in enumerate(names):
        if name and name != slots[number].event:
            slots[number] = Slot(number, name, unmasked=name == "GROUP_CORE_STALL")
    return tuple(slots)
