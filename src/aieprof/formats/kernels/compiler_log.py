"""The loops in the log that Chess writes for a core, `Work/aie/C_R/C_R.log`."""

import re
from dataclasses import dataclass

from aieprof.program.build import Schedule
from aieprof.program.flow import LoopKind
from aieprof.program.lines import SourceLine

# Parallel jobs write into one log, even in mid-line, so no pattern is tied to a line's start.
_PART = re.compile(
    r"(?P<kind>[hs]w) do-loop #(?P<id>\d{1,9}) in \"(?P<file>[^\"\n]{0,4096})\", "
    r"line (?P<line>\d{1,9}): \(loop #(?P<number>\d{1,9})\) :(?: (?P<ii>\d{1,9}) cycles)?"
    r"|critical cycle of length (?P<critical>\d{1,9})"
    r"|minimum length due to resources: (?P<resources>\d{1,9})"
    r"|after folding: (?P<folded_ii>\d{1,9}) +\(folded over (?P<folded>\d{1,9}) iteration"
    r"|no folding: (?P<unfolded_ii>\d{1,9})"
    r"|flatten loops :(?P<flattened>(?: #\d{1,9})+)",
    re.IGNORECASE,
)
_KINDS = {"hw": LoopKind.HARDWARE, "sw": LoopKind.BRANCH}


@dataclass
class _Block:
    kind: LoopKind
    line: SourceLine
    number: int
    first_folding: int
    """How many foldings were logged before its header."""
    critical_cycle: int | None = None
    resource_bound: int | None = None


def parse_log(text: str) -> tuple[Schedule, ...]:
    """Each loop's last schedule. The earlier ones are passes before pipelining."""
    if "do-loop" not in text.lower():  # Most logs of a large design only link.
        return ()
    final: dict[tuple[str, str, SourceLine], Schedule | None] = {}
    open_blocks: dict[tuple[str, str], _Block] = {}
    foldings: list[tuple[int, int]] = []
    latest = None
    for part in _PART.finditer(text):
        key = (part["id"], part["number"])
        if part["ii"]:
            if block := open_blocks.pop(key, None):
                final[*key, block.line] = _schedule(block, int(part["ii"]), foldings)
        elif part["kind"]:
            line = SourceLine(part["file"].replace("\\", "/"), int(part["line"]))
            kind = _KINDS[part["kind"].lower()]
            latest = open_blocks[key] = _Block(kind, line, int(part["number"]), len(foldings))
            final[*key, line] = None  # If the log ends here, no earlier pass stands in for this.
        elif ii := part["folded_ii"] or part["unfolded_ii"]:
            foldings.append((int(ii), int(part["folded"] or 0)))
        elif part["flattened"]:
            # They become part of the loop around them before the pass that pipelines.
            gone = set(map(int, part["flattened"].split("#")[1:]))
            final = {
                known: each
                for known, each in final.items()
                if not (each and each.number in gone and each.folded is None)
            }
        elif latest and part["critical"] and latest.critical_cycle is None:
            latest.critical_cycle = int(part["critical"])
        elif latest and part["resources"] and latest.resource_bound is None:
            latest.resource_bound = int(part["resources"])
    return tuple(dict.fromkeys(filter(None, final.values())))


def _schedule(block: _Block, ii: int, foldings: list[tuple[int, int]]) -> Schedule:
    # A folding names no loop, but it repeats the II. A bound above the II is another job's.
    folded = [count for length, count in foldings[block.first_folding :] if length == ii]
    critical, resources = (
        bound if bound is not None and bound <= ii else None
        for bound in (block.critical_cycle, block.resource_bound)
    )
    last_folded = folded[-1] if folded else None
    return Schedule(block.kind, block.line, ii, critical, resources, last_folded, block.number)
