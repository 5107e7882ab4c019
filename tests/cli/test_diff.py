import json

import pytest

from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.packets import Unit
from tests.captures import KERNEL_SLOTS, json_report, kernel_runs, write_capture

SLOTS = ("--slots", KERNEL_SLOTS)


def capture(folder, name, column=1, **timing):
    units = [Unit(Tile(column, 2), Module.CORE, 0, 1)]
    return write_capture(folder / name, kernel_runs(**timing), units, end=9000)


def saved(folder, name, period=1000, verdict=None, ports=(), **kernels):
    """A report with only the members that the first schema promises, plus kernel names."""
    places = {kernel: {"column": column, "row": 1} for column, kernel in enumerate(kernels)}
    document = {
        "schema": 1,
        "source": "hardware",
        "generation": "aie",
        "clock_mhz": 1250,
        "notices": [],
        "period_cycles": period,
        "verdict": verdict and {"kind": verdict, "subject": None},
        "ports": [{"name": port, "steady_mb_per_s": rate} for port, rate in dict(ports).items()],
        "tiles": [{**places[kernel], "kernels": [kernel], "shares": {}} for kernel in kernels],
        "functions": [
            {**places[k], "name": f, "kernel": k, "calls": 9, "median": cycles, "stdev": 4}
            for k, (f, cycles) in kernels.items()
        ],
    }
    (folder / name).write_text(json.dumps(document))
    return folder / name


def changes(aieprof, *arguments):
    result = aieprof("diff", *arguments, "--format", "json")
    return {change["name"]: change for change in json.loads(result.stdout)["changes"]}


def test_a_slower_kernel_fails_the_gate_although_it_moved(aieprof, tmp_path):
    before, after = capture(tmp_path, "a.txt"), capture(tmp_path, "b.txt", column=3, length=110)
    result = aieprof("diff", before, after, *SLOTS, "--fail-over", 5)
    assert result.exit_code == 1
    assert "event0..event1 is 10.0% slower" in result.stdout
    assert aieprof("diff", before, after, *SLOTS, "--fail-over", "10%").exit_code == 0
    assert aieprof("diff", after, before, *SLOTS, "--fail-over", 5).exit_code == 0
    assert aieprof("diff", before, after, *SLOTS).exit_code == 0


def test_a_saved_report_compares_like_its_run(aieprof, tmp_path):
    before, after = capture(tmp_path, "a.txt"), capture(tmp_path, "b.txt", period=600)
    stored = tmp_path / "a.json"
    stored.write_text(json.dumps(json_report(aieprof, before, *SLOTS), indent=1, sort_keys=True))
    found = changes(aieprof, stored, after, *SLOTS)
    assert found == changes(aieprof, before, after, *SLOTS)
    assert (found["period"]["change"], found["period"]["outcome"]) == (pytest.approx(0.2), "slower")
    assert found["event0..event1"]["outcome"] == "same"


def test_instances_of_one_function_are_told_apart_by_name(aieprof, tmp_path):
    before = saved(tmp_path, "a.json", long=("fir", 900), short=("fir", 100), gone=("old", 5))
    after = saved(tmp_path, "b.json", short=("fir", 150), long=("fir", 903))
    found = changes(aieprof, before, after)
    assert (found["short"]["change"], found["long"]["outcome"]) == (0.5, "within spread")
    assert found["short"]["place_before"] != found["short"]["place_after"]
    assert "a.json: gone" in " ".join(aieprof("diff", before, after).stdout.split())


def test_runs_with_nothing_in_common_are_an_error(aieprof, tmp_path):
    before, after = saved(tmp_path, "a.json", a=("fir", 9)), saved(tmp_path, "b.json", b=("fft", 9))
    result = aieprof("diff", before, after, "--fail-over", 5)
    assert result.exit_code == 2
    assert "in common" in result.stderr


def test_without_a_period_the_gate_judges_port_rates(aieprof, tmp_path):
    before = saved(tmp_path, "a.json", None, ports={"out": 1000})
    after = saved(tmp_path, "b.json", None, ports={"out": 800})
    assert "out is 25.0% slower" in aieprof("diff", before, after, "--fail-over", 5).stdout


def test_a_deadlock_fails_the_gate(aieprof, tmp_path):
    before, after = (
        saved(tmp_path, "a.json", a=("fir", 9)),
        saved(tmp_path, "b.json", None, "deadlock"),
    )
    assert aieprof("diff", before, after, "--fail-over", 50).exit_code == 1


def test_names_stay_text_in_markdown(aieprof, tmp_path):
    path = saved(tmp_path, "a.json", **{"<img src=x>|[a](b)": ("f", 9)})
    text = aieprof("diff", path, path, "--format", "markdown").stdout
    assert r"| \<img src=x\>\|\[a\](b) | 9 | 9 | +0.0% | 4 | same |" in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema": 1', '"schema": 2', "Upgrade aieprof"),
        ('"tiles"', '"tyles"', "'tiles' is missing"),
        ('"median": 9', '"median": "nine"', "wrong type"),
        ('"median": 9', '"median": NaN', "wrong type"),
        ("]}", "", "not JSON"),
    ],
)
def test_a_damaged_report_is_refused(aieprof, tmp_path, old, new, message):
    path = saved(tmp_path, "a.json", a=("fir", 9))
    path.write_text(path.read_text().replace(old, new))
    result = aieprof("diff", path, path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_saved_report_is_not_taken_for_a_capture(aieprof, tmp_path):
    result = aieprof("report", saved(tmp_path, "old.json", k=("fir", 100)))
    assert result.exit_code == 2
    assert "saved report" in result.stderr


def test_a_damaged_report_is_refused_as_a_report(aieprof, tmp_path):
    (tmp_path / "new.json").write_text("// edited\n{}")
    result = aieprof("diff", saved(tmp_path, "old.json", k=("fir", 100)), tmp_path / "new.json")
    assert result.exit_code == 2
    assert "new.json:1: it is not JSON" in result.stderr


@pytest.mark.parametrize(("period", "status"), [(None, 1), (1000, 0)])
def test_unfinished_cores_fail_the_gate_without_a_period(aieprof, tmp_path, period, status):
    before = saved(tmp_path, "a.json", a=("fir", 9))
    after = saved(tmp_path, "b.json", period, a=("fir", 9))
    notice = {"severity": "warning", "code": "cores-unfinished", "message": "It was waiting."}
    after.write_text(json.dumps(json.loads(after.read_text()) | {"notices": [notice]}))
    assert aieprof("diff", before, after, "--fail-over", 5).exit_code == status
