"""Each rule on a loop that breaks it, with its gain worked out by hand."""

import pytest

from aieprof.arch.generations import Generation
from aieprof.arch.peaks import peak_macs
from aieprof.formats.kernels.compiler_log import parse_log
from tests.kernels.programs import Program, log, log_block

LOAD, MAC = "VLDA wr0, [p0], #32", "VMAC.48 bm0, ya.s16, r5, c2"
LOADS = f"{LOAD}; VLDB wc0, [p1], #32"
HELPER = "f32_div():\nNOP x14\nRET lr\nNOP x5"


def kernel(body, trips=100, block=None, before=(), after=()):
    """A call takes 7 cycles besides the loop and what is before and after it."""
    body = [f"body: {body[0]}", *body[1:-1], f"last: {body[-1]}"]
    set_up = f"MOV ls, #body; MOV le, #last; MOV lc, #{trips}"
    text = "\n".join(["kernel():", set_up, *before, *body, *after, "RET lr", "NOP x5", HELPER])
    schedules = parse_log(log(block)) if block else None
    return Program(text).annotated("kernel", schedules=schedules)


def gains(part):
    return {row.rule: pytest.approx(row.gain) for row in part.findings}


def test_a_loop_that_multiplies_in_every_cycle_has_none():
    part = kernel([f"{LOADS}; {MAC}", MAC], block=log_block(3, 2, 2, 2, folded=1))
    assert (gains(part), part.loops[0].limit) == ({}, "multiply")


def test_held_by_a_dependence():
    part = kernel([LOAD, MAC, "NOP", "NOP"], block=log_block(3, 4, 4, 1))
    assert gains(part) == {"loop-dependence": 300 / 407}


def test_bound_by_the_load_slots():
    part = kernel([f"{LOADS}; {MAC}", LOADS, LOADS], before=[LOADS])
    assert (gains(part), part.loops[0].limit) == ({"loop-slot-bound": 200 / 308}, "load")


def test_not_pipelined():
    part = kernel([LOAD, *["NOP"] * 6, MAC], block=log_block(3, 8, 2, 1))
    assert (gains(part), part.loops[0].limit) == ({"loop-not-pipelined": 600 / 807}, "schedule")


def test_too_few_trips_for_the_prologue():
    ends = {"before": [LOAD, *["NOP"] * 7], "after": ["NOP", MAC]}
    part = kernel([f"{LOAD}; {MAC}", MAC], 3, log_block(3, 2, 1, 2, folded=1), **ends)
    assert part.loops[0].fill_cycles == 8
    assert gains(part) == {"loop-few-trips": 8 / 23}


def test_spills():
    body = [f"VLDA.SPIL wr0, [sp, #-32]; {MAC}", "VST.SPIL wr0, [sp, #-64]"]
    assert gains(kernel(body, before=[MAC])) == {"loop-spills": 100 / 208}


def test_a_spill_also_costs_the_empty_bundles_that_wait_for_it():
    body = ["VLDA.SPIL wr0, [sp, #-32]", *["NOP"] * 10, MAC]
    assert gains(kernel(body, before=[LOAD, MAC]))["loop-spills"] == 100 * 8 / 1209


def test_bundles_that_a_branch_skips_are_no_gain():
    part = kernel([f"BEQZ r1, #last; {MAC}", "NOP x5", "NOP x50", "NOP"], before=["MOV r1, #0"])
    assert gains(part) == {"loop-not-pipelined": 100 * 6 / 708}


def test_waiting_for_a_stream_outranks_the_schedule():
    text = "kernel():\nMOV ls, #a; MOV le, #a; MOV lc, #10\na: MOV0 r0, SS.md0[ 8] * 10 + 83\n"
    part = Program(f"{text}RET lr * 1\nNOP x5").annotated("kernel", measured=True)
    assert gains(part) == {"loop-waits": 83 / 100}


def test_the_log_does_not_change_the_limit_that_the_listing_gives():
    body = [f"{LOAD}; {MAC}", *[MAC] * 8, "NOP"]
    blocks = (None, log_block(3, 10, 10, 9))
    assert [kernel(body, block=block).loops[0].limit for block in blocks] == ["multiply"] * 2


def test_scalar_code():
    part = kernel(["LDA.u16 r5, [p1], #2", "NOP", "ST.s16 r5, [p2], #2"])
    assert "moves one value in 3 cycles" in part.findings[0].message
    assert gains(part) == {"scalar-loop": 100 * (3 - 1 / 32) / 307}


def test_emulated_floating_point_and_the_call_that_stops_pipelining():
    part = kernel([LOAD, "JAL #f32_div", "NOP x5", "NOP"])
    assert gains(part) == {"loop-not-pipelined": 700 / 2807, "emulated-float": 2000 / 2807}


def test_without_trips_there_is_no_gain():
    part = kernel(["LDA r5, [p1], #4", "ST r5, [p2], #4"], before=["MOV lc, r0"])
    assert [(row.rule, row.gain) for row in part.findings] == [("scalar-loop", None)]


def test_peaks_take_types_in_either_order_and_omit_emulated_ones():
    assert peak_macs(Generation.AIE, "uint8", "int16") == 64
    assert peak_macs(Generation.AIE_ML, "bfloat16") == 128
    assert peak_macs(Generation.AIE_ML, "float") is None
