import pytest

import aieprof
from aieprof.errors import AieprofError
from tests.formats.simulator.samples import log_text, messages, port_text, write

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


def test_wide_lines_of_signed_values_are_port_data(tmp_path):
    # Cut off at any sign, such a line once took a pattern for ever to refuse.
    lines = [" ".join(["1234567"] * width + ["-7654321"] * 40) for width in range(20, 28)]
    with pytest.raises(AieprofError, match="port data without time stamps"):
        aieprof.load(write(tmp_path, {"gold.txt": "\n".join(lines) + "\n"}) / "gold.txt")


def test_a_binary_file_that_starts_like_numbers_is_no_port_data(tmp_path):
    with pytest.raises(AieprofError) as refusal:
        aieprof.load(write(tmp_path, {"guidance.pb3": b"\n7\n\x0fAIE Compilation\x1a$59d9"}))
    assert "port data" not in str(refusal.value)


def test_a_guide_that_quotes_x86_simulation_is_not_its_output(tmp_path):
    guide = "You will see:\nINFO: Reading options file './Work/options/x86sim.options'.\n"
    with pytest.raises(AieprofError) as refusal:
        aieprof.load(write(tmp_path, {"lab.md": guide}))
    assert "x86 simulation" not in str(refusal.value)


def test_a_git_lfs_pointer_is_not_taken_for_its_file(tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0a1b\nsize 9000000\n"
    with pytest.raises(AieprofError, match=r"Git LFS pointer.*git lfs pull"):
        aieprof.load(write(tmp_path, {"libadf.a": pointer}) / "libadf.a")


def test_a_project_whose_compilation_failed_is_told_so(tmp_path):
    log = "INFO: [aiecompiler 77-404] Executing\n" * 400 + "Compilation Failed\n"
    with pytest.raises(AieprofError, match=r"AIECompiler\.log .*failed.*compile again"):
        aieprof.load(write(tmp_path, {"AIECompiler.log": log}))


def test_a_project_with_no_build_is_told_which_file_and_flag_it_lacks(tmp_path):
    files = {
        "graph.h": "#include <adf.h>\n",
        "Map_Report.csv": "CLUSTER,INSTANCES,TILE\n\nBUFFER,FROM_INSTANCE.PORT,TO\n",
    }
    with pytest.raises(AieprofError, match=r"aiesimulator --profile.*profile_funct_C_R\.txt"):
        aieprof.load(write(tmp_path, files))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("uart.log", "Waiting for core(s) of graph g to finish execution ...\n"),
        ("README", "You will see:\nLoading device config from: /tools/VC1902.json\n"),
    ],
)
def test_a_boards_console_or_a_readme_is_no_simulation_that_crashed(tmp_path, name, line):
    files = {"aiesimulator_output/data/out.txt": port_text([1000, 2000]), name: line}
    profile = aieprof.load(write(tmp_path, files))
    assert [path.name for path in profile.files] == ["out.txt"]
    assert "simulation-unfinished" not in messages(profile.notices)


def test_a_simulation_given_as_a_design_is_not_called_something_else(tmp_path):
    console = "INFO: [aiecompiler 77-1086] Done\n" + log_text()
    with pytest.raises(AieprofError, match=r"it holds no design\. "):
        aieprof.estimate(write(tmp_path, {"console.txt": console}))
