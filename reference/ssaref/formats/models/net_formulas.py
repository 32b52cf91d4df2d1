"""BioNetGen's formulas and rate laws, with the meanings that its `run_network` gives them."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

from ssaref.core.errors import InputError
from ssaref.core.exact import irrationals
from ssaref.core.model.expressions import MAX_TERMS, Apply, Count, Expression, apply
from ssaref.core.model.operators import COMPARISONS
from ssaref.formats.models.formula_parser import FUNCTIONS, FormulaParser

_add, _multiply, _divide = (partial(apply, name) for name in ("add", "multiply", "divide"))
_HALF = Fraction(1, 2)


def parse_net_formula(text: str, names: Mapping[str, Expression]) -> Expression:
    """The formula in a text, with each name replaced by its meaning. [implements IN-8]"""
    return _NetParser(text.replace("~", "!"), names).whole()


def _test(formula: Expression) -> Expression:
    """A formula that is used as true or false. BioNetGen's programs disagree on, say, 1/2 or −1."""
    if not _is_0_or_at_least_1(formula):
        raise InputError("a condition must be a test, such as x > 0")
    return formula


def _is_0_or_at_least_1(formula: Expression) -> bool:
    match formula:
        case int() | Fraction():
            return formula == 0 or formula >= 1
        case Apply("add" | "multiply", operands):
            return all(map(_is_0_or_at_least_1, operands))
        case Apply("piecewise", (chosen, _, otherwise)):
            return _is_0_or_at_least_1(chosen) and _is_0_or_at_least_1(otherwise)
        case Apply(operator):
            return operator in (*COMPARISONS, "and", "or", "not")
    return isinstance(formula, Count)


class _NetParser(FormulaParser):
    """Arithmetic is as in TOML. Below it come chains of comparisons, then &&, and then ||."""

    functions = FUNCTIONS | {
        "min": (partial(apply, "min"), 1, MAX_TERMS),
        "max": (partial(apply, "max"), 1, MAX_TERMS),
        "sum": (_add, 1, MAX_TERMS),
        "avg": (lambda *values: _divide(_add(*values), len(values)), 1, MAX_TERMS),
        "rint": (lambda value: apply("floor", _add(value, _HALF)), 1, 1),
        "if": (lambda test, chosen, other: apply("piecewise", chosen, _test(test), other), 3, 3),
    }
    advice = {"?": "write if(test, value, otherwise)", "=": "write == for a test"}  # noqa: RUF012

    def comparison(self) -> Expression:
        return self.joined("or", "|", lambda: self.joined("and", "&", self.chain))

    def joined(self, operator: str, sign: str, operand: Callable[[], Expression]) -> Expression:
        operands = [operand()]
        while self.peek() == sign:
            self.take()
            self.expect(sign)
            operands.append(operand())
        return apply(operator, *map(_test, operands)) if len(operands) > 1 else operands[0]

    def chain(self) -> Expression:
        formula = self.sum()
        while self.peek() in COMPARISONS:
            formula = apply(self.take(), formula, self.sum())
        return formula

    def atom(self) -> Expression:
        if self.peek() != "!":
            return super().atom()
        self.take()
        return apply("not", _test(super().atom()))

    def look_up(self, name: str) -> Expression:
        return _BUILT_IN[name]() if name in _BUILT_IN else super().look_up(name)

    def call(self, name: str) -> Expression:
        """Any name may be followed by empty brackets, as the file's own functions are."""
        if name not in self.names and name not in _BUILT_IN:
            return super().call(name)
        self.take()
        if self.peek() != ")" and name.lower() not in self.functions:
            raise InputError(f"{name} takes no arguments; local functions are not supported")
        self.expect(")")
        return self.look_up(name)


_BUILT_IN: dict[str, Callable[[], Expression]] = {
    "_pi": irrationals.pi,
    "_e": lambda: irrationals.exp(1),
}


def falling_factors(reactants: Sequence[int]) -> list[Expression]:
    """A factor for each reactant: X for a species' first mention, X − 1 for its second, ..."""
    mentions: dict[int, int] = {}
    factors = []
    for index in reactants:
        earlier = mentions[index] = mentions.get(index, -1) + 1
        factors.append(apply("subtract", Count(index), earlier) if earlier else Count(index))
    return factors


def _saturation(reactants: Sequence[int], constants: Sequence[Expression]) -> Expression:
    """Mass action, divided by K + X for the first reactants. With no K, the rate is constant."""
    rate, *halves = constants
    if len(halves) > len(reactants):
        raise InputError("Sat takes a rate, and at most one more constant for each reactant")
    if not halves:
        return rate
    divisors = (_add(half, Count(index)) for half, index in zip(halves, reactants, strict=False))
    return _divide(_multiply(rate, *falling_factors(reactants)), _multiply(*divisors))


def _hill(reactants: Sequence[int], constants: Sequence[Expression]) -> Expression:
    """Mass action, with X^n/(K^n + X^n) in the place of the first reactant."""
    if len(constants) != 3 or not reactants:
        raise InputError("Hill takes three constants, and at least one reactant")
    rate, half, degree = constants
    power = apply("power", Count(reactants[0]), degree)
    numerator = _multiply(rate, power, *falling_factors(reactants)[1:])
    return _divide(numerator, _add(apply("power", half, degree), power))


def _michaelis_menten(reactants: Sequence[int], constants: Sequence[Expression]) -> Expression:
    """k × C, where the complex C solves (S − C)(E − C) = K × C. All but the first are enzymes."""
    if len(constants) != 2 or len(reactants) < 2:
        raise InputError("MM takes two constants, a substrate and at least one enzyme")
    rate, half = constants
    substrate, enzyme = Count(reactants[0]), _add(*map(Count, reactants[1:]))
    # The smaller root, in a form that subtracts no two rounded numbers.
    gap = apply("power", apply("subtract", substrate, enzyme), 2)
    discriminant = _add(gap, _multiply(half, _add(half, _multiply(2, _add(substrate, enzyme)))))
    divisor = _add(substrate, enzyme, half, apply("power", discriminant, _HALF))
    return _divide(_multiply(2, rate, substrate, enzyme), divisor)


RATE_LAWS = {"Sat": _saturation, "Hill": _hill, "MM": _michaelis_menten}
