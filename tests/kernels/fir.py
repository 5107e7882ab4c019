"""A project with one core, whose kernel `fir` was inlined into `main` and ran twice."""

from tests.kernels.programs import Program, log, log_block

TEXT = """
main():
    MOV.u20 ls, #body @ ../fir.cc:3
    MOV.u20 le, #last @ ../fir.cc:3
    outer: LDA r1, [p5] @ 4_0.cc:20
    NOP x7
    turn: MOV.s9 r3, #32; MOV.u20 p0, #4096; MOV.u20 p1, #8192 * 2
    acquire: ACQ r3, #1, r12
    NOP x4
    NOP + 500
    kernel: MOV.s10 lc, #99 @ ../fir.cc:3
    VLDA wr0, [p0], #32; VLDB wc0, [p1], #32 @ /tools/aietools/include/load.h:9
    body: VLDA wr0, [p0], #32; VLDB wc0, [p1], #32 * 198 @ /tools/aietools/include/load.h:9
    multiply: VMAC.48 bm0, ya.s16, r5, c2 @ ../fir.cc:5
    NOP
    last: NOP + 40
    VMAC.48 bm0, ya.s16, r5, c2 * 2
    release: REL r3, #1, r8 @ 4_0.cc:23
    BNEZ r1, #turn @ 4_0.cc:21
    NOP x5
    done: EVENT #2 * 1
    NOP
    NOP + 7000
    BNEZ r2, #outer
    NOP x5
    RET lr
    NOP x5
"""
CALL_CYCLES = 2 + 99 * 4 + 1
PROGRAM = Program(TEXT)
INLINED = [
    ("window_acquire", "turn", "kernel", "4_0.cc", 21, []),
    ("fir", "kernel", "release", "4_0.cc", 22, [("load", "body", "multiply", "../fir.cc", 4, [])]),
]
SOURCE = """\
void fir(input_buffer<int16>& in, output_buffer<int16>& out) {
    auto sum = aie::zeros<acc48, 16>();
    for (int i = 0; i < 100; i++) {
        auto x = *samples++, c = *taps++;  // <b>&\x1b[31m
        sum = aie::mac(sum, x, c);
    }
}
"""
MAIN = """\
// Automatically generated Processor driver
#define LOCK_4_0_0_0 32
    // Kernel call : i0:fir
    window_acquire(window_buf0_buf0d, LOCK_4_0_0_0, ACQ_READ);
"""
FILES = {
    "elf": (
        "Work/aie/4_0/Release/4_0",
        PROGRAM.elf(INLINED, [("buf0", 4096, 4096), ("taps", 8192, 4096)]),
    ),
    "listing": ("Work/aie/4_0/Release/4_0.lst", PROGRAM.listing()),
    "log": ("Work/aie/4_0/4_0.log", log(log_block(3, 9, 8, 1), log_block(3, 4, 4, 1, folded=1))),
    "main": ("Work/aie/4_0/src/4_0.cc", MAIN),
    "profile": ("aiesimulator_output/profile_instr_4_0.txt", PROGRAM.profile()),
    "source": ("src/fir.cc", SOURCE),
}


def project(folder, *kinds, **changed):
    """Writes the files of these kinds, or else all. A keyword gives one of them other content."""
    for kind in kinds or FILES:
        name, content = FILES[kind]
        content = changed.get(kind, content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
