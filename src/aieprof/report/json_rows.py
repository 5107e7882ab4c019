"""What the JSON of several commands has in common."""

import json
from collections.abc import Mapping
from typing import Any

from aieprof.analysis.conclusions import Evidence, Finding
from aieprof.arch.generations import Tile

Json = dict[str, Any]


def json_text(document: Mapping[str, object]) -> str:
    """One line per row: easy to read and to diff, and far quicker than full indentation."""
    encode = json.JSONEncoder(allow_nan=False).encode
    members = []
    for name, value in document.items():
        if isinstance(value, list) and value:
            rows = ",\n".join(f"    {encode(row)}" for row in value)
            members.append(f'  "{name}": [\n{rows}\n  ]')
        else:
            members.append(f'  "{name}": {encode(value)}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def place_members(tile: Tile | None) -> Json:
    return {"column": tile and tile.column, "row": tile and tile.row}


def evidence_rows(evidence: tuple[Evidence, ...]) -> list[Json]:
    return [
        {"name": each.name, "value": each.value, "unit": each.unit, **place_members(each.tile)}
        for each in evidence
    ]


def finding_row(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "subject": finding.subject,
        "message": finding.message,
        "evidence": evidence_rows(finding.evidence),
        "advice": finding.advice,
        "gain": finding.gain,
    }
