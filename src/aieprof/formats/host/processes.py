"""Sorts host files by the process that wrote them, since each process has a clock of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from aieprof.formats.host.cells import moment_of
from aieprof.formats.host.events import PairedTrace
from aieprof.formats.host.kinds import HostFile, kind_of
from aieprof.formats.host.layer_timers import read_layers, read_timer_names
from aieprof.formats.host.summary import RunSummary, read_summary
from aieprof.formats.host.time_stamps import read_time_stamps
from aieprof.formats.host.vtf import Vtf, read_vtf
from aieprof.formats.reading import UNREADABLE_FILE, InputFile, read_each
from aieprof.notices import Notice, listed
from aieprof.profile.host import HostRun, NamedIntervals
from aieprof.profile.profile import Profile, Source

_CLOCK_SLACK_S = 60
_DEVICE_TRACE = re.compile(r"device_trace_\d+")
_FULL_MARKERS = {"Device Trace Buffer Full", "Device Trace FIFO Full"}
_NOT_READ = {
    HostFile.POWER: "the board's power and temperature sensors, none of which isolates the array",
    HostFile.NOC: "NoC counters, for which XRT 2022.1 wrote made-up numbers",
    HostFile.OLD_TIMELINE: "the timeline of XRT 2020 and before, whose totals are in "
    "profile_summary.csv",
}

_Files = dict[HostFile | None, list[InputFile]]


def read_processes(files: Sequence[InputFile]) -> Profile:
    folders: dict[Path, _Files] = defaultdict(lambda: defaultdict(list))
    distinct = len({file.path.name for file in files}) == len(files)
    for file in files:
        # Files that the user names together belong together, wherever they lie.
        together = file.named and distinct
        folders[Path() if together else file.path.parent][kind_of(file)].append(file)
    notices: list[Notice] = []
    runs = [run for own in folders.values() for run in _read_folder(own, notices)]
    if not runs and any(notice.code == UNREADABLE_FILE for notice in notices):
        return Profile(notices=tuple(notices))
    return Profile(
        source=Source.HARDWARE if runs and not any(run.emulated for run in runs) else None,
        notices=tuple(notices),
        host_runs=tuple(runs),
        files=tuple(file.path for file in files),
    )


def _read_folder(files: _Files, notices: list[Notice]) -> list[HostRun]:
    """The folder's runs, the latest first. XRT leaves an earlier run's files where they are."""
    by_pid = defaultdict(list)
    for vtf in read_each(_written_traces(files, notices), read_vtf, notices):
        by_pid[vtf.header.get("pid")].append(vtf)
        notices += vtf.notices
    processes = sorted(by_pid.values(), key=lambda own: _begun(own) or datetime.min, reverse=True)
    runs = [_traced_run(own, notices) for own in processes]
    summaries = read_each(files[HostFile.SUMMARY], read_summary, notices)
    # The fullest comes last and so wins, as over the checkpoint that XRT leaves beside it.
    summaries.sort(key=lambda each: (len(each.totals.calls), each.totals.run_ms or 0))
    for summary in summaries:
        notices += summary.notices
        owners = (i for i, own in enumerate(processes) if _is_from(summary, _begun(own)))
        index = next(owners, len(processes))
        if index == len(runs):
            runs.append(HostRun(()))
        runs[index] = _with_summary(runs[index], summary)
    latest = _with_timers(runs[0] if runs else HostRun(()), files, notices)
    notices += _unread_notices(files)
    return [latest, *runs[1:]] if latest.files else []


def _written_traces(files: _Files, notices: list[Notice]) -> list[InputFile]:
    """XRT opens a trace for every card, and leaves it empty if the program did not use that one."""
    traces = files[HostFile.TRACE]
    unused = [file for file in traces if not file.head and _DEVICE_TRACE.search(file.path.name)]
    if not (unused and any(file.head for file in (*traces, *files[HostFile.SUMMARY]))):
        return traces
    names = listed(file.path.name for file in unused)
    message = f"XRT wrote nothing to {names}, as for a card that the program did not use."
    notices.append(Notice.info("not-read", message))
    return [file for file in traces if file not in unused]


def _begun(traces: Sequence[Vtf]) -> datetime | None:
    moments = (moment_of(vtf.header.get("generated on", "")) for vtf in traces)
    return min(filter(None, moments), default=None)


def _is_from(summary: RunSummary, begun: datetime | None) -> bool:
    """A summary names no process, but it is written at the end of its run."""
    if not (begun and summary.written and summary.totals.run_ms):
        return True
    seconds = (summary.written - begun).total_seconds()
    return -_CLOCK_SLACK_S <= seconds <= summary.totals.run_ms / 1000 + _CLOCK_SLACK_S


def _traced_run(files: Sequence[Vtf], notices: list[Notice]) -> HostRun:
    host: list[PairedTrace] = []
    device: list[PairedTrace] = []
    for parts in _traces(files):
        trace = PairedTrace(parts)
        notices += trace.notices()
        (device if parts[0].header.get("vtf file type") == "1" else host).append(trace)
    calls = [trace.calls() for trace in host]
    extents = [t.extent for t, own in zip(host, calls, strict=True) if t.extent and len(own)]
    markers = NamedIntervals.joined(trace.markers() for trace in host)
    # Each layer of XRT records the same transfers. Prefer one that has their sizes.
    moves = max(
        ([*trace.moves()] for trace in host),
        key=lambda own: (any(each.bytes is not None for each in own), len(own)),
        default=[],
    )
    # The HAL trace repeats OpenCL's enqueues.
    enqueues = sorted((trace.enqueues() for trace in host), key=len)
    return HostRun(
        files=tuple(vtf.path for vtf in files),
        extent=(min(e[0] for e in extents), max(e[1] for e in extents)) if extents else None,
        calls=NamedIntervals.joined(calls),
        moves=tuple(moves),
        enqueues=NamedIntervals.joined(enqueues[-1:]),
        ranges=NamedIntervals.joined(trace.ranges() for trace in host),
        markers=markers,
        monitors=tuple(monitor for trace in device for monitor in trace.monitors()),
        pl_trace_full=bool(_FULL_MARKERS & set(markers.names)),
        emulated=any("emulation" in vtf.header.get("target", "").lower() for vtf in files),
    )


def _traces(files: Sequence[Vtf]) -> list[list[Vtf]]:
    """The files of each trace. A continuous trace has the parts `NAME`, `2-NAME` and so on."""
    traces = defaultdict(list)
    seen = set()
    for vtf in sorted(files, key=lambda vtf: -len(vtf.events)):
        title = " ".join(vtf.groups[:2]).lower()
        beginning = (title, vtf.events[:1].tobytes())
        if len(vtf.events) and beginning in seen:
            continue  # A copy under another name.
        seen.add(beginning)
        device = _DEVICE_TRACE.search(vtf.path.name)
        traces[title, device and device[0]].append(vtf)
    # The light OpenCL trace repeats the calls of the full one.
    light = [key for key in traces if key[0].startswith("low overhead")]
    has_full = any("opencl api calls" in key[0] for key in traces if key not in light)
    return [own for key, own in traces.items() if not (has_full and key in light)]


def _with_summary(run: HostRun, summary: RunSummary) -> HostRun:
    return replace(
        run,
        files=(*run.files, summary.path),
        totals=summary.totals,
        emulated=run.emulated or summary.emulated,
        pl_trace_full=run.pl_trace_full or summary.pl_trace_full,
    )


def _with_timers(run: HostRun, files: _Files, notices: list[Notice]) -> HostRun:
    samples = read_each(files[HostFile.TIME_STAMPS], read_time_stamps, notices)
    named = read_each(files[HostFile.LAYER_NAMES], read_timer_names, notices)
    read = partial(read_layers, names=[each for own in named for each in own], notices=notices)
    layers = read_each(files[HostFile.LAYER_TIMERS], read, notices)
    used = [*(files[HostFile.TIME_STAMPS] if samples else ())]
    used += files[HostFile.LAYER_TIMERS] if layers else ()
    return replace(
        run,
        files=(*run.files, *(file.path for file in used)),
        timer_samples=samples[0] if samples else None,
        layers=tuple(layer for own in layers for layer in own),
    )


def _unread_notices(files: _Files) -> Iterator[Notice]:
    for kind, content in _NOT_READ.items():
        if names := listed(file.path.name for file in files[kind]):
            yield Notice.info("not-read", f"aieprof does not read {names}: that is {content}.")
    if files[HostFile.LAYER_NAMES] and not files[HostFile.LAYER_TIMERS]:
        name = files[HostFile.LAYER_NAMES][0].path.name
        message = f"{name} only names the timers of record_timer_ts.json. Give that file too."
        yield Notice.info("not-read", message)
