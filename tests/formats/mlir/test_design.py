from aieprof.arch.generations import Tile
from aieprof.design.core_loops import Verb
from aieprof.design.structure import Direction
from tests.formats.mlir.samples import build_of, device

FIFOS = """
%shim = aie.tile(0, 0)
%mem = aie.tile(0, 1)
%north = aie.tile(0, 3)
aie.objectfifo @raw(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<4x256xi16>>
aie.objectfifo @rows(%mem dimensionsToStream [<size = 4, stride = 8>],
                     {%t}, [2 : i32, 3 : i32]) : !aie.objectfifo<memref<256xi16>>
aie.objectfifo.link [@raw] -> [@rows]([] [])
aie.objectfifo @sums(%t, {%north}, 1 : i32) : !aie.objectfifo<memref<16xbf16>>
aie.objectfifo @out(%north, {%shim}, 2 : i32) : !aie.objectfifo<memref<16xf32>>
%first = aie.core(%t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %ever = arith.constant 0xFFFFFFFF : index
  scf.for %i = %c0 to %ever step %c1 {
    %s = aie.objectfifo.acquire @sums(Produce, 1) : memref<16xbf16>
    func.call @clear(%s) : (memref<16xbf16>) -> ()
    scf.for %j = %c0 to %c4 step %c1 {
      %r = aie.objectfifo.acquire @rows(Consume, 1) : memref<256xi16>
      func.call @add(%r, %s) : (memref<256xi16>, memref<16xbf16>) -> ()
      aie.objectfifo.release @rows(Consume, 1)
    }
    aie.objectfifo.release @sums(Produce, 1)
  }
  aie.end
} {link_with = "k.o"}
%second = aie.core(%north) {
  %s = aie.objectfifo.acquire @sums(Consume, 1) : memref<16xbf16>
  %o = aie.objectfifo.acquire @out(Produce, 1) : memref<16xf32>
  func.call @widen(%s, %o) : (memref<16xbf16>, memref<16xf32>) -> ()
  aie.objectfifo.release @sums(Consume, 1)
  aie.objectfifo.release @out(Produce, 1)
  aie.end
}"""

LOWERED = """
%shim = aie.tile(0, 0)
%b0 = aie.buffer(%t) {mem_bank = 0 : i32, sym_name = "x_cons_buff_0"} : memref<512xi32>
%b1 = aie.buffer(%t) {mem_bank = 2 : i32, sym_name = "x_cons_buff_1"} : memref<512xi32>
aie.flow(%shim, DMA : 0, %t, DMA : 1)
%empty = aie.lock(%t, 0) {init = 2 : i32, sym_name = "x_cons_prod_lock"}
%full = aie.lock(%t, 1) {init = 0 : i32, sym_name = "x_cons_cons_lock"}
%core = aie.core(%t) {
  aie.use_lock(%full, AcquireGreaterEqual, 1)
  func.call @use(%b0) : (memref<512xi32>) -> ()
  aie.use_lock(%empty, Release, 1)
  aie.use_lock(%full, AcquireGreaterEqual, 1)
  func.call @use(%b1) : (memref<512xi32>) -> ()
  aie.use_lock(%empty, Release, 1)
  aie.end
}
aie.shim_dma_allocation @x(%shim, MM2S, 0)
%dma = aie.mem(%t) {
  %0 = aie.dma_start(S2MM, 1, ^bb1, ^bb3)
^bb1:
  aie.use_lock(%empty, AcquireGreaterEqual, 1)
  aie.dma_bd(%b0 : memref<512xi32>, 0, 256) {bd_id = 0 : i32}
  aie.use_lock(%full, Release, 1)
  aie.next_bd ^bb2
^bb2:
  aie.use_lock(%empty, AcquireGreaterEqual, 1)
  aie.dma_bd(%b1 : memref<512xi32>, 0, 256) {bd_id = 1 : i32}
  aie.use_lock(%full, Release, 1)
  aie.next_bd ^bb1
^bb3:
  aie.end
}"""


def test_object_fifos_give_kernels_sizes_and_depths(tmp_path):
    design = build_of(tmp_path, device(FIFOS)).design
    assert [(k.name, k.tile, k.repetition) for k in design.kernels] == [
        ("clear", (0, 2), 1),
        ("add", (0, 2), 4),
        ("widen", (0, 3), 1),
    ]
    sinks = {each.name: each.sinks[0] for each in design.connections}
    assert (sinks["rows"].node, sinks["rows"].size_bytes, sinks["rows"].count) == ("add", 512, 3)
    assert [(b.tile, b.size_bytes, b.count) for b in design.shared_buffers] == [((0, 1), 2048, 2)]
    assert {port.name: port.direction for port in design.ports} == {
        "raw": Direction.INPUT,
        "out": Direction.OUTPUT,
    }
    assert design.unmodelled == ()


def test_neighbours_share_memory_and_a_buffer_may_be_held_over_calls(tmp_path):
    sums = next(c for c in build_of(tmp_path, device(FIFOS)).design.connections if c.name == "sums")
    assert (sums.source.dma_channel, sums.sinks[0].dma_channel) == (None, None)
    assert sums.source.memory == sums.sinks[0].memory == Tile(0, 2)
    assert (sums.source.node, sums.source.asynchronous) == ("add", True)


def test_a_sliding_window_keeps_objects_from_turn_to_turn(tmp_path):
    text = FIFOS.replace("acquire @rows(Consume, 1)", "acquire @rows(Consume, 3)")
    design = build_of(tmp_path, device(text)).design
    assert (design.core_loops[0].kept, design.unmodelled) == (("rows", "rows"), ())
    assert design.core_loops[0].names(Verb.ACQUIRE).count("rows") == 4


def test_lowered_mlir_gives_the_graph_from_its_dma_programs(tmp_path):
    design = build_of(tmp_path, device(LOWERED)).design
    (connection,) = design.connections
    sink = connection.sinks[0]
    assert (connection.source.node, sink.node, sink.dma_channel) == ("x", "use", 1)
    assert (sink.size_bytes, sink.count, sink.banks) == (1024, 2, (0, 2))
    assert design.kernels[0].repetition == 1
