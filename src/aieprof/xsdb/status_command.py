"""`aiestatus examine`: what each core of the design is doing now. It only reads."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from aieprof.arch.generations import Module
from aieprof.arch.registers import Register, registers
from aieprof.device.guard import GuardedDevice
from aieprof.device.status import read_status
from aieprof.errors import AieprofError
from aieprof.notices import listed
from aieprof.profile.profile import Profile, Source
from aieprof.xsdb.link import LinkedDevice, TclLink
from aieprof.xsdb.preparation import load_target

USAGE = (
    "aiestatus examine ?-work-dir DIR? ?-graphs NAMES?\n"
    "Lists each core's state, and who waits for whom."
)
_HEADING = f"{'tile':9}{'pc':9}state"

Explain = Callable[[Profile], str]
"""Gives the report's words on a hang. Analysis lies above this package, so it is passed in."""


def examine(link: TclLink, folder: Path, words: Sequence[str], explain: Explain) -> str:
    if "-help" in words:
        return USAGE
    options = dict(zip(words[1::2], words[2::2], strict=False))
    if words[:1] != ["examine"] or len(words) % 2 == 0 or options.keys() - {"-work-dir", "-graphs"}:
        raise AieprofError(f"The usage is:\n{USAGE}")
    design = load_target(folder, options.get("-work-dir", "Work")).design
    names = set(re.findall(r"[^\s,;]+", options.get("-graphs", ""))) - {"all"}
    if unknown := sorted(names - {graph.name for graph in design.graphs}):
        link.say(f"warning: The design has no top-level graph {listed(unknown)}.", progress=True)
    graphs = [graph for graph in design.graphs if graph.name in names] or design.graphs
    tiles = sorted({tile for graph in graphs for tile in graph.core_tiles})
    device = GuardedDevice(LinkedDevice(link, design.geometry), design)
    cores, snapshot = read_status(device, design, tiles)
    layout = registers(design.geometry.generation, Module.CORE)
    lines = [_HEADING]
    for tile, (status, pc) in cores.items():
        symbol = design.programs[tile].symbol_at(pc) if tile in design.programs else None
        inside = f" in {symbol.name}" if symbol else ""
        kernels = listed(kernel.name for kernel in design.kernels_at(tile))
        state = _state(layout["core_status"], status) + inside
        lines.append(f"{tile!s:9}{pc:<#9x}{state}{f' ({kernels})' if kernels else ''}")
    profile = Profile(
        Source.HARDWARE, design.geometry.generation, None, design, snapshots=(snapshot,)
    )
    lines.append(explain(profile))
    return "\n".join([*lines, "To see how long each stall lasts, use aieprofile with `stalls`."])


def _state(register: Register, word: int) -> str:
    """The status bits by their hardware names: `lock_stall_w` waits for the tile to the west."""
    raised = [name for name, field in register.fields.items() if field.extract(word)]
    causes = [name for name in raised if name != "enable"]
    return ", ".join(causes) or ("running" if raised else "disabled")
