"""Which mistakes, other than the one that a case aims at, would also spoil its model."""

from collections.abc import Iterator

from ssaref.conformance import causes
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Count, Expression


def exposed_to(model: Model) -> set[Cause]:
    found = {causes.WRAPPED_COUNTS} if max(model.initial) >= 2**31 else set()
    for channel in model.channels:
        parts = list(_parts(channel.propensity))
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


def _parts(formula: Expression) -> Iterator[Expression]:
    yield formula
    for operand in formula.operands if isinstance(formula, Apply) else ():
        yield from _parts(operand)
