import pytest

import aieprof
from aieprof.errors import AieprofError
from tests.formats.simulator.samples import messages, port_text, write

X86_SUMMARY = '{\n "generation": {"source": "x86sim"},\n "run_status": {"state": "CS_PASSED"}\n}'
X86_RUN = {
    "x86simulator_output/x86sim.aierun_summary": X86_SUMMARY,
    "x86simulator_output/data/out.txt": "1 2\n3 4\n",
}


def test_x86_simulation_is_said_to_have_no_timing(tmp_path):
    with pytest.raises(AieprofError, match=r"x86 simulation.*no timing.*--target=hw"):
        aieprof.load(write(tmp_path, X86_RUN))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("in.txt", "1 -2.5e3\nTLAST\n3 4\n", "port data without time stamps"),
        ("build.log", "INFO: [aiecompiler 77-1086] Done\n", "log of the compiler"),
        ("x86.log", "INFO: Reading options file './Work/options/x86sim.options'.\n", "x86"),
        ("run.wdb", b"\1\2\3", "waveform database"),
        ("run.zip", b"PK\3\4\0", "Unpack it"),
    ],
)
def test_a_named_file_that_is_not_read_is_called_what_it_is(tmp_path, name, content, words):
    with pytest.raises(AieprofError, match=words):
        aieprof.load(write(tmp_path, {name: content}) / name)


def test_the_unread_files_of_a_project_are_named_in_one_note(tmp_path):
    files = {"aiesimulator_output/data/out.txt": port_text([1000, 2000]), "data/in.txt": "1\n2\n"}
    profile = aieprof.load(write(tmp_path, files | X86_RUN | {"Work/temp/g.ii": "", "notes": "-"}))
    assert {notice.severity for notice in profile.notices} == {"info"}
    note = messages(profile.notices)["files-not-read"]
    for words in ("x86sim.aierun_summary", "in.txt (port data", "1 other file (notes)"):
        assert words in note
    assert "g.ii" not in note
