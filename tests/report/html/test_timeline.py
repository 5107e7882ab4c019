from dataclasses import replace

import pytest
from playwright.sync_api import expect

from aieprof.arch.generations import Tile
from tests.captures import pulses, trace_of
from tests.report.html.pages import MARGIN, ROW, RULER, page_of

# The share of one row's box, between two fractions of the width, that its colour fills.
INK = """async ([line, from, to, name]) => {
  await new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)));
  const canvas = document.querySelector("#canvas");
  const [left, width] = [canvas.width / 5, (canvas.width * 4) / 5 - 12];
  const box = [left + from * width, 28 + 22 * line + 3, (to - from) * width, 16];
  const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  pen.drawImage(canvas, 0, 0);
  const { data } = pen.getImageData(...box.map(Math.round));
  const colour = getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const full = 255 - parseInt(colour.slice(1, 3), 16);
  const reds = data.filter((_, index) => index % 4 === 0);
  return reds.reduce((sum, red) => sum + (255 - red) / full, 0) / reds.length;
}"""


def click_at(page, share, line=1):
    """Clicks a row of the timeline at this share of the time in view."""
    canvas = page.locator("#canvas")
    width = canvas.bounding_box()["width"]
    x = width / 5 + share * (width * 4 / 5 - MARGIN)
    canvas.click(position={"x": x, "y": RULER + (line + 0.5) * ROW})


def test_a_call_can_be_measured_with_the_mouse(visit, report_of):
    page = visit(report_of("peak-detect"))
    page.fill("#row-search", "data_shuffle")
    page.click("#zoom-iteration")
    # The view is one period of 373 cycles with a margin, and the clicks miss the edges a little.
    for cycle in (1, 328):
        click_at(page, (0.12 + cycle / 373) / 1.24)
    expect(page.locator("#markers b")).to_have_text("329 cycles, 263.2 ns")
    expect(page.locator("#lost")).to_be_hidden()


def test_a_call_can_be_measured_with_the_keyboard(visit, report_of):
    page = visit(report_of("peak-detect"))
    page.fill("#row-search", "data_shuffle")
    page.focus("#rows")
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#cursor")).to_be_visible()
    expect(page.locator("#cursor")).to_contain_text(
        "data_shuffle · (24, 1) mygraph.d_s · 329 cycles"
    )
    for key in ("Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#markers b")).to_have_text("329 cycles, 263.2 ns")
    page.keyboard.press("Escape")
    expect(page.locator("#markers")).to_contain_text("Click to place a marker")


@pytest.mark.parametrize("period", [100, 3000, 4500])
def test_density_is_drawn_as_density(visit_in_each, tmp_path, period):
    """The bursts fill a fifth of the trace, at any distance from far below a pixel to many."""
    bursts = [(start, start + 29 * period // 100) for start in range(0, 200_000, period)]
    page = visit_in_each(page_of(tmp_path, traces=(trace_of(1_000_000, INSTR_VECTOR=bursts),)))
    assert page.evaluate(INK, [1, 0, 0.2, "vector"]) == pytest.approx(0.29, abs=0.04)
    assert page.evaluate(INK, [1, 0.21, 1, "vector"]) < 0.01


def test_a_name_with_a_digit_finds_its_own_row(visit, tmp_path):
    traces = (
        trace_of(1000, Tile(1, 2), PERF_CNT_0=[(100, 110)], PERF_CNT_10=[(100, 120)]),
        trace_of(1000, Tile(3, 4), PERF_CNT_0=[(100, 130)], PERF_CNT_1=[(100, 140)]),
    )
    named = [
        replace(t, slots=tuple(replace(s, event=s.event.replace("_", " ")) for s in t.slots))
        for t in traces
    ]
    page = visit(page_of(tmp_path, traces=tuple(named)))
    for query, cycles in (("perf cnt 1", 40), ("cnt 10", 20), ("3,4 cnt 0", 30), ("(1, 2)", 10)):
        page.fill("#row-search", query)
        page.press("#row-search", "Enter")
        expect(page.locator("#markers b")).to_have_text(f"{cycles} cycles")
        page.click("#zoom-fit")


@pytest.mark.parametrize(
    ("gap", "words"), [((400, 600), "1 gap of 200 cycles"), ((500, 500), "1 gap of unknown length")]
)
def test_a_measurement_across_lost_events_says_so(visit, tmp_path, gap, words):
    trace = trace_of(1000, gaps=(gap,), LOCK_STALL=[(100, 200), (800, 900)])
    page = visit(page_of(tmp_path, traces=(trace,)))
    for share in (0.2, 0.8):
        click_at(page, share)
    expect(page.locator("#markers b")).to_have_text("600 cycles")
    expect(page.locator("#lost")).to_contain_text(words)
    for share in (0.1, 0.2):
        click_at(page, share)
    expect(page.locator("#markers b")).to_have_text("100 cycles")
    expect(page.locator("#lost")).to_be_hidden()


def test_the_call_in_which_a_core_stopped_is_open_ended(visit, report_of):
    page = visit(report_of("stream-deadlock"))
    page.fill("#row-search", "25,1")
    page.press("#row-search", "Enter")
    expect(page.locator("#cursor")).to_contain_text("It began at cycle 143, and had not returned")
    assert page.evaluate(INK, [2, 0.5, 0.9, "function"]) > 0.25


def test_a_call_that_the_range_cuts_is_open_ended(visit, run_of, html_of):
    page = visit(html_of("report", run_of("balanced"), "--from", 10_000, "--to", 10_100))
    page.fill("#row-search", "fft")
    page.press("#row-search", "Enter")
    words = "It began before cycle 10,000, and had not returned by cycle 10,100"
    expect(page.locator("#cursor")).to_contain_text(words)


def test_a_region_without_its_end_is_drawn_and_not_counted(visit, tmp_path):
    trace = trace_of(1000, INSTR_EVENT_0=pulses(100, 500), INSTR_EVENT_1=pulses(200))
    page = visit(page_of(tmp_path, traces=(trace,)))
    assert page.evaluate(INK, [1, 0.3, 0.45, "function"]) < 0.01
    assert page.evaluate(INK, [1, 0.7, 0.95, "function"]) > 0.25
    expect(page.locator("#functions tbody td.number").first).to_have_text("1")
