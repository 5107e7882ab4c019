from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.errors import InputError
from tests.formats.mlir.samples import (
    FORMS,
    LABELS,
    TRACE_OPS,
    WRITES,
    attribute_writes,
    build_of,
    device,
)


def labels(build):
    return {(u.tile, u.module): [slot.label for slot in u.slots] for u in build.setup.units()}


def transaction_words(version):
    address = {offset: 2 << 20 | offset for offset in WRITES}
    events = [WRITES[0x340E0], WRITES[0x340E4]]
    if version == (1, 0):
        body = [[0, address[0x340D4], 1], [1, address[0x340E0], 20, *events], [0x81, 12, 0]]
        body.append([3, address[0x3FF00], 0x21, 0x3F])
    else:
        body = [[0, 0, address[0x340D4], 0, 1, 24], [1, 0, address[0x340E0], 24, *events]]
        body += [[0x80, 16, 0, 0], [3, 0, address[0x3FF00], 0, 0x21, 0x3F, 28]]
    words = [word for operation in body for word in operation]
    return [
        0x06040000 | version[1] << 8 | version[0],
        0x108,
        len(body),
        16 + 4 * len(words),
        *words,
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_names_the_same_slots(tmp_path, form, line_end):
    build = build_of(tmp_path, device(FORMS[form]).replace("\n", line_end))
    assert labels(build) == {(Tile(0, 2), Module.CORE): LABELS}
    assert build.setup.units()[0].packet_id == 1


@pytest.mark.parametrize("version", [(1, 0), (0, 1)])
@pytest.mark.parametrize("binary", [True, False])
def test_instruction_streams_name_them_too(tmp_path, version, binary):
    words = transaction_words(version)
    content = np.array(words, "<u4").tobytes() if binary else "\n".join(f"{w:08X}" for w in words)
    build = build_of(tmp_path, content, "insts")
    assert labels(build) == {(Tile(0, 2), Module.CORE): LABELS}
    assert build.setup.geometry.generation == Generation.AIE2P


def test_a_cut_instruction_stream_is_refused(tmp_path):
    with pytest.raises(InputError, match="shorter than its header"):
        build_of(tmp_path, np.array(transaction_words((1, 0))[:-2], "<u4").tobytes(), "insts.bin")


def test_each_module_has_its_own_events_and_ports(tmp_path):
    text = """
    %shim = aie.tile(0, 0)
    %mem = aie.logical_tile<MemTile>(0, 1)
    aie.trace @a(%t) { aie.trace.packet type="mem" aie.trace.event<"DMA_S2MM_0_START_TASK"> }
    aie.trace @b(%mem) {
      aie.trace.event<"PORT_STALLED_5">
      aie.trace.port<5> port=DMA channel=4 direction=MM2S
    }
    aie.trace @c(%shim) {
      aie.trace.event<"PORT_RUNNING_0">
      aie.trace.port<0> port=North channel=1 direction=S2MM
    }"""
    found = {key: names[0] for key, names in labels(build_of(tmp_path, device(text))).items()}
    assert found == {
        (Tile(0, 2), Module.MEMORY): "DMA_S2MM_0_START_TASK",
        (Tile(0, 1), Module.MEMORY_TILE): "DMA MM2S 4 stalled",
        (Tile(0, 0), Module.INTERFACE): "to north 1 running",
    }


def test_only_the_started_declaration_counts(tmp_path):
    other = 'aie.trace @other(%t) { aie.trace.event<"ACTIVE"> }\naie.trace.start_config @core'
    (unit,) = build_of(tmp_path, device(TRACE_OPS + other)).setup.units()
    assert unit.slots[0].event == "INSTR_EVENT_0"
    assert not unit.changes


def test_slots_that_are_set_two_ways_are_flagged(tmp_path):
    again = attribute_writes(writes={0x340E0: 28})
    assert build_of(tmp_path, device(attribute_writes() + again)).setup.units()[0].changes


@pytest.mark.parametrize(("enable", "measures"), [({}, False), ({0x34508: 0xF}, True)])
def test_the_stall_group_means_stalls_only_once_it_is_masked(tmp_path, enable, measures):
    build = build_of(tmp_path, device(attribute_writes(writes={0x340E0: 22, **enable})))
    assert build.setup.units()[0].slots[0].unmasked != measures


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (device(TRACE_OPS.replace("LOCK_STALL", "LOCK_STAL")), r":11: .*did you mean LOCK_STALL"),
        (device(TRACE_OPS)[:-20], "cut short"),
        (device(TRACE_OPS).replace("aie.tile(0, 2)", "aie.logical_tile<CoreTile>(9, ?)"), "placed"),
        (device("", "npu9"), ":2: aieprof does not know the device 'npu9'"),
        ("module {}", "no aie.device"),
        ("{" * 1000, "nest more than 200"),
    ],
)
def test_errors_give_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        build_of(tmp_path, text)


@given(st.sampled_from(sorted(FORMS)), st.data())
def test_damaged_text_is_read_or_refused_with_a_message(tmp_path, form, data):
    text = device(FORMS[form])
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text('{}<>()"%@=:,-0x9 \n', max_size=6))
    with suppress(InputError):
        units = build_of(tmp_path, text[:start] + junk + text[start + 3 :]).setup.units()
        assert all(len(unit.slots) == 8 for unit in units)


@given(st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 40), max_size=30))
def test_arbitrary_instruction_words_are_read_or_refused(tmp_path, words):
    content = np.array([0x06030001, 0x105, *words], "<u4").tobytes()
    with suppress(InputError):
        assert build_of(tmp_path, content, "insts.bin").design is None
