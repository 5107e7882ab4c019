"""What a bundle does to the scalar registers and the stack. All else is data, and unknown."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from aieprof.analysis.kernels.static.state import ADDRESS_MASK, STACK, State
from aieprof.arch.vliw import InstructionSet
from aieprof.program.operations import MEMORY, Operation, OperationRole, immediate, operations_in

Effect = Callable[[State], None]
"""Reads the registers as they were when the bundle issued, and adds to `State.arriving`."""
_Source = Callable[[State], int | None]

_WORD = (1 << 32) - 1
_REGISTER = re.compile(r"\b(?:(?:r|p|m|dj|dn|cl|ch|cs|cb)\d+|sp|lc)\b")
_REGISTER_PAIR = re.compile(r"l([0-7])")
_FIRST_PAIRED = 16
# These also put flags or a mask in their second operand.
_TWO_RESULTS = re.compile(r"VFP\w+|VCMP|V\w+_(LT|GE|GTZ|LTZ)|DIVS")
_WHOLE_WORD = ("", "spil")


def _shifted(value: int, by: int) -> int:
    return value << min(by, 32) if by >= 0 else value >> min(-by, 32)


_ARITHMETIC: dict[str, Callable[..., int]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "GE": operator.ge,
    "LTU": lambda a, b: a & _WORD < b & _WORD,
    "GEU": lambda a, b: a & _WORD >= b & _WORD,
    "ASHL": _shifted,
    "LSHL": lambda a, b: _shifted(a & _WORD, b),
}
_UNARY: dict[str, Callable[..., int]] = {
    "EQZ": operator.not_,
    "NEZ": operator.truth,
    "ABS": abs,
    "ZE.8": lambda a: a & 0xFF,
    "ZE.16": lambda a: a & 0xFFFF,
    "EXTEND.u8": lambda a: a & 0xFF,
    "EXTEND.u16": lambda a: a & 0xFFFF,
    "SE.8": lambda a: _signed(a, 8),
    "SE.16": lambda a: _signed(a, 16),
    "EXTEND.s8": lambda a: _signed(a, 8),
    "EXTEND.s16": lambda a: _signed(a, 16),
    "MOV": int,
    "MOVA": int,
    "MOVS": int,
    "MOVX": int,
    "MOVXM": int,
}
_ACCUMULATING: dict[str, Callable[..., int]] = {
    "MAC": lambda total, a, b: total + a * b,
    "MSC": lambda total, a, b: total - a * b,
}
_FIRST_IF_ZERO = {"ITE_EQZ": True, "SEL.eqz": True, "ITE_NEZ": False, "SEL.nez": False}


@lru_cache(maxsize=1 << 14)
def effects_of(assembly: str, instructions: InstructionSet) -> tuple[Effect, ...]:
    return tuple(
        effect
        for operation in operations_in(assembly)
        for effect in _effects(operation, instructions)
    )


def source(operand: str) -> _Source:
    """A function that gives an operand's value, where it is known."""
    if operand.startswith("#"):
        constant = immediate(operand)
        value = None if constant is None else _signed(constant)
        return lambda state: value
    return lambda state: state.registers.get(operand)


def address_of(operation: Operation) -> _Source:
    """A function that gives the address of a load or store."""
    parts = (operation.address or "").strip("[]").split(",")
    if len(parts) > 2:
        return _unknown
    return _computed(lambda *terms: sum(terms) & ADDRESS_MASK, parts)


def _effects(operation: Operation, instructions: InstructionSet) -> Iterator[Effect]:
    operands = operation.operands
    if operation.role in MEMORY and operation.address:
        yield from _memory_effects(operation, instructions)
    elif operation.mnemonic.startswith("PADD") and operation.address:
        yield from _pointer_moves(operation)
    elif operation.role is OperationRole.BRANCH and len(operands) == 3:
        yield from _assign(operands[0], _computed(operator.sub, [operands[1], "#1"]))
    elif (
        operation.role
        in (OperationRole.SCALAR, OperationRole.MOVE, OperationRole.VECTOR, OperationRole.MULTIPLY)
        and operands
    ):
        multiplies = operation.mnemonic in ("MUL", *_ACCUMULATING)
        latency = instructions.multiply_latency if multiplies else 1
        yield from _assign(operands[0], _result(operation), latency)
        if _TWO_RESULTS.fullmatch(operation.mnemonic) and len(operands) > 1:
            yield from _assign(operands[1], _unknown)


def _result(operation: Operation) -> _Source:
    mnemonic, inputs = operation.mnemonic, list(operation.operands[1:])
    full = f"{mnemonic}.{operation.suffix}"
    if mnemonic in _ARITHMETIC and len(inputs) == 2:
        return _computed(_ARITHMETIC[mnemonic], inputs)
    if (unary := _UNARY.get(full) or _UNARY.get(mnemonic)) and len(inputs) == 1:
        return _computed(unary, inputs)
    if mnemonic in _ACCUMULATING and len(inputs) == 3:
        return _computed(_ACCUMULATING[mnemonic], inputs)
    if mnemonic == "MOVT" and len(inputs) == 1:  # Sets the top 12 bits.
        both = [operation.operands[0], *inputs]
        return _computed(lambda low, top: low & ADDRESS_MASK | top << 20, both)
    first_if_zero = _FIRST_IF_ZERO.get(mnemonic, _FIRST_IF_ZERO.get(full))
    if first_if_zero is not None and len(inputs) == 3:
        first, second, condition = map(source, inputs)
        return _selected(condition, *((first, second) if first_if_zero else (second, first)))
    return _unknown


def _selected(condition: _Source, if_zero: _Source, otherwise: _Source) -> _Source:
    def select(state: State) -> int | None:
        value = condition(state)
        if value is None:
            return if_zero(state) if if_zero(state) == otherwise(state) else None
        return otherwise(state) if value else if_zero(state)

    return select


def _memory_effects(operation: Operation, instructions: InstructionSet) -> Iterator[Effect]:
    register, address = operation.operands[0], address_of(operation)
    whole = operation.suffix in _WHOLE_WORD and _REGISTER.fullmatch(register) is not None

    def load(state: State) -> int | None:
        place = address(state)
        return None if place is None else state.spills.get(place, state.variables.get(place))

    def store(state: State) -> None:
        place = address(state)
        if place is None:
            state.variables.clear()
        elif place in STACK:
            for word in range(place & ~3, place + size, 4):
                state.spills.pop(word, None)
                state.variables.pop(word, None)
            if whole and (value := state.registers.get(register)) is not None:
                (state.spills if operation.on_stack else state.variables)[place] = value

    if operation.role is OperationRole.LOAD:
        yield from _assign(register, load if whole else _unknown, instructions.load_latency)
    else:
        size = instructions.vector_bytes if operation.is_vector else 1
        yield store
    yield from _pointer_moves(operation)


def _pointer_moves(operation: Operation) -> Iterator[Effect]:
    """The step that follows the brackets. Cyclic, 2D, 3D and FIFO addressing give unknowns."""
    bracket = operation.address or ""
    pointer = bracket.strip("[]")
    steps = operation.operands[operation.operands.index(bracket) + 1 :]
    if pointer.count(",") > 1:
        yield from _assign(pointer, _unknown)
    elif steps:
        plain = len(steps) == 1 and not re.search(r"[23]d", operation.suffix)
        yield from _assign(
            pointer, _computed(operator.add, [pointer, *steps]) if plain else _unknown
        )


def _assign(operand: str, value: _Source, latency: int = 1) -> Iterator[Effect]:
    """Writes of the registers in an operand. Part of one, or a pair, becomes unknown."""
    if _REGISTER.fullmatch(operand):
        yield _write(operand, value, latency)
        return
    registers = _REGISTER.findall(operand)
    if pair := _REGISTER_PAIR.fullmatch(operand):
        registers = [f"r{_FIRST_PAIRED + 2 * int(pair[1]) + half}" for half in (0, 1)]
    yield from (_write(register, _unknown, latency) for register in registers)


def _write(register: str, value: _Source, latency: int) -> Effect:
    is_pointer = register.startswith(("p", "sp"))

    def write(state: State) -> None:
        result = value(state)
        if result is not None:
            result = result & ADDRESS_MASK if is_pointer else _signed(result)
        state.arriving.append((latency, register, result))

    return write


def _computed(function: Callable[..., int], operands: list[str]) -> _Source:
    sources = [source(operand) for operand in operands]

    def compute(state: State) -> int | None:
        values = [each(state) for each in sources]
        return None if None in values else function(*values)

    return compute


def _unknown(state: State) -> None:
    return None


def _signed(value: int, bits: int = 32) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half
