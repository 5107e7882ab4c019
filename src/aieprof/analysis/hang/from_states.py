"""What the cores' states say by themselves, with no need to follow waits through the graph."""

from collections import Counter

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.hang.cores import core_name, core_rows
from aieprof.analysis.hang.moment import Moment
from aieprof.analysis.hang.record import Hang, HangCause
from aieprof.arch.core_status import CoreState
from aieprof.notices import counted, listed
from aieprof.profile.profile import Profile
from aieprof.profile.status import FailedCommand

_NOT_CAPTURED = 0xFFFFFFFF


def hardware_error(moment: Moment, profile: Profile) -> Hang | None:
    """An error outranks every stall, since the other cores only wait for that one."""
    snapshot = moment.snapshot
    finished = snapshot.cores and len(moment.tiles_in(CoreState.DONE)) == len(snapshot.cores)
    faulty = moment.tiles_in(CoreState.ERROR)
    faulty += [tile for tile, status in snapshot.tiles.items() if status.errors and not finished]
    if not faulty:
        return None
    name, errors = core_name(profile.design, faulty[0]), snapshot.tiles[faulty[0]].errors
    message = f"There is an error in {name}: {listed(errors) or 'its core has halted'}."
    if others := [tile for tile in faulty if tile != faulty[0]]:
        message += f" Tile {listed(others)} also has one."
    message += " Put that right first, since any core that waits may only be waiting for it."
    return _hang(moment, profile, HangCause.ERROR, message, name)


def failed_command(moment: Moment, profile: Profile) -> Hang | None:
    """An NPU's message says that a launch failed, and nothing of the cores."""
    command = moment.snapshot.command
    if command is None or moment.snapshot.cores:
        return None
    message = _ending(command)
    timed_out = command.timed_out or (command.abandoned and not command.state)
    if command.page_faults:
        message += (
            f" The NPU caused {counted(command.page_faults, 'page fault')}, so a DMA used an "
            "address outside the host's buffers. Check their sizes and order against the design."
        )
    elif command.registers.get("fatal_error_type"):
        message += " The firmware reports a fatal error of its own."
    elif timed_out:
        message += (
            " The message shows no core's state, so it does not tell a hang from a slow run: by "
            "default the driver resets a context after 2 s without progress."
        )
    fault = command.page_faults or command.registers.get("fatal_error_type")
    cause = HangCause.TIMEOUT if timed_out and not fault else HangCause.ERROR
    if cause is HangCause.TIMEOUT:
        message += " A trace of the run would show who waits for whom."
    return Hang(cause, Verdict(Limit.UNKNOWN, None, message, _registers(command)))


def _ending(command: FailedCommand) -> str:
    if command.timed_out:
        return "The launch timed out."
    if command.state == "ERT_CMD_STATE_ABORT":
        return f"The launch ended in {command.state}, as it does after a timeout on older drivers."
    if command.state:
        return f"The launch ended in {command.state}."
    if command.abandoned:
        return "The driver ended the wait before the launch completed, most likely for a timeout."
    return "The NPU's driver logged an error."


def _registers(command: FailedCommand) -> tuple[Evidence, ...]:
    """Those that say something. `ctx_pc` is the firmware's, and recurs in unrelated designs."""
    shown = [
        Evidence(name, f"{value:#x}", "")
        for name, value in command.registers.items()
        if name.startswith("fatal") and value
    ]
    if (index := command.registers.get("txn_op_idx")) is not None:
        last = "not captured" if index == _NOT_CAPTURED else index
        shown.insert(0, Evidence("last instruction of the runtime sequence", last, ""))
    return tuple(shown)


def no_stall(moment: Moment, profile: Profile) -> Hang | None:
    """What a dump shows if no core in it is stalled; otherwise None."""
    snapshot = moment.snapshot
    if moment.tiles_in(CoreState.STALLED) or moment.simulated or not snapshot.cores:
        return None
    if running := moment.tiles_in(CoreState.RUNNING):
        message = (
            f"No deadlock is seen: {listed((core_name(profile.design, t) for t in running), 3)} "
            f"{'is' if len(running) == 1 else 'are'} running. The run is slow, or in a loop that "
            "does not end. Compare the PC in a second dump."
        )
        return _hang(moment, profile, HangCause.RUNNING, message)
    if not moment.tiles_in(CoreState.DONE):
        message = (
            f"Every {'core' if snapshot.complete else 'listed core'} is disabled or in reset, as "
            "when the host has not started the graph, or has reset it."
        )
        return _hang(moment, profile, HangCause.NOT_STARTED, message)
    message = "The graph has finished" if snapshot.complete else "The listed cores have finished"
    if idle := moment.tiles_in(CoreState.IDLE):
        message = f"No core waits. Tile {listed(idle, 3)} is not enabled, and the others are done"
    message += (
        ", so there is no deadlock among them. If the host still waits, it expects more output "
        "than the graph made, or waits for a PL kernel."
    )
    return _hang(moment, profile, HangCause.FINISHED, message)


def stalls_alone(moment: Moment, profile: Profile) -> Hang:
    """Without the graph, a cycle cannot be told from a port that gives or takes no data."""
    snapshot = moment.snapshot
    stalled = {tile: snapshot.cores[tile] for tile in moment.tiles_in(CoreState.STALLED)}
    states = Counter(core.state for core in snapshot.cores.values())
    sentences = []
    if graphs := snapshot.stalled_graphs:
        sentences.append(
            f"XRT saw every core of {listed(filter(None, graphs)) or 'a graph'} stall."
        )
    if stalled:
        counts = listed(f"{count:,} {state}" for state, count in states.most_common())
        sentences.append(f"The file shows {counts} {'core' if states.total() == 1 else 'cores'}.")
    elif idle := moment.tiles_in(CoreState.IDLE):
        sentences.append(
            f"No core waits. Tile {listed(idle, 3)} is disabled: it has ended, or never started."
        )
    elif not graphs:
        sentences.append("No core's state is listed.")
    timed = [(core.since_ps, tile) for tile, core in stalled.items() if core.since_ps is not None]
    if len(stalled) > 1 and timed:
        first = min(timed)[1]
        sentences.append(f"The first to stall was {core_name(profile.design, first)}.")
    stalls = [stall for core in stalled.values() for stall in core.stalls]
    if states[CoreState.RUNNING]:
        sentences.append("The others may only be waiting for those that run.")
    elif states[CoreState.DONE]:
        sentences.append("That some are done points to unequal amounts of data.")
    elif len(stalls) > 1 and not any(stall.writes or stall.side for stall in stalls):
        sentences.append("None is seen to wait for room, as when an input gives no data.")
    if stalled and not (profile.design and profile.design.connections):
        sentences.append(
            "To tell a cycle of waits from a starved input or a blocked output, give the graph "
            "with --design: a Work folder with reports/compiler_report.json."
        )
    cause = HangCause.RUNNING if states[CoreState.RUNNING] else HangCause.UNDECIDED
    if not (stalled or graphs or moment.simulated):
        cause = HangCause.NOT_STARTED
        sentences.append("The array's report, from `-r aie`, has the cores.")
    return _hang(moment, profile, cause, " ".join(sentences))


def _hang(
    moment: Moment, profile: Profile, cause: HangCause, message: str, subject: str | None = None
) -> Hang:
    verdict = Verdict(Limit.UNKNOWN, subject, message)
    return Hang(cause, verdict, core_rows(moment.snapshot, profile, {}))
