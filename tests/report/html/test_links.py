"""The ways from a verdict to what it names, and the graph."""

from playwright.sync_api import expect

from aieprof.model.designs.catalog import design_path
from tests.report.html.pages import PHONE


def test_a_figure_says_what_it_is_of_and_leads_to_itself(visit, report_of):
    page = visit(report_of("balanced"))
    expect(page.locator(".verdict .scope")).to_have_text("In the steady state:")
    link = page.locator(".verdict .evidence button", has_text="busiest transfer, gr.in")
    expect(link).to_contain_text("76.2%")
    link.click()
    panel = page.locator("#tile")
    expect(panel.locator("h2")).to_have_text("Connection samples")
    expect(panel.locator(".cited")).to_have_text("load 76.2%")
    # The whole capture's figure is lower, and says that it is another.
    expect(panel.locator("h3", has_text="Ports").locator("+ p")).to_contain_text("whole capture")


def test_a_narrow_port_is_one_story_and_is_marked_alone(visit, report_of):
    page = visit(report_of("narrow-port"))
    expect(page.locator(".verdict .evidence b").first).to_have_text("100.0%")
    marked = page.locator(".box.limiting").evaluate_all("all => all.map((b) => b.dataset.name)")
    assert marked == ["gr.in"]


def test_a_connection_can_be_found_by_its_name(visit, report_of):
    page = visit(report_of("single-buffer"))
    expect(page.locator(".verdict .subject")).to_have_text("filtered")
    expect(page.locator(".box.limiting text").first).to_have_text("filtered")
    expect(page.locator("#ports tbody")).to_contain_text("samples")
    page.fill("#graph-search", "spectrum")
    expect(page.locator(".box.found")).to_have_attribute("data-name", "spectrum")
    page.click(".verdict >> text=Open filtered")
    expect(page.locator("#tile")).to_contain_text("From gr.fir to gr.fft")


def test_the_timeline_opens_on_one_iteration_of_both_that_take_turns(visit, report_of):
    page = visit(report_of("single-buffer"))
    for _ in range(12):
        page.click("#zoom-in")
    page.click(".verdict >> text=See it on the timeline")
    expect(page.locator("#row-search")).to_have_value("24,1 24,2")
    box = page.locator("#canvas").bounding_box()
    for x in (box["width"] / 5 + 1, box["width"] - 13):
        page.locator("#canvas").click(position={"x": x, "y": 5})
    cycles = page.inner_text("#markers b").split()[0].replace(",", "")
    assert 2421 < int(cycles) < 1.3 * 2421


def test_the_graph_stays_where_it_is(visit, report_of):
    page = visit(report_of("normalization-v4"))
    port, node = page.locator("#graph-port"), page.locator(".box[data-name='gr.k5']")
    for _ in range(2):
        page.click("#graph-in")
    node.evaluate("node => node.scrollIntoView({ block: 'center', inline: 'start' })")
    before = node.bounding_box()
    assert port.evaluate("port => port.scrollLeft") > 0
    x, y = before["x"] + 20, before["y"] + 10

    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=3)
    page.mouse.up()
    expect(page.locator("#tile")).to_be_hidden()
    dragged = node.bounding_box()
    assert round(dragged["x"] - before["x"]) == 60

    page.mouse.click(x + 60, y)
    expect(page.locator("#tile")).to_contain_text("gr.k5")
    after = node.bounding_box()
    assert max(abs(after[axis] - dragged[axis]) for axis in "xy") <= 3


def test_a_deadlocked_runs_ports_have_stopped(visit, run_of, html_of, aieprof, tmp_path):
    hung = run_of("stream-deadlock")
    design = design_path("stream-deadlock").read_text().replace("depth = 0", "depth = 32")
    (tmp_path / "design.toml").write_text(design)
    aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "cured")
    page = visit(html_of("diff", tmp_path / "cured", hung), PHONE)
    for port in ("gr.in", "gr.dataout"):
        outcome = page.locator("tr", has_text=f") {port}").locator(".badge")
        expect(outcome).to_have_text("stopped")
        box = outcome.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]
