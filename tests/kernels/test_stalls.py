"""Each stall is traced back to its cause, counting bundles in the order in which they ran."""

import pytest

from aieprof.analysis.kernels.stalls import traced_stalls
from aieprof.annotating import annotate
from aieprof.arch.generations import Generation
from tests.kernels.programs import Program

CASES = {
    "the acquire five back, not the nearest": (
        "cause: ACQ r3, #1, r12\nNOP x3\nACQ r2, #1, r8\nNOP + 9",
        "lock",
    ),
    "a load three back": ("cause: LDA r1, [p0]\nNOP x2\nNOP + 9", "memory"),
    "a lock before memory": ("cause: ACQ r3, #1, r12\nNOP\nLDA r1, [p0]\nNOP x2\nNOP + 9", "lock"),
    "the stream read itself": ("LDA r1, [p0]\nNOP x2\ncause: MOV0 r0, SS.md0[ 8] + 9", "stream"),
    "idle after done": ("cause: EVENT #2\nNOP\nNOP + 9", "done"),
    "round a loop": (
        "MOV ls, #a; MOV le, #b\nLDA r1, [p0]\nNOP x2\n"
        "a: NOP * 9 + 9\ncause: LDA r1, [p0]\nNOP\nb: NOP",
        "memory",
    ),
    "over a jump": (
        "J #on\nNOP x3\ncause: ST r1, [p0]\nNOP\nST r1, [p0] * 0\nNOP\non: NOP * 1\nNOP + 9",
        "memory",
    ),
    "out of a callee": (
        "JAL #take\nNOP x5\nNOP + 9\nRET lr\nNOP x5\n"
        "take():\nRET lr\ncause: ACQ r0, #1, r1\nNOP x4",
        "lock",
    ),
    "into a callee": ("JAL #f\nNOP x2\ncause: ST r1, [p0]\nNOP x2\nf():\nNOP + 9", "memory"),
    "a stream write, as no conflict lasts so long": (
        "LDA r1, [p0]\ncause: MOV1 MS.md0[10], r4, #1\nNOP\nNOP + 9",
        "stream",
    ),
    "a stream write or a conflict": (
        "LDA r1, [p0]; LDB r2, [p1]\nMOV1 MS.md0[10], r4, #1\nNOP\nNOP + 9",
        "unknown",
    ),
    "one of two stream writes": ("MOV1 MS.md0[10], r4, #1 x2\nNOP + 9", "stream"),
    "the cascade": ("cause: VMOV MCD, bm0\nNOP x4\nNOP + 9", "cascade"),
    "a stream or the cascade": ("VMOV MCD, bm0\nMOV1 MS.md0[10], r4, #1\nNOP + 9", "unknown"),
    "nothing that waits": ("ADD r1, r1, #1\nNOP + 9", "unknown"),
}


@pytest.mark.parametrize(("text", "cause"), CASES.values(), ids=CASES)
def test_causes_on_aie(text, cause):
    program = Program(f"kernel():\n{text}")
    (stall,) = traced_stalls(program.build(measured=True))
    assert (stall.cause, stall.cause_pc, stall.cycles) == (cause, program.labels.get("cause"), 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cause: ACQ r0, r1\nLDA r1, [p0]\nNOP x3\nNOP + 900", "lock"),
        ("ACQ r0, r1\nLDA r1, [p0]\nNOP x3\nNOP + 2", "unknown"),
        ("ACQ r0, r1\nNOP x20\ncause: LDA r1, [p0]\nNOP x3\nNOP + 2", "memory"),
        ("LDA r1, [p0]\nNOP x3\nNOP + 900", "unknown"),
        ("ACQ r0, r1\nMOV r0, SS + 900", "unknown"),
        ("cause: VMOV bmh0, SCD\nNOP + 900", "cascade"),
        ("cause: DONE\nNOP\nNOP + 900", "done"),
    ],
)
def test_later_generations_get_a_cause_only_where_no_other_is_possible(text, cause):
    program = Program(f"kernel():\n{text}", Generation.AIE_ML)
    (stall,) = traced_stalls(program.build(measured=True))
    assert (stall.cause, stall.cause_pc) == (cause, program.labels.get("cause"))


def test_a_cause_by_elimination_comes_with_a_note(tmp_path):
    program = Program("kernel():\nVMOV MCD, bm0\nNOP x4\nNOP + 90\nRET lr\nNOP x5")
    (tmp_path / "profile_instr_4_0.txt").write_text(program.profile())
    annotation = annotate(tmp_path)
    assert [(row.cause, row.assembly) for row in annotation.stalls] == [
        ("cascade", "VMOV MCD, bm0")
    ]
    assert "stall-cause-inferred" in [notice.code for notice in annotation.notices]
