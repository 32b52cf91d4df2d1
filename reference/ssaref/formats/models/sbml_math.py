"""SBML's MathML, as libSBML parses it, turned into formulas."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import libsbml

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact import irrationals
from ssaref.core.exact.rationals import Rational, parse_rational, simplest
from ssaref.core.model.expressions import MAX_DEPTH, TIME, Expression, apply
from ssaref.core.model.operators import BINARY, COMPARISONS, FOLDED, LAZY, UNARY
from ssaref.formats.models.mathml_names import MATHML_NAMES

# The most MathML nodes in a model. Nested function calls can double their number at each level.
MAX_VISITS = 400_000

_OPERATORS = {name: operator for operator, name in MATHML_NAMES.items()}
_WITHOUT_OPERANDS = {"add": 0, "multiply": 1, "and": 1, "or": 0, "xor": 0}
_CONSTANTS: dict[int, Callable[[], Rational]] = {
    libsbml.AST_CONSTANT_TRUE: lambda: 1,
    libsbml.AST_CONSTANT_FALSE: lambda: 0,
    libsbml.AST_CONSTANT_E: lambda: irrationals.exp(1),
    libsbml.AST_CONSTANT_PI: irrationals.pi,
    libsbml.AST_NAME_AVOGADRO: lambda: 602214179 * 10**15,  # The value that Level 3 fixes.
}

LookUp = Callable[[str], Expression]


@lru_cache(2**12)  # A large network repeats a few numbers.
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

    def __init__(self, definitions: Mapping[str, Any], stand_ins: Mapping[str, str]) -> None:
        self.definitions, self.stand_ins = definitions, stand_ins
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
            return look_up(node.getName() if kind == libsbml.AST_NAME else TIME.name)
        if node.isNumber():
            return _number(node)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]()
        operands = [self.translate(child, look_up, depth + 1) for child in _operands(node, kind)]
        if kind != libsbml.AST_FUNCTION:
            return _operation(node, kind, operands)
        return self._call(node.getName(), operands, depth)

    def _call(self, name: str, operands: list[Expression], depth: int) -> Expression:
        """A function definition's body, with the operands in the place of its arguments."""
        if name in self.stand_ins:
            raise InputError(
                f"the function {name} is not supported: by its annotation it {self.stand_ins[name]}"
            )
        function = self.definitions.get(name)
        if function is None or function.getBody() is None:
            raise InputError(f"the function {name!r} has no definition")
        if function.getNumArguments() != len(operands):
            raise InputError(f"the function {name} takes {function.getNumArguments()} argument(s)")
        arguments = {function.getArgument(i).getName(): value for i, value in enumerate(operands)}
        if len(arguments) < len(operands):
            raise InputError(f"the function {name} has two arguments of the same name")

        def argument(used: str) -> Expression:
            if used not in arguments:
                raise InputError(f"the function {name} uses {used}, which is not its argument")
            return arguments[used]

        return self.translate(function.getBody(), argument, depth + 1)


def _children(node: Any) -> list[Any]:
    return [node.getChild(index) for index in range(node.getNumChildren())]


def _operands(node: Any, kind: int) -> list[Any]:
    """The children, undoing the way that libSBML nests a long sum or product to the left."""
    operands = _children(node)[::-1]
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


@cache
def _mathml_name(kind: int) -> Any:
    """The standard name for a kind of node. A file may give a csymbol any name of its own."""
    node = libsbml.ASTNode(kind)
    return node.getName() or node.getOperatorName()


def _operation(node: Any, kind: int, operands: list[Expression]) -> Expression:
    name, count = _mathml_name(kind), len(operands)
    operator = _OPERATORS.get(name, name)
    match operator, count:
        case _, 0 if operator in _WITHOUT_OPERANDS:
            return _WITHOUT_OPERANDS[operator]
        case "subtract", 1:
            return apply("negate", *operands)
        case "xor", _:
            return apply("xor", *operands, 0)
        case "root", 1 | 2:
            degree = operands[0] if count == 2 else 2
            return apply("power", operands[-1], apply("divide", 1, degree))
        case "log", 1 | 2:
            return apply("log", operands[-1], operands[0] if count == 2 else 10)
        case "implies", 2:
            return apply("or", apply("not", operands[0]), operands[1])
    if operator in COMPARISONS and count > 2:
        return apply("and", *(apply(operator, *pair) for pair in pairwise(operands)))
    is_fixed_arity = (count == 1 and operator in UNARY) or (count == 2 and operator in BINARY)
    if is_fixed_arity or (count > 0 and (operator in FOLDED or operator in LAZY)):
        return apply(operator, *operands)
    name = name or node.getName()
    raise InputError(f"the function {name} of {count} argument(s) is not supported")
