"""Long repeats are read like short ones. A pattern that backtracks would take hours on these."""

from pathlib import Path

import pytest

from aieprof.formats.host.cells import cells_of
from aieprof.formats.mlir import reader as mlir
from aieprof.formats.reading import InputFile
from tests.formats.mlir import gemm

SIZE = 200_000


def design_of(text):
    [build] = mlir.read_builds(InputFile.holding(Path("aie.mlir"), text.encode()))
    return build.design


@pytest.mark.parametrize("piece", ['\\"', ":(", "},[", "sizes=[", "dimensions", "Acquire"])
@pytest.mark.parametrize("operation", ["func.call", "aie.objectfifo ", "aie.objectfifo.release"])
def test_repeats_in_an_operation_leave_the_kernels_as_they_are(operation, piece):
    text = gemm.written()
    end = text.index("\n", text.index(operation))
    # A brace must close one, so it is given its partner.
    junk = piece.replace("}", "{}") * (SIZE // len(piece))
    names = [kernel.name for kernel in design_of(f"{text[:end]} {junk}{text[end:]}").kernels]
    assert names == [kernel.name for kernel in design_of(text).kernels]


def test_empty_cells_before_a_quoted_one_are_kept_between_tabs():
    assert cells_of('a\t\t"b"\t\tc\r\n', "\t") == ["a", "", "b", "", "c"]
    assert cells_of('"a"' + "\t" * SIZE + "b", "\t")[-1] == "b"
