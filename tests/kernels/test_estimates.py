"""The static estimate, against programs whose cycles are known by their construction."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.kernels.annotation import annotated_parts
from aieprof.analysis.kernels.static.estimates import TOO_LONG
from aieprof.analysis.kernels.static.walk import DATA_DEPENDENT, ENDLESS, UNKNOWN_TARGET
from aieprof.arch.generations import Generation
from tests.kernels.programs import Program

RETURN = "\nRET lr\nNOP x5\n"
LOOP = "MOV ls, #body\nMOV le, #body\nbody: NOP"


def estimate(text, generation=Generation.AIE):
    return Program(f"kernel():\n{text}", generation).annotated("kernel").estimate


def trips_after(text, generation=Generation.AIE):
    """The value that these bundles leave in lc."""
    program = Program(f"kernel():\n{text}\n{LOOP}{RETURN}", generation)
    return program.annotated("kernel").loops[0].trips_per_call


def test_a_branch_on_the_parity_of_a_trip_gives_one_total():
    text = "MOV ls, #a; MOV le, #b; MOV lc, #50; MOV r1, #0; MOV r2, #1\na: BNEZ r1, #b\nNOP x35\n"
    row = estimate(f"{text}b: XOR r1, r1, r2{RETURN}")
    assert row.min_cycles == row.max_cycles == 1 + 50 * 7 + 25 * 30 + 6


STRAIGHT = st.integers(1, 9).map(lambda bundles: ("straight", bundles))
STRUCTURES = st.recursive(
    STRAIGHT | st.tuples(st.just("hardware"), st.integers(1, 5000), st.integers(1, 4)),
    lambda inner: (
        st.tuples(st.just("then"), inner, inner)
        | st.tuples(st.just("if"), inner, inner)
        | st.tuples(st.just("for"), st.integers(1, 40), inner)
        | st.tuples(st.just("call"), inner)
    ),
    max_leaves=6,
)


def compiled(structure, names, functions):
    """The text, and the cycles of its shortest and longest path."""
    kind, *parts = structure
    n = next(names)
    if kind == "straight":
        return f"VMOV wr0, wc0 x{parts[0]}", parts[0], parts[0]
    if kind == "hardware":
        trips, length = parts
        body = "\n".join(["NOP"] * (length - 1) + [f"e{n}: NOP"])
        start = f"e{n}" if length == 1 else f"s{n}"
        text = f"MOV ls, #{start}; MOV le, #e{n}; MOV lc, #{trips}\n"
        return (
            text + (body if length == 1 else f"s{n}: {body}"),
            1 + trips * length,
            1 + trips * length,
        )
    text, low, high = compiled(parts[-1], names, functions)
    if kind == "call":
        functions.append(f"f{n}():\n{text}{RETURN}")
        return f"JAL #f{n}\nNOP x5", low + 12, high + 12
    if kind == "for":
        trips = parts[0]
        head = f"MOV r{n}, #{trips}\nl{n}: ADD r{n}, r{n}, #-1\n"
        return (
            f"{head}{text}\nBNEZ r{n}, #l{n}\nNOP x5",
            1 + trips * (low + 7),
            1 + trips * (high + 7),
        )
    first, first_low, first_high = compiled(parts[0], names, functions)
    if kind == "then":
        return f"{first}\n{text}", first_low + low, first_high + high
    both = f"BEQZ r0, #o{n}\nNOP x5\n{first}\nJ #j{n}\nNOP x5\no{n}: NOP\n{text}\nj{n}: NOP"
    return both, 7 + min(first_low + 6, low + 1), 7 + max(first_high + 6, high + 1)


@given(STRUCTURES)
def test_any_nest_of_loops_branches_and_calls(structure):
    functions = []
    text, low, high = compiled(structure, count(1), functions)
    found = estimate(text + RETURN + "".join(functions))
    if found.reason != TOO_LONG:
        assert (found.min_cycles, found.max_cycles) == (low + 6, high + 6)


def test_a_nest_of_millions_of_cycles_is_exact():
    nest = ("for", 64, ("for", 64, ("for", 64, ("if", ("straight", 3), ("hardware", 9, 2)))))
    text, low, high = compiled(nest, count(1), [])
    found = estimate(text + RETURN)
    assert (found.min_cycles, found.max_cycles) == (low + 6, high + 6)


def test_a_triangular_nest_counts_each_trip():
    text = f"MOV r1, #300\nouter: MOV lc, r1\n{LOOP}\nADD r1, r1, #-1\nBNEZ r1, #outer\nNOP x5"
    assert estimate(text + RETURN).max_cycles == 1 + 300 * 10 + 300 * 301 // 2 + 6


def test_branches_in_a_hardware_loop_give_a_range():
    text = """
        MOV ls, #body; MOV le, #last; MOV lc, #100000
        body: BEQZ r0, #last
        NOP x5
        NOP x4
        last: NOP"""
    found = estimate(text + RETURN)
    assert (found.min_cycles, found.max_cycles) == (700_007, 1_100_007)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("MOV r1, #40\nMOV r2, #-3\nASHL lc, r1, r2", 5),
        ("MOV r1, #-1\nMOV r2, #-28\nLSHL lc, r1, r2", 15),
        ("MOV.u20 r1, #3\nMOVT.s12 r1, #1\nMOV lc, r1", (1 << 20) + 3),
        ("MOV r1, #4; MOV r2, #6; MOV r3, #0\nITE_NEZ lc, r1, r2, r3", 6),
        ("MOV r1, #4; MOV r2, #6; MOV r27, #0\nSEL.EQZ lc, r1, r2, r27", 4),
        ("MOV r1, #-1; MOV r2, #6\nLTU r3, r2, r1\nADD lc, r3, #1", 2),
        ("MOV r1, #4; MOV r2, #6\nMOV r1, r2; MOV lc, r1", 4),
        ("MOV r1, #4\nST r1, [sp, #-8]\nMOV r1, #9\nLDA r1, [sp, #-8]\nNOP x7\nMOV lc, r1", 4),
        ("MOV r1, #4\nLDA r1, [p0]\nNOP x6\nMOV lc, r1", 4),
        ("MOV r1, #4\nLDA r1, [p0]\nNOP x7\nMOV lc, r1", None),
        ("MOV r1, #4\nST r1, [sp, #-8]\nVST wr0, [sp, #-32]\nLDA lc, [sp, #-8]\nNOP x7", None),
        (
            "MOV r1, #4; MOV p0, sp; MOV p1, r5\nST r1, [p0]\nST r2, [p1]\nLDA lc, [p0]\nNOP x7",
            None,
        ),
        ("MOV r1, #-249\nEXTEND.s8 lc, r1", 7),
        ("MOV r1, #4; MOV r2, #6\nMAC r1, r1, r2, r2\nNOP x2\nMOV lc, r1", 40),
        ("MOV r0, p0\nADD r1, r0, #24\nSUB lc, r1, r0", 24),
        ("MOV r0, p0; MOV r1, p1\nSUB lc, r1, r0", None),
        ("MOV r1, #4; MOV p0, #4096\nST r1, [p0]\nLDA lc, [p0]\nNOP x7", None),
        ("MOV r6, #4\nVFPMAC wd0, r6, wd0, ya\nMOV lc, r6", None),
        ("MOV r17, #4\nVEXTRACT.64 l0, x0, #0\nMOV lc, r17", None),
    ],
)
def test_constants_are_followed_and_data_is_not(text, value):
    assert trips_after(text) == value


@pytest.mark.parametrize(
    ("generation", "branch"), [(Generation.AIE, "BDEC"), (Generation.AIE_ML, "JNZD")]
)
def test_a_counting_branch_takes_its_target_from_a_register(generation, branch):
    text = f"MOV r1, #4; MOV p6, #again\nagain: {branch} r1, r1, p6\nNOP x5"
    assert estimate(text + RETURN, generation).max_cycles == 1 + 5 * 6 + 6


def test_a_trip_count_comes_from_each_caller():
    main = "main():\nJAL #kernel\nMOV r0, #10\nNOP x4\nJAL #kernel\nMOV r0, #30\nNOP x4"
    found = estimate(f"MOV lc, r0\n{LOOP}{RETURN}{main}{RETURN}")
    assert (found.min_cycles, found.max_cycles) == (19, 39)


def test_the_span_between_the_markers():
    found = estimate(f"MOV lc, #20\nEVENT #0\n{LOOP}\nEVENT #1{RETURN}")
    assert (found.max_cycles, found.marked_max_cycles) == (31, 23)


def test_a_jump_back_to_shared_code_is_no_loop():
    text = f"BEQZ r0, #aside\nNOP x5\nshared: NOP{RETURN}aside: J #shared\nNOP x5"
    kernel = Program(f"kernel():\n{text}").annotated("kernel")
    assert kernel.loops == []
    assert (kernel.estimate.min_cycles, kernel.estimate.max_cycles) == (13, 19)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"MOV lc, r0\n{LOOP}", DATA_DEPENDENT),
        (
            "MOV r1, #0\nagain: ADD r1, r1, #1\nLT r2, r1, r0\nBNEZ r2, #again\nNOP x5",
            DATA_DEPENDENT,
        ),
        ("MOV r1, #0\nagain: ADD r1, r1, #1\nJ #again\nNOP x5", ENDLESS),
        ("JAL cb0\nNOP x5", UNKNOWN_TARGET),
        ("JAL #kernel\nNOP x5", TOO_LONG),
        ("MOV r1, #1\nagain: ADD r1, r1, #2\nNOP x200\nBNEZ r1, #again\nNOP x5", TOO_LONG),
    ],
)
def test_no_total_is_given_where_there_is_none(text, reason):
    found = estimate(text + RETURN)
    assert (found.min_cycles, found.max_cycles, found.reason) == (None, None, reason)


OPERANDS = st.sampled_from(
    ["r0", "r1", "lc", "ls", "le", "#0", "#3", "#a", "#b", "[sp]", "[p0", ""]
)
MNEMONICS = st.sampled_from(
    ["MOV", "ADD", "LDA", "ST", "J", "JAL", "BNEZ", "BDEC", "RET", "ACQ", "EVENT", "PADDA", "VMAC"]
)
BUNDLES = st.lists(
    st.builds(
        lambda name, operands: f"{name} {', '.join(operands)}".strip(),
        MNEMONICS,
        st.lists(OPERANDS, max_size=3),
    ),
    max_size=8,
).map("\n".join)


@given(BUNDLES, BUNDLES, BUNDLES, st.sampled_from(["kernel", "main"]))
def test_no_listing_breaks_the_analysis(first, second, third, name):
    program = Program(f"{name}():\n{first}\na: NOP + 3\n{second}\nb: NOP x3\n{third}")
    for part in annotated_parts([program.build(measured=True)], None):
        assert sum(row.cycles for row in part.stalls) <= 3
        assert all(row.start_pc <= row.end_pc for row in part.loops)
        assert all(0 <= (row.gain or 0) <= 1 for row in part.findings)
