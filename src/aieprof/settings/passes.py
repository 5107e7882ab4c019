"""A measurement as runs of the host program, each with settings that XRT reads as meant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from aieprof.arch.metric_sets import LATENCY, Kind
from aieprof.design.structure import Design
from aieprof.notices import Notice, listed
from aieprof.settings import keys
from aieprof.settings.checks.selections import position
from aieprof.settings.entries import OFF, AnyEntry, Entry
from aieprof.settings.selection import Selection
from aieprof.settings.source import IniFile, Settings
from aieprof.settings.writing.ini_text import ini_text


@dataclass(frozen=True, slots=True)
class XrtPass:
    settings: Settings

    @classmethod
    def of(cls, entries: Sequence[AnyEntry], like: Settings) -> "XrtPass":
        """These entries with the options of `like`. Only a feature that has sets is on."""
        settings = replace(like.with_entries(entries), graphs=())
        switches = {keys.SWITCHES[kind]: str(settings.has_sets(kind)).lower() for kind in Kind}
        return cls(replace(settings, options={**settings.options, **switches}))

    @property
    def traces(self) -> bool:
        return self.settings.is_on(Kind.TRACE)

    @property
    def description(self) -> str:
        """Such as `profile heat_map, conflicts; trace all_stalls`."""
        names: dict[Kind, dict[str, None]] = {kind: {} for kind in Kind}
        for entry in self.settings.all_entries:
            name = entry.set_name if isinstance(entry, Entry) else LATENCY
            if name and name != OFF:
                names[entry.scope.kind][name] = None
        parts = [f"{kind} {', '.join(sets)}" for kind, sets in names.items() if sets]
        if recorders := self.settings.recorders:
            parts.append(f"record {', '.join(each.label for each in recorders)}")
        return "; ".join(parts)

    def ini_text(self, base: IniFile | None = None) -> str:
        """With a `base`, its comments and other settings stay, and its AI Engine sets give way."""
        return ini_text(self.settings, base)


class Passes(NamedTuple):
    passes: list[XrtPass]
    """Empty where there is nothing to measure."""
    notices: list[Notice]


def out_of_reach(selections: Sequence[Selection], design: Design) -> list[Notice]:
    """For the selections that no entry can name."""
    if not selections:
        return []
    sets = listed(each.set_name for each in selections)
    where = listed(
        each.ports[0].name if each.ports else position(each.site.tile, each.site.module, design)
        for each in selections
    )
    message = f"No xrt.ini can ask for {sets} at {where}: XRT has no name for just that place."
    return [Notice.warning("out-of-reach", message)]
