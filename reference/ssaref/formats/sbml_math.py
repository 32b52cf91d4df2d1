"""SBML's MathML, as libSBML parses it, turned into formulas."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import libsbml

from ssaref.errors import InputError, LimitError
from ssaref.exact import functions
from ssaref.exact.rationals import Rational, parse_rational, simplest
from ssaref.model.expressions import MAX_DEPTH, MAX_TERMS, Expression, apply

# The name under which a formula asks for the time. No SBML identifier can clash with it.
TIME = "the time"

# Each with its value on no operands, if it has one.
ANY_ARITY = {
    libsbml.AST_PLUS: ("add", 0),
    libsbml.AST_TIMES: ("multiply", 1),
    libsbml.AST_LOGICAL_AND: ("and", 1),
    libsbml.AST_LOGICAL_OR: ("or", 0),
    libsbml.AST_LOGICAL_XOR: ("xor", 0),
    libsbml.AST_FUNCTION_MIN: ("min", None),
    libsbml.AST_FUNCTION_MAX: ("max", None),
    libsbml.AST_FUNCTION_PIECEWISE: ("piecewise", None),
}
ONE_OPERAND = {
    libsbml.AST_MINUS: "negate",
    libsbml.AST_FUNCTION_ABS: "abs",
    libsbml.AST_FUNCTION_FLOOR: "floor",
    libsbml.AST_FUNCTION_CEILING: "ceil",
    libsbml.AST_FUNCTION_FACTORIAL: "factorial",
    libsbml.AST_FUNCTION_EXP: "exp",
    libsbml.AST_FUNCTION_LN: "ln",
    libsbml.AST_LOGICAL_NOT: "not",
}
TWO_OPERANDS = {
    libsbml.AST_MINUS: "subtract",
    libsbml.AST_DIVIDE: "divide",
    libsbml.AST_POWER: "power",
    libsbml.AST_FUNCTION_POWER: "power",
    libsbml.AST_FUNCTION_QUOTIENT: "quotient",
    libsbml.AST_FUNCTION_REM: "remainder",
}
RELATIONS = {
    libsbml.AST_RELATIONAL_LT: "<",
    libsbml.AST_RELATIONAL_LEQ: "<=",
    libsbml.AST_RELATIONAL_GT: ">",
    libsbml.AST_RELATIONAL_GEQ: ">=",
    libsbml.AST_RELATIONAL_EQ: "==",
    libsbml.AST_RELATIONAL_NEQ: "!=",
}
_CONSTANTS: dict[int, Callable[[], Rational]] = {
    libsbml.AST_CONSTANT_TRUE: lambda: 1,
    libsbml.AST_CONSTANT_FALSE: lambda: 0,
    libsbml.AST_CONSTANT_E: lambda: functions.exp(1),
    libsbml.AST_CONSTANT_PI: functions.pi,
    libsbml.AST_NAME_AVOGADRO: lambda: 602214179 * 10**15,  # The value that Level 3 fixes.
}
_UNSUPPORTED = {
    libsbml.AST_FUNCTION_DELAY: "delay",
    libsbml.AST_FUNCTION_RATE_OF: "rateOf",
}

LookUp = Callable[[str], Expression]


def from_double(value: float) -> Rational:
    """The shortest decimal that gives this double. [EXACT-3]"""
    if not math.isfinite(value):
        raise InputError(f"a number is {value}, and must be finite")
    return simplest(parse_rational(repr(value)))


def names_in(root: Any) -> Iterator[str]:
    """The identifiers that a piece of MathML reads."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.getType() == libsbml.AST_NAME:
            yield node.getName()
        waiting += _children(node)


def translate(root: Any, look_up: LookUp, definitions: Mapping[str, Any]) -> Expression:
    """A piece of MathML as a formula, with its function calls written out. [IN-8]"""
    visits = 0

    def visit(node: Any, look_up: LookUp, depth: int) -> Expression:
        nonlocal visits
        visits += 1
        if depth > MAX_DEPTH or visits > MAX_TERMS:
            raise LimitError(
                f"a formula, with its function calls written out, passes the limit of "
                f"{MAX_DEPTH} levels or {MAX_TERMS} terms"
            )
        kind = node.getType()
        if kind in (libsbml.AST_NAME, libsbml.AST_NAME_TIME):
            return look_up(node.getName() if kind == libsbml.AST_NAME else TIME)
        if node.isNumber():
            return _number(node)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]()
        operands = [visit(child, look_up, depth + 1) for child in _operands(node)]
        if kind != libsbml.AST_FUNCTION:
            return _operation(node, operands)
        body, arguments = _bind(node.getName(), operands, definitions)
        return visit(body, arguments, depth + 1)

    return visit(root, look_up, 0)


def _children(node: Any) -> list[Any]:
    return [node.getChild(index) for index in range(node.getNumChildren())]


def _operands(node: Any) -> list[Any]:
    """The children, undoing the way that libSBML nests a long sum or product."""
    kind, operands, waiting = node.getType(), [], _children(node)[::-1]
    while waiting:
        child = waiting.pop()
        if child.getType() == kind and kind in (libsbml.AST_PLUS, libsbml.AST_TIMES):
            waiting += _children(child)[::-1]
        else:
            operands.append(child)
    return operands


def _number(node: Any) -> Expression:
    kind = node.getType()
    if kind == libsbml.AST_INTEGER:
        return int(node.getInteger())
    if kind == libsbml.AST_RATIONAL:
        return apply("divide", node.getNumerator(), node.getDenominator())
    if kind == libsbml.AST_REAL_E:  # getReal would multiply the two parts and round again.
        scale = parse_rational(f"1e{node.getExponent()}")
        return simplest(from_double(node.getMantissa()) * scale)
    return from_double(node.getReal())


def _operation(node: Any, operands: list[Expression]) -> Expression:
    kind, count = node.getType(), len(operands)
    if kind in ANY_ARITY:
        operator, empty = ANY_ARITY[kind]
        if operands:
            return apply(operator, *operands, *([0] if operator == "xor" else []))
        if empty is not None:
            return empty
    if kind in RELATIONS and count >= 2:
        tests = [apply(RELATIONS[kind], *pair) for pair in pairwise(operands)]
        return tests[0] if count == 2 else apply("and", *tests)
    if kind in ONE_OPERAND and count == 1:
        return apply(ONE_OPERAND[kind], *operands)
    if kind in TWO_OPERANDS and count == 2:
        return apply(TWO_OPERANDS[kind], *operands)
    if kind == libsbml.AST_FUNCTION_ROOT and count in (1, 2):
        exponent = apply("divide", 1, operands[0]) if count == 2 else Fraction(1, 2)
        return apply("power", operands[-1], exponent)
    if kind == libsbml.AST_FUNCTION_LOG and count in (1, 2):
        return apply("log", operands[-1], operands[0] if count == 2 else 10)
    if kind == libsbml.AST_LOGICAL_IMPLIES and count == 2:
        return apply("or", apply("not", operands[0]), operands[1])
    name = _UNSUPPORTED.get(kind) or node.getName() or node.getOperatorName()
    raise InputError(f"the function {name} of {count} argument(s) is not supported")


def _bind(
    name: str, operands: list[Expression], definitions: Mapping[str, Any]
) -> tuple[Any, LookUp]:
    """The body of a function definition, and the meaning of its arguments in this call."""
    definition = definitions.get(name)
    if definition is None or definition.getBody() is None:
        raise InputError(f"the function {name!r} has no definition")
    if definition.getNumArguments() != len(operands):
        raise InputError(f"the function {name} takes {definition.getNumArguments()} argument(s)")
    arguments = {definition.getArgument(i).getName(): value for i, value in enumerate(operands)}

    def look_up(argument: str) -> Expression:
        if argument not in arguments:
            raise InputError(f"the function {name} uses {argument}, which is not its argument")
        return arguments[argument]

    return definition.getBody(), look_up
