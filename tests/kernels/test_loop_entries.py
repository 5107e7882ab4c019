from aieprof import annotate
from tests.kernels.programs import Program

LEFT_BEFORE_ITS_TOP = """
copy():
    MOV.s9 r0, #0
    J #test
    NOP x5
    top: ADD r1, r1, #1
    test: BNEZ r0, #top
    NOP x5
    RET lr
    NOP x5
"""


def test_a_loop_that_is_entered_at_its_test_and_never_taken_has_no_trips(tmp_path):
    listing = tmp_path / "4_0.lst"
    listing.write_text(Program(LEFT_BEFORE_ITS_TOP).listing())
    [loop] = annotate(listing).loops
    assert loop.trips_per_call is None
