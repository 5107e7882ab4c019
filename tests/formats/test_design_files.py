from aieprof import load
from aieprof.formats.design_files import load_design
from tests.formats.mlir import gemm


def test_one_of_several_designs_in_a_folder_is_not_taken_in_silence(tmp_path):
    (tmp_path / "a.mlir").write_text(gemm.written())
    (tmp_path / "b.mlir").write_text(gemm.written().replace("matmul", "gelu"))
    notices = []
    load_design(tmp_path, notices)
    assert notices == list(load(tmp_path).notices)
    (notice,) = notices
    assert notice.code == "several-designs"
    assert "a.mlir was taken" in notice.message
    assert "b.mlir in its place" in notice.message


def test_the_stages_of_one_design_are_one_design(tmp_path):
    (tmp_path / "aie.mlir").write_text(gemm.written())
    (tmp_path / "input_with_addresses.mlir").write_text(gemm.lowered())
    assert load(tmp_path).notices == ()
