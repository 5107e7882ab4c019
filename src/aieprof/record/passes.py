"""Runs the host once for each pass, and makes one run folder of the results."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.files import followed
from aieprof.formats.manifest import Manifest, Pass, read_manifest, write_manifest
from aieprof.formats.new_run import NewRun, new_run
from aieprof.formats.run_layout import INI_NAME, MANIFEST_NAME, STATUS_FILES, files_matching
from aieprof.formats.xrt_ini import ini_bytes
from aieprof.locking import sole_writer
from aieprof.notices import Notice, Severity, listed
from aieprof.profile.profile import Source
from aieprof.record.backup import restore, stand_in
from aieprof.record.choosing import PassSettings, polling_status
from aieprof.record.collect_outputs import back_up_outputs, collect_outputs, has_data
from aieprof.record.guard import guarded
from aieprof.record.host import Ending, Host, Outcome
from aieprof.record.install_ini import environment_for, folders_for_ini
from aieprof.record.no_output_causes import why_no_data
from aieprof.record.status_dump import status_tool, take_status
from aieprof.settings import keys
from aieprof.settings.resources import is_npu

_DATA_NAMES = {Kind.PROFILE: "counters", Kind.TRACE: "trace"}
_UNFINISHED = Notice.error(
    "run-incomplete", "aieprof was stopped during this recording, so data may be missing."
)


class HostFolders(NamedTuple):
    working: set[Path]
    """Where XRT may write."""
    for_ini: set[Path]
    """Where `xrt.ini` must stand, if naming it in the environment may not be enough."""

    @property
    def all(self) -> list[Path]:
        return sorted(self.working | self.for_ini)

    def restore(self) -> list[Notice]:
        """Put the user's files back. Gives a warning for each that a newer one displaces."""
        return [notice for folder in self.all for notice in restore(folder)]


@dataclass
class Recorded:
    """What a recording has gathered so far."""

    manifest: Manifest
    status: int = 0
    """The host's exit status, from the last pass that did not finish well."""
    has_data: bool = False
    """Whether the run folder now holds something of this recording to report on."""
    is_measured: bool = False
    """Whether a pass has what it was for. A status that was taken on the side is not that."""
    problems: list[Notice] = field(default_factory=list)
    """About the data, and so also in the manifest."""
    remarks: list[Notice] = field(default_factory=list)
    """About the user's files."""

    def manifest_with(self, *more: Notice) -> Manifest:
        """The manifest, with the problems so far and these among its notices."""
        return replace(self.manifest, notices=(*self.manifest.notices, *self.problems, *more))

    @property
    def exit_status(self) -> int:
        return self.status or int(any(each.severity is Severity.ERROR for each in self.problems))


@contextmanager
def claim_folders(host: Host) -> Iterator[HostFolders]:
    """Within the block no other recording uses the host's folders."""
    if not os.access(Path.cwd(), os.W_OK):
        raise AieprofError(
            f"XRT writes its files to the current folder, and {Path.cwd()} cannot be written to. "
            "Change to another."
        )
    # A wrapper script often changes to its own folder or its program's, and XRT then writes there.
    working = {Path.cwd(), *(each for each in host.homes if os.access(each, os.W_OK))}
    folders = HostFolders(working, set(folders_for_ini(host)))
    with ExitStack() as stack:
        for each in folders.all:
            stack.enter_context(sole_writer(each))
        stack.callback(folders.restore)  # in case Ctrl-C cut the last restoring short
        yield folders


def record(
    host: Host,
    folders: HostFolders,
    passes: Sequence[PassSettings],
    design: Design,
    output: Path,
    *,
    timeout_seconds: float | None,
    force: bool,
    announce: Callable[[int, PassSettings], None],
) -> Recorded:
    """Run the passes. The result takes the place of an earlier run only if it holds data.

    A host that fails or is interrupted ends the recording. One that times out does not, since a
    graph that runs for ever ends no other way.
    """
    if followed(output) in folders.all:
        raise AieprofError(f"{output} is where the host runs. Give -o a folder of its own.")
    recorded = Recorded(
        Manifest(Source.HARDWARE, design.geometry.generation, design.clock_mhz, (), design)
    )
    wants_status = timeout_seconds is not None and not is_npu(design.geometry)
    tool = status_tool() if wants_status else None
    if wants_status and tool is None:
        passes = [polling_status(each) for each in passes]
    with new_run(output) as run:
        _check_output(run, force)
        for number, settings in enumerate(passes, 1):
            new = Pass(f"pass-{number}" if len(passes) > 1 else ".", settings.description)
            folder = _begin_pass(run, recorded, new, settings)
            announce(number, settings)
            outcome = _run_pass(host, folders, folder, timeout_seconds, recorded, tool)
            label = f"pass {number} of {len(passes)}" if len(passes) > 1 else "the run"
            recorded.status = outcome.status or recorded.status
            recorded.problems += _notices_of(outcome, label, timeout_seconds)
            _check_data(
                recorded, folder, settings, label, partial(why_no_data, host, outcome, design)
            )
            if outcome.ending in (Ending.FAILED, Ending.INTERRUPTED) or not recorded.has_data:
                break
        if recorded.is_measured or run.earlier() is None:
            run.commit(recorded.manifest_with())
        else:
            write_manifest(run.partial, recorded.manifest_with(), force=True)
            recorded.has_data = False
            message = f"The earlier run in {output} stays, since this one has no data."
            recorded.remarks.append(Notice.info("earlier-run-kept", message))
    recorded.remarks += run.notices
    return recorded


def _check_data(
    recorded: Recorded, folder: Path, settings: PassSettings, label: str, why: Callable[..., str]
) -> None:
    """Note whether the pass has what it was for, and else `why` not."""
    found = [kind for kind in Kind if has_data(folder, kind)]
    wanted = [each for each in settings.recorders if each.key != keys.STATUS]
    if not (wanted or settings.kinds):
        wanted = list(settings.recorders)
    others = files_matching([folder], (pattern for each in wanted for pattern in each.files))
    partly = bool(found or others or files_matching([folder], [STATUS_FILES]))
    recorded.is_measured |= bool(found or others)
    recorded.has_data |= partly
    if missing := [kind for kind in settings.kinds if kind not in found]:
        what = _DATA_NAMES[missing[0]] if partly else "AI Engine data"
        message = f"XRT wrote no {what} in {label}. {why(missing, partly=partly)}"
        severity = Severity.WARNING if partly else Severity.ERROR
        recorded.problems.append(Notice("no-data", severity, message))
    elif not partly:
        what = listed(each.label for each in wanted) or "measurements"
        message = (
            f"XRT wrote no file of {what} in {label}. "
            "Check that the host uses XRT. A trace of the host also needs it to exit by itself."
        )
        recorded.problems.append(Notice.error("no-data", message))


def _check_output(run: NewRun, force: bool) -> None:
    run.check_replaceable([INI_NAME], force=force)
    if not force and any(not path.match(".*") for path in run.folder.iterdir()):
        raise AieprofError(f"{run.folder} is not empty. Choose another folder, or pass --force.")


def _begin_pass(run: NewRun, recorded: Recorded, new: Pass, settings: PassSettings) -> Path:
    """The pass's folder, with its `xrt.ini`, under a manifest that holds if aieprof is killed."""
    recorded.manifest = replace(recorded.manifest, passes=(*recorded.manifest.passes, new))
    folder = run.partial / new.folder
    folder.mkdir(exist_ok=True)
    (folder / INI_NAME).write_bytes(ini_bytes(settings.ini_text))
    write_manifest(run.partial, recorded.manifest_with(_UNFINISHED), force=True)
    return folder


def _run_pass(
    host: Host,
    folders: HostFolders,
    into: Path,
    timeout_seconds: float | None,
    recorded: Recorded,
    tool: str | None,
) -> Outcome:
    """`tool` takes the array's status if the time runs out."""

    def on_timeout() -> None:
        recorded.remarks += take_status(tool, into) if tool else ()

    ini = into / INI_NAME
    with guarded(folders.working, folders.all, into) as tell_guard:
        try:
            for folder in folders.for_ini:
                stand_in(folder / INI_NAME, ini.read_bytes())
            back_up_outputs(folders.working)
            outcome = host.run(environment_for(ini), timeout_seconds, tell_guard, on_timeout)
            names = collect_outputs(folders.working, into)
        finally:
            tell_guard(0)
            recorded.remarks += folders.restore()
    if MANIFEST_NAME in names:
        _take_model_manifest(recorded, into / MANIFEST_NAME)
    return outcome


def _take_model_manifest(recorded: Recorded, path: Path) -> None:
    """A host on the timing model leaves a manifest, and the run must stay labelled as modelled."""
    own, ours = read_manifest(path), recorded.manifest
    notices = tuple(dict.fromkeys(ours.notices + own.notices))
    design = own.design or ours.design
    recorded.manifest = replace(own, passes=ours.passes, design=design, notices=notices, files=None)
    if ours.passes[-1].folder != ".":  # There the run's own manifest will replace it.
        path.unlink()


def _notices_of(outcome: Outcome, label: str, timeout_seconds: float | None) -> list[Notice]:
    partial = "so the data may cover only a part of the work"
    match outcome.ending:
        case Ending.FAILED:
            message = f"The host failed in {label} with exit status {outcome.status}, {partial}."
            return [Notice.error("host-failed", message)]
        case Ending.TIMED_OUT:
            message = f"The host was ended after {timeout_seconds:g} s in {label}, {partial}."
            return [Notice.warning("host-timed-out", message)]
        case Ending.INTERRUPTED:
            message = f"The host was interrupted in {label}, {partial}."
            return [Notice.warning("host-interrupted", message)]
    return []
