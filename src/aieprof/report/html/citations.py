"""Where the figures and the names of a verdict or a finding lead."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Evidence, EvidenceScope, Finding, Limit, Verdict
from aieprof.report.html.page import tile_key
from aieprof.report.html.places import (
    DESIGN,
    ESTIMATE,
    STATUS,
    WHOLE_CAPTURE,
    Panel,
    Places,
    scope_of_loads,
)
from aieprof.report.text.overview import evidence_value

_MOST_NAMES = 6
_NAME = re.compile(r"tile \(\d+, \d+\)|[^\s,;]*[^\s,;.:]")


class _Window(NamedTuple):
    words: str
    views: tuple[str, ...]
    """Those that show it, the best first."""


_STATED = {
    EvidenceScope.CAPTURE: _Window(WHOLE_CAPTURE, ("ports",)),
    EvidenceScope.DESIGN: _Window(DESIGN, ("array",)),
}
_HANG = _Window("At the end of the capture", ("waits", "timeline"))
_BY_BASIS = {
    Basis.STATIC: _Window(ESTIMATE, ("estimate",)),
    Basis.SINGLE_PASS: _Window("Over the whole pass", ("critical-path", "ports")),
    Basis.HOST: _Window("Over the host's whole trace", ("wall",)),
    Basis.STATUS: _HANG._replace(words=STATUS),
}


class Citation(NamedTuple):
    name: str
    value: str
    target: str
    """The id of the element that shows the figure in its context; empty if there is none."""
    place: Panel | None = None
    """The panel that holds that element, if a view does not."""


@dataclass(frozen=True)
class Cited:
    """One conclusion's links."""

    figures: dict[str, list[Citation]]
    """By what they are of."""
    names: dict[str, Panel]
    """What it names, its subject first."""

    @property
    def tiles(self) -> list[str]:
        """The keys of the tiles that it is about."""
        places = self.names.values() or [
            each.place for own in self.figures.values() for each in own[:1] if each.place
        ]
        return list(dict.fromkeys(tile_key(tile) for place in places for tile in place.tiles))


class Citations:
    """Citing a figure puts it into the panel or the view that it leads to, if it is not there."""

    def __init__(self, analysis: Analysis, places: Places, views: Collection[str]) -> None:
        self._places, self._views = places, views
        self._loads = _Window(scope_of_loads(analysis), ("loads", "ports"))
        self.totals: dict[str, list[Citation]] = defaultdict(list)
        """By view, the figures that are of no one tile or link."""
        self.verdict = self._of_verdict(analysis.verdict)
        self.findings = [self._of_finding(finding) for finding in analysis.findings]

    def _of_verdict(self, verdict: Verdict) -> Cited:
        window = _HANG if verdict.kind is Limit.DEADLOCK else self._loads
        figures = self._figures(verdict.evidence, _BY_BASIS.get(verdict.basis, window))
        return Cited(figures, self._known(named_by(verdict)))

    def _of_finding(self, finding: Finding) -> Cited:
        return Cited(self._figures(finding.evidence, self._loads), self._known([finding.subject]))

    def _known(self, names: Iterable[str]) -> dict[str, Panel]:
        """The first name of each place."""
        first: dict[str, str] = {}
        for name in names:
            if place := self._places.by_name.get(name):
                first.setdefault(place.key, name)
        return {name: self._places.by_name[name] for name in list(first.values())[:_MOST_NAMES]}

    def _figures(self, evidence: Sequence[Evidence], usual: _Window) -> dict[str, list[Citation]]:
        found = defaultdict(list)
        for figure in evidence:
            window = _STATED[figure.scope] if figure.scope else usual
            found[window.words].append(self._cite(figure, window))
        return dict(found)

    def _cite(self, figure: Evidence, window: _Window) -> Citation:
        plain = Citation(figure.name, evidence_value(figure), "")
        if place := self._places.of(figure):
            index = place.index_of(window.words, figure)
            section = list(place.facts).index(window.words)
            return plain._replace(target=f"fact-{section}-{index}", place=place)
        shown = [each for each in (*window.views, *self._views) if each in self._views]
        if not shown:
            return plain
        view = shown[0]
        totals = self.totals[view]
        totals.append(plain._replace(target=f"{view}-total-{len(totals)}"))
        return totals[-1]


def named_by(verdict: Verdict) -> list[str]:
    """The verdict's subject, and the other parts of the design that its message may name."""
    involved = {*verdict.ties, *verdict.path}
    # A design may have a port called `in`, so a plain word counts only if the verdict involves it.
    words = [
        each for each in _NAME.findall(verdict.message) if each in involved or not each.isalpha()
    ]
    return list(dict.fromkeys([*filter(None, [verdict.subject]), *words]))
