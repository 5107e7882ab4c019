"""What must hold of the page of every packaged design, every real run and every command."""

import lzma
import re
import subprocess
from pathlib import Path

import pytest

from aieprof.model.designs.catalog import NAMES
from tests.kernels import fir
from tests.report.html.pages import DESKTOP, PHONE

CHECKS = Path(__file__).with_name("checks.js").read_text().partition("\n")[2]
A4_WITHIN_MARGINS = {"width": 718, "height": 1030}
CORPUS_KINDS = (
    *("npu", "npu2-gemm", "aiesim", "plio", "simlog"),
    *("work", "xrt-run", "xrt-written", "host", "status"),
)
WIDEST_CASES = (
    "aiesim/heterosvd-128core-2023.2",
    "host/vck190-2022.1-hal-streams",
    "plio/music-top",
)


def unpacked(case, folder):
    """The case's folder, and another with what the corpus keeps compressed."""
    packed = [path for path in case.glob("*.xz") if not path.name.startswith("upstream")]
    for path in packed:
        folder.mkdir(exist_ok=True)
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return [case, folder] if packed else [case]


def faults(page, *checks):
    return {name: wrong for name in checks if (wrong := page.evaluate(CHECKS, name))}


def faults_on_a_phone(visit, path):
    return faults(visit(path, PHONE), "markup", "emptyViews", "evidence", "names", "sideways")


def faults_on_paper(page):
    page.set_viewport_size(A4_WITHIN_MARGINS)
    page.emulate_media(media="print")
    return faults(page, "cutOff")


@pytest.fixture(scope="module")
def page_of_each_command(run_of, html_of, tmp_path_factory):
    return {
        "report": lambda: html_of("report", run_of("peak-detect")),
        "hang": lambda: html_of("report", run_of("stream-deadlock")),
        "diff": lambda: html_of("diff", run_of("narrow-port"), run_of("balanced")),
        "estimate": lambda: html_of("estimate", run_of("balanced").with_name("design.toml")),
        "annotate": lambda: html_of("annotate", fir.project(tmp_path_factory.mktemp("fir"))),
    }


@pytest.mark.parametrize("name", NAMES)
def test_a_packaged_design(visit, report_of, name):
    assert faults_on_a_phone(visit, report_of(name)) == {}


@pytest.mark.parametrize("kind", CORPUS_KINDS)
def test_the_real_runs(aieprof, visit, corpus, tmp_path, kind):
    found = {}
    for case in sorted(path for path in (corpus / kind).iterdir() if path.is_dir()):
        path, inputs = tmp_path / f"{case.name}.html", unpacked(case, tmp_path / case.name)
        # A few cases are there to be refused.
        if aieprof("report", *inputs, "-o", path).exit_code == 0:
            found[case.name] = faults_on_a_phone(visit, path)
    assert found
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize("command", ["report", "hang", "diff", "estimate", "annotate"])
def test_each_kind_of_page(visit_in_each, page_of_each_command, command):
    assert faults_on_a_phone(visit_in_each, page_of_each_command[command]()) == {}


@pytest.mark.parametrize("case", ["npu/npu2-matmul-full-buffer", "aiesim/gemm-vcd-2024.1"])
def test_a_real_run_in_firefox(visit_in_firefox, html_of, corpus, case):
    page = visit_in_firefox(html_of("report", corpus / case), DESKTOP)
    assert faults(page, "markup", "evidence", "names") == {}


@pytest.mark.parametrize("case", WIDEST_CASES)
def test_nothing_is_wider_than_paper(visit, html_of, corpus, case):
    assert faults_on_paper(visit(html_of("report", corpus / case))) == {}


@pytest.mark.parametrize("command", ["report", "diff"])
def test_a_printed_page_holds_every_column_and_row(
    visit_in_each, page_of_each_command, pdftotext, tmp_path, command
):
    page = visit_in_each(page_of_each_command[command](), DESKTOP)
    page.evaluate("() => document.querySelector('#theme').click()")
    page.evaluate("() => document.querySelector('#grid [data-tile]')?.click()")
    (tmp_path / "page.pdf").write_bytes(page.pdf(format="A4"))
    read = subprocess.run([pdftotext, "-raw", tmp_path / "page.pdf", "-"], capture_output=True)
    printed = re.sub(r"\s", "", read.stdout.decode())
    rows = page.evaluate("""() => {
      for (let more; (more = [...document.querySelectorAll(".rest button")]
        .find((each) => each.textContent.endsWith("more"))); ) more.click();
      const rows = document.querySelectorAll("tr, .verdict > p:not(.links), #tile h2");
      return [...rows].map((row) => [...row.childNodes]
        .filter((cell) => !cell.matches?.(".action")).map((cell) => cell.textContent));
    }""")
    assert len(rows) > (100 if command == "report" else 10)
    lines = (re.sub(r"\s", "", "".join(cells)) for cells in rows)
    assert [line for line in lines if line.lower() not in printed.lower()] == []
