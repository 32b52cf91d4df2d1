"""Splitting a law that may be negative into a forward and a backward rate."""

from collections.abc import Iterator
from dataclasses import replace

from ssaref.conversion.products import Product, tidy, times
from ssaref.conversion.scheme import Reaction, Scheme, claim
from ssaref.conversion.signs import ZERO, Signs
from ssaref.core.errors import LimitError
from ssaref.core.model.expressions import Apply, Expression, Symbol, apply
from ssaref.core.model.polynomials import linear_form
from ssaref.formats.models.reversibility import can_be_negative

# A formula as the first of these less the second. Neither is ever negative.
_Parts = tuple[Expression, Expression]
_MARK = -(3**700)  # No model has it, since it is past the range of a double.


class _InseparableError(Exception):
    pass


def split_laws(scheme: Scheme, signs: Signs) -> None:
    taken = scheme.taken_names()
    scheme.reactions = [x for each in scheme.reactions for x in _split(each, scheme, signs, taken)]


def _split(reaction: Reaction, scheme: Scheme, signs: Signs, taken: set[str]) -> Iterator[Reaction]:
    if signs.is_never_negative(reaction.law):
        yield reaction
        return
    reaction, opposite = replace(reaction, is_mass_action=False), times(-1, reaction.law)
    if signs.is_never_negative(opposite):
        scheme.record("reversed", reaction.name, "its law is never positive, so it is turned round")
        yield reaction.reversed(opposite)
        return
    name = claim(f"{reaction.name}_reverse", taken)
    if parts := _by_terms(reaction, scheme, signs):
        scheme.record("split", reaction.name, f"the negative terms of its law become {name}")
    else:
        parts = apply("max", reaction.law, 0), apply("max", opposite, 0)
        scheme.record("split-by-sign", reaction.name, f"where its law is negative, {name} fires")
    yield replace(reaction, law=parts[0])
    label = reaction.label and f"{reaction.label} (reverse)"
    yield replace(reaction.reversed(parts[1]), name=name, label=label)


def _by_terms(reaction: Reaction, scheme: Scheme, signs: Signs) -> _Parts | None:
    """The positive and the negative terms, if they make sense as the rates of two directions."""
    change = scheme.change(reaction)
    used, made = ([name for name in change if change[name] * way > 0] for way in (-1, 1))
    if not (reaction.is_reversible or (used and made)):
        return None
    parts = _separated(_mark_remainders(reaction.law, signs), signs)
    if (parts := parts or _separated(reaction.law, signs)) is None:
        return None
    for rate, needed in zip(parts, (used, made), strict=True):
        # Stopping a direction that lacks a reactant it does not read would upset the net rate.
        ignored = [name for name in needed if signs.of(rate, {name: 0}) != ZERO]
        if ignored and (ignored == needed or any(signs.initial[name] == 0 for name in ignored)):
            return None
    if used and made:
        is_net = reaction.is_reversible or any(signs.of(parts[1], {x: 0}) != ZERO for x in used)
    else:
        consumed = [signs.places[name].index for name in used]
        is_net = can_be_negative(signs.in_numbers(reaction.law), consumed)
    if not is_net:
        return None
    if (unmarked := tuple(map(_unmarked, parts))) == parts:
        return parts
    # Should a remainder turn negative after all, both rates rise alike, which keeps the net rate.
    forward, backward = (apply("subtract", x, apply("min", *unmarked, 0)) for x in unmarked)
    return forward, backward


def _mark_remainders(formula: Expression, signs: Signs, is_term: bool = False) -> Expression:
    """Mark each amount x that is not proved to be 0 or more, by writing it as max(x, 0, _MARK).

    In k (total − X) − d X, the forward rate is the whole first term, and not k × total.
    """
    if signs.is_never_negative(formula):
        return formula
    if isinstance(formula, Symbol) and (rule := signs.rule_of(formula.name)) is not None:
        is_amount = signs.quantities[formula.name].kind == "species"
        marked = _mark_remainders(rule, signs)
        return _marked(formula) if is_amount or marked == _marked(rule) else marked
    if not isinstance(formula, Apply):
        return formula
    is_sum = formula.operator in ("add", "subtract")
    operands = tuple(_mark_remainders(x, signs, is_sum) for x in formula.operands)
    if is_sum and not is_term and operands == formula.operands:
        terms = linear_form(signs.in_numbers(formula)) or {}
        if terms.pop((), 0) > 0 and all(weight < 0 for weight in terms.values()):
            return _marked(formula)
    return apply(formula.operator, *operands)


def _marked(formula: Expression) -> Expression:
    return apply("max", formula, 0, _MARK)


def _unmarked(formula: Expression) -> Expression:
    match formula:
        case Apply("max", (amount, 0, mark)) if mark == _MARK:
            return amount
        case Apply(operator, operands):
            return apply(operator, *map(_unmarked, operands))
    return formula


def _separated(law: Expression, signs: Signs) -> _Parts | None:
    try:
        forward, backward = map(tidy, _parts(law, signs))
    except (_InseparableError, LimitError):
        return None
    return (forward, backward) if forward != 0 != backward else None


def _parts(formula: Expression, signs: Signs) -> _Parts:
    if signs.is_never_negative(formula):
        return formula, 0
    if signs.is_never_negative(opposite := times(-1, formula)):
        return 0, opposite
    match formula:
        case Symbol(name) if (rule := signs.rule_of(name)) is not None:
            return _parts(rule, signs)
        case Apply("add", terms):
            positive, negative = zip(*(_parts(term, signs) for term in terms), strict=True)
            return _sum(*positive), _sum(*negative)
        case Apply("subtract", (first, second)):
            return _parts(apply("add", first, apply("negate", second)), signs)
        case Apply("multiply" | "divide" | "negate"):
            return _parts_of_product(Product().include(formula), signs)
        case Apply("piecewise", operands):
            pieces = [(x, x) if k % 2 else _parts(x, signs) for k, x in enumerate(operands)]
            positive, negative = zip(*pieces, strict=True)
            return apply("piecewise", *positive), apply("piecewise", *negative)
    raise _InseparableError


def _parts_of_product(product: Product, signs: Signs) -> _Parts:
    """Only one factor may be a difference: (a − b)(c − d) is not the net of two directions."""
    parts = {factor: _parts(factor, signs) for factor in product.powers}
    differences = [factor for factor, (plus, minus) in parts.items() if plus != 0 != minus]
    if len(differences) != 1 or product.powers.pop(differences[0]) != 1:
        raise _InseparableError
    plus, minus = parts[differences[0]]
    if signs.is_never_negative(rest := product.formula()):
        return times(rest, plus), times(rest, minus)
    return times(-1, rest, minus), times(-1, rest, plus)


def _sum(*terms: Expression) -> Expression:
    kept = [term for term in terms if term != 0]
    return apply("add", *kept) if kept else 0
