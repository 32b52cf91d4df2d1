"""Rate formulas as programs for a register machine, so that no model needs compiling.

Besides the protocol's formulas, it has what faulty designs need: `//`, `<`, and functions that
cut a value down to a narrower type.
"""

import ast
from typing import NamedTuple

import numpy as np
from numba import njit

# Without reference counts a call costs nothing, but compiled code cannot allocate. Numba's cache
# does not see edits to a callee in another file, so delete __pycache__ after making one.
compiled = njit(cache=True, error_model="numpy", _nrt=False)

MULTIPLY, ADD, SUBTRACT, DIVIDE, FLOOR_DIVIDE, LESS, CHOOSE = range(7)
POWER, LEAST, MOST, SIGNED, UNSIGNED, SINGLE = range(7, 13)
_OPERATORS = {
    ast.Mult: MULTIPLY,
    ast.Add: ADD,
    ast.Sub: SUBTRACT,
    ast.Div: DIVIDE,
    ast.FloorDiv: FLOOR_DIVIDE,
    ast.Lt: LESS,
}
_FUNCTIONS = {
    "choose": CHOOSE,
    "pow": POWER,
    "min": LEAST,
    "max": MOST,
    "signed": SIGNED,
    "unsigned": UNSIGNED,
    "single": SINGLE,
}


class Program(NamedTuple):
    registers: np.ndarray  # the counts, then constants and intermediate values
    code: np.ndarray  # rows of operation, left register, right register, target register
    starts: np.ndarray  # each channel's first row
    results: np.ndarray  # the register that holds each channel's rate


def assemble(formulas, species):
    """One program for all the formulas, and the set of species that each one reads."""
    places = {name: index for index, name in enumerate(species)}
    registers, code, starts, results, reads = [0.0] * len(species), [], [0], [], []

    def register(value):
        registers.append(float(value))
        return len(registers) - 1

    def emit(operation, left, right):
        code.append((operation, left, right, register(0)))
        return code[-1][-1]

    def visit(node):
        match node:
            case ast.Constant(value):
                return register(value)
            case ast.Name(name):
                reads[-1].add(places[name])
                return places[name]
            case ast.UnaryOp(ast.USub(), operand):
                return emit(MULTIPLY, register(-1), visit(operand))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return emit(_OPERATORS[type(operator)], visit(left), visit(right))
            case ast.Call(ast.Name("single"), [operand]):
                return emit(SINGLE, visit(operand), 0)
            case ast.Call(ast.Name(name), [first, *others]):
                result = visit(first)
                for other in others:
                    result = emit(_FUNCTIONS[name], result, visit(other))
                return result
        raise ValueError(f"not a rate formula: {ast.unparse(node)}")

    for formula in formulas:
        reads.append(set())
        results.append(visit(ast.parse(formula, mode="eval").body))
        starts.append(len(code))
    arrays = np.array(code, np.int64).reshape(-1, 4), np.array(starts), np.array(results, np.int64)
    return Program(np.array(registers), *arrays), reads


@compiled
def evaluate(program, channel):
    """A channel's rate at the counts in the first registers."""
    registers, code = program.registers, program.code
    for row in range(program.starts[channel], program.starts[channel + 1]):
        operation, left, right = code[row, 0], registers[code[row, 1]], registers[code[row, 2]]
        value = left * right if operation == MULTIPLY else _apply(operation, left, right)
        registers[code[row, 3]] = value
    rate = registers[program.results[channel]]
    return 0.0 if rate < 0 else rate  # Only a faulty design reaches a negative rate.


@compiled
def _apply(operation, left, right):
    if operation == ADD:
        return left + right
    if operation == SUBTRACT:
        return left - right
    if operation == DIVIDE:
        return left / right
    if operation == FLOOR_DIVIDE:
        return np.trunc(left / right)
    if operation == LESS:
        return 1.0 if left < right else 0.0
    if operation == CHOOSE:
        ways = 1.0
        for taken in range(int(right)):
            ways = ways * (left - taken) / (taken + 1)
        return ways
    if operation == POWER:
        return left**right
    if operation == LEAST:
        return min(left, right)
    if operation == MOST:
        return max(left, right)
    if operation == SIGNED:
        return signed(left, right)
    if operation == UNSIGNED:
        return left % 2.0**right
    return float(np.float32(left))


@compiled
def signed(value, bits):
    """The value as a signed integer of that many bits would hold it."""
    half = 2.0 ** (bits - 1)
    return (value + half) % (2 * half) - half
