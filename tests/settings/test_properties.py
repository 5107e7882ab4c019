import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aieprof.errors import AieprofError
from aieprof.formats.xrt_ini import parse_ini, read_ini
from aieprof.model.spec.layout import lay_out
from aieprof.notices import Severity
from aieprof.settings.checking import check_ini
from aieprof.settings.fixing import fix_ini
from aieprof.settings.keys import SECTIONS, SELECTOR_KEYS
from aieprof.settings.questions import Question, plan_question
from tests.model.random_graphs import random_spec

TARGETS = "all {4,0} {4,1} {9,3} {4,0}:{9,3} {9,3}:{4,0} {5,0} 4:1 6 7 6:7 {300,1} {0,0}:{255,7} "
TARGETS += "all:all g:all g:fir g:fft g:staging g:in g:out g h:all g:nothing g:in:g:out"
SETS = "heat_map stalls Stalls execution conflicts dma_locks s2mm_throughputs read_throughput "
SETS += "write_throughputs input_throughputs output_throughputs input_channels conflict_stats0 "
SETS += "packets start_to_bytes_transferred functions all_dma all_stalls input_ports off nothing"
TAILS = ["", "", "", ":0", ":1", ":0:1", ":9", ":4K", ":4kb", ":x", ";", " # why"]
OPTIONS = {
    "profile": ["interval_us = 10", "interval_us = -1", "interval_us = 9999999", "interval = 3"],
    "trace": ["start_type = time", "start_time = 1ms", "buffer_size = 8m", "start_type = soon"],
}

entries = st.builds("{}:{}{}".format, *map(st.sampled_from, (TARGETS.split(), SETS.split(), TAILS)))


@st.composite
def ini_texts(draw):
    lines = ["[Debug]"]
    for kind in SECTIONS:
        lines.append(f"aie_{kind} = {draw(st.sampled_from(['true', 'true', 'True', 'false']))}")
    for kind, section in SECTIONS.items():
        lines.append(f"[{draw(st.sampled_from([section, section, section.lower()]))}]")
        keys = [key.name for key in SELECTOR_KEYS if key.section == section]
        for key in draw(st.lists(st.sampled_from(keys), max_size=3)):
            lines.append(f"{key} = {'; '.join(draw(st.lists(entries, min_size=1, max_size=3)))}")
        lines += draw(st.lists(st.sampled_from(OPTIONS[kind]), max_size=1))
    return "\n".join(lines)


def errors(check):
    return [each for each in check.diagnostics if each.severity is Severity.ERROR]


def assert_fits(plan):
    for module in plan.modules:
        numbers = Counter(counter.number for counter in module.counters)
        assert all(uses == 1 for uses in numbers.values())
        assert set(numbers) <= set(range(plan.geometry.generation.traits.counters[module.module]))
        assert module.trace is None or len(module.trace.slots) <= 8


@pytest.mark.parametrize("seed", range(30))
def test_a_plan_passes_check_and_fits_the_counters(seed):
    design = lay_out(random_spec(seed)).design
    for question in Question:
        for each in plan_question(question, design).passes:
            check = check_ini(parse_ini(each.ini_text()), design)
            assert errors(check) == []
            assert check.selections or check.settings.recorders
            assert_fits(check.plan)


@settings(max_examples=300)
@given(text=ini_texts(), with_design=st.booleans())
def test_whatever_fix_writes_passes_check(design, text, with_design):
    design = design if with_design else None
    check = check_ini(parse_ini(fix_ini(parse_ini(text), design).text), design)
    assert errors(check) == []
    if check.plan:
        assert_fits(check.plan)


@given(text=ini_texts(), place=st.integers(0, 400), damage=st.text(max_size=6))
def test_damaged_text_is_checked_or_refused(design, text, place, damage):
    text = text[:place] + damage + text[place:]
    try:
        check = check_ini(parse_ini(text), design)
    except AieprofError as error:
        assert "xrt.ini" in str(error)
    else:
        assert all((each.place.line or 0) <= len(check.ini.lines) for each in check.diagnostics)


def some_of(**members):
    return st.fixed_dictionaries({}, optional=members)


odd_values = st.sampled_from([None, True, -1, 2.5, "", "x", [], [4], {}, 10**30])
json_entries = some_of(
    metric=st.sampled_from(SETS.split()) | odd_values,
    all_tiles=st.booleans(),
    col=st.sampled_from([4, 6]) | odd_values,
    row=st.sampled_from([0, 1]) | odd_values,
    start=st.just([4, 0]) | odd_values,
    end=st.just([9, 3]) | odd_values,
    graph=st.sampled_from(["g", "all"]) | odd_values,
    kernel=st.sampled_from(["fir", "all"]),
    port=st.sampled_from(["in", "all"]),
    buffer=st.just("all"),
    channels=st.just([0, 1]) | odd_values,
    bytes=st.just("4K") | odd_values,
)
modules = st.dictionaries(
    st.sampled_from(["aie", "aie_memory", "aie_tile", "memory_tile", "interface_tile", "core"]),
    st.lists(json_entries, max_size=2) | odd_values,
    max_size=2,
)
features = some_of(tiles=modules, graphs=modules, interval_us=st.just(50) | odd_values)


@settings(max_examples=150)
@given(document=some_of(aie_profile=features, aie_trace=features), named=st.booleans())
def test_json_settings_are_refused_or_fixed_into_a_sound_ini(design, tmp_path, document, named):
    (tmp_path / "xdp.json").write_text(json.dumps(document))
    (tmp_path / "xrt.ini").write_text("[Debug]\naie_profile=true\nprofile_settings=xdp.json\n")
    try:
        ini = read_ini(tmp_path / ("xrt.ini" if named else "xdp.json"))
    except AieprofError as error:
        assert "xdp.json" in str(error)
    else:
        check_ini(ini, design)
        (tmp_path / "fixed.ini").write_text(fix_ini(ini, design).text)
        assert errors(check_ini(read_ini(tmp_path / "fixed.ini"), design)) == []
