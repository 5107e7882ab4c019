"""`Spec`: the keys of `design.toml`. `docs/design-file.md` explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from aieprof.design.structure import Access, PortKind
from aieprof.model.constants import BANKS

VERSION = 1
MAX_CYCLES = 10**9
MAX_BYTES = 1 << 32
MAX_ITERATIONS = 10**7


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


def _end(value: object) -> object:
    return {"node": value} if isinstance(value, str) else value


def _amounts(value: object) -> object:
    if isinstance(value, str):
        return {value: None}
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value)
    return value


def _shortest_amounts(amounts: dict[str, int | None]) -> object:
    return amounts if any(amounts.values()) else list(amounts)


_number = BeforeValidator(_not_boolean)
Name = Annotated[str, Field(min_length=1, max_length=500)]
Count = Annotated[int, Field(ge=0, le=MAX_CYCLES), _number]
CycleCount = Annotated[int, Field(ge=1, le=MAX_CYCLES), _number]
Repeats = Annotated[int, Field(ge=1, le=65536), _number]
Copies = Annotated[int, Field(ge=1, le=64), _number]
Bytes = Annotated[int, Field(ge=4, le=MAX_BYTES, multiple_of=4), _number]
Rate = Annotated[float, Field(ge=1, le=100_000), _number]
Span = Annotated[int, Field(ge=1, le=1 << 40), _number]
Margin = Annotated[int, Field(ge=0, le=MAX_BYTES), _number]
Words = Annotated[int, Field(ge=0, le=1 << 20), _number]
Duration = Annotated[float, Field(ge=0, le=MAX_CYCLES), _number]
Index = Annotated[int, Field(ge=0), _number]
Bank = Annotated[int, Field(ge=0, lt=BANKS), _number]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Amounts = Annotated[
    dict[Name, Bytes | None], BeforeValidator(_amounts), PlainSerializer(_shortest_amounts)
]
"""Bytes by connection, where None stands for the connection's own `bytes`."""


class SpecTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True)


class StepSpec(SpecTable):
    """Its parts happen in the order in which they are listed here."""

    on_call: Annotated[tuple[Repeats, ...], BeforeValidator(_listed)] = ()
    times: Repeats = 1
    acquire: Names = ()
    event: Annotated[Literal[0, 1], _number] | None = None
    call: Name | None = None
    steps: tuple["StepSpec", ...] = ()
    cycles: CycleCount | Literal["rest"] | None = None
    read: Amounts = Field(default_factory=dict)
    write: Amounts = Field(default_factory=dict)
    release: Names = ()


class FloatExceptions(SpecTable):
    overflow: Count = 0
    underflow: Count = 0
    invalid: Count = 0
    divide_by_zero: Count = 0


class KernelSpec(SpecTable):
    cycles: CycleCount | None = None
    """None if its steps state them all."""
    between_calls: Count | None = None
    parameters: Annotated[int, Field(ge=0, le=64), _number] = 0
    function: Name | None = None
    repetition: Repeats = 1
    tile: tuple[Index, Index] | None = None
    vector: Count | None = None
    loads: Count | None = None
    paired_loads: Count | None = None
    stores: Count | None = None
    fp_exceptions: FloatExceptions = FloatExceptions()
    steps: tuple[StepSpec, ...] = ()


class PortSpec(SpecTable):
    kind: Annotated[PortKind | None, BeforeValidator(_lower)] = None
    width_bits: Literal[32, 64, 128] | None = None
    clock_mhz: Rate | None = None
    mb_per_s: Rate | None = None
    column: Index | None = None
    logical_name: Name | None = None
    row_bytes: Span | None = None
    pitch_bytes: Annotated[int, Field(ge=0, le=1 << 40), _number] | None = None
    tasks: Annotated[int, Field(ge=1, le=1_000_000), _number] = 1

    @property
    def strided_row_bytes(self) -> int | None:
        """None if its data is contiguous."""
        return None if self.row_bytes == self.pitch_bytes else self.row_bytes


class SystemSpec(SpecTable):
    ddr_mb_per_s: Annotated[float, Field(ge=1, le=10**7), _number] | None = None
    launch_us: Duration | None = None
    row_ns: Duration | None = None
    task_cycles: Duration | None = None


class SharedBufferSpec(SpecTable):
    count: Copies = 1
    repetition: Repeats = 1
    tile: tuple[Index, Index] | None = None


class EndSpec(SpecTable):
    """One end of a connection. What a kernel's end leaves out, it takes from the connection."""

    node: Name
    access: Annotated[Access | None, BeforeValidator(_lower)] = None
    bytes: Bytes | None = None
    count: Copies | None = None
    banks: Annotated[tuple[Bank, ...], BeforeValidator(_listed)] = ()
    memory: tuple[Index, Index] | None = None
    margin: Margin | None = None

    @model_serializer(mode="wrap")
    def _shortest(self, handler: SerializerFunctionWrapHandler) -> Any:
        keys = handler(self)
        return self.node if len(keys) == 1 else keys


End = Annotated[EndSpec, BeforeValidator(_end)]


class ConnectionSpec(SpecTable):
    source: End = Field(validation_alias="from", serialization_alias="from")
    to: Annotated[tuple[End, ...], BeforeValidator(_listed)]
    bytes: Bytes
    access: Annotated[Access, BeforeValidator(_lower)] = Access.BUFFER
    count: Copies = 2
    banks: Annotated[tuple[Bank, ...], BeforeValidator(_listed)] = ()
    margin: Margin = 0
    fifo_depth: Words = 0
    fifo_in_memory: bool = False
    packet_stream: Names = ()
    dma: bool = False
    unbalanced: bool = False


Section = Literal["kernels", "ports", "shared_buffers", "connections"]


class Spec(SpecTable):
    """A design for the timing model. It is immutable, and can be sent to another process."""

    version: Annotated[Literal[1], _number] = 1
    device: Annotated[Name, BeforeValidator(_lower)]
    clock_mhz: Rate | None = None
    graph: Name = "gr"
    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS), _number] = 100
    system: SystemSpec = SystemSpec()
    kernels: dict[Name, KernelSpec] = Field(default_factory=dict, max_length=10_000)
    ports: dict[Name, PortSpec] = Field(default_factory=dict, max_length=10_000)
    shared_buffers: dict[Name, SharedBufferSpec] = Field(default_factory=dict, max_length=10_000)
    connections: dict[Name, ConnectionSpec] = Field(default_factory=dict, max_length=20_000)

    def qualified(self, node: str) -> str:
        """The node's name in the `Design` and in reports: `gr.fir`."""
        return node if node.startswith(f"{self.graph}.") else f"{self.graph}.{node}"

    def changed(self, section: Section, name: str, **values: object) -> Self:
        """A copy with some keys of one table replaced: `changed("kernels", "fir", cycles=90)`.

        A connection's new value also replaces what its ends said.
        """
        tables = getattr(self, section)
        keys = dict(tables[name])
        if section == "connections":
            cleared = {k: EndSpec.model_fields[k].default for k in values if k in _END_KEYS}
            keys["source"] = keys["source"].model_copy(update=cleared)
            keys["to"] = [end.model_copy(update=cleared) for end in keys["to"]]
        table = type(tables[name]).model_validate(keys | values)
        return self.model_copy(update={section: tables | {name: table}})


_END_KEYS = EndSpec.model_fields.keys() & ConnectionSpec.model_fields.keys()
