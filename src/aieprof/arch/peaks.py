"""The most multiply-accumulates (MACs) that one core can do in a cycle."""

from aieprof.arch.generations import Generation

# Dense matrix shapes that the hardware does itself. Emulated types have no entry. Sources:
# UG1079, "Vector Processing Unit" (AIE); AM020, "Functional Overview" (AIE-ML); AM027 (AIE-ML v2);
# Xilinx/aie_api dc3ab77, M x K x N of the shapes that are not marked as emulated (AIE-ML, AIE2P).
_PEAK_MACS = {
    Generation.AIE: {
        ("int8", "int8"): 128,
        ("int16", "int8"): 64,
        ("int16", "int16"): 32,
        ("int32", "int16"): 16,
        ("int32", "int32"): 8,
        ("cint16", "int16"): 16,
        ("cint16", "cint16"): 8,
        ("cint32", "cint16"): 4,
        ("cint32", "cint32"): 2,
        ("float", "float"): 8,
    },
    Generation.AIE_ML: {
        ("int8", "int4"): 512,
        ("int8", "int8"): 256,
        ("int16", "int8"): 128,
        ("int16", "int16"): 64,
        ("int32", "int16"): 32,
        ("bfloat16", "bfloat16"): 128,
    },
    Generation.AIE2P: {
        ("int8", "int8"): 512,
        ("int16", "int8"): 256,
        ("int16", "int16"): 128,
        ("int32", "int16"): 64,
        ("bfloat16", "bfloat16"): 64,  # Element-wise. Matrix shapes go through bfp16.
        ("bfp16", "bfp16"): 512,
    },
    Generation.AIE_ML_V2: {("int8", "int8"): 512},
}


def peak_macs(generation: Generation, first: str, second: str | None = None) -> int | None:
    """MACs a cycle for two operand types, in either order, or for one type with itself.

    None if the generation only emulates the pair, or if AMD states no figure. A MAC counts as two
    operations in some of AMD's tables. Unsigned types have the peaks of the signed ones.
    """
    a, b = (name.lower().removeprefix("u") for name in (first, second or first))
    peaks = _PEAK_MACS[generation]
    return peaks.get((a, b)) or peaks.get((b, a))
