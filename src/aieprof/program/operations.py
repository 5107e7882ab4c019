"""The operations in a bundle, from its assembly as Chess or Peano prints it."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class OperationRole(StrEnum):
    LOAD = "load"
    STORE = "store"
    MULTIPLY = "multiply"
    """A vector multiply, with or without accumulation."""
    VECTOR = "vector"
    """Any other work on vectors: shuffles, conversions, sums."""
    SCALAR = "scalar"
    MOVE = "move"
    JUMP = "jump"
    BRANCH = "branch"
    CALL = "call"
    RETURN = "return"
    ACQUIRE = "acquire"
    RELEASE = "release"
    MARKER = "marker"
    DONE = "done"


CONTROL = frozenset(
    {OperationRole.JUMP, OperationRole.BRANCH, OperationRole.CALL, OperationRole.RETURN}
)
MEMORY = frozenset({OperationRole.LOAD, OperationRole.STORE})

# The first pattern that matches the whole mnemonic wins. No mnemonic means two things on two
# generations, so one table serves them all.
_ROLES = (
    (r"V?LD[AB]?", OperationRole.LOAD),
    (r"V?ST[AS]?", OperationRole.STORE),
    (r"V(FP|NEG|ADD|SUB)?(MUL|MAC|MSC)\w*", OperationRole.MULTIPLY),
    (r"V?MOV\w*|PADD\w*|PKTHD|CPKTHD", OperationRole.MOVE),
    (r"V\w+", OperationRole.VECTOR),
    (r"J", OperationRole.JUMP),
    (r"BEQZ|BNEZ|BDEC|JZ|JNZ|JNZD", OperationRole.BRANCH),
    (r"JAL|JL", OperationRole.CALL),
    (r"RET", OperationRole.RETURN),
    (r"ACQ", OperationRole.ACQUIRE),
    (r"REL", OperationRole.RELEASE),
    (r"EVENT", OperationRole.MARKER),
    (r"DONE", OperationRole.DONE),
)
_OPERAND = re.compile(r"<.*>|<.*|(?:\[[^\[\]]*\]|[^,\s\[])+")
_IMMEDIATE = re.compile(r"#(-?)(?:0x([0-9a-f]{1,16})|([0-9]{1,19}))")
_PORT = re.compile(r"w?(ss|ms|scd|mcd)(?![a-z])")


@dataclass(frozen=True, slots=True)
class Operation:
    mnemonic: str
    """In upper case, up to the first dot: `LDA`."""
    suffix: str
    """What follows that dot, in lower case: `u16`."""
    operands: tuple[str, ...]
    """In lower case and without spaces: `[sp,#-4]`. A function's name is whole, in `<>`."""
    role: OperationRole
    ports: frozenset[str]
    """Of `ss` and `ms` (stream in and out), and `scd` and `mcd` (cascade in and out)."""

    @property
    def address(self) -> str | None:
        """The operand in brackets."""
        return next((each for each in self.operands if each.startswith("[")), None)

    @property
    def on_stack(self) -> bool:
        return self.role in MEMORY and (self.address or "").startswith("[sp")

    @property
    def holds_address(self) -> bool:
        """Whether it has room for an address that the linker fills in. A bundle has one at most."""
        return self.role in CONTROL or self.mnemonic == "MOVXM" or self.suffix == "u20"

    @property
    def is_vector(self) -> bool:
        return self.mnemonic.startswith("V")


@lru_cache(maxsize=1 << 15)
def operations_in(assembly: str) -> tuple[Operation, ...]:
    """The bundle's operations, without its NOPs."""
    parts = (part.strip() for part in assembly.split(";"))
    return tuple(_operation(part) for part in parts if not is_nop(part))


def is_nop(text: str) -> bool:
    # A profile may cut the last NOP down to its first letter.
    return "NOP".startswith(text[:3].upper())


@lru_cache(maxsize=1 << 15)
def roles_in(assembly: str) -> frozenset[OperationRole]:
    return frozenset(operation.role for operation in operations_in(assembly))


def has_role(assembly: str, role: OperationRole) -> bool:
    return role in roles_in(assembly)


def immediate(operand: str) -> int | None:
    match = _IMMEDIATE.fullmatch(operand)
    if match is None:
        return None
    value = int(match[2], 16) if match[2] else int(match[3])
    return -value if match[1] else value


@lru_cache(maxsize=1 << 15)
def _operation(text: str) -> Operation:
    name, *rest = text.split(maxsplit=1)
    mnemonic, _, suffix = name.partition(".")
    mnemonic = mnemonic.upper()
    words = _OPERAND.findall("".join(rest))
    operands = tuple(each if each[0] == "<" else "".join(each.lower().split()) for each in words)
    role = next(
        (role for known, role in _ROLES if re.fullmatch(known, mnemonic)), OperationRole.SCALAR
    )
    if role is OperationRole.MARKER and operands == ("#2",):  # How AIE spells done().
        role = OperationRole.DONE
    ports = frozenset(match[1] for each in operands if (match := _PORT.match(each)))
    return Operation(mnemonic, suffix.lower(), operands, role, ports)
