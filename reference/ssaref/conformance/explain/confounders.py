"""The mistakes that would make a case fail, besides the one that it is aimed at."""

from itertools import chain

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.conformance import causes
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Count, Expression

# Evaluates a formula to the list of all its parts.
_PARTS = Domain[list[Expression]](lambda n: [n], lambda whole, parts: [whole, *chain(*parts)])


def confounders(model: Model) -> set[Cause]:
    found = {causes.WRAPPED_COUNTS} if max(model.initial) >= 2**31 else set()
    for channel in model.channels:
        parts: list[Expression] = interpret(channel.propensity, _PARTS, lambda i: [Count(i)])
        operators = {part.operator for part in parts if isinstance(part, Apply)}
        counts = [part for part in parts if isinstance(part, Count)]
        numbers = [part for part in parts if not isinstance(part, Apply | Count)]
        is_literal, order = channel.constant is None, sum(n for _, n in channel.reactants)
        risks = {
            causes.CHANGE_VECTOR: any(abs(amount) > 1 for _, amount in channel.change),
            causes.MASS_ACTION: not is_literal and order > 1,
            causes.NEGATIVE_ZERO: order > 1,
            causes.REWRITTEN: is_literal and (order > 0 or len(set(counts)) < len(counts)),
            causes.INTEGER_ARITHMETIC: is_literal and bool(operators - {"add", "multiply"}),
            causes.TINY_RATES: any(0 < number < 1e-4 for number in numbers),
            causes.HUGE_RATES: any(number > 1e6 for number in numbers),
        }
        found |= {cause for cause, is_risk in risks.items() if is_risk}
    return found
