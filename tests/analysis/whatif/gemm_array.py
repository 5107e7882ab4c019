"""GEMM designs in the shape of those that the corpus's Strix captures came from."""

_EVENTS = ["INSTR_EVENT_0", "INSTR_EVENT_1", "INSTR_VECTOR", "MEMORY_STALL", "STREAM_STALL"]
_EVENTS += ["LOCK_STALL", "PORT_RUNNING_0", "PORT_RUNNING_1"]
_TRACE = "\n".join(
    [
        "aie.trace @core(%t0_2) {\naie.trace.packet id=1 type=core",
        *(f'aie.trace.event<"{event}">' for event in _EVENTS),
        "aie.trace.port<0> port=DMA channel=0 direction=S2MM",
        "aie.trace.port<1> port=DMA channel=0 direction=MM2S\n}",
    ]
)


def _fifo(name, producer, consumers, memref, depth=2):
    ends = f"{producer}, {{{', '.join(consumers)}}}, [2 : i32{f', {depth} : i32' * len(consumers)}]"
    return f"aie.objectfifo @{name}({ends}) : !aie.objectfifo<{memref}>"


def _core(row, column, types, tiles, calls, clear):
    a, b, c = f"A_L2L1_{row}", f"B_L2L1_{column}", f"C_L1L2_{column}_{row}"
    return f"""aie.core(%t{column}_{row + 2}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 4096 : index
  %tiles = arith.constant {tiles} : index
  %calls = arith.constant {calls} : index
  scf.for %i = %c0 to %tiles step %c1 {{
    %c = aie.objectfifo.acquire @{c}(Produce, 1)
    {clear}
    scf.for %k = %c0 to %calls step %c1 {{
      %a = aie.objectfifo.acquire @{a}(Consume, 1)
      %b = aie.objectfifo.acquire @{b}(Consume, 1)
      func.call @matmul(%a, %b, %c) : ({", ".join(types)}) -> ()
      aie.objectfifo.release @{a}(Consume, 1)
      aie.objectfifo.release @{b}(Consume, 1)
    }}
    aie.objectfifo.release @{c}(Produce, 1)
  }}
}}"""


def _transfer(port, element, objects, rows, row, pitch):
    lists = f"[0, 0, 0, 0][1, {objects}, {rows}, {row}][0, 0, {pitch}, 1]"
    return f"aiex.npu.dma_memcpy_nd(%x{lists}) {{metadata = @{port}}} : memref<1x{element}>"


def gemm(side, tiles, calls, n=48, result="f32", depth_of_b=2, tiled_b=True):
    """`side` by `side` cores, with tiles of 64 x 64 x `n`. A lone core clears its tile inline."""
    types = "memref<64x64xbf16>", f"memref<64x{n}xbf16>", f"memref<64x{n}x{result}>"
    clear = f"func.call @zero(%c) : ({types[2]}) -> ()"
    if side == 1:
        clear = "scf.for %s = %c0 to %size step %c1 {\nmemref.store %z, %c[%s]\n}"
    lines = [f"%t{c}_{r} = aie.tile({c}, {r})" for c in range(side) for r in range(side + 2)]
    sequence = []
    for i in range(side):
        shim, memory = f"%t{i}_0", f"%t{i}_1"
        in_row = [f"%t{column}_{i + 2}" for column in range(side)]
        in_column = [f"%t{i}_{row + 2}" for row in range(side)]
        parts = [f"C_L1L2_{i}_{row}" for row in range(side)]
        lines += [
            _fifo(f"A_L3L2_{i}", shim, [memory], types[0]),
            _fifo(f"A_L2L1_{i}", memory, in_row, types[0]),
            f"aie.objectfifo.link [@A_L3L2_{i}] -> [@A_L2L1_{i}]([] [])",
        ]
        sequence += [
            _transfer(f"A_L3L2_{i}", "bf16", tiles * calls, 64, 64, 64 * calls),
            _transfer(f"B_L3L2_{i}", "bf16", tiles * calls, 64, n, n if tiled_b else 384),
            _transfer(f"C_L2L3_{i}", result, tiles, 64 * side, n, 384),
        ]
        lines += [
            _fifo(f"B_L3L2_{i}", shim, [memory], types[1]),
            _fifo(f"B_L2L1_{i}", memory, in_column, types[1], depth_of_b),
            f"aie.objectfifo.link [@B_L3L2_{i}] -> [@B_L2L1_{i}]([] [])",
            *(_fifo(name, in_column[row], [memory], types[2]) for row, name in enumerate(parts)),
            _fifo(f"C_L2L3_{i}", memory, [shim], f"memref<{64 * side}x{n}x{result}>"),
            f"aie.objectfifo.link [@{', @'.join(parts)}] -> [@C_L2L3_{i}]([] [])",
        ]
    lines += [_core(r, c, types, tiles, calls, clear) for c in range(side) for r in range(side)]
    lines += ["aie.runtime_sequence() {", *sequence, "}", _TRACE]
    return "aie.device(npu2) {\n" + "\n".join(lines) + "\n}"
