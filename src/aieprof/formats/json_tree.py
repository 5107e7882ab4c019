"""Typed access to the JSON of AMD's tools, with errors that name the member.

Those tools write a collection as an array, an object or (when empty) `""`, and a number or a flag
as itself or as a string.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text

# A 128-core design's compiler report, the largest kind, has 0.7 MB.
LIMIT_BYTES = 100 * MEGABYTE

_Value = TypeVar("_Value")
_COLLECTIONS: dict[type, str] = {dict: "an object", list: "a list"}
_FLAGS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


@dataclass(frozen=True, slots=True)
class Node:
    """One place in a JSON file. Its `value` is None where the file has nothing."""

    value: object
    path: Path
    remedy: str
    where: str = ""

    def __getitem__(self, key: str) -> "Node":
        if isinstance(self.value, dict):
            return self._child(key, self.value.get(key))
        if self.value in (None, "", []):
            return self._child(key, None)
        raise self._not("an object")

    @property
    def present(self) -> bool:
        return self.value is not None

    def otherwise(self, default: object) -> "Node":
        return self if self.present else Node(default, self.path, self.remedy, self.where)

    def maybe(self, convert: Callable[["Node"], _Value]) -> _Value | None:
        return convert(self) if self.present else None

    def members(self) -> dict[str, "Node"]:
        """A collection's items by key or index."""
        if isinstance(self.value, dict):
            return {key: self._child(key, value) for key, value in self.value.items()}
        if isinstance(self.value, list):
            return {str(i): self._child(str(i), value) for i, value in enumerate(self.value)}
        if self.value in (None, ""):
            return {}
        raise self._not("a list")

    def each(self) -> list["Node"]:
        return list(self.members().values())

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._not("text")
        return self.value.encode(errors="replace").decode()  # JSON can spell a lone surrogate.

    def integer(self, lowest: int = 0, highest: int = 2**63 - 1) -> int:
        number = self._as_float()
        if not (lowest <= number <= highest and number.is_integer()):
            limit = f"to {highest}" if highest < 2**32 else "up"
            raise self._not(f"a whole number from {lowest} {limit}")
        return int(number)

    def frequency(self) -> float | None:
        """A clock's frequency. The tools write 0 for one that they do not know."""
        number = self.otherwise(0)._as_float()
        if not (number == 0 or 1e-3 <= number <= 1e12):
            raise self._not("a frequency")
        return number or None

    def flag(self) -> bool:
        """False where absent."""
        flag = _FLAGS.get(str(self.otherwise(False).value).lower())
        if flag is None:
            raise self._not("true or false")
        return flag

    def error(self, cause: str) -> InputError:
        return InputError(self.path, f"{self.where or 'its content'} {cause}", self.remedy)

    def _as_float(self) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float | str):
            return math.nan
        try:
            return float(self.value)
        except (ValueError, OverflowError):
            return math.nan

    def _child(self, key: str, value: object) -> "Node":
        return Node(value, self.path, self.remedy, f"{self.where}.{key}" if self.where else key)

    def _not(self, expected: str) -> InputError:
        if not self.present:
            return self.error("is missing")
        found = _COLLECTIONS.get(type(self.value)) or json.dumps(self.value)
        return self.error(f"should be {expected}, not {found[:40]}")


def read_json(path: Path, remedy: str) -> Node:
    """The file's top level. `remedy` ends every error about it."""
    return parse_json(read_text(path, LIMIT_BYTES), path, remedy)


def parse_json(text: str, path: Path, remedy: str) -> Node:
    """As `read_json`, for a member of an archive. `path` only names it in errors."""
    try:
        return Node(json.loads(text), path, remedy)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError(path, "it is empty", remedy) from None
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if cut else f"it is not valid JSON ({error.msg})"
        raise InputError(path, cause, remedy, error.lineno) from None
    except (RecursionError, ValueError):
        cause = "it has deeper nesting or longer numbers than any real one"
        raise InputError(path, cause, remedy) from None
