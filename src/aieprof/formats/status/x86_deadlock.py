"""x86simulator's deadlock diagnosis: numbered statements, each with the next as its reason."""

import re
from pathlib import Path

from aieprof.formats.console import unwrapped
from aieprof.profile.status import BlockedNode, Reporter, Snapshot, WaitChain

_LONGEST_REPORT = 2_000_000
_NAME = r"['\"‘’`]([^'\"‘’`]{1,300})['\"‘’`]"  # noqa: RUF001
_STATEMENT = re.compile(
    rf"(?:[Nn]ode|[Kk]ernel){_NAME}is"
    rf"(?:blockedwhile(reading|writing)(?:from|to)?port{_NAME}|done(\(exhausted)?)"
)


def read_x86_deadlock(text: str, path: Path) -> Snapshot | None:
    """The first chain of the last report; None if there is no report."""
    start = max(text.rfind("Detected deadlock"), text.rfind("Deadlock diagnosis"))
    headed = start >= 0 and ("x86sim" in text or "Deadlock diagnosis" in text)
    if start < 0:
        start = text.rfind("\n", 0, max(text.find("is blocked while"), 0)) + 1
    chain = _chain(unwrapped(text[start : start + _LONGEST_REPORT]))
    return Snapshot(Reporter.X86, path, chain=chain) if headed or chain.steps else None


def _chain(report: str) -> WaitChain:
    steps: dict[BlockedNode, int] = {}
    last, last_end = None, 0
    for found in _STATEMENT.finditer(report):
        node, verb, port, exhausted = found.groups()
        if verb is None:
            return WaitChain(tuple(steps), finished=node, out_of_data=bool(exhausted))
        step = BlockedNode(node, verb == "writing", port)
        # A reason is said again as the next statement, with no `because` in between.
        repeated = step == last and "because" not in report[last_end : found.start()]
        if step in steps and not repeated:
            return WaitChain(tuple(steps), closes_at=steps[step])
        steps.setdefault(step, len(steps))
        last, last_end = step, found.end()
    return WaitChain(tuple(steps))
