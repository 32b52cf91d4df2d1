"""Reading a formula such as `beta * S * I`.

Python's own parser is unsuitable: it reserves names such as `lambda`, and rounds decimals.
"""

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial, reduce
from itertools import groupby, islice
from operator import itemgetter

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import parse_rational, simplest
from ssaref.core.exact.trigonometry import TRIGONOMETRIC
from ssaref.core.model.expressions import MAX_DEPTH, MAX_TERMS, Expression, apply
from ssaref.core.model.operators import COMPARISONS
from ssaref.formats.wording import unknown

NAME = r"[^\W\d]\w*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|(?P<name>{NAME})|\*\*|[<>=!]=|\S")
_CHAINED = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_MOST_NESTED_SUBTRACTIONS = 16
# The signs that text pasted from a paper or a word processor may contain.
_TYPESET = str.maketrans("−–×·⋅∗÷", "--****/")
# Advice for tokens that other languages have and formulas do not.
_ADVICE = {
    ",": "a decimal has a point, and no separators",
    "%": "write remainder(x, y)",
    "!": "write factorial(x) or not(x)",
    "=": "write == for a test",
    "[": "use round brackets, and a species' bare name for its count",
    **dict.fromkeys(("if", "?"), "write piecewise(value, test, otherwise)"),
    **dict.fromkeys(("&", "|", "and", "or", *COMPARISONS), "join tests like and(1 < X, X < 5)"),
}

# Each function with its least and greatest number of arguments.
FUNCTIONS: dict[str, tuple[Callable[..., Expression], int, int]] = {
    **{
        name: (partial(apply, name), 1, 1)
        for name in ("abs", "floor", "ceil", "factorial", "exp", "ln", "not", *TRIGONOMETRIC)
    },
    **{name: (partial(apply, name), 2, 2) for name in ("quotient", "remainder")},
    **{name: (partial(apply, name), 2, MAX_TERMS) for name in ("min", "max", "xor")},
    **{name: (partial(apply, name), 1, MAX_TERMS) for name in ("and", "or", "piecewise")},
    "pow": (partial(apply, "power"), 2, 2),
    "log_base": (partial(apply, "log"), 2, 2),
    "sqrt": (lambda value: apply("power", value, Fraction(1, 2)), 1, 1),
    "log2": (lambda value: apply("log", value, 2), 1, 1),
    "log10": (lambda value: apply("log", value, 10), 1, 1),
}
# Programming languages write asin for arcsin, and so on.
_SHORT_NAMES = {f"a{name[3:]}": name for name in TRIGONOMETRIC if name.startswith("arc")}


def parse_formula(text: str, names: Mapping[str, Expression]) -> Expression:
    """The formula in a text, with each name replaced by its meaning. [implements IN-8]"""
    return FormulaParser(text, names).whole()


def names_in(text: str) -> list[str]:
    """The names that a formula reads, without those of the functions that it calls."""
    tokens = list(islice(_TOKEN.finditer(text), 20 * MAX_TERMS))
    following = [*(token[0] for token in tokens[1:]), ""]
    pairs = zip(tokens, following, strict=False)
    return [token[0] for token, after in pairs if token.lastgroup == "name" and after != "("]


def _from_the_left(formula: Expression, rest: list[tuple[str, Expression]]) -> Expression:
    """Combine a chain like a - b + c in the order typed, which matters if a simulator rounds."""
    for sign, run in groupby(rest, key=itemgetter(0)):
        operator, operands = _CHAINED[sign], [operand for _, operand in run]
        if sign in "+*":
            formula = apply(operator, formula, *operands)
        else:
            formula = reduce(partial(apply, operator), operands, formula)
    return formula


class FormulaParser:
    """Recursive descent, with one method for each level of precedence."""

    functions, advice = FUNCTIONS, _ADVICE

    def __init__(self, text: str, names: Mapping[str, Expression]) -> None:
        if len(text) > 20 * MAX_TERMS:
            raise LimitError(f"a formula is longer than the limit of {20 * MAX_TERMS} characters")
        self.names = names
        self.tokens = _TOKEN.finditer(text.translate(_TYPESET))
        self.token = next(self.tokens, None)
        self.depth = 0

    def whole(self) -> Expression:
        formula = self.comparison()
        self.expect("")
        return formula

    def peek(self) -> str:
        return self.token[0] if self.token else ""

    def take(self) -> str:
        text, self.token = self.peek(), next(self.tokens, None)
        return text

    def expect(self, text: str) -> None:
        if self.peek() != text:
            raise self.unexpected(repr(text) if text else "an operator")
        self.take()

    def unexpected(self, wanted: str) -> InputError:
        if self.token is None:
            return InputError(f"the formula ends where {wanted} should follow")
        column, found = self.token.start() + 1, self.peek()
        problem = f"expected {wanted} at character {column}, but found {found!r}"
        advice = self.advice.get(found)
        if found in self.names or found == "(":
            advice = "a product needs a *"
        return InputError(f"{problem}; {advice}" if advice else problem)

    def comparison(self) -> Expression:
        left = self.sum()
        return apply(self.take(), left, self.sum()) if self.peek() in COMPARISONS else left

    def sum(self) -> Expression:
        first, rest = self.product(), []
        while self.peek() in ("+", "-"):
            rest.append((self.take(), self.product()))
        if sum(sign == "-" for sign, _ in rest) <= _MOST_NESTED_SUBTRACTIONS:
            return _from_the_left(first, rest)
        # Flatten it, to stay within the limit on depth. Even in floating point, a − b is a + (−b).
        return apply("add", first, *(x if sign == "+" else apply("negate", x) for sign, x in rest))

    def product(self) -> Expression:
        first, rest = self.signed(), []
        while self.peek() in ("*", "/"):
            rest.append((self.take(), self.signed()))
        return _from_the_left(first, rest)

    def signed(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitError(f"a formula is nested deeper than the limit of {MAX_DEPTH} levels")
        if self.peek() in ("+", "-"):
            formula = self.signed() if self.take() == "+" else apply("negate", self.signed())
        else:
            formula = self.atom()
            if self.peek() in ("^", "**"):
                self.take()
                formula = apply("power", formula, self.signed())
        self.depth -= 1
        return formula

    def atom(self) -> Expression:
        kind = self.token and self.token.lastgroup
        if kind == "number":
            return simplest(parse_rational(self.take()))
        if kind == "name":
            name = self.take()
            return self.call(name) if self.peek() == "(" else self.look_up(name)
        if self.peek() != "(":
            raise self.unexpected("a number, a name or '('")
        self.take()
        formula = self.comparison()
        self.expect(")")
        return formula

    def look_up(self, name: str) -> Expression:
        if name in self.names:
            return self.names[name]
        if name.lower() in ("t", "time") and "time" in self.names:
            raise InputError(f"unknown name {name!r}; for the time, write time")
        if re.search("[⁰¹²³⁴-⁹]", name):
            raise InputError(f"unknown name {name!r}; write a power with ^")
        raise unknown("name", name, self.names)

    def call(self, name: str) -> Expression:
        if name.lower() == "log":
            raise InputError("the base of log is ambiguous; write ln, log2 or log10")
        if (function := _SHORT_NAMES.get(name.lower(), name.lower())) not in self.functions:
            if name in self.names:
                raise InputError(f"{name} is not a function; a product needs a *")
            choices = ", ".join(self.functions)
            raise InputError(f"unknown function {name!r}; the choices are {choices}")
        build, least, most = self.functions[function]
        self.take()
        arguments = [self.comparison()]
        while self.peek() == ",":
            self.take()
            arguments.append(self.comparison())
        self.expect(")")
        if not least <= len(arguments) <= most:
            wanted = least if least == most else f"at least {least}"
            raise InputError(f"{name} takes {wanted} argument(s), not {len(arguments)}")
        return build(*arguments)
