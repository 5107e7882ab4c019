"""What else lies in a project's folder is called what it is, and changes no figure."""

import pytest

from aieprof import AieprofError, annotate, load
from tests.formats.mlir import gemm
from tests.formats.simulator.samples import function_text, log_text, messages, port_text, write
from tests.formats.test_npu_buffers import EDGES, parser_json
from tests.kernels import fir

RUN = {"aiesimulator_output/data/out.txt": port_text([1000, 2000])}
QUOTES = {
    "port data": port_text([5000, 9000]),
    "profile": function_text(),
    "log": log_text(finished=False),
    "counters": "timestamp,column,row,start,end,reset,value\n",
    "host summary": "Profile Summary\nGenerated on: today\n",
    "mapping report": "Block Mapping Report:\n",
    "parser's JSON": '{"name": "process_name", "args": {"name": "core_trace for tile2,0"}}',
}


@pytest.mark.parametrize("name", ["plot.py", "run.sh", "notes.md", "README.txt", "page.html"])
@pytest.mark.parametrize("quoted", [*QUOTES, "MLIR"])
def test_a_script_or_a_page_that_quotes_output_adds_nothing(tmp_path, name, quoted):
    alone = load(write(tmp_path, RUN))
    beside = load(write(tmp_path, {name: QUOTES.get(quoted) or gemm.written()}))
    assert (beside.files, beside.design) == (alone.files, None)
    assert messages(beside.notices).keys() - {"files-not-read"} == messages(alone.notices).keys()


@pytest.mark.parametrize("text", [*QUOTES.values(), "[aiecompiler 77-1] Compilation Failed"])
def test_a_named_script_is_source_code_whatever_it_quotes(tmp_path, text):
    with pytest.raises(AieprofError, match="it is source code"):
        load(write(tmp_path, {"plot.py": text}) / "plot.py")


def test_a_script_that_quotes_a_listing_is_not_annotated(tmp_path):
    with pytest.raises(AieprofError, match="holds no core's ELF"):
        annotate(write(tmp_path, {"parse.py": fir.FILES["listing"][1]}))


def test_decimal_numbers_that_are_shaped_like_a_packet_are_no_trace(tmp_path):
    years = "".join(f"{year}\n" for year in [2000, *range(1993, 2000)] * 2)
    profile = load(write(tmp_path, RUN | {"years.txt": years}))
    assert [path.name for path in profile.files] == ["out.txt"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("host", b"\x7fELF\2\1\1" + bytes(60), "a compiled program or library"),
        ("design.toml", "version = 1\n[kernels]\nfir = {}\n", "design file.*aieprof estimate"),
        ("4_0.log", "Tool: chessmk version R-2021.03\n", "compilation.*aieprof annotate"),
    ],
)
def test_a_named_file_of_another_kind_is_not_taken_for_a_trace(tmp_path, name, content, words):
    with pytest.raises(AieprofError, match=words):
        load(write(tmp_path, {name: content}) / name)


def test_utf16_in_a_folder_is_named_as_the_cause(tmp_path):
    wide = {"aiesimulator_output/data/wide.txt": port_text([1000, 2000]).encode("utf-16")}
    with pytest.raises(AieprofError, match=r"wide\.txt \(UTF-16 text\)"):
        load(write(tmp_path, wide))
    assert "wide.txt (UTF-16" in messages(load(write(tmp_path, RUN)).notices)["files-not-read"]


@pytest.mark.parametrize(
    ("listing", "cause"),
    [(fir.FILES["listing"][1].encode("utf-16"), "UTF-16"), (b"", "no whole function")],
    ids=["UTF-16", "empty"],
)
def test_a_cores_unreadable_listing_is_not_passed_over(tmp_path, listing, cause):
    notices = annotate(fir.project(tmp_path, listing=listing)).notices
    assert cause in messages(notices)["unreadable-file"]


def test_diff_reads_the_parsers_json_as_a_capture(aieprof, tmp_path):
    trace = parser_json(tmp_path / "trace.json", EDGES)
    assert "Save it again" not in aieprof("diff", trace, trace).output
