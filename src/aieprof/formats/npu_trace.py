"""Trace buffers that a host program saved itself, as mlir-aie's do. Each file is one pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from aieprof.arch.generations import TRACE_SLOTS, Module, Tile
from aieprof.design.placement import moved
from aieprof.formats.mlir.build import Build
from aieprof.formats.mlir.naming import Match, match_units
from aieprof.formats.reading import Context, InputFile, read_each
from aieprof.formats.trace.capture import Capture, read_capture
from aieprof.notices import Notice, listed
from aieprof.profile.merge import in_sequence
from aieprof.profile.profile import Profile, Source
from aieprof.profile.traces import Slot

_Key = tuple[Tile, Module]
_Naming = dict[_Key, tuple[Module, tuple[Slot, ...]]]


def read(files: Sequence[InputFile], context: Context) -> Profile:
    """The captures, with slots named by `--slots` or else by the build that fits them."""
    notices: list[Notice] = []
    captures = read_each(files, lambda file: _read_one(file, context), notices)
    return in_sequence([Profile(notices=tuple(notices)), *captures])


def _read_one(file: InputFile, context: Context) -> Profile:
    capture = read_capture([file.path], context.progress)
    notices = list(capture.notices)
    build, match = _best_build(capture, context.builds, notices)
    naming: _Naming = {}
    if build and match:
        naming = {key: (u.module, u.slots) for key, u in match.units.items() if not u.changes}
        notices += _match_notices(build, match)
    for unit in capture.units:
        if names := context.slots.get(unit.module):
            key = (unit.tile, unit.module)
            naming[key] = (unit.module, _typed_slots(names, naming.get(key, (None, ()))[1]))
    traces = tuple(
        replace(trace, module=named[0], slots=named[1])
        if (named := naming.get((trace.tile, trace.module)))
        else trace
        for trace in capture.traces
    )
    pc_traces = tuple(
        replace(trace, slots=naming.get((trace.tile, Module.CORE), (None, trace.slots))[1])
        for trace in capture.pc_traces
    )
    notices += _unnamed_notices(capture, naming)
    design = moved(build.design, match.shift) if build and build.design and match else None
    return Profile(
        source=Source.HARDWARE,
        generation=build.setup.geometry.generation if build else None,
        design=design,
        notices=tuple(notices),
        traces=traces,
        pc_traces=pc_traces,
        files=(file.path, *([build.setup.path] if build else [])),
    )


def _best_build(
    capture: Capture, builds: Sequence[Build], notices: list[Notice]
) -> tuple[Build, Match] | tuple[None, None]:
    """The build that explains most units. Builds that name slots differently cancel out."""
    fits = [(build, match_units(build.setup, capture.units)) for build in builds]
    most = max((len(match.units) for _, match in fits), default=0)
    best = [(build, match) for build, match in fits if len(match.units) == most]
    names = listed(build.setup.path for build, _ in best)
    if best and not most:
        if any(match.silent for _, match in best):
            message = (
                f"No unit in the capture is one that {names} traces, at any column shift. "
                "It belongs to another design or build, and was not used."
            )
        else:
            message = f"{names} sets up no trace, and was not used. Give the build with tracing on."
        notices.append(Notice.warning("design-mismatch", message))
    elif len({tuple(unit.slots for unit in match.units.values()) for _, match in best}) > 1:
        message = f"{names} name the slots differently, so none was used. Pick one with --design."
        notices.append(Notice.warning("several-designs", message))
    elif best:
        return max(best, key=lambda fit: _detail(fit[0]))
    return None, None


def _detail(build: Build) -> tuple[int, int]:
    if build.design is None:
        return -1, 0
    return len(build.design.kernels), -len(build.design.unmodelled)


def _match_notices(build: Build, match: Match) -> Iterator[Notice]:
    name = build.setup.path.name
    shift = f" Its column 0 is the hardware's column {match.shift}." if match.shift else ""
    yield Notice.info("slot-names", f"Slot names come from {name}.{shift}")
    if match.ambiguous:
        yield Notice.warning(
            "column-shift-unsure",
            f"The capture fits {name} at more than one column shift, with different slot names. "
            f"A shift of {match.shift} was taken. Give each traced unit its own packet id.",
        )
    if match.silent:
        silent = [(Tile(u.tile.column + match.shift, u.tile.row), u.module) for u in match.silent]
        yield Notice.warning(
            "silent-units",
            f"{name} also traces {_units(silent)}, which sent nothing. A unit sends only whole "
            "packets, so check that it has a stop event and a route to the buffer.",
        )
    if changing := [key for key, unit in match.units.items() if unit.changes]:
        yield Notice.warning(
            "slots-reconfigured",
            f"{name} sets the slots of {_units(changing)} in more than one way, so no one list "
            "of names holds. Name the slots with --slots.",
        )


def _typed_slots(names: Sequence[str], configured: Sequence[Slot]) -> tuple[Slot, ...]:
    slots = list(configured or map(Slot, range(TRACE_SLOTS)))
    for number, name in enumerate(names):
        if name and name != slots[number].event:
            slots[number] = Slot(number, name, unmasked=name == "GROUP_CORE_STALL")
    return tuple(slots)


def _unnamed_notices(capture: Capture, naming: Mapping[_Key, object]) -> Iterator[Notice]:
    decoded = [(trace.tile, trace.module) for trace in capture.traces]
    decoded += [(trace.tile, Module.CORE) for trace in capture.pc_traces]
    if unnamed := [key for key in dict.fromkeys(decoded) if key not in naming]:
        yield Notice.info(
            "no-slot-names",
            f"Nothing names the slots of {_units(unnamed)}, so events go by number. For calls, "
            "stalls and port rates, give the design's MLIR or insts file with --design, or list "
            "the events with --slots.",
        )


def _units(units: Sequence[_Key]) -> str:
    return listed(f"{module.label} {tile}" for tile, module in units)
