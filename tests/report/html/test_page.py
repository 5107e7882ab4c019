import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import aieprof as api
from aieprof.report.html.names import abbreviations
from tests.captures import KERNEL_SLOTS, write_capture
from tests.report.html.pages import READY

HOSTILE = "</script><img src=x onerror=alert(1)>"
CONTROLS = """() => ({
  chosen: document.querySelector("#measure").selectedOptions[0].textContent,
  tile: document.querySelector("#grid [data-tile='24,1']").title,
  filter: document.querySelector("#counters input").value,
  rows: document.querySelectorAll("#counters tbody tr").length,
  theme: document.documentElement.dataset.theme,
})"""


@pytest.fixture
def demo(visit, report_of):
    return visit(report_of("peak-detect"))


def test_a_tile_can_be_read(demo):
    expect(demo.locator(".verdict h2")).to_have_text("Limited by computation: mygraph.d_s")
    demo.click("#grid [data-tile='24,1']")
    expect(demo.locator("#tile")).to_contain_text("2,303 cycles in 7 calls")
    demo.click("#tile >> text=Close")
    expect(demo.locator("#tile")).to_be_hidden()


def test_functions_sort_with_the_compilers_code_last_and_lead_to_their_slowest_call(demo):
    table = demo.locator("#functions .table").first
    longest_first = ["data_shuffle", "peak_detect", "upscale"]
    for order in (longest_first, longest_first[::-1]):
        table.locator("th button", has_text="max").click()
        names = table.locator("tbody tr").evaluate_all(
            "rows => rows.map((row) => row.firstChild.firstChild.textContent)"
        )
        assert names[:3] == order
    table.locator("tr", has_text="upscale").get_by_text("show").click()
    expect(demo.locator("#markers b")).to_have_text("220 cycles, 176 ns")


def test_not_measured_differs_from_zero(demo):
    demo.select_option(
        "#measure", label=demo.locator("option", has_text="cascade").first.inner_text()
    )
    expect(demo.locator("#grid [data-tile='24,1']")).to_have_class(re.compile(r"\bmeasured"))
    expect(demo.locator("#grid [data-tile='24,1'] b")).to_have_text("0.0%")
    expect(demo.locator("#grid [data-tile='24,0']")).to_have_class(re.compile("unmeasured"))


def test_the_map_spreads_close_values_and_knows_idle_cores(visit, html_of, corpus):
    page = visit(html_of("report", corpus / "aiesim/heterosvd-128core-2023.2"))
    heats = page.locator(".tile.measured").evaluate_all(
        "tiles => tiles.map((tile) => parseFloat(tile.style.getPropertyValue('--heat')))"
    )
    assert max(heats) == 100
    assert sorted(heats)[len(heats) // 2] < 60
    idle = page.locator(".tile.idle").first
    expect(idle).not_to_have_class(re.compile("unmeasured"))
    idle.click()
    expect(page.locator("#tile")).to_contain_text("Its core was idle")


def test_a_latency_shows_where_it_ends(visit, html_of, corpus):
    page = visit(html_of("report", corpus / "xrt-written/vek280-2024.2"))
    page.select_option("#measure", label="latency_cycles")
    end = page.locator("#grid [data-tile='13,0']")
    expect(end.locator("b")).to_have_text("1,846")
    end.click()
    expect(page.locator("#tile")).to_contain_text("latency from (10, 0) to here 1,846 cycles")


def test_the_page_shows_what_the_controls_say_after_back_and_reload(visit_in_each, report_of):
    other = report_of("stream-deadlock")
    page = visit_in_each(report_of("peak-detect"))
    at_first = page.evaluate(CONTROLS)
    page.evaluate("""() => {
      const [select, filter] = document.querySelectorAll("#measure, #counters input");
      select.selectedIndex = 3;
      select.dispatchEvent(new Event("change"));
      filter.value = "lock_stall_cycles";
      filter.dispatchEvent(new Event("input"));
      document.querySelector("#theme").click();
    }""")
    chosen = page.evaluate(CONTROLS)
    assert chosen["chosen"] in chosen["tile"]
    assert all(chosen[key] != at_first[key] for key in chosen)
    page.goto(other.as_uri())
    page.go_back()
    page.evaluate(READY)
    assert page.evaluate(CONTROLS) == chosen
    page.reload()
    page.evaluate(READY)
    assert page.evaluate(CONTROLS) == chosen


def test_paper_is_light_in_either_theme(demo):
    colours = """() => {
      const { color, backgroundColor } = getComputedStyle(document.querySelector(".card"));
      return [color, backgroundColor];
    }"""
    light = demo.evaluate(colours)
    demo.get_by_role("button", name="Dark").click()
    assert demo.evaluate(colours) != light
    demo.emulate_media(media="print")
    assert demo.evaluate(colours) == light
    corner = "canvas => [...canvas.getContext('2d').getImageData(1, 1, 1, 1).data]"
    assert demo.locator("#printed-rows canvas").first.evaluate(corner) == [255] * 4


def test_a_charts_axis_is_a_scale(demo):
    ticks = demo.locator("#charts .ticks").first.locator("span").all_inner_texts()
    top, middle, bottom = (float(tick.replace(",", "")) for tick in ticks)
    assert (middle, bottom) == (top / 2, 0)


def test_views_without_data_are_left_out(visit, html_of, tmp_path):
    trace = write_capture(tmp_path / "trace.txt")
    page = visit(html_of("report", trace, "--slots", KERNEL_SLOTS))
    expect(page.locator("h1")).to_have_text(str(trace))
    shown = page.locator("main > section").evaluate_all("all => all.map(each => each.id)")
    assert {"timeline", "functions"} <= set(shown)
    assert not {"graph", "counters", "waits", "wall", "kernels", "roofline"} & set(shown)


def test_an_option_is_formatted(visit, html_of, tmp_path):
    page = visit(html_of("report", write_capture(tmp_path / "trace.txt")))
    expect(page.locator("code.option", has_text="--design").first).to_be_attached()


def test_names_stay_text(visit, run_of, html_of, tmp_path):
    run = shutil.copytree(run_of("peak-detect"), tmp_path / "<img src=x onerror=alert(2)>")
    manifest = run / "aieprof-run.json"
    names = re.sub("data_shuffle|d_s", json.dumps(HOSTILE)[1:-1], manifest.read_text())
    manifest.write_text(names)
    page = visit(html_of("report", run))
    page.click("#grid [data-tile='24,1']")
    expect(page.locator("#tile")).to_contain_text(HOSTILE)
    assert page.locator("img").count() == 0
    page = visit(html_of("diff", run, run))
    expect(page.locator("main")).to_contain_text(HOSTILE)
    assert page.locator("img").count() == 0
    assert "<img" not in api.load(run)._repr_html_()


@pytest.mark.parametrize("length", [16, 26])
def test_long_names_are_cut_where_they_are_alike(length):
    sizes = ("8", "16", "32", "16, 1", "16, 2")
    names = [f"xf::dsp::aie::fir::kernel<cint16, {size}, taps, round_floor>::run" for size in sizes]
    short = abbreviations([*names, "fft"], length)
    assert short["fft"] == "fft"
    assert len(set(short.values())) == len(short)
    assert max(map(len, short.values())) <= length
    assert "32" in short[names[2]]


def test_the_demos_file_is_small_and_a_profile_sums_itself_up(run_of, report_of):
    assert report_of("peak-detect").stat().st_size < 300_000
    summary = api.load(run_of("peak-detect"))._repr_html_()
    assert "2,303" in summary
    assert "TIMING MODEL" in summary
