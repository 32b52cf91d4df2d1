"""SBML's MathML, as libSBML parses it, turned into formulas."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import libsbml

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact import irrationals
from ssaref.core.exact.rationals import Rational, parse_rational, simplest
from ssaref.core.model.expressions import MAX_DEPTH, Expression, apply

# The name under which a formula asks for the time. No SBML identifier can clash with it.
TIME = "the time"

# For a whole model: functions that call each other can double in size at every line.
MAX_VISITS = 400_000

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
    libsbml.AST_CONSTANT_E: lambda: irrationals.exp(1),
    libsbml.AST_CONSTANT_PI: irrationals.pi,
    libsbml.AST_NAME_AVOGADRO: lambda: 602214179 * 10**15,  # The value that Level 3 fixes.
}
_UNSUPPORTED = {
    libsbml.AST_FUNCTION_DELAY: "delay",
    libsbml.AST_FUNCTION_RATE_OF: "rateOf",
}

LookUp = Callable[[str], Expression]


def from_double(value: float) -> Rational:
    """The shortest decimal that gives this double. [implements EXACT-3]"""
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


class Translator:
    """Turns the MathML of one model into formulas, with its function calls written out."""

    def __init__(self, definitions: Mapping[str, Any]) -> None:
        self.definitions = definitions
        self.visits = 0

    def translate(self, node: Any, look_up: LookUp, depth: int = 0) -> Expression:
        """A piece of MathML as a formula. [implements IN-8, EXACT-5]"""
        self.visits += 1
        if depth > MAX_DEPTH or self.visits > MAX_VISITS:
            raise LimitError(
                "with their function calls written out, the formulas pass the limit of "
                + (f"{MAX_DEPTH} levels" if depth > MAX_DEPTH else f"{MAX_VISITS} terms")
            )
        kind = node.getType()
        if kind in (libsbml.AST_NAME, libsbml.AST_NAME_TIME):
            return look_up(node.getName() if kind == libsbml.AST_NAME else TIME)
        if node.isNumber():
            return _number(node)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]()
        operands = [self.translate(child, look_up, depth + 1) for child in _operands(node)]
        if kind != libsbml.AST_FUNCTION:
            return _operation(node, operands)
        body, arguments = _bind(node.getName(), operands, self.definitions)
        return self.translate(body, arguments, depth + 1)


def _children(node: Any) -> list[Any]:
    return [node.getChild(index) for index in range(node.getNumChildren())]


def _operands(node: Any) -> list[Any]:
    """The children, undoing the way that libSBML nests a long sum or product to the left."""
    kind, operands = node.getType(), _children(node)[::-1]
    if kind in (libsbml.AST_PLUS, libsbml.AST_TIMES):
        while operands and operands[-1].getType() == kind:
            operands += _children(operands.pop())[::-1]
    return operands[::-1]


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
