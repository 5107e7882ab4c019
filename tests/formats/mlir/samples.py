"""One trace set-up, written in each of the forms that mlir-aie has used."""

from aieprof.formats.mlir.reader import read_builds
from aieprof.formats.reading import InputFile

LABELS = ["INSTR_EVENT_0", "INSTR_EVENT_1", "INSTR_VECTOR", "LOCK_STALL", "DMA S2MM 0 running"]
LABELS += ["NONE"] * 3
WRITES = {0x340D4: 1, 0x340E0: 0x1A252221, 0x340E4: 75, 0x3FF00: 0x21}


def device(body, name="npu1_1col"):
    return f"module {{\n  aie.device({name}) {{\n    %t = aie.tile(0, 2)\n{body}\n  }}\n}}\n"


def attribute_writes(column=0, writes=WRITES):
    return "\n".join(
        f"aiex.npu.write32 {{address = {address} : ui32, column = {column} : i32, row = 2 : i32, "
        f"value = {value} : ui32}}"
        for address, value in writes.items()
    )


FULL_ADDRESSES = "\n".join(
    f"aiex.npu.write32 {{value = {value:#x} : ui32,\n address = {2 << 20 | address:#x} : ui32}}"
    for address, value in WRITES.items()
)
OPERANDS = "\n".join(
    f"%a = arith.constant {address} : i32\n%v = arith.constant {value} : i32\n"
    "aiex.npu.write32(%a, %v) {column = 0 : i32, row = 2 : i32} : i32, i32"
    for address, value in WRITES.items()
)
TRACE_OPS = """
aie.trace @core(%t) {
  aie.trace.packet id=1 type=core
  aie.trace.event<"INSTR_EVENT_0"> label="a } brace // and no comment"
  // aie.trace.event<"ACTIVE">
  aie.trace.event<CoreEventAIE2::INSTR_EVENT_1>
  aie.trace.event <"INSTR_VECTOR">
  aie.trace.event<"LOCK_STALL">
  aie.trace.event<"PORT_RUNNING_0">
  aie.trace.port<0> port=DMA channel=0 direction=S2MM
}"""
CONFIG_WORDS = """
aie.trace.config @core(%t) packet_type = core {
  aie.trace.reg register = "Trace_Control1" value = 1 mask = 28703 comment = "value = 9"
  aie.trace.reg register = "Trace_Event0" value = 438641185 mask = 2139062143
  aie.trace.reg register = "Trace_Event1" value = 75 mask = 127
  aie.trace.reg register = "Stream_Switch_Event_Port_Selection_0" value = 33 mask = 63
}"""
_PORT = 'aie.trace.reg register = "Stream_Switch_Event_Port_Selection_0" field'
CONFIG_FIELDS = f"""
aie.trace.config @core(%t) packet_type = core {{
  aie.trace.reg register = "Trace_Control1" field = "ID" value = 1
  aie.trace.reg register = "Trace_Event0" field = "Trace_Event0" value = "INSTR_EVENT_0"
  aie.trace.reg register = "Trace_Event0" field = "Trace_Event1" value = 34
  aie.trace.reg register = "Trace_Event0" field = "Trace_Event2" value = "INSTR_VECTOR"
  aie.trace.reg register = "Trace_Event0" field = "Trace_Event3" value = CoreEventAIE2::LOCK_STALL
  aie.trace.reg register = "Trace_Event1" field = "Trace_Event4" value = "PORT_RUNNING_0"
  {_PORT} = "Port_0_ID" value = "DMA:0"
  {_PORT} = "Port_0_Master_Slave" value = 1
}}"""
FORMS = {
    "attributes": attribute_writes(),
    "full addresses": FULL_ADDRESSES,
    "operands": OPERANDS,
    "trace ops": TRACE_OPS,
    "config words": CONFIG_WORDS,
    "config fields": CONFIG_FIELDS,
}


def build_of(folder, content, name="aie.mlir"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_builds(InputFile.at(path))[0]
