"""Tells the simulator's files apart, and picks those of one run where a folder holds several.

A run writes its profiles, summary and port data into its output folder. Its log, throughput table
and VCD go to the folder that it was started in, where the next run overwrites some of them.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from aieprof.formats.reading import InputFile, read_each
from aieprof.formats.simulator import plio, profiles, records, vcd
from aieprof.formats.simulator.log import SimulatorLog, is_log, read_log
from aieprof.formats.simulator.records import SimulationSummary
from aieprof.notices import Notice, listed

_USUAL_FOLDER = "aiesimulator_output"
_USUAL_NAMES = ("aiesimulator.log", "default.aierun_summary", "plio_throughput_info.json")


class SimulatorFile(Enum):
    PROFILE = auto()
    SUMMARY = auto()
    LOG = auto()
    RATES = auto()
    VCD = auto()
    PORT_DATA = auto()


_TESTS = {
    SimulatorFile.SUMMARY: records.is_summary,
    SimulatorFile.RATES: records.is_rate_table,
    SimulatorFile.PROFILE: profiles.profile_kind,
    SimulatorFile.VCD: vcd.is_vcd,
    SimulatorFile.PORT_DATA: plio.is_port_data,
    SimulatorFile.LOG: is_log,  # Last, since it may search the whole file.
}


def kind_of(file: InputFile) -> SimulatorFile | None:
    return next((kind for kind, test in _TESTS.items() if test(file)), None)


@dataclass(frozen=True)
class Simulation:
    summary: SimulationSummary | None
    log: SimulatorLog | None
    rate_table: InputFile | None
    vcd: InputFile | None
    profiles: list[InputFile]
    port_data: list[InputFile]
    paths: tuple[Path, ...]


def choose_run(files: Sequence[InputFile], notices: list[Notice]) -> Simulation:
    """The files of one run. A notice names every file that is left out."""
    tree = _Tree(files)
    summary_files, log_files = (
        tree.inside(SimulatorFile.SUMMARY)[:1],
        tree.around(SimulatorFile.LOG),
    )
    summaries = read_each(summary_files, lambda file: records.read_summary(file.path), notices)
    logs = read_each(log_files, lambda file: read_log(file.path), notices)
    summary = summaries[0] if summaries else None
    log = next((each for each in logs if _wrote_to(each, summary, tree.folders)), None)

    # The table is overwritten together with the log beside it.
    foreign = {each.path.parent for each in logs} - {log.path.parent if log else None}
    rate_table = next(
        (f for f in tree.around(SimulatorFile.RATES) if f.path.parent not in foreign), None
    )
    dump = _choose_vcd(tree.around(SimulatorFile.VCD), summary, alone=len(tree.folders) < 2)
    reports, port_data = tree.inside(SimulatorFile.PROFILE), tree.inside(SimulatorFile.PORT_DATA)
    used = [each.path for each in (summary, log, rate_table, dump, *reports, *port_data) if each]
    unreadable = {f.path for f in (*summary_files, *log_files)} - {each.path for each in logs}
    copies = {each.path for each in logs if log and _same_run(each, log)}
    if left := sorted({file.path for file in files} - {*used} - unreadable - copies):
        notices.append(_left_out(tree.folders, left))
    return Simulation(summary, log, rate_table, dump, reports, port_data, tuple(used))


class _Tree:
    """Files by kind, and by where they lie from the first of the runs' output folders."""

    def __init__(self, files: Sequence[InputFile]) -> None:
        self._by_kind: dict[SimulatorFile | None, list[InputFile]] = defaultdict(list)
        for file in sorted(files, key=_preference):
            self._by_kind[kind_of(file)].append(file)
        self.folders = _output_folders(self._by_kind)
        self._chosen = self.folders[0] if self.folders else None

    def inside(self, kind: SimulatorFile) -> list[InputFile]:
        """Those in the output folder, and those that the user named and no other run holds."""
        owners = ((file, _owner(file, self.folders)) for file in self._by_kind[kind])
        return [f for f, owner in owners if owner == self._chosen or (f.named and not owner)]

    def around(self, kind: SimulatorFile) -> list[InputFile]:
        """Those too that lie in a folder above it, nearest first."""
        chosen, inside = self._chosen, self.inside(kind)
        above = [f for f in self._by_kind[kind] if chosen and _folder(f) in chosen.parents]
        above.sort(key=lambda file: -len(_folder(file).parts))
        return inside + [file for file in above if file not in inside]


def _preference(file: InputFile) -> tuple[bool, bool, Path]:
    return not file.named, file.path.name.lower() not in _USUAL_NAMES, file.path


def _folder(file: InputFile) -> Path:
    return file.path.parent.resolve()


def _output_folders(by_kind: dict[SimulatorFile | None, list[InputFile]]) -> list[Path]:
    """One folder for each run, the one to report first."""
    found = {
        _folder(file) for file in (*by_kind[SimulatorFile.PROFILE], *by_kind[SimulatorFile.SUMMARY])
    }
    for file in by_kind[SimulatorFile.PORT_DATA]:
        above = (_folder(file), *_folder(file).parents)
        found.update([folder for folder in above if folder.name == _USUAL_FOLDER][:1])
    if not found:
        found = {_folder(file) for file in by_kind[SimulatorFile.LOG]}
    return sorted(found, key=lambda each: (each.name != _USUAL_FOLDER, len(each.parts), each))


def _owner(file: InputFile, folders: Sequence[Path]) -> Path | None:
    folder = _folder(file)
    return next((each for each in (folder, *folder.parents) if each in folders), None)


def _wrote_to(
    log: SimulatorLog, summary: SimulationSummary | None, folders: Sequence[Path]
) -> bool:
    """Whether nothing says that the log is another run's. Users rename output folders."""
    if log.output_folder in (None, folders[0].name) or log.path.parent.resolve() == folders[0]:
        return True
    if any(log.output_folder == other.name for other in folders):
        return False
    return summary is None or summary.output_folder in (None, log.output_folder)


def _same_run(first: SimulatorLog, second: SimulatorLog) -> bool:
    """Whether both tell of one finished run, as the log and a saved console do."""
    facts = [(log.simulated_ps, log.output_folder, log.rates) for log in (first, second)]
    return first.finished and facts[0] == facts[1]


def _choose_vcd(
    dumps: list[InputFile], summary: SimulationSummary | None, *, alone: bool
) -> InputFile | None:
    """The one that the summary lists. Failing that, any that can be no other run's."""
    for dump in dumps:
        if summary and dump.path.name.removesuffix(".xz") in summary.reports:
            return dump
    lists_another = summary and any(name.endswith(".vcd") for name in summary.reports)
    return next((d for d in dumps if d.named or (alone and not lists_another)), None)


def _left_out(folders: Sequence[Path], left: Sequence[Path]) -> Notice:
    paths = [path.parent.resolve() / path.name for path in left]
    root = Path(os.path.commonpath([*folders, *(path.parent for path in paths)]))
    names = [f"{other.relative_to(root)}/" for other in folders[1:]]
    names += [str(p.relative_to(root)) for p in paths if {*p.parents}.isdisjoint(folders[1:])]
    which = "one simulator run"
    if folders:
        which = f"the simulator run in {folders[0].relative_to(root.parent)}/"
    return Notice.warning(
        "other-simulator-run",
        f"This report covers {which} only. Left out, as not of that run: {listed(names)}. "
        "Give another run's own folder or files to report on it.",
    )
