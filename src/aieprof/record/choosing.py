"""Decides the passes of a recording, and the `xrt.ini` that each one gets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.device.ini_search import find_ini
from aieprof.formats.run_layout import INI_NAME
from aieprof.formats.xrt_ini import parse_ini, read_ini
from aieprof.notices import Notice, Severity
from aieprof.record.host import Host
from aieprof.record.install_ini import xrt_version
from aieprof.settings import keys
from aieprof.settings.focus import Focus
from aieprof.settings.passes import Passes
from aieprof.settings.planning import intended_settings
from aieprof.settings.questions import WHOLE_RUN_PLANS, Question, plan_question
from aieprof.settings.reading.intent import read_intent
from aieprof.settings.reading.older_releases import read_for_release
from aieprof.settings.recorders import XrtRecorder
from aieprof.settings.releases import NEWEST, Release, release_name
from aieprof.settings.rewriting import rewrite_for_xrt
from aieprof.settings.source import IniFile, Settings

_STATUS_INI = "[Debug]\naie_status = true\naie_status_interval_us = 500000\n"
"""Each poll reads every tile, so beside a measurement they must be rare."""


class PassSettings(NamedTuple):
    description: str
    ini_text: str
    kinds: tuple[Kind, ...]
    """Whether it counts, traces or does both."""
    recorders: tuple[XrtRecorder, ...] = ()
    """Those whose files count as data."""


class Choice(NamedTuple):
    passes: list[PassSettings]
    notices: list[Notice]


def choose(
    host: Host, design: Design, inis: Sequence[Path], question: Question | None, focus: Focus
) -> Choice:
    """With no files and no question: what the host's own `xrt.ini` selects, or else an overview."""
    release = _installed_release()

    def meant(ini: IniFile) -> Settings:
        return intended_settings(_for_release(ini, release))

    beside = (folder for folder in host.homes if (folder / INI_NAME).is_file())
    own_path = find_ini(next(beside, host.executable.parent))
    own = read_ini(own_path) if own_path else None
    given = [read_ini(path) for path in inis]
    if own and not (given or question) and focus == Focus() and meant(own).all_entries:
        given = [own]
    sources: list[tuple[Passes, IniFile | None]] = [
        (rewrite_for_xrt(meant(ini), design), _overlaid(own, ini)) for ini in given
    ] or [(plan_question(question or Question.OVERVIEW, design, focus, release), own)]
    notices = [each for ini in given for each in _mistakes(_for_release(ini, release))]
    notices += dict.fromkeys(each for source, _ in sources for each in source.notices)
    if not all(source.passes for source, _ in sources):
        return Choice([], notices)
    passes = [
        PassSettings(
            each.description,
            _writing_in_place(each.ini_text(base)),
            (*filter(each.settings.is_on, Kind),),
            _wanted_recorders(each.settings, question),
        )
        for source, base in sources
        for each in source.passes
    ]
    return Choice(passes, notices)


def polling_status(settings: PassSettings) -> PassSettings:
    """The pass with XRT's own status file too, where the installed release writes one."""
    polled = any(recorder.key == keys.STATUS for recorder in settings.recorders)
    if polled or not _installed_release().has_key(keys.STATUS):
        return settings
    both = _overlaid(parse_ini(settings.ini_text, INI_NAME), parse_ini(_STATUS_INI, INI_NAME))
    return settings._replace(ini_text="".join(f"{line.rstrip()}\n" for line in both.lines))


def _wanted_recorders(settings: Settings, question: Question | None) -> tuple[XrtRecorder, ...]:
    """A host trace that is merely on beside counters does not make up for them. A status does."""
    if question in WHOLE_RUN_PLANS or not any(map(settings.is_on, Kind)):
        return tuple(settings.recorders)
    return tuple(each for each in settings.recorders if each.key == keys.STATUS)


def _installed_release() -> Release:
    version = xrt_version()
    return Release(release_name(f"{version[0]}.{version[1]}")) if version else NEWEST


def _for_release(ini: IniFile, release: Release) -> IniFile:
    """The file as that release reads it, or else in today's words, to be rewritten for it."""
    read = read_for_release(ini, release)
    is_newer = any(each.code == "newer-key" and each.unclear for each in read.faults)
    return replace(ini, release=release) if is_newer else read


def _writing_in_place(ini_text: str) -> str:
    """The text with `profiling_directory` as a comment, or XRT would write all its files there."""
    return re.sub(r"(?m)^(?=[ \t]*profiling_directory[ \t]*=)", "# ", ini_text)


def _mistakes(ini: IniFile) -> Iterator[Notice]:
    diagnostics = read_intent(ini).diagnostics
    for each in diagnostics:
        if each.code in ("switched-off", "unknown-key"):
            yield each.notice(Severity.WARNING)
    if any(each.severity is Severity.ERROR for each in diagnostics):
        yield Notice.info(
            "settings-mended",
            f"XRT would not read {ini.name} as it is meant, so it gets a mended copy. "
            "`aieprof check` tells each mistake.",
        )


def _overlaid(own: IniFile | None, given: IniFile) -> IniFile:
    """The settings of both files. Where both have a key, the given file's value stands."""
    if own is None or own.lines == given.lines:
        return given
    sections: dict[str, dict[str, str]] = {"": {}}
    for each in (*own.assignments, *given.assignments):
        sections.setdefault(each.key.section, {})[each.key.name] = each.value
    lines = []
    for section, values in sections.items():
        lines += [f"[{section}]"] if section else []
        lines += (f"{name} = {value}" for name, value in values.items())
    return parse_ini("\n".join(lines) + "\n", given.name)
