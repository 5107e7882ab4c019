"""Joins port data files, the simulator's printed throughputs and the design's ports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from aieprof.design.structure import Direction, Port
from aieprof.formats.reading import Context, read_each
from aieprof.formats.simulator import plio, records
from aieprof.formats.simulator.log import SimulatorLog
from aieprof.formats.simulator.records import StatedRate
from aieprof.formats.simulator.runs import Simulation
from aieprof.notices import Notice, listed
from aieprof.profile.simulation import PortTransfers


def read_ports(run: Simulation, context: Context, notices: list[Notice]) -> list[PortTransfers]:
    flagged = plio.checked_value_bytes(context.element_type) if context.element_type else None
    ports = context.design.ports if context.design else ()
    data = read_each(
        run.port_data, lambda f: (f.path, plio.read_port_data(f.path, notices)), notices
    )
    data += _empty_outputs(run, notices)
    stems = Counter(path.stem for path, _ in data)

    transfers = []
    misfits: list[str] = []
    for path, beats in sorted(data, key=lambda item: item[0]):
        port = _port_of(path, ports)
        size = flagged or _value_bytes(beats, port)
        if flagged and flagged != (_value_bytes(beats, port) or flagged):
            misfits.append(path.name)
        name = path.stem if stems[path.stem] == 1 else _distinct_name(path, [p for p, _ in data])
        direction = _direction(path, run.log)
        beats = replace(beats, name=name, direction=direction, element_bytes=size)
        transfers.append(_as_port(beats, port) if stems[path.stem] == 1 else beats)
    if misfits:
        message = (
            f"--element-type {context.element_type} does not fit the design's port for "
            f"{listed(misfits)}, so its bytes and MB/s may be wrong. Without the option, "
            "each port has the design's own type."
        )
        notices.append(Notice.warning("element-type-differs", message))
    return _with_rates(transfers, _stated_rates(run, notices), ports)


def _no_beats(name: str, direction: Direction | None) -> PortTransfers:
    empty = np.empty(0, np.int64)
    return PortTransfers(name, direction, empty, empty.astype(np.int32), empty.astype(np.bool_))


def _as_port(beats: PortTransfers, port: Port | None) -> PortTransfers:
    if port is None:
        return beats
    return replace(beats, name=port.name, direction=port.direction, tile=port.tile)


def _distinct_name(path: Path, paths: Sequence[Path]) -> str:
    """The shortest ending of the path that no other has."""
    endings = ("/".join(path.parts[-depth:]) for depth in range(1, len(path.parts) + 1))
    others = [f"/{other.as_posix()}" for other in paths if other != path]
    return next((e for e in endings if not any(o.endswith(f"/{e}") for o in others)), str(path))


def _empty_outputs(run: Simulation, notices: list[Notice]) -> list[tuple[Path, PortTransfers]]:
    """Only the log can show that an empty file is a port's. It also shows which are missing."""
    if run.log is None:
        return []
    found = {file.path.name for file in run.port_data}
    paths = [run.log.path.parent / name for name in run.log.outputs]
    paths = [path for path in paths if path.name not in found]
    empty = [path for path in paths if _is_empty_file(path)]
    lacking = [path.name for path in paths if path not in empty]
    if lacking:
        message = (
            f"{run.log.path.name} names port data that was not found with time stamps: "
            f"{listed(lacking)}. It would add beats and steady-state throughput. "
            "Report on the folder that holds both the log and the output folder."
        )
        notices.append(Notice.info("port-data-missing", message))
    return [(path, _no_beats(path.stem, Direction.OUTPUT)) for path in empty]


def _is_empty_file(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size == 0
    except OSError:
        return False


def _port_of(path: Path, ports: Sequence[Port]) -> Port | None:
    """The one port that has this data file, or else this file's name as its logical name."""
    by_file = [p for p in ports if p.data_file and PurePosixPath(p.data_file).name == path.name]
    candidates = by_file or [p for p in ports if not p.data_file and p.logical_name == path.stem]
    return candidates[0] if len(candidates) == 1 else None


def _direction(path: Path, log: SimulatorLog | None) -> Direction | None:
    logged = {Direction.OUTPUT: log.outputs, Direction.INPUT: log.inputs} if log else {}
    for direction, names in logged.items():
        if any(PurePosixPath(name).name == path.name for name in names):
            return direction
    return None


def _value_bytes(beats: PortTransfers, port: Port | None) -> float | None:
    """The widest beat fills the port, which settles it even where packets print as 32-bit words."""
    if port is None:
        return None
    declared = plio.value_bytes(port.element_type or "")
    if not port.width_bits or len(beats.elements) < 2:
        return declared
    size = port.width_bits / 8 / max(int(beats.elements.max()), 1)
    only_short_beats = declared is not None and declared < size and beats.last.all()
    return size if size in (0.5, 1, 2, 4, 8) and not only_short_beats else declared


def _stated_rates(run: Simulation, notices: list[Notice]) -> tuple[StatedRate, ...]:
    tables = [run.rate_table] if run.rate_table else []
    read = read_each(tables, lambda file: records.read_rate_table(file.path), notices)
    return (run.log.rates if run.log else ()) or (read[0] if read else ())


def _with_rates(
    transfers: list[PortTransfers], rates: Sequence[StatedRate], ports: Sequence[Port]
) -> list[PortTransfers]:
    """Each printed rate joins its port's beats, or stands alone where no file is known to match."""
    by_name = {each.name: each for each in transfers}
    by_logical_name = {port.logical_name: port for port in ports}
    output_rates = [rate for rate in rates if rate.direction is Direction.OUTPUT]
    output_files = [each for each in transfers if each.direction is Direction.OUTPUT]
    for rate in rates:
        alone = replace(_no_beats(rate.name, rate.direction), stamped=False)
        alone = _as_port(alone, by_logical_name.get(rate.name))
        if output_rates == [rate] and len(output_files) == 1:
            only = by_name.pop(output_files[0].name)
            by_name[alone.name] = replace(only, name=alone.name, tile=alone.tile or only.tile)
        by_name[alone.name] = replace(by_name.get(alone.name, alone), stated_mb_per_s=rate.mb_per_s)
    return list(by_name.values())
