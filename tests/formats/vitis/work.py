"""A small AIE-ML design in the compiler's formats: PLIO -> fir -> {mix -> PLIO, tap -> GMIO}."""

import json
import struct

from aieprof.formats.reading import InputFile
from aieprof.formats.vitis import design as vitis

DRIVER = {
    "hw_gen": 2,
    "base_address": 1 << 41,
    "column_shift": 25,
    "row_shift": 20,
    "num_rows": 11,
    "num_columns": 38,
    "aie_tile_row_start": 3,
    "aie_tile_num_rows": 8,
}
KERNELS = {"fir": (4, 0), "mix": (4, 1), "tap": (7, 2)}


def control_config(schema=1):
    mapping = [
        {"graph": "g", "tile": "aie", "column": c, "row": r, "function": f"run_{name}.{name}"}
        for name, (c, r) in KERNELS.items()
    ]
    staging = {"graph": "g", "bufferName": "g.stage", "column": 4, "row": 1}
    staging["dmaChannels"] = [{"channel": 2, "direction": "s2mm", "name": "g.stage.in[0]"}]
    graph = {"name": "g", "core_columns": [4, 4, 7], "core_rows": [0, 1, 2]}
    plio = {"shim_column": 4, "stream_id": 0}
    metadata = {
        "driver_config": dict(DRIVER),
        "aiecompiler_options": {"graph_iterator_event": True},
        "TileMapping": {"AIEKernelToTileMapping": mapping, "SharedBufferToTileMapping": [staging]},
        "PLIOs": {
            "plio0": plio | {"name": "g.in", "logical_name": "In", "slaveOrMaster": 0},
            "plio1": plio | {"name": "g.out", "logical_name": "Out", "slaveOrMaster": 1},
        },
        "GMIOs": {
            "gmio0": {"name": "g.log", "logical_name": "Log", "type": 1, "shim_column": 6}
            | {"channel_number": 1, "stream_id": 3}
        },
        "EventGraphs": {"graph0": graph | {"dma_columns": [5, 5], "dma_rows": [0, 0]}},
        "DeviceData": {"AIEFrequency": 1150},
    }
    return {"schema_version": {"major": schema}, "aie_metadata": metadata}


def _buffers(column, row, *offsets):
    return [{"column": column, "row": row, "offset": offset, "size": 544} for offset in offsets]


def compiler_report():
    def block(kind, **ports):
        declared = {
            key: {"type": access, "elementType": "cint16"}
            | {"portName": f"{'in' if key[1] == 'i' else 'out'}[{key[2]}]"}
            for key, access in ports.items()
        }
        return {"type": kind, "ports": declared}

    def dma(column, row, channel):
        return {"column": column, "row": row, "channel": channel}

    types = {
        "in": block("plio", po0="stream"),
        "out": block("plio", pi0="stream"),
        "log": block("gmio", pi0="stream"),
        "fir": block("function", pi0="mem", po0="mem") | {"function": "run_fir"},
        "mix": block("function", pi0="mem", po0="stream") | {"function": "run_mix"},
        "tap": block("function", pi0="mem", po0="stream") | {"function": "run_tap"},
    }
    types["tap"]["ports"]["pi0"]["cppDataType"] = "io_buffer<io_buffer_config<locking::async>>"
    instances = {
        key: {"blockType": key, "qualifiedName": f"g.{key}", "qualifiedGraphName": "g"}
        for key in types
    }
    instances["in"] |= {"dataWidth": 64, "plFreq": 312.5, "dataFile": "in.txt", "logicalName": "In"}
    places = {name: {"coreInfo": {"column": c, "row": r}} for name, (c, r) in KERNELS.items()}
    places["in"] = {"plioInfo": {"column": 4, "channel": 0, "direction": "pl2aie"}}
    places["out"] = {"plioInfo": {"column": 4, "channel": 0, "direction": "aie2pl"}}
    report = {
        "schema": "MEGraphSchema-0.4",
        "blockTypes": types,
        "blockInstances": instances,
        "portInstances": {
            f"{key}_{port}": {"port": port, "blockInstance": key, "margin": 0, "blockSize": 520}
            for key in types
            for port in types[key]["ports"]
        },
        "nets": {},
        "mapping": {
            "blockInstanceMapping": places,
            "portInstanceMapping": {
                "fir_pi0": {"bufferInfo": _buffers(5, 0, 0, 49152), "dmaInfo": dma(5, 0, 1)},
                "fir_po0": {"bufferInfo": _buffers(4, 1, 16384, 32768), "dmaInfo": dma(4, 1, 0)},
                "mix_pi0": {"bufferInfo": _buffers(4, 1, 16384, 32768)},
                "tap_pi0": {"bufferInfo": _buffers(7, 2, 100), "dmaInfo": dma(7, 2, 0)},
            },
        },
        "scheduling": {"tap": {"repetition_count": 4}},
        "aie_driver_config": dict(DRIVER),
    }
    for source, sink in (
        ("in", "fir"),
        ("fir", "mix"),
        ("fir", "tap"),
        ("mix", "out"),
        ("tap", "log"),
    ):
        connect(report, f"{source}_po0", f"{sink}_pi0")
    return report


def connect(report, source, sink):
    report["nets"][f"net{len(report['nets'])}"] = {
        "srcInstance": source.split("_")[0],
        "srcPort": source,
        "dstInstance": sink.split("_")[0],
        "dstPort": sink,
    }


def work_folder_of_2021():
    """PLIO -> fir -> PLIO, with the graph at each of the compiler's stages and no report."""
    config = control_config()
    metadata = config["aie_metadata"]
    del metadata["TileMapping"], metadata["GMIOs"]
    metadata["EventGraphs"] = {"graph0": {"name": "g", "core_columns": [4], "core_rows": [0]}}
    for port in metadata["PLIOs"].values():
        port["name"] = port["name"].removeprefix("g.")
    types = compiler_report()["blockTypes"]
    plio = {"graphName": "g", "dataWidth": 32, "plFreq": 250}
    ports = {"in_po0": "src[0]", "out_pi0": "sink[0]", "fir_pi0": "fir.in[0]"}
    ports["fir_po0"] = "fir.out[0]"
    graph = {
        "schema": "MEGraphSchema-0.4",
        "blockTypes": types,
        "blockInstances": {
            "in": plio | {"blockType": "in", "logicalName": "In"},
            "out": plio | {"blockType": "out", "logicalName": "Out"},
            "fir": {"blockType": "fir", "qualifiedGraphName": "g"},
        },
        "portInstances": {
            key: {"blockInstance": key[:-4], "portName": name, "blockSize": 512}
            for key, name in ports.items()
        },
        "nets": {},
        "debugInfo": {"fir": {"varName": "fir"}},
    }
    connect(graph, "in_po0", "fir_pi0")
    connect(graph, "fir_po0", "out_pi0")

    def buffers(row):
        places = ({"column": 4, "row": row, "bankId": bank, "offset": 32} for bank in (0, 2))
        return {"bufferInfo": list(places)}

    def dma(port, row, channel):
        buffer = {"Column": 4, "Row": row, "Channel": channel}
        return [{"KernelPort": {"VariableName": f"g.fir.{port}"}, "BufferInfo": [buffer]}]

    blocks = {"in": {}, "out": {}, "fir": {"column": 4, "row": 0, "coreId": 4}}
    mapping = {
        "blockInstanceMap": blocks,
        "portInstanceMap": {"fir_pi0": buffers(1), "fir_po0": buffers(0)},
    }
    return {
        "Work/ps/c_rts/aie_control_config.json": config,
        "Work/temp/g.json": graph,
        "Work/temp/g_mapped.json": graph | {"mapping": mapping},
        "Work/reports/dma_lock_report.json": {
            "S2MM": dma("in[0]", 1, 1),
            "MM2S": dma("out[0]", 0, 0),
        },
    }


LINKER_MAP = """\
Memory map for memory 'DMb':

    0x00000100..0x0000011f (        32 items) : core.o::_ZL5table (Data, Local, .data)

Memory map for memory 'PM':

    Used   = 790

    0x00000000..0x000000ff (       256 items) : me_basic.o(/a b/libme.a)::_main_init (Function, G)

                Called functions  : _main

    0x00000100..0x000001ff (       256 items) : ../4_0.o::_main (Function, Global, .text)
    0x00000200..0x0000030f (       272 items) : ../4_0.o::_Z7run_firILi8EEvPs (Function, Weak)

Section summary for memory 'DMb':

         32  Total

Section summary for memory 'PM':

        784  Total
"""


def elf(symbols, code_bytes):
    """A 32-bit ELF file with one code segment. A symbol is (name, address, size, type)."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name, *_ in symbols)
    table = bytes(16) + b"".join(
        struct.pack("<IIIBBH", names.index(b"\0" + name.encode() + b"\0") + 1, at, n, kind, 0, 1)
        for name, at, n, kind in symbols
    )
    table_at, names_at = 84, 84 + len(table)
    sections_at = names_at + len(names)
    header = struct.pack("<HHIIIIIHHHHHH", 2, 0x108, 1, 0, 52, sections_at, 2, 52, 32, 1, 40, 3, 2)
    segment = struct.pack("<8I", 1, 0, 0, 0, code_bytes, code_bytes, 5, 16)
    sections = bytes(40) + struct.pack("<10I", 0, 2, 0, 0, table_at, len(table), 2, 1, 4, 16)
    sections += struct.pack("<10I", 0, 3, 0, 0, names_at, len(names), 0, 0, 1, 0)
    return b"\x7fELF\x01\x01\x01".ljust(16, b"\0") + header + segment + table + names + sections


def save(folder, files):
    for name, content in files.items():
        text = json.dumps(content, indent=1) if isinstance(content, dict) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def read(folder):
    """The design in a folder, and the notices' messages by code."""
    files = [InputFile.at(path) for path in sorted(folder.rglob("*")) if path.is_file()]
    notices = []
    design = vitis.read_design([file for file in files if vitis.claims(file)], notices)
    return design, {notice.code: notice.message for notice in notices}


def whole(folder):
    files = {"aie_control_config.json": control_config(), "compiler_report.json": compiler_report()}
    return read(save(folder, files | {"4_0.map": LINKER_MAP}))[0]
