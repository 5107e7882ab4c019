import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.errors import AieprofError
from aieprof.formats.design_files import load_design
from aieprof.formats.vitis import metadata
from tests.formats.vitis import work

CONFIG = json.dumps(work.control_config()).encode()
REPORT = json.dumps(work.compiler_report()).encode()


def host_object(sections):
    """A 64-bit ELF object with these sections."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name in sections)
    table, body = bytes(64), b""
    for name, content in [*sections.items(), ("", names)]:
        at, kind = names.index(f"\0{name}".encode()) + 1, 1 if name else 3
        table += struct.pack("<IIQQQQIIQQ", at, kind, 0, 0, 64 + len(body), len(content), *[0] * 4)
        body += content
    count = len(sections) + 2
    fields = (1, 62, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, count, count - 1)
    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + struct.pack("<HHIQQQIHHHHHH", *fields)
    return header + body + table


def libadf():
    objects = {
        "sw.o/": {".aie.4_0.map": work.LINKER_MAP.encode()},
        "cfg.o/": {".aie.control.config.json": CONFIG, ".aie.compiler.report.json": REPORT},
    }
    archive = b"!<arch>\n"
    for name, sections in objects.items():
        content = host_object(sections)
        archive += f"{name:48}{len(content):<10}`\n".encode() + content + b"\n" * (len(content) % 2)
    return archive


def xclbin(sections):
    table, body = b"", b""
    for kind, content in sections.items():
        start = 456 + 40 * len(sections) + len(body)
        table += struct.pack("<I20xQQ", kind, start, len(content))
        body += content
    return b"xclbin2\0".ljust(448, b"\0") + struct.pack("<I4x", len(sections)) + table + body


@pytest.mark.parametrize("name", ["libadf.a", "graph.a"])
def test_libadf_gives_the_design_of_its_work_folder(tmp_path, name):
    whole = work.whole(tmp_path / "Work")
    design = load_design(work.save(tmp_path, {name: libadf()}) / name)
    assert (design.kernels, design.connections) == (whole.kernels, whole.connections)
    assert design.programs[4, 3].symbols == whole.programs[4, 3].symbols


def test_an_xclbin_gives_kernels_and_ports(tmp_path):
    work.save(tmp_path, {"a.xclbin": xclbin({0: b"bits", 25: CONFIG + b"\0"})})
    design = load_design(tmp_path / "a.xclbin")
    assert (len(design.kernels), len(design.ports), design.clock_mhz) == (3, 3, 1150)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (xclbin({0: b"bits"}), "an xclbin without the AI Engine's metadata"),
        (xclbin({25: CONFIG})[:-9], "cut short"),
        (libadf()[:-9], "cut short"),
    ],
    ids=["bare", "cut-xclbin", "cut-libadf"],
)
def test_an_archive_that_gives_no_design_says_why(tmp_path, content, words):
    with pytest.raises(AieprofError, match=words):
        load_design(work.save(tmp_path, {"build": content}) / "build")


def test_a_work_folder_is_preferred_to_an_archive_and_to_an_x86_build(tmp_path):
    files = {
        "aie/Work/ps/c_rts/aie_control_config.json": work.control_config(),
        "aie/Work/reports/compiler_report.json": work.compiler_report(),
        "Work/ps/c_rts/aie_control_config.json": {"aie_metadata": {"graphs": {}}},
        "Work/pthread/makefile": "",
        "libadf.a": libadf()[:-9],
    }
    design, notices = work.read(work.save(tmp_path, files))
    assert (len(design.connections), list(notices)) == (4, ["design-incomplete"])


def test_of_two_builds_the_simulated_one_is_taken(tmp_path):
    files = {f"{name}/Work/ps/c_rts/aie_control_config.json": CONFIG for name in "ab"}
    design, notices = work.read(work.save(tmp_path, files | {"b/aiesimulator_output/x": ""}))
    assert "/b/Work/" in design.origin
    assert "a/Work" in notices["several-designs"]


@given(st.sampled_from([libadf(), xclbin({25: CONFIG})]), st.data(), st.binary(max_size=8))
def test_any_damage_gives_the_design_or_none(tmp_path, content, data, junk):
    near_an_end = st.integers(8, 600) | st.integers(len(content) - 300, len(content))
    at = data.draw(near_an_end)
    damaged = content[:at] + junk + content[at + len(junk) :]
    design, _ = work.read(work.save(tmp_path, {"libadf.a": damaged}))
    assert design is None or len(design.kernels) == 3


def test_a_member_has_the_limit_of_its_kind_of_file(tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "LIMIT_BYTES", len(CONFIG) - 1)
    work.save(tmp_path, {"a.xclbin": xclbin({25: CONFIG})})
    with pytest.raises(AieprofError, match=r"AIE_METADATA.*the limit for this kind of file"):
        load_design(tmp_path / "a.xclbin")
