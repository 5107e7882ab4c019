"""A GEMM in the shape of mlir-aie's, before and after its object FIFOs are lowered.

Column 0 has two cores. Each gets its half of A through a split and all of B through a broadcast,
and their tiles of C are joined.
"""

from tests.formats.mlir.samples import TRACE_OPS

A, B, C = "memref<32x64xbf16>", "memref<64x16xbf16>", "memref<32x16xf32>"
_TILES = "%shim = aie.tile(0, 0)\n%mem = aie.tile(0, 1)\n%t = aie.tile(0, 2)\n%u = aie.tile(0, 3)"
_CORES = ("%t", "%u")
_MATMUL = f'func.call @"0c5c718d_matmul"(%a, %b, %c) : ({A}, {B}, {C}) -> ()'
_CLEAR = f"func.call @zero(%c) : ({C}) -> ()"
_STORES = "scf.for %s = %c0 to %c512 step %c1 {\n memref.store %z, %c[%s] : memref<512xf32>\n}"


def _sequence(suffix, tiles, calls):
    def task(number, port, argument, length, dimensions, attributes=""):
        return (
            f"%task{number} = aiex.dma_configure_task_for @{port}{suffix} {{\n"
            f"  aie.dma_bd({argument}, 0, {length}, [{dimensions}])\n  aie.end\n}} {attributes}\n"
            f"aiex.dma_start_task(%task{number})\n"
        )

    again = f"{{repeat_count = {tiles - 1} : i32}}"
    rows = f"<size = {calls}, stride = 64>, <size = 64, stride = 1024>, <size = 64, stride = 1>"
    whole = f"<size = {calls}, stride = 1024>, <size = 1024, stride = 1>"
    return (
        "aie.runtime_sequence(%x: memref<65536xbf16>, %y: memref<65536xbf16>) {\n"
        + task(0, "inA", "%x : memref<65536xbf16>", 4096 * calls, rows, again)
        + task(1, "inB", "%y : memref<65536xbf16>", 1024 * calls, whole, again)
        + task(2, "outC", "%z : memref<65536xf32>", 1024 * tiles, "", "{issue_token = true}")
        + "aiex.dma_await_task(%task2)\n}"
    )


def _core(tile, take, give, number, tiles, calls, inline):
    return f"""
aie.core({tile}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c512 = arith.constant 512 : index
  %tiles = arith.constant {tiles} : index
  %calls = arith.constant {calls} : index
  %ever = arith.constant 9223372036854775807 : index
  scf.for %e = %c0 to %ever step %c1 {{
    scf.for %i = %c0 to %tiles step %c1 {{
      {take(f"C{number}", number, "Produce")}
      {_STORES if inline else _CLEAR}
      scf.for %k = %c0 to %calls step %c1 {{
        {take(f"A{number}", number, "Consume")}
        {take("B", number, "Consume")}
        {_MATMUL}
        {give(f"A{number}", number, "Consume")}
        {give("B", number, "Consume")}
      }}
      {give(f"C{number}", number, "Produce")}
    }}
  }}
  aie.end
}}"""


def _module(*parts):
    return "module {\naie.device(npu2) {\n" + "\n".join([_TILES, *parts, TRACE_OPS]) + "\n}\n}\n"


def written(tiles=8, calls=4, inline=False, depth_of_b=2):
    def fifo(name, producer, consumers, memref, depth=2):
        kind = f"!aie.objectfifo<{memref}>"
        return f"aie.objectfifo @{name}({producer}, {{{consumers}}}, {depth} : i32) : {kind}"

    def take(name, _, side):
        return f"%o = aie.objectfifo.acquire @{name}({side}, 1)"

    def give(name, _, side):
        return f"aie.objectfifo.release @{name}({side}, 1)"

    return _module(
        fifo("inA", "%shim", "%mem", "memref<4096xbf16>"),
        *(fifo(f"A{n}", "%mem", tile, A) for n, tile in enumerate(_CORES)),
        "aie.objectfifo.link [@inA] -> [@A0, @A1]([] [0, 2048])",
        fifo("inB", "%shim", "%mem", B),
        fifo("B", "%mem", "%t, %u", B, depth_of_b),
        "aie.objectfifo.link [@inB] -> [@B]([] [])",
        *(fifo(f"C{n}", tile, "%mem", C) for n, tile in enumerate(_CORES)),
        fifo("outC", "%mem", "%shim", "memref<1024xf32>"),
        "aie.objectfifo.link [@C0, @C1] -> [@outC]([0, 512] [])",
        *(_core(tile, take, give, n, tiles, calls, inline) for n, tile in enumerate(_CORES)),
        _sequence("", tiles, calls),
    )


def _buffers(stem, tile, memref):
    names = [f"{stem}_buff_{n}" for n in range(2)]
    lines = [f'%{name} = aie.buffer({tile}) {{sym_name = "{name}"}} : {memref}' for name in names]
    locks = [f"{stem}_{side}_lock_0" for side in ("prod", "cons")]
    return "\n".join([*lines, *(f'%{n} = aie.lock({tile}) {{sym_name = "{n}"}}' for n in locks)])


def _channel(direction, number, stem, memref, *lengths):
    taken, given = ("prod", "cons") if direction == "S2MM" else ("cons", "prod")
    descriptors = (
        f"aie.use_lock(%{stem}_{taken}_lock_0, AcquireGreaterEqual, 1)\n"
        f"aie.dma_bd(%{stem}_buff_{n} : {memref}, 0, {length})\n"
        f"aie.use_lock(%{stem}_{given}_lock_0, Release, 1)\n"
        for n in range(2)
        for length in lengths
    )
    return f"aie.dma({direction}, {number}) [{{\n{''.join(descriptors)}}}]"


def lowered(tiles=8, calls=4, inline=False):
    def stem(name, number):
        return {"A": f"{name}_cons", "B": f"B_{number}_cons", "C": name}[name[0]]

    def take(name, number, side):
        lock = f"{stem(name, number)}_{side[:4].lower()}_lock_0"
        return f'aie.use_lock(%{lock}, AcquireGreaterEqual, 1) loc("a.py":1:2)'

    def give(name, number, side):
        lock = f"{stem(name, number)}_{'prod' if side == 'Consume' else 'cons'}_lock_0"
        return f"aie.use_lock(%{lock}, Release, 1)"

    whole_a, whole_c = "memref<4096xbf16>", "memref<1024xf32>"
    parts = [
        _buffers("inA_cons", "%mem", whole_a),
        _buffers("inB_cons", "%mem", B),
        _buffers("outC", "%mem", whole_c),
        "aie.flow(%shim, DMA : 0, %mem, DMA : 0)\naie.flow(%shim, DMA : 1, %mem, DMA : 1)",
        "aie.flow(%mem, DMA : 3, %shim, DMA : 0)",
    ]
    for n, tile in enumerate(_CORES):
        parts += [
            *(_buffers(stem(f, n), tile, m) for f, m in ((f"A{n}", A), ("B", B), (f"C{n}", C))),
            f"aie.flow(%mem, DMA : {n}, {tile}, DMA : 0)\naie.flow(%mem, DMA : 2, {tile}, DMA : 1)",
            f"aie.flow({tile}, DMA : 0, %mem, DMA : {2 + n})",
            _core(tile, take, give, n, tiles, calls, inline),
            f"aie.mem({tile}) {{",
            _channel("S2MM", 0, f"A{n}_cons", A, 2048),
            _channel("S2MM", 1, f"B_{n}_cons", B, 1024),
            _channel("MM2S", 0, f"C{n}", C, 512),
            "}",
        ]
    return _module(
        *parts,
        "aie.memtile_dma(%mem) {",
        _channel("S2MM", 0, "inA_cons", whole_a, 4096),
        *(_channel("MM2S", n, "inA_cons", whole_a, 2048) for n in range(2)),
        _channel("S2MM", 1, "inB_cons", B, 1024),
        _channel("MM2S", 2, "inB_cons", B, 1024),
        *(_channel("S2MM", 2 + n, "outC", whole_c, 512) for n in range(2)),
        _channel("MM2S", 3, "outC", whole_c, 512, 512),
        "}",
        "aie.shim_dma_allocation @inA_shim_alloc(%shim, MM2S, 0)",
        "aie.shim_dma_allocation @inB_shim_alloc(%shim, MM2S, 1)",
        "aie.shim_dma_allocation @outC_shim_alloc(%shim, S2MM, 0)",
        _sequence("_shim_alloc", tiles, calls),
    )
