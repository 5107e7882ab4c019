"""The readers of listings, objdump text, logs and ELF files: round trips, and damage."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.kernels.annotation import annotated_parts
from aieprof.annotating import annotate
from aieprof.arch.generations import Generation
from aieprof.errors import InputError
from aieprof.formats.kernels.compiler_log import parse_log
from aieprof.formats.kernels.dwarf import read_debug
from aieprof.formats.kernels.elf import code_of
from aieprof.formats.kernels.elf_image import read_image
from aieprof.formats.kernels.listing import parse_listing
from aieprof.formats.kernels.objdump import parse_objdump
from aieprof.formats.reading import InputFile
from aieprof.program.build import CoreBuild
from tests.kernels import fir
from tests.kernels.programs import Program, log, log_block

PATH = Path("file")
BUNDLES = st.sampled_from(["NOP", "NOP x3", "ADD r1, r1, #-1", "VLDA x0, [p0], #32; VMAC x1, x0"])


@st.composite
def programs(draw, generations=(Generation.AIE, Generation.AIE_ML, Generation.AIE2P)):
    """Functions of one hardware loop each."""
    lines = []
    for n in range(draw(st.integers(1, 3))):
        before, body = (draw(st.lists(BUNDLES, max_size=4)) for _ in range(2))
        lines += [f"f{n}():", f"MOVXM ls, #.LBB{n}_1", f"MOVXM le, #.L_LEnd{n}", *before]
        lines += [f".LBB{n}_1: NOP", *body, f".L_LEnd{n}: NOP", "RET lr", "NOP x5"]
    return Program("\n".join(lines), draw(st.sampled_from(generations)))


def shape(code):
    """Each function's name, encodings and loops."""
    return [
        (
            routine.name,
            [bundle.encoding for bundle in routine.bundles],
            [loop.indices for loop in routine.flow.loops],
        )
        for routine in code.routines
    ]


def elf_code(content):
    return code_of(PATH, read_image(InputFile.holding(PATH, content)))


@given(programs())
def test_listing_objdump_and_elf_give_the_same_code(program):
    expected = shape(program.build().code)
    for code in (
        parse_listing(PATH, program.listing(), {}, []),
        parse_objdump(PATH, program.objdump(), {}, []),
        elf_code(program.elf()),
    ):
        assert (code.generation, shape(code)) == (program.generation, expected)


@given(programs(), st.data(), st.booleans())
def test_a_cut_text_gives_only_whole_functions(program, data, chess):
    lines = (program.listing() if chess else program.objdump()).splitlines(keepends=True)
    text = "".join(lines[: data.draw(st.integers(0, len(lines)))])
    with suppress(InputError):
        code = (parse_listing if chess else parse_objdump)(PATH, text, {}, [])
        assert shape(code) == shape(program.build().code)[: len(code.routines)]


@given(programs(), st.data(), st.booleans())
def test_damaged_text_is_read_or_refused(program, data, chess):
    text = program.listing() if chess else program.objdump()
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        noise = data.draw(st.text("0123456789abcdefx#:;<>[., \n", max_size=6))
        text = text[:start] + noise + text[start + data.draw(st.integers(0, 30)) :]
    with suppress(InputError):
        code = (parse_listing if chess else parse_objdump)(PATH, text, {}, [])
        for part in annotated_parts([CoreBuild(None, code)], None):
            assert all(loop.body_bundles > 0 for loop in part.loops)


@given(st.lists(st.tuples(st.integers(0), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_elf_is_read_or_refused(changes):
    content = bytearray(fir.FILES["elf"][1])
    for place, value in changes:
        content[place % len(content)] = value
    with suppress(InputError):
        assert all(routine.bundles for routine in elf_code(bytes(content)).routines)
    with suppress(InputError):
        debug = read_debug(InputFile.holding(PATH, bytes(content)))
        assert debug is None or debug.rows


def test_a_listing_that_lacks_a_row_loses_that_function_with_a_notice():
    program = Program("a():\nADD r1, r1, #1\nSUB r1, r1, r2\nRET lr\nNOP x5\nb():\nRET lr\nNOP x5")
    lines = [line for line in program.listing().splitlines() if "SUB" not in line]
    notices = []
    code = parse_listing(PATH, "\n".join(lines), {}, notices)
    assert [routine.name for routine in code.routines] == ["b"]
    assert [notice.code for notice in notices] == ["listing-cut"]


def test_two_listings_in_one_file_are_refused():
    one = Program("a():\nRET lr\nNOP x5", start=0).listing()
    with pytest.raises(InputError, match="start again"):
        parse_listing(PATH, one + one, {}, [])


OBJECT_LISTING = """
.text_segment_name
.text global 16 scale
.function_start
    0 0x00 0x00 0x00 0x03 MOV.u20 ls, #(ZLS_Fscale_16 + 0)
    4 0x00 0x00 0x01 0x03 MOV.u20 le, #(ZLS_Fscale_16 + 0)
    8 0x00 0x00 0x02 0x03 MOV.u20 p0, #table
   12 0x00 0x00 0x03 0x03 MOV.s12 lc, #40
.label ZLS_Fscale_16
.begin_of_loop
.end_of_loop
   16 0x00 0x00 0x04 0x03 VST wr0, [p0], #32
   20 0x00 0x00 0x05 0x03 J #_Z4tailv
   24 0x00 0x01 NOP
   26 0x00 0x01 NOP
   28 0x00 0x01 NOP
   30 0x00 0x01 NOP
   32 0x00 0x01 NOP
.text_segment_name
.text weak 16 _Z4tailv
.function_start
    0 0x00 0x00 0x06 0x03 RET lr
    4 0x00 0x01 NOP
    6 0x00 0x01 NOP
    8 0x00 0x01 NOP
   10 0x00 0x01 NOP
   12 0x00 0x01 NOP
"""


@pytest.mark.parametrize("address", [0, 800])
def test_the_listing_of_an_object_file_goes_by_its_symbols(address):
    code = parse_listing(PATH, OBJECT_LISTING, {"scale": address}, [])
    scale, _ = annotated_parts([CoreBuild(None, code)], None)
    assert [(loop.start_pc, loop.trips_per_entry) for loop in scale.loops] == [(address + 16, 40)]
    assert scale.estimate.max_cycles == 4 + 40 + 6 + 6


NEST = """
f():
    MOV r0, #3
    .LBB0_1: MOVXM ls, #.LBB0_2
    MOVXM le, #.L_LEnd0
    MOV lc, #8
    .LBB0_2: VLDA x0, [p0], #64
    .L_LEnd0: VST x0, [p1], #64
    ADD r0, r0, #-1
    JNZ r0, #.LBB0_1
    NOP x5
    RET lr
    NOP x5
"""


@pytest.mark.parametrize("lost", ["R_AIE", "R_AIE_1\t.LBB0_1"])
def test_an_objdump_that_lacks_relocations_keeps_its_hardware_loops_and_invents_none(lost):
    lines = Program(NEST, Generation.AIE2P).objdump().splitlines()
    notices = []
    code = parse_objdump(PATH, "\n".join(each for each in lines if lost not in each), {}, notices)
    (part,) = annotated_parts([CoreBuild(None, code)], None)
    assert [(loop.kind, loop.scheduled_ii) for loop in part.loops] == [("hardware", 2)]
    assert part.estimate.max_cycles is None
    assert [notice.code for notice in notices] == ["relocations-missing"]


@pytest.mark.parametrize(
    ("old", "new"),
    [(" ", "\N{NO-BREAK SPACE}"), ("\t", "    "), ("#", "\x1b[0;31m#"), ("\n", "\x1b[0m\r\n")],
)
def test_an_objdump_copied_from_a_terminal_or_a_page_reads_the_same(old, new):
    text = Program(NEST, Generation.AIE2P).objdump()
    assert parse_objdump(PATH, text.replace(old, new), {}, []) == parse_objdump(PATH, text, {}, [])


@pytest.mark.parametrize("generation", [Generation.AIE_ML, Generation.AIE2P])
def test_an_elf_alone_tells_which_function_calls_software_floating_point(tmp_path, generation):
    ending = "RET lr\nNOP x5\n"
    text = (
        f"scale():\nJL\nNOP x6\n{ending}copy():\n{ending}__mulsf3():\n{ending}__divsf3():\n{ending}"
    )
    program = Program(text, generation)
    # A call takes 6 bytes, which here are those of the first two rows.
    size = 0x15 if generation is Generation.AIE_ML else 0x04
    call = (program.labels["__mulsf3"] << 23 | 0x100 | size).to_bytes(6, "little")
    program.rows[0].code, program.rows[1].code = call[:4], call[4:]
    (tmp_path / "core_0_2.elf").write_bytes(program.elf())
    (finding,) = annotate(tmp_path).findings
    assert finding.message == "scale does floating point in software: it calls __mulsf3."


def test_loops_that_were_flattened_leave_the_log():
    early = 'HW do-loop #9 in "../fir.cc", line 8: (loop #13) :'
    text = f"{early}\ncritical cycle of length 8\n-> {early} 15 cycles\nflatten loops : #13 #8\n"
    (schedule,) = parse_log(text + log(log_block(5, 40, 30, 20, id=9)))
    assert (schedule.line.number, schedule.ii) == (5, 40)


@pytest.mark.parametrize(
    ("generation", "ls", "le"),
    [
        (Generation.AIE, 0b011000 << 14 | 200, 0b011011 << 14 | 208),
        (Generation.AIE_ML, 0b0000111 << 11 | 100, 0b1000111 << 11 | 104),
        (Generation.AIE2P, 0b0001111 << 11 | 100, 0b0110111 << 11 | 104),
    ],
)
def test_an_elf_alone_gives_a_loop_the_line_of_its_set_up(tmp_path, generation, ls, le):
    text = "f():\nMOV ls, #.LBB0_1 @ f.cc:7\nMOV le, #.L_LEnd0 @ f.cc:7\nADD r1, r1, #1 @ f.cc:4\n"
    text += ".LBB0_1: ST r1, [p0] @ f.cc:8\nST r1, [p1]\n.L_LEnd0: ST r1, [p2]\nRET lr\nNOP x5"
    program = Program(text, generation, start=188)
    for row, bits in zip(program.rows, (ls, le), strict=False):
        row.code = row.code[:1] + bits.to_bytes(3, "little")
    (tmp_path / "core_0_2.elf").write_bytes(program.elf())
    assert [str(loop.line) for loop in annotate(tmp_path).loops] == ["f.cc:7"]


def test_an_elf_alone_gives_no_ii_for_a_loop_with_a_branch():
    text = "f():\nMOV ls, #a; MOV le, #b\na: BEQZ r0, #b\nNOP x6\nb: NOP\nRET lr\nNOP x5"
    (part,) = annotated_parts([CoreBuild(None, elf_code(Program(text).elf()))], None)
    assert [(loop.body_bundles, loop.scheduled_ii) for loop in part.loops] == [(8, None)]


def test_a_loop_of_one_bundle_has_no_end_symbol():
    program = Program("f():\nMOV ls, #a; MOV le, #a\na: NOP\nRET lr\nNOP x5")
    assert elf_code(program.elf()).routines[0].marked_loops == ((20, 20),)


def test_call_files_that_index_another_table_give_way_to_the_outermost_call():
    program = Program("f():\na: NOP @ /tools/aietools/load.h:9\nb: NOP @ k.cc:5\nc: NOP")
    calls = [("outer", "a", "b", "elsewhere", 7, [("inner", "a", "b", "k.cc", 33, [])])]
    debug = read_debug(InputFile.holding(PATH, program.elf(calls, unit="k.cc")))
    assert list(map(str, debug.users_lines(program.labels["a"]))) == ["k.cc:7"]


@given(st.lists(st.integers(1, 200), min_size=1, max_size=4, unique=True), st.randoms())
def test_jobs_that_write_into_one_log_are_told_apart(iis, random):
    jobs = [
        [
            *log_block(ii, ii + 300, ii + 1, 1, id=ii),
            *log_block(ii, ii, ii // 2, (ii + 2) // 3, ii % 4, id=ii),
        ]
        for ii in iis
    ]
    text = ""
    while jobs := [job for job in jobs if job]:
        text += random.choice(["", "4 +1 (R:t)-4 ", "covering...\n"]) + random.choice(jobs).pop(0)
    found = {
        each.line.number: (each.ii, each.critical_cycle, each.resource_bound, each.folded)
        for each in parse_log(random.choice([text, text.upper()]))
    }
    assert found == {ii: (ii, ii // 2, (ii + 2) // 3, ii % 4) for ii in iis}


def test_a_log_cut_in_the_last_pass_does_not_give_an_earlier_one():
    assert parse_log(log(log_block(3, 9, 8), log_block(3, 4, 4)[:1])) == ()


def test_objdump_prints_only_one_label_of_a_loop_of_one_bundle():
    text = "f():\nMOVXM ls, #.L_LEnd0\nMOVXM le, #.L_LEnd0\n.L_LEnd0: VST x0, [p0]\nRET lr\nNOP x5"
    dump = Program(text, Generation.AIE2P).objdump().replace("\t.L_LEnd0", "\t.LBB0_1", 1)
    (routine,) = parse_objdump(PATH, dump, {}, []).routines
    assert [loop.indices for loop in routine.flow.loops] == [range(2, 3)]


def test_an_objects_calls_go_by_name():
    text = "f():\nJL #_Z1gILi1ELi2EEvv\nNOP x5\nJL #__mulsf3\nNOP x5\nRET lr\nNOP x5\n"
    program = Program(text + "_Z1gILi1ELi2EEvv():\nRET lr\nNOP x5", Generation.AIE2P)
    code = parse_objdump(PATH, program.objdump(), {}, [])
    assert code.callee(code.routines[0].flow.calls[0].target).name == "g<1, 2>"
    caller = annotated_parts([CoreBuild(None, code)], None)[0]
    assert [row.rule for row in caller.findings] == ["emulated-float"]
    assert caller.estimate.max_cycles is None


def test_a_listing_cut_between_functions_is_noticed():
    text = Program("a():\nJAL #b\nNOP x5\nRET lr\nNOP x5\nb():\nRET lr\nNOP x5").listing()
    notices = []
    parse_listing(PATH, text.partition(".label b")[0], {}, notices)
    assert [notice.code for notice in notices] == ["listing-cut"]


def test_lines_of_a_function_that_the_linker_dropped_are_ignored():
    dropped = Program("f():\nNOP @ k.cc:5", start=0).elf()
    assert read_debug(InputFile.holding(PATH, dropped)) is None


def test_a_line_above_a_loop_gets_none_of_its_cycles_but_an_inlined_helper_does(tmp_path):
    text = """
    f():
        MOV lc, #100 @ f.cc:10
        MOV ls, #a; MOV le, #b @ f.cc:20
        first: MOV r1, #1 @ f.cc:12
        a: VLDA.SPIL wr0, [sp, #-32] @ f.cc:21
        b: VST wr0, [p0], #32 @ f.cc:3
        end: RET lr @ f.cc:30
        NOP x5
    """
    program = Program(text)
    inlined = [("load", "first", "end", "f.cc", 12, [])]
    (tmp_path / "4_0").write_bytes(program.elf(inlined, unit="f.cc"))
    (tmp_path / "4_0.lst").write_text(program.listing())
    cycles = {row.source_line: row.static_cycles for row in annotate(tmp_path).lines}
    assert (cycles[12], cycles[21], cycles[3]) == (1, 100, 100)
