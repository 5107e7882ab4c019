"""Carries out the Tcl commands, and keeps what is running between them."""

import shlex
import signal
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.device.changes import NotRestoredError
from aieprof.device.guard import GuardedDevice
from aieprof.device.protocol import DeviceError
from aieprof.device.session import Recording, Session
from aieprof.errors import AieprofError
from aieprof.formats.xsdb_command import XsdbCommand, parse_command
from aieprof.notices import Notice, counted
from aieprof.xsdb import restore_script, status_command
from aieprof.xsdb.dry_run import DryRun
from aieprof.xsdb.event_command import EventCommand
from aieprof.xsdb.folder import SAMPLING_CUT, Destination
from aieprof.xsdb.link import LinkedDevice, TclLink
from aieprof.xsdb.preparation import load_target, start_session
from aieprof.xsdb.usage import usage

_RESTORE = f"source {restore_script.SCRIPT_NAME}"


class Server:
    def __init__(
        self,
        link: TclLink,
        render: Callable[[Iterable[Notice]], str],
        explain: status_command.Explain,
    ) -> None:
        self._link = link
        self._render = render
        self._explain = explain
        self._events = EventCommand(link)
        self._sessions: dict[Kind, Session] = {}
        """Those whose registers have not been put back."""
        self._trace_destination: Destination | None = None
        self._interrupted = False

    def serve(self) -> None:
        """Until XSDB goes. Ctrl-C only ends sampling: an exchange must never be left half done."""
        for name in {"SIGINT", "SIGHUP"} & signal.Signals.__members__.keys():
            signal.signal(signal.Signals[name], lambda *_: setattr(self, "_interrupted", True))
        folder = Path()
        with suppress(DeviceError):
            while words := self._link.next_command():
                self._interrupted = False
                folder = Path(words[0])
                text, failed = self._attempt(folder, words[1:])
                self._link.conclude(text, failed=failed)
        self._attempt(folder, ["exit"])

    def _attempt(self, folder: Path, words: Sequence[str]) -> tuple[str, bool]:
        """The command's result, or its error, and whether it failed."""
        try:
            try:
                return self._run(folder, words), False
            except NotRestoredError as error:
                restore_script.save(folder, error.writes)
                remedy = f"To put the registers back, connect again and run `{_RESTORE}`."
                return f"{error} {remedy}", True
        except (AieprofError, OSError) as error:
            return str(error), True

    def _run(self, folder: Path, words: Sequence[str]) -> str:
        if words[0] == "exit":
            self._restore_all()
            return ""
        if words[0] == "aiestatus":
            return status_command.examine(self._link, folder, words[1:], self._explain)
        if words[0] == "aieevent":
            return self._events.run(folder, words[1:])
        command = parse_command(words)
        if command.action == "help":
            self._link.say(usage(command.kind))
        elif command.action == "start":
            self._start(folder, command)
        elif command.dry_run:
            raise AieprofError("-dry-run goes with start, where it also lists the writes of stop.")
        elif command.action == "stop" and command.kind is Kind.TRACE:
            self._stop_trace(folder, command)
        else:
            self._restore(command.kind)
        return ""

    def _start(self, folder: Path, command: XsdbCommand) -> None:
        kind = command.kind
        if kind in self._sessions:
            raise AieprofError(
                "An earlier trace is still running. Run `aietrace stop` first, or drop it with "
                "`aietrace clearconfig`."
            )
        if (folder / restore_script.SCRIPT_NAME).exists():
            message = (
                "An earlier measurement may still hold counters, since it lost its link. "
                f"`{_RESTORE}` frees them."
            )
            self._warn([Notice.warning("not-restored", message)])
        target = load_target(folder, command.work_dir)
        linked = LinkedDevice(self._link, target.design.geometry)
        rehearsal = DryRun(linked, self._link.say) if command.dry_run else None
        board = GuardedDevice(rehearsal or linked, target.design)
        if rehearsal:
            session = start_session(board, target.design, command, self._warn)
            rehearsal.conclude(session.restore)
            return
        if kind is Kind.PROFILE and not target.design.clock_mhz:
            raise AieprofError(
                f"{target.design.origin} states no clock. Add DeviceData.AIEFrequency, in MHz."
            )
        destination = Destination(folder, kind, target.manifest, command.force)
        destination.check()
        session = self._sessions[kind] = start_session(board, target.design, command, self._warn)
        if kind is Kind.PROFILE:
            self._sample(session, command.samples, destination)
        else:
            self._trace_destination = destination
            self._note("Trace is set up. Run the application, and then `aietrace stop`.")

    def _sample(self, session: Session, samples: int, destination: Destination) -> None:
        cause = "it was interrupted"
        try:
            self._note(
                f"Taking {counted(samples, 'sample')}, {session.interval_seconds * 1000:g} ms "
                "apart. Start the application now."
            )
            session.sample_until(lambda: session.samples >= samples or self._interrupted)
        except DeviceError as error:
            cause = str(error).rstrip(".")
        notices = []
        if session.samples < samples:
            message = f"Sampling ended after {session.samples:,} of {samples:,} samples: {cause}."
            notices.append(Notice.warning(SAMPLING_CUT, message))
        recording = session.sampled()
        try:
            if recording.counters:
                self._write(destination, recording, notices)
        finally:
            self._restore(Kind.PROFILE)
        if notices and not self._interrupted:
            raise AieprofError(notices[0].message)

    def _stop_trace(self, folder: Path, command: XsdbCommand) -> None:
        session, started = self._sessions.get(Kind.TRACE), self._trace_destination
        if not (session and started):
            raise AieprofError("No trace is running in this XSDB. Run `aietrace start` first.")
        destination = replace(started, folder=folder, force=started.force or command.force)
        destination.check()
        self._note("Reading the trace back.")
        try:
            recording = session.collect()
        except DeviceError as error:
            raise DeviceError(
                f"{error} The trace is still in DDR: connect again, and repeat `aietrace stop`."
            ) from None
        self._write(destination, recording, [])
        self._trace_destination = None
        self._restore(Kind.TRACE)

    def _write(self, destination: Destination, recording: Recording, notices: list[Notice]) -> None:
        paths = destination.write(recording, notices, self._warn)
        moved = any(each.values.any() for each in recording.counters) or any(
            map(len, recording.streams)
        )
        if not moved:
            message = "Nothing was recorded. The application must run while the measurement does."
            notices = [*notices, Notice.warning("nothing-recorded", message)]
        self._warn([*recording.notices, *notices])
        self._link.say(f"Wrote {', '.join(path.name for path in paths)}")
        self._note(f"Next, in a shell: aieprof report {shlex.quote(str(destination.folder))}")

    def _restore(self, kind: Kind) -> None:
        if session := self._sessions.pop(kind, None):
            session.restore()

    def _restore_all(self) -> None:
        failures = []
        undoers = self._events.stoppers()
        undoers += (partial(self._restore, kind) for kind in Kind)
        for undo in undoers:
            try:
                undo()
            except NotRestoredError as error:
                failures.append(error)
        if failures:
            writes = [write for each in failures for write in each.writes]
            raise NotRestoredError(str(failures[0]), writes)

    def _warn(self, notices: Iterable[Notice]) -> None:
        if text := self._render(notices):
            self._note(text)

    def _note(self, text: str) -> None:
        self._link.say(text, progress=True)
