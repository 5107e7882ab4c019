"""One Chromium and one Firefox for all tests. Neither leaves the local files."""

import shutil
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.report.html.firefox import firefox_page
from tests.report.html.pages import DESKTOP, READY, TUTORIAL
from tests.support import CHROMIUM_FLAGS, skip_outside_ci


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or skip_outside_ci(f"there is no {names[0]} on PATH")


@pytest.fixture(scope="session")
def chromium():
    executable = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        page = browser.new_page(offline=True)
        page.set_default_timeout(20_000)
        page.trouble = trouble = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))
        yield page
        browser.close()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with firefox_page(
        program("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")
    ) as page:
        yield page


def visitor(page):
    def opened(path, viewport=DESKTOP):
        page.set_viewport_size(viewport)
        page.goto(path.as_uri())
        page.evaluate(READY)
        return page

    page.trouble.clear()
    yield opened
    assert page.trouble == []


@pytest.fixture
def visit(chromium):
    """Opens a page in Chromium. The test fails on a console message, a dialog or a request."""
    chromium.emulate_media(media="null", color_scheme="light")
    yield from visitor(chromium)


@pytest.fixture
def visit_in_firefox(firefox):
    yield from visitor(firefox)


@pytest.fixture(params=["visit", "visit_in_firefox"], ids=["chromium", "firefox"])
def visit_in_each(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def pdftotext():
    return program("pdftotext")


@pytest.fixture(scope="session")
def run_of(aieprof, tmp_path_factory):
    """The folder of a run on the model, of a packaged design or of a step of the tutorial."""

    @cache
    def folder(name):
        design, parent = name, tmp_path_factory.mktemp("run")
        if name in TUTORIAL:
            design = parent / "design.toml"
            design.write_text(TUTORIAL[name])
        aieprof("run", design, "-o", parent / name)
        return parent / name

    return folder


@pytest.fixture(scope="session")
def html_of(aieprof, tmp_path_factory):
    """The page that a command writes."""

    @cache
    def page(*arguments):
        path = tmp_path_factory.mktemp("page") / "page.html"
        result = aieprof(*arguments, "-o", path)
        assert result.exit_code == 0, result.stderr
        return path

    return page


@pytest.fixture(scope="session")
def report_of(run_of, html_of):
    return lambda name: html_of("report", run_of(name))
