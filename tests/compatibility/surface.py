"""What programs may rely on, a line each. To add what is new: python -m tests.compatibility.surface

Renewing never drops a line, so one that the product loses stays a failure.
"""

import dataclasses
import enum
import inspect
import json
import tempfile
from contextlib import chdir
from pathlib import Path

import click
from click.testing import CliRunner

import aieprof
from aieprof.cli.main import cli
from tests.compatibility.samples import JSON_COMMANDS, write_samples
from tests.manual.codes import finding_rules, notice_codes

LIST = Path(__file__).with_name("surface.txt")


def pinned():
    return set(LIST.read_text().splitlines())


def current():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_samples()
        lines = {*_json_members(), *_attributes_of_results()}
    for name in aieprof.__all__:
        lines.update(_python_names(name, getattr(aieprof, name)))
    lines.update(_commands())
    lines.update(f"notice {code}" for code in notice_codes())
    lines.update(f"finding {rule}" for rule in finding_rules())
    return lines


def _public_members(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    own = [base for base in kind.__mro__ if base.__module__.startswith("aieprof")]
    names = {*(field.name for field in fields), *(name for base in own for name in vars(base))}
    return {name for name in names if not name.startswith("_") or name == "_repr_html_"}


def _python_names(name, value):
    yield f"python {name}"
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from _python_names(f"{name}.{member}", getattr(value, member))
    elif isinstance(value, enum.EnumType):
        yield from (f"python {name}.{member}" for member in value.__members__)
    elif inspect.isclass(value):
        if not dataclasses.is_dataclass(value) and "__init__" in vars(value):
            yield from _parameters(name, value)
        for member in _public_members(value):
            yield from _python_names(f"{name}.{member}", getattr(value, member, None))
    elif inspect.isfunction(value):
        yield from _parameters(name, value)


def _parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_POSITIONAL:
            yield f"python {name}(*{each.name})"
        elif each.name != "self":
            default = getattr(each.default, "__name__", repr(each.default))
            optional = "" if each.default is each.empty else f"={default}"
            place = "" if each.kind is each.KEYWORD_ONLY else f" at {position}"
            yield f"python {name}({each.name}{optional}){place}"


def _attributes_of_results():
    """The members of the rows that the manual names, reached as a program reaches them."""
    profile = aieprof.load("run")
    analysis, study = aieprof.analyze(profile), aieprof.whatif(profile, "d_s.cycles=50%")
    function = next(row for row in analysis.functions if row.own and row.period)
    rows = {
        "Profile.clock": profile.clock,
        "Analysis.verdict": analysis.verdict,
        "Analysis.verdict.evidence": analysis.verdict.evidence[0],
        "Analysis.period": analysis.period,
        "Analysis.functions": function,
        "Analysis.functions.own": function.own,
        "Analysis.functions.tile": function.tile,
        "WhatIf.reproduction": study.reproduction,
        "WhatIf.bottleneck": study.bottleneck,
        "WhatIf.predictions": study.predictions[0],
        "WhatIf.inputs": study.inputs[0],
    }
    for table in ("notices", "findings", "coverage", "tiles", "ports", "events", "metrics"):
        rows[f"Analysis.{table}"] = getattr(analysis, table)[0]
    for path, row in rows.items():
        yield from (f"python {path}.{member}" for member in _public_members(type(row)))


def _commands():
    for name in cli.list_commands(None):
        yield f"command {name}"
        for each in cli.get_command(None, name).params:
            words = [*each.opts, *each.secondary_opts]
            if isinstance(each, click.Argument):
                words = [each.name.upper()]
            yield from (f"command {name} {word}" for word in words)
            for choice in getattr(each.type, "choices", ()):
                yield f"command {name} {words[-1]}={choice}"


def _json_members():
    for command in JSON_COMMANDS:
        words = [*command.split(), "--format", "json"]
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert result.stdout, (command, result.stderr)
        yield from _members(f"json {words[0]} ", json.loads(result.stdout))


def _members(prefix, value):
    if isinstance(value, list):
        for item in value:
            yield from _members(prefix, item)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield prefix + name
            yield from _members(f"{prefix}{name}.", member)


if __name__ == "__main__":
    kept = pinned() if LIST.exists() else set()
    LIST.write_text("".join(f"{line}\n" for line in sorted(kept | current())))
