"""The terminal report of every real case: the answer comes first, and it fits the terminal."""

import re

import pytest

from tests.captures import KERNEL_SLOTS, write_capture

FAMILIES = ("npu", "aiesim", "plio", "simlog", "work", "xrt-run", "xrt-written", "status", "host")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_verdict_leads_and_lines_fit(aieprof, corpus, family, monkeypatch):
    monkeypatch.chdir(corpus / family)
    cases = [case.name for case in (corpus / family).iterdir() if case.is_dir()]
    texts = [text for case in cases if (text := aieprof("report", case).stdout)]
    assert texts
    for text in texts:
        headings = re.findall(r"^(?!error)\w+", text.partition("\n\n")[2], re.MULTILINE)
        assert headings[0] in ("Verdict", "Time"), text
        assert max(map(len, text.partition("\nNext")[0].splitlines())) <= 80, text


def test_the_verdict_says_that_warnings_follow(aieprof, tmp_path):
    trace = write_capture(tmp_path / "trace.txt")
    trace.write_text("".join(trace.read_text().splitlines(keepends=True)[:-8]))
    text = aieprof("report", trace, "--slots", KERNEL_SLOTS).stdout
    assert re.search(r"^Verdict: \w+ \(with 1 warning below\)$", text, re.MULTILINE)
    assert text.index("warning: No Stop frame") < text.index("\nCalls")
