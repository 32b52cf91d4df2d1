"""Formulas as products of powers, in which like factors are collected and cancel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from ssaref.core.exact.rationals import Rational, bit_size, simplest, sized
from ssaref.core.model.expressions import Apply, Expression, Symbol, apply
from ssaref.formats.models.toml_writer import MAX_SPELT_OUT, number_text


@dataclass
class Product:
    number: Rational = 1
    powers: dict[Expression, int] = field(default_factory=dict)  # Each factor, with its exponent.

    def include(
        self,
        formula: Expression,
        exponent: int = 1,
        rule_of: Callable[[str], Expression | None] = lambda _: None,
    ) -> "Product":
        """Multiply by a power of a formula. `rule_of` gives any formula to use for a name."""
        match formula:
            case int() | Fraction() if formula or exponent > 0:
                self.number = sized(self.number * Fraction(formula) ** exponent)
            case Apply("multiply", factors):
                for factor in factors:
                    self.include(factor, exponent, rule_of)
            case Apply("divide", (top, bottom)):
                self.include(top, exponent, rule_of).include(bottom, -exponent, rule_of)
            case Apply("negate", (operand,)):
                self.include(-1, exponent).include(operand, exponent, rule_of)
            case Apply("power", (base, int(degree))) if 0 < abs(degree * exponent) <= MAX_SPELT_OUT:
                self.include(base, degree * exponent, rule_of)
            case Symbol(name) if (rule := rule_of(name)) is not None:
                self.include(rule, exponent, rule_of)
            case _:
                self.powers[formula] = self.powers.get(formula, 0) + exponent
        return self

    def formula(self) -> Expression:
        top, bottom = _as_quotient(max(self.number, -self.number))
        tops: list[Expression] = [top] * (top != 1)
        bottoms: list[Expression] = [bottom] * (bottom != 1)
        for factor, exponent in self.powers.items():
            if exponent:
                power = factor if abs(exponent) == 1 else apply("power", factor, abs(exponent))
                (tops if exponent > 0 else bottoms).append(power)
        result = apply("multiply", *tops) if tops else 1
        result = apply("divide", result, apply("multiply", *bottoms)) if bottoms else result
        return apply("negate", result) if self.number < 0 else result


def _as_quotient(number: Rational) -> tuple[Rational, Rational]:
    """A number as people write it: times 2.5, but divided by 1000."""
    if 0 < number < 1 and _is_decimal(reciprocal := 1 / Fraction(number)):
        return 1, simplest(reciprocal)
    if _is_decimal(number) or bit_size(number) > 53:
        return simplest(number), 1
    return number.as_integer_ratio()


def _is_decimal(number: Rational) -> bool:
    return "/" not in number_text(number)


def tidy(formula: Expression) -> Expression:
    """The same formula, with the numbers and the like factors of each product collected."""
    if not isinstance(formula, Apply):
        return formula
    formula = apply(formula.operator, *map(tidy, formula.operands))
    if isinstance(formula, Apply) and formula.operator in ("multiply", "divide", "negate", "power"):
        return Product().include(formula).formula()
    return formula


def times(*factors: Expression) -> Expression:
    return tidy(apply("multiply", *factors))
