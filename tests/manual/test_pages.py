import re
import shlex
from pathlib import Path

import click
import pytest

from aieprof.cli.main import cli
from tests.compatibility import surface
from tests.manual import tables

ROOT = tables.DOCS.parent
PAGES = [*ROOT.glob("*.md"), *sorted(tables.DOCS.glob("*.md"))]
COMMANDS = cli.list_commands(None)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page):
    """Each fenced block's language and text."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands_in(text):
    lines = map(str.strip, text.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("aieprof ")]


def assert_parses(words):
    command = cli.get_command(None, words[0])
    command.make_parser(click.Context(command)).parse_args(words[1:])


@pytest.mark.parametrize("name", ["tutorial", "run-the-model"])
def test_a_page_can_be_followed(aieprof, name):
    design, output = Path("design.toml"), ""
    design.write_text(blocks(tables.DOCS / "design-file.md")[0][1])
    for language, text in blocks(tables.DOCS / f"{name}.md"):
        if language == "toml":
            design.write_text(text)
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            assert old in design.read_text()
            design.write_text(design.read_text().replace(old, new))
        elif language == "sh":
            results = [aieprof(*words) for words in commands_in(text)]
            assert [result.exit_code for result in results] == [0] * len(results), text
            output = "".join(result.stdout for result in results)
        elif language == "text":
            assert " ".join(text.split()) in " ".join(output.split())


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("python", "data_shuffle (24, 1) 7 329"),
        ("event-api", "bandwidth: 0.5"),
    ],
)
def test_a_pages_python_runs(aieprof, capsys, name, printed):
    aieprof("demo", "-o", "run")
    code = "".join(text for kind, text in blocks(tables.DOCS / f"{name}.md") if kind == "python")
    exec(code, {})
    assert printed in capsys.readouterr().out


@each_page
def test_commands_use_options_that_exist(page):
    for language, text in blocks(page):
        for words in commands_in(text) if language == "sh" else ():
            assert_parses(words)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(aieprof, name):
    text = aieprof(name, "--help").stdout
    assert f"aieprof {name}" in text.partition("Example")[2]
    for words in commands_in(text.partition("Example")[2].partition("Options:")[0]):
        assert_parses(words)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@each_page
def test_tables_from_the_code_are_current(page):
    assert page.read_text() == tables.renewed(page.read_text()), tables.__doc__


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in tables.DOCS.glob("*.md") if page.name not in readme] == []


def test_every_json_member_is_documented():
    pages = (tables.DOCS / f"{name}.md" for name in ("json", "kernels", "estimate"))
    documented = set(re.findall(r"`(\w+)`", "".join(page.read_text() for page in pages)))
    documented |= {f"inclusive_{name}" for name in documented} | {"rest"}
    members = [line for line in surface.pinned() if line.startswith("json ")]
    assert sorted(line for line in members if re.split("[ .]", line)[-1] not in documented) == []
