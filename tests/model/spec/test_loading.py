"""Reading a design file: its forms, and an error that names the key for each mistake."""

import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from aieprof.errors import InputError
from aieprof.model.designs.catalog import NAMES, design_path
from aieprof.model.engine.array import Engine
from aieprof.model.spec import schema
from aieprof.model.spec.loading import load_spec, parse_spec, spec_text
from aieprof.model.spec.mistakes import SpecError
from tests.model.random_graphs import random_spec

PAGE = Path(__file__).parents[3] / "docs" / "design-file.md"
EVERY_KEY = Path(__file__).with_name("version_1.toml")
DESIGN = """version = 1
device = "ve2802"
ports = { in = {}, out = {} }
shared_buffers = { m = {} }
kernels = { a = { cycles = 100 }, b = { cycles = 100 } }
[connections]
load = { from = "in", to = "m", bytes = 64 }
x = { from = "m", to = "a", bytes = 64 }
y = { from = "a", to = "b", bytes = 64, access = "stream" }
z = { from = "b", to = "out", bytes = 64 }
"""


def with_key(key, value, text=DESIGN):
    """None removes the key."""
    table = keys = tomllib.loads(text)
    *path, last = key.split(".")
    for part in path:
        table = table[part]
    table.pop(last, None)
    table |= {} if value is None else {last: value}
    return tomli_w.dumps(keys)


def nested_calls(depth):
    return [{"call": "f", "cycles": 1, "steps": nested_calls(depth - 1)}] if depth else []


STEPS = "kernels.a.steps"
MISTAKES = [
    ("version", None, "", "Begin the design with `version = 1`"),
    ("version", 2, "", "Upgrade aieprof"),
    ("version", True, "", "should be a number"),
    ("device", None, "", "it is missing"),
    ("device", "vck190", "", "vc1902"),
    ("device", "vc1902", "shared_buffers.m", "has no memory tiles"),
    ("iterations", 0, "", "greater than or equal to 1"),
    ("kernel", {}, "", "Did you mean 'kernels'?"),
    ("kernels", [{"cycles": 1}], "", "should be a table"),
    ("kernels.a", 100, "", "should be a table"),
    ("kernels.a.cycles", None, "", "it is missing"),
    ("kernels.a.cycles", "1,024", "", "valid integer, but is '1,024'"),
    ("kernels.a.cycles", 1.024, "", "fractional"),
    ("kernels.a.Cycles", 5, "", "Did you mean 'cycles'?"),
    ("kernels.a.iterations", 5, "", "Move it above the first [table]"),
    ("kernels.a.tile", [3, 0], "", "rows 3 to 10"),
    ("kernels.a.tile", "3,4", "", "should be a list"),
    ("kernels.a.function", "main", "kernels.a", "compiler's function"),
    ("kernels.a.repetition", 2, "connections.y", "a moves 128 bytes and b moves 64"),
    ("kernels.in", {"cycles": 1}, "ports.in", "another node has this name"),
    (STEPS, [{"cycles": 200}], "kernels.a.cycles", "fewer than the 201"),
    (STEPS, [{"cycles": "all"}], f"{STEPS}[0].cycles", 'or "rest"'),
    (STEPS, [{"read": "y"}], f"{STEPS}[0].read", "not an input stream"),
    (STEPS, [{"write": {"y": 0}}], f"{STEPS}[0].write.y", "greater than or equal to 4"),
    (STEPS, [{}, {"acquire": "y"}], f"{STEPS}[1].acquire", "Choose from x"),
    (STEPS, [{"acquire": "x"}], "", "still holds x"),
    (STEPS, [{"release": "x"}], "", "without holding it"),
    (STEPS, [{"on_call": 2}], f"{STEPS}[0].on_call", "only 1 call in"),
    (STEPS, [{"call": "f"}], f"{STEPS}[0]", "needs `cycles`"),
    (STEPS, [{"steps": [{}], "cycles": 5}], f"{STEPS}[0]", "a loop does its work in"),
    ("kernels.a", {"steps": [{"cycles": "rest"}]}, "kernels.a.cycles", "do not state all"),
    ("ddr_mb_per_s", 5000, "", "Move it into a [system] table"),
    ("system", {"ddr_mb_s": 5000}, "system.ddr_mb_s", "Did you mean 'ddr_mb_per_s'?"),
    ("ports.in", {"row_bytes": 64}, "", "a PLIO has no `row_bytes`"),
    ("ports.in", {"kind": "gmio", "pitch_bytes": 64}, "", "no `row_bytes`"),
    ("connections.z.from", {"node": "b", "margin": 8}, "connections.z.from.margin", "input"),
    ("connections.w", {"from": "in", "to": "b", "bytes": 4}, "ports.in", "`packet_stream`"),
    (STEPS, nested_calls(17), "kernels.a", "nest more than 16"),
    ("ports.in.width_bits", 48, "", "32, 64 or 128"),
    ("ports.in.clock_mhz", 312.5e6, "", "less than or equal to 100000"),
    ("ports.in.column", 99, "", "0 to 37"),
    ("ports.in", {"kind": "gmio", "width_bits": 64}, "", "`mb_per_s`"),
    ("ports.spare", {}, "", "Connect it"),
    ("shared_buffers.m.num_buffers", 2, "", "Did you mean 'count'?"),
    ("shared_buffers.m.repetition", 3, "", "whole words"),
    ("shared_buffers.m.tile", [0, 5], "", "not a memory tile"),
    ("shared_buffers.spare", {}, "", "in no connection"),
    ("connections.y.source", "a", "", "Did you mean 'from'?"),
    ("connections.y.from", None, "", "it is missing"),
    ("connections.y.to", "bb", "", "Did you mean 'b'?"),
    ("connections.y.to", [], "", "it is empty"),
    ("connections.y.to", ["b", "b"], "", "twice"),
    ("connections.y.to", "a", "connections.y", "to itself"),
    ("connections.y.to", {"node": "b", "size": 4}, "connections.y.to[0].size", "'bytes'?"),
    ("connections.y.bytes", 6, "", "multiple of 4"),
    ("connections.y.access", "window", "", "'buffer', 'stream' or 'cascade'"),
    ("connections.z.access", "cascade", "connections.z", "exactly two kernels"),
    ("connections.z.banks", [4], "connections.z.banks[0]", "less than 4"),
    ("connections.z.from", {"node": "b", "memory": [0, 3]}, "connections.z.from.memory", "reach"),
    ("connections.z.to", {"node": "out", "count": 1}, "", "takes no keys"),
    (
        "connections.w",
        {"from": "a", "to": "b", "bytes": 4, "access": "stream"},
        "connections.w.from",
        "only 1 stream output",
    ),
]


@pytest.mark.parametrize(("key", "value", "named", "words"), MISTAKES)
def test_a_mistake_names_its_key(key, value, named, words):
    with pytest.raises(SpecError) as caught:
        parse_spec(with_key(key, value))
    assert caught.value.key == (named or key)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (DESIGN.replace('"ve2802"', "ve2802").encode(), "line 2"),
        (with_key("kernels.a.cycles", 0).encode(), "kernels.a.cycles"),
        ("version =\u00a01".encode(), r"version =\\xa01"),
        (b"", "version"),
        (b"\x7fELF\0\xff", "not TOML"),
        (b"a = " + b"[" * 100_000, "nested"),
    ],
    ids=["syntax", "key", "no-break space", "empty", "binary", "nested"],
)
def test_the_command_names_the_file(aieprof, tmp_path, content, words):
    path = tmp_path / "design.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=words):
        load_spec(path)
    result = aieprof("run", path, "-o", tmp_path / "run")
    assert result.exit_code == 2
    assert "design.toml" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + DESIGN.replace("\n", "\r\n"),
        DESIGN.replace("\n", "\r"),
        "# A title\n\n" + DESIGN.replace("\n", " \n\n\t"),
        DESIGN.replace("ve2802", "VE2802").replace("stream", "Stream"),
        DESIGN.replace("100", "1e2").replace("64", '"64"'),
        DESIGN.replace('to = "b"', 'to = [{ node = "b" }]'),
    ],
    ids=["windows", "old mac", "spacing", "case", "numbers", "long form"],
)
def test_other_spellings_give_the_same_design(tmp_path, text):
    (tmp_path / "design.toml").write_bytes(text.encode())
    assert load_spec(tmp_path / "design.toml") == parse_spec(DESIGN)


def test_a_written_design_reads_back():
    stored = map(load_spec, [EVERY_KEY, *map(design_path, NAMES)])
    for spec in (*stored, *map(random_spec, range(20))):
        assert parse_spec(spec_text(spec)) == spec


def test_every_key_is_documented_and_in_the_stored_example():
    tables = schema.SpecTable.__subclasses__()
    fields = (field for table in tables for field in table.model_fields.items())
    keys = {field.serialization_alias or name for name, field in fields}
    assert keys <= set(re.findall(r"\w+", " ".join(re.findall(r"`.+?`", PAGE.read_text()))))
    assert keys <= set(re.findall(r"\w+", EVERY_KEY.read_text()))


def test_the_stored_and_the_documented_designs_run():
    examples = re.findall(r"```toml\n(version.*?)```", PAGE.read_text(), re.DOTALL)
    assert examples
    for text in (EVERY_KEY.read_text(), *examples):
        engine = Engine(parse_spec(text))
        assert (engine.run(3).deadlock, engine.notices) == (None, [])


def places(table):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        yield table, key
        if isinstance(value, dict | list):
            yield from places(value)


WORDS = st.sampled_from(["", "rest", "cascade", "stream", "npu2", "in", "fir", "tap", "sum", "m"])
SCALARS = st.integers(-1, 9) | st.sampled_from([64, 10**9, 2**62, 0.5, float("nan"), True]) | WORDS


@given(st.data())
def test_a_damaged_design_runs_or_is_refused_by_key(data):
    for _ in range(5):
        keys = tomllib.loads(EVERY_KEY.read_text())
        table, key = data.draw(st.sampled_from(list(places(keys))))
        if data.draw(st.booleans()):
            del table[key]
        else:
            table[key] = data.draw(SCALARS | st.lists(SCALARS) | st.dictionaries(WORDS, SCALARS))
        try:
            engine = Engine(parse_spec(tomli_w.dumps(keys)))
        except SpecError as error:
            refused = error.key
        else:
            refused = None
            assert engine.run(1).end > 0
        assert refused is None or re.match(r"\w+", refused)[0] in schema.Spec.model_fields
