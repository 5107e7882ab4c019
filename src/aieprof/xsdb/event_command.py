"""`aieevent`: the event API as a Tcl command."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from aieprof import event
from aieprof.design.structure import Design, Port
from aieprof.device.guard import GuardedDevice
from aieprof.device.ports import DevicePort
from aieprof.errors import AieprofError
from aieprof.notices import listed
from aieprof.settings.options import meant_size
from aieprof.xsdb.dry_run import DryRun
from aieprof.xsdb.link import LinkedDevice, TclLink
from aieprof.xsdb.preparation import load_target

INVALID_HANDLE = "invalid_handle"
USAGE = f"""\
aieevent start ?-work-dir DIR? ?-dry-run? PORT ?LATER_PORT? OPTION ?BYTES?
aieevent read HANDLE
aieevent stop HANDLE

start gives a handle, or {INVALID_HANDLE} if no counter is free. OPTION is one of:
""" + "\n".join(f"  {option.name}" for option in event.Option)


class EventCommand:
    def __init__(self, link: TclLink) -> None:
        self._link = link
        self._handles: dict[str, event.Handle] = {}
        self._numbers = count()

    def run(self, folder: Path, words: Sequence[str]) -> str:
        match words:
            case ["-help"] | [_, "-help"]:
                return USAGE
            case ["start", *rest]:
                work, dry_run, arguments = _options(rest)
                if arguments and not any(word.startswith("-") for word in arguments):
                    return self._start(load_target(folder, work).design, arguments, dry_run)
            case ["read", name]:
                return str(event.read_profiling(self._handle(name)))
            case ["stop", name]:
                event.stop_profiling(self._handle(name))
                return ""
        raise AieprofError(f"The usage is:\n{USAGE}")

    def stoppers(self) -> list[Callable[[], None]]:
        return [partial(event.stop_profiling, handle) for handle in self._handles.values()]

    def _start(self, design: Design, words: Sequence[str], dry_run: bool) -> str:
        board = LinkedDevice(self._link, design.geometry)
        rehearsal = DryRun(board, self._link.say) if dry_run else None
        device = GuardedDevice(rehearsal or board, design)

        def argument(word: str) -> DevicePort | int:
            option = word.rpartition("event::")[2]
            if option in event.Option.__members__:
                return event.Option[option]
            if option.startswith("io_"):
                raise AieprofError(f"{word} is not an option. The usage is:\n{USAGE}")
            size = meant_size(word)
            return DevicePort(device, _port(design, word)) if size is None else size

        first = DevicePort(device, _port(design, words[0]))
        handle = event.start_profiling(first, *map(argument, words[1:]))
        if rehearsal:
            rehearsal.conclude(partial(event.stop_profiling, handle))
        if rehearsal or not handle:
            return INVALID_HANDLE
        name = f"handle{next(self._numbers)}"
        self._handles[name] = handle
        return name

    def _handle(self, name: str) -> event.Handle:
        if name == INVALID_HANDLE:
            return event.invalid_handle
        if name not in self._handles:
            raise AieprofError(f"{name!r} is not a handle. Give the result of `aieevent start`.")
        return self._handles[name]


def _options(words: Sequence[str]) -> tuple[str, bool, list[str]]:
    """The Work folder, whether this is a dry run, and the other words."""
    rest = [word for word in words if word != "-dry-run"]
    work = "Work"
    if "-work-dir" in rest[:-1]:
        at = rest.index("-work-dir")
        work = rest[at + 1]
        del rest[at : at + 2]
    return work, "-dry-run" in words, rest


def _port(design: Design, name: str) -> Port:
    """By its name, with or without its graph's, or by its logical name."""
    found = [port for port in design.ports if port.name == name] or [
        port for port in design.ports if port.name.endswith(f".{name}") or port.logical_name == name
    ]
    if len(found) != 1:
        problem = "several ports called" if found else "no port"
        names = listed((port.name for port in found or design.ports), most=8) or "none"
        raise AieprofError(f"The design has {problem} {name!r}. It has {names}.")
    return found[0]
