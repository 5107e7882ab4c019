"""Reading and writing `design.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.model.spec import schema
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.mistakes import SpecError, suggestion
from aieprof.model.spec.schema import VERSION, Spec

MAX_FILE_BYTES = 5 * MEGABYTE
_SEE_DOCS = "docs/design-file.md describes each key."
_TABLES: dict[str, type[schema.SpecTable]] = {
    "system": schema.SystemSpec,
    "kernels": schema.KernelSpec,
    "ports": schema.PortSpec,
    "shared_buffers": schema.SharedBufferSpec,
    "connections": schema.ConnectionSpec,
    "steps": schema.StepSpec,
    "fp_exceptions": schema.FloatExceptions,
    "from": schema.EndSpec,
    "to": schema.EndSpec,
}
_OTHER_TOOLS_WORDS = {
    "depth": "count",
    "num_buffers": "count",
    "size": "bytes",
    "dimensions": "bytes",
    "repetition_count": "repetition",
    "location": "tile",
    "source": "from",
    "frequency": "clock_mhz",
}
_SHAPES = {
    "model_type": "a table, such as { key = 1 }",
    "dict_type": "a table, such as { key = 1 }",
    "tuple_type": "a list, such as [1, 2]",
}


def load_spec(path: Path) -> Spec:
    """The design in a file, checked so far that the engine will take it."""
    if not path.is_file():
        raise InputError(path, "there is no such file", "Name a design.toml.")
    text = read_text(path, MAX_FILE_BYTES)
    try:
        return parse_spec(text)
    except SpecError as error:
        raise InputError(path, f"{error.key}: {error.cause}", error.remedy) from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else None
        # Escaped, so that a no-break space or a curly quote shows.
        wrong = ascii(text.split("\n")[line - 1][:70]) if line else "its end"
        raise InputError(path, f"it is not TOML: {error}", f"Correct {wrong}.", line) from None
    except (RecursionError, ValueError):
        cause = "it holds a value that is too long or too deeply nested"
        raise InputError(path, cause, "Check that this is a design file.") from None


def parse_spec(text: str) -> Spec:
    keys = tomllib.loads(text)
    _check_version(keys.get("version"))
    try:
        spec = Spec.model_validate(keys, by_name=False)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is what to correct.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _explained(first) from None
    lay_out(spec)
    return spec


def spec_text(spec: Spec) -> str:
    """The design as TOML, without the keys that have their default."""
    keys: dict[str, Any] = {"version": VERSION}
    return tomli_w.dumps(keys | spec.model_dump(mode="json", by_alias=True, exclude_defaults=True))


def _check_version(version: object) -> None:
    if version is None:
        raise SpecError("version", "it is missing", f"Begin the design with `version = {VERSION}`.")
    if isinstance(version, int) and version > VERSION:
        cause = f"the design has version {version}, and this aieprof reads version {VERSION}"
        raise SpecError("version", cause, "Upgrade aieprof.")


def _explained(error: ErrorDetails) -> SpecError:
    place = error["loc"]
    if "cycles" in place[2:-1]:
        cause = f'it should be a whole number from 1 to {schema.MAX_CYCLES:,}, or "rest"'
        return SpecError(_key(place[:-1]), cause, _SEE_DOCS)
    if error["type"] == "extra_forbidden":
        owners = [part for i, part in enumerate(place[:-1]) if i != 1 and part in _TABLES]
        fields = (_TABLES[str(owners[-1])] if owners else Spec).model_fields
        known = [field.serialization_alias or name for name, field in fields.items()]
        wrong = str(place[-1])
        meant = _OTHER_TOOLS_WORDS.get(wrong, "")
        remedy = suggestion(meant if meant in known else wrong, known)
        if len(place) > 1 and wrong in Spec.model_fields and wrong not in known:
            remedy = "Move it above the first [table]."
        elif wrong in schema.SystemSpec.model_fields:
            remedy = "Move it into a [system] table."
        return SpecError(_key(place), "there is no such key", remedy)
    if error["type"] == "missing":
        return SpecError(_key(place), "it is missing", f"Add it. {_SEE_DOCS}")
    rule = re.sub(r"^(Input|String|Tuple|Dictionary)|^Value error, it", "it", error["msg"])
    if error["type"] in _SHAPES:
        rule = f"it should be {_SHAPES[error['type']]}"
    rule = re.sub(r" after validation.*|, unable to parse.*", "", rule)
    return SpecError(_key(place), f"{rule}, but is {error['input']!r:.60}", _SEE_DOCS)


def _key(place: tuple[int | str, ...]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return "".join(parts).removeprefix(".")
