import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.metrics.derive import counter_figures
from aieprof.formats.counters import rows
from tests.formats.counters.csv_files import codes, header, message, polls, read

WRAP = 1 << 32
HEAD = header(1, core=["3,0,heat_map"], interface=["3,0,output_throughputs"])
ROWS = polls(
    (3, 0, 28, 128, [0, 1_000_000, 2_000_000, 3_000_000]),
    (3, 0, 22, 128, [0, 250_000, 500_000, 750_000]),
    (3, 0, 2075, 257, [0, 1_500, 3_000, 4_500]),
)
TOTALS = [3_000_000, 750_000, 4_500]


def totals(profile):
    return [counter.total for counter in profile.counters]


def one_counter(tmp_path, values, **times):
    return read(tmp_path, header(1) + polls((3, 0, 28, 128, values), **times))


@given(st.lists(st.integers(0, WRAP - 1), min_size=1, max_size=12), st.integers(0, WRAP - 1))
def test_any_counts_unwrap_when_samples_are_under_2_to_the_32_apart(tmp_path, steps, first):
    values, timers = [first], [1]
    for step in steps:
        values.append(values[-1] + step)
        timers.append(timers[-1] + max(step, 1))
    profile = one_counter(tmp_path, [value % WRAP for value in values], timers=timers)
    assert profile.counters[0].values.tolist() == values
    assert set(codes(profile)) <= {"all-zero", "clocks-differ"}


def test_samples_too_far_apart_warn(tmp_path):
    timers = [1 + poll * 5_000_000_000 for poll in range(4)]
    profile = one_counter(tmp_path, [0, 5, 9, 12], timers=timers, host_ms=[0, 5e3, 10e3, 15e3])
    assert codes(profile) == ["unsafe-interval"]
    assert profile.counters[0].elapsed_cycles == 15_000_000_000


@pytest.mark.parametrize("poll", range(4))
def test_a_timer_reading_2_to_the_32_too_large_is_corrected(tmp_path, poll):
    true = [WRAP - 2 + (each - poll) * 1_000_000 for each in range(4)]
    timers = [time + WRAP * (each == poll) for each, time in enumerate(true)]
    profile = one_counter(tmp_path, [0, 5, 9, 12], timers=timers)
    assert profile.counters[0].timer.tolist() == true
    assert codes(profile) == ["timer-glitch"]


def test_a_timer_reset_is_bridged_by_the_hosts_time(tmp_path):
    profile = one_counter(tmp_path, [0, 5, 9, 12], timers=[9_000_000, 10_000_000, 500, 1_000_500])
    assert profile.counters[0].elapsed_cycles == 3_000_000
    assert codes(profile) == ["timer-reset"]


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([0, 900, 1800, 100, 300], 2100),
        ([0, 900, 18, 2700, 3600], 3600),
        ([0, 900, 99_999_999, 2700, 3600], 3600),
        ([0, 900, 1800, 0, 0], 1800),
    ],
    ids=["reset", "too low once", "too high once", "cleared"],
)
def test_a_fall_that_no_wrap_explains_does_not_add_2_to_the_32(tmp_path, values, total):
    profile = one_counter(tmp_path, values)
    assert (totals(profile), codes(profile)) == ([total], ["counter-reset"])


def test_all_zero_is_explained(tmp_path):
    assert "after the run" in message(one_counter(tmp_path, [0, 0, 0]), "all-zero")


def test_no_exceptions_at_all_is_no_cause_for_a_warning(tmp_path):
    (notice,) = read(tmp_path, header(1) + polls((3, 0, 50, 128, [0, 0]))).notices
    assert (notice.code, notice.severity) == ("all-zero", "info")


def test_columns_are_found_by_name(tmp_path):
    table = (
        "value,timer,start,row,column,timestamp\n0,10,28,0,3,inf\n7,30,28,0,3,2\n9,50,28,0,3,3\n"
    )
    (counter,) = read(tmp_path, "Hardware generation: 1\n" + table).counters
    assert (counter.tile, counter.total, counter.elapsed_cycles) == ((3, 1), 9, 40)


@pytest.mark.parametrize("block", [1 << 20, 70])
def test_a_file_cut_anywhere_in_a_row_keeps_its_whole_rows(tmp_path, monkeypatch, block):
    monkeypatch.setattr(rows, "_BLOCK_CHARACTERS", block)
    text = HEAD + ROWS
    for lost in range(2, len(ROWS.splitlines()[-1]) + 1):
        profile = read(tmp_path, text[:-lost])
        assert totals(profile) == [3_000_000, 750_000, 3_000]
        assert f"line {text.count(chr(10))}" in message(profile, "truncated-row")
    assert "truncated-row" not in codes(read(tmp_path, text[:-1]))


def test_a_cut_between_two_counters_of_a_core_does_not_skew_their_ratio(tmp_path):
    profile = read(tmp_path, HEAD + "".join(ROWS.splitlines(keepends=True)[:-2]))
    metrics = {each.name: each.value for each in counter_figures(profile).metrics}
    assert metrics["active_utilisation"] == 0.75


@pytest.mark.parametrize(
    "junk", ["\0\0\0", "1.5,3,0,28", "1.5,3,0,28,28,0,-4,9,128,", "1.5,3,0,28,28,0,4,9,12,"]
)
def test_a_damaged_row_is_left_out(tmp_path, junk):
    lines = ROWS.splitlines(keepends=True)
    profile = read(tmp_path, HEAD + "".join([*lines[:4], junk + "\n", *lines[4:]]))
    assert totals(profile) == TOTALS
    assert "1 damaged row" in message(profile, "damaged-rows")


def spreadsheet(text, delimiter=",", cell=str):
    table = [line.rstrip(",").split(",") for line in text.splitlines()]
    return "\r\n".join(delimiter.join(map(cell, row + [""] * (9 - len(row)))) for row in table)


def grouped(cell):
    return f'"{int(cell):,}"' if cell.isdigit() else cell


def german(cell):
    return f"{int(cell):,}".replace(",", ".") if cell.isdigit() else cell.replace(".", ",")


@pytest.mark.parametrize(
    "save",
    [
        spreadsheet,
        lambda text: spreadsheet(text, ";", german),
        lambda text: spreadsheet(text, "\t"),
        lambda text: spreadsheet(text, cell='"{}"'.format),
        lambda text: spreadsheet(text, cell=grouped),
        lambda text: "\ufeffMy run\n\n" + text.upper().replace("\n", "\n\n"),
        lambda text: text.replace(",", ", ") + ",,,,\n",
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",3000000,", ",3.000000E+06,").replace(",4500,", ",4500.0,"),
    ],
)
def test_a_file_saved_again_reads_the_same(tmp_path, save):
    clean, saved = read(tmp_path, HEAD + ROWS), read(tmp_path, save(HEAD + ROWS))
    assert totals(saved) == TOTALS
    assert (saved.notices, saved.clock) == (clean.notices, clean.clock)
    assert counter_figures(saved) == counter_figures(clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + ROWS.replace(",3005000,", ",3.005E+06,"), r":27: the timer 3.005E\+06 has lost"),
        (HEAD + ROWS + HEAD + ROWS, "more than one run"),
        (HEAD + "".join(sorted(ROWS.splitlines(True), key=lambda r: r[8:12])), "were sorted"),
        (HEAD.replace("value,", "") + ROWS, "'value' is missing"),
        (HEAD[:90], "no line of column names"),
        (HEAD + "a,b\nc,d\ne,f\n", "most of its rows"),
        ("", "empty"),
    ],
    ids=["digits", "joined", "sorted", "column", "cut header", "words", "empty"],
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    profile = read(tmp_path, text)
    assert not profile.counters
    assert re.search(cause, message(profile, "unreadable-file"))


EDITS = st.tuples(
    st.integers(0, len(HEAD + ROWS)),
    st.integers(0, 12),
    st.text('0123456789,.-E"\n x', max_size=22) | st.sampled_from(["nan", "inf", "9" * 19]),
)


@given(st.lists(EDITS, max_size=4))
def test_no_edit_gives_a_traceback_or_a_falling_count(tmp_path, edits):
    text = HEAD + ROWS
    for position, removed, inserted in edits:
        text = text[:position] + inserted + text[position + removed :]
    profile = read(tmp_path, text)
    assert profile.counters or profile.notices
    for counter in profile.counters:
        assert (counter.values[1:] >= counter.values[:-1]).all()
    assert all((each.value or 0) >= 0 for each in counter_figures(profile).metrics)


def test_a_damaged_first_row_does_not_hide_a_dropped_counter(tmp_path):
    text = polls(*((3, 0, event, 128, [0, 1, 2, 3]) for event in (28, 22, 37)))
    profile = read(tmp_path, header(1, core=["3,0,heat_map"]) + text.replace("0.5", "n/a", 1))
    assert [each.dropped for each in profile.counters][-1] == ("GROUP_CORE_PROGRAM_FLOW",)


def test_timestamps_with_spaces_between_thousands(tmp_path):
    host_ms = [f'"1\u00a0{poll:03},5"' for poll in range(4)]
    profile = one_counter(tmp_path, [0, 5, 9, 12], host_ms=host_ms)
    assert (totals(profile), codes(profile)) == ([12], [])
