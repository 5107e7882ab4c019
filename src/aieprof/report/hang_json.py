"""The JSON report's members on a hang."""

from typing import TYPE_CHECKING

from aieprof.report.json_rows import Json, place_members

if TYPE_CHECKING:
    from aieprof.analysis.hang.record import CoreRow, Hang, WaitRow


def hang_members(hang: "Hang | None") -> Json:
    if hang is None:
        return {"status": [], "hang": None}
    return {
        "status": [_core(row) for row in hang.cores],
        "hang": {
            "cause": hang.cause,
            "chain": [_wait(row) for row in hang.chain],
            "bystanders": [_wait(row) for row in hang.bystanders],
            "cures": [{"set": list(each.settings), "message": each.message} for each in hang.cures],
        },
    }


def _core(row: "CoreRow") -> Json:
    return {
        **place_members(row.tile),
        "kernels": list(row.kernels),
        "state": row.state,
        "stalls": list(row.stalls),
        "detail": row.detail or None,
        "pc": row.pc,
        "function": row.function,
        "waits_for": row.waits_for,
        "may_wait_for": list(dict.fromkeys(wait.on for wait in row.waits if wait.on)),
        "stalled_since_ns": None if row.since_ps is None else row.since_ps / 1000,
    }


def _wait(row: "WaitRow") -> Json:
    return {
        "name": row.node,
        **place_members(row.tile),
        "wants": row.wants,
        "connection": row.connection,
        "waits_for": row.on,
    }
