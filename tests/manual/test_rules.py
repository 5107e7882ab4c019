import re

from aieprof.analysis.verdict import decide
from tests.manual import tables


def test_the_page_on_the_verdict_has_a_list_as_long_as_each_list_of_rules():
    page = (tables.DOCS / "diagnosis.md").read_text()
    section = page.partition("## How it decides")[2].partition("\n## ")[0]
    items = [re.findall(r"^\d+\. ", part, re.MULTILINE) for part in section.split("\n\n")]
    rules = decide.RUN_RULES, decide.LOAD_RULES, decide.LAST_RULES
    assert [len(each) for each in items if each] == [len(each) for each in rules]
