"""Sizes the HTML report, and times it in Chromium, for 400 tiles and 5 million spans.

    python -m benchmarks.html_report

Spans have random lengths and gaps, so they compress worse than a real design's do. A redraw is
timed from a key press to the pixels, on the page's thread, without a GPU.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

import aieprof
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.profile.traces import Slot, Trace
from aieprof.report.html.render import render_html
from benchmarks.measure import AIEPROF, show
from tests.support import CHROMIUM_FLAGS

EVENTS = ("INSTR_VECTOR", "MEMORY_STALL", "STREAM_STALL", "LOCK_STALL")
PORTS = ("PORT_RUNNING_0", "PORT_RUNNING_1")
CALLS = 250

REDRAWS = """async () => {
  const rows = document.getElementById("rows");
  const pen = document.getElementById("canvas").getContext("2d");
  const frame = () => new Promise(requestAnimationFrame);
  rows.scrollIntoView();
  const times = [];
  for (const key of "++++++++--------+-+-+-+-") {
    await frame();
    // The page draws in a frame callback, so these two enclose it.
    let began;
    requestAnimationFrame(() => (began = performance.now()));
    rows.scrollTop += rows.clientHeight;
    rows.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await frame();
    pen.getImageData(0, 0, 1, 1);
    times.push(performance.now() - began);
  }
  return times;
}"""


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        subprocess.run([*AIEPROF, "demo", "-o", folder / "demo"], check=True, capture_output=True)
        demo = render_html(aieprof.analyze(aieprof.load(folder / "demo")), "demo")
        show("demo: file", len(demo.encode()) / 1e3, "KB", at_most=300)
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        for tiles, spans in ((400, 5_000_000), (400, 20_000_000), (1, 5_000_000)):
            print(f"{tiles} tiles, {spans:,} spans")
            time_report(browser, random_profile(tiles, spans), folder / "report.html")


def random_profile(tiles: int, spans: int) -> Profile:
    random = np.random.default_rng(1)
    names = ("INSTR_EVENT_0", "INSTR_EVENT_1", *EVENTS, *PORTS)
    slots = tuple(Slot(number, event) for number, event in enumerate(names))
    count = -(-(spans // tiles - 2 * CALLS) // len(names[2:]))
    traces = []
    for index in range(tiles):
        edges = random.integers(1, 200, (len(names[2:]), 2 * count)).cumsum(axis=1)
        period = int(edges.max()) // CALLS + 1
        starts = period * np.arange(CALLS)
        ends = starts + random.integers(period // 2, period - 1, CALLS)
        marks = [(starts, starts + 1), (ends, ends + 1)]
        runs = EventRuns.from_spans([*marks, *((each[::2], each[1::2]) for each in edges)])
        tile = Tile(index // 8, 1 + index % 8)
        traces.append(Trace(tile, Module.CORE, slots, runs, 0, period * CALLS))
    return Profile(Source.MODEL, Generation.AIE, Clock(1250, "the benchmark"), traces=tuple(traces))


def time_report(browser: Browser, profile: Profile, path: Path) -> None:
    analysis = aieprof.analyze(profile)
    began = time.process_time()
    path.write_text(render_html(analysis, "run"), "utf-8")
    show("  written in", time.process_time() - began, "s")
    show("  file", path.stat().st_size / 1e6, "MB", at_most=20)
    openings, redraws = [], []
    for _ in range(3):
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        began = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#rows[aria-busy=false]")
        openings.append(time.perf_counter() - began)
        redraws.append(page.evaluate(REDRAWS))
        page.close()
    # Other load only ever adds time, so each step counts at its best.
    best = [min(step) for step in zip(*redraws, strict=True)]
    show("  opens in", min(openings), "s", at_most=3)
    show("  redraw, median", statistics.median(best), "ms")
    show("  redraw, slowest", max(best), "ms", at_most=50)


if __name__ == "__main__":
    main()
