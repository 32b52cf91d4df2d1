"""Turning one-way reactions into channels, which move whole molecules that are there."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from math import floor, lcm

from ssaref.conversion.products import Product, times
from ssaref.conversion.scheme import Reaction, Scheme, claim, names_read
from ssaref.conversion.signs import MAX_COUNTS_TRIED, ZERO, Signs
from ssaref.core.exact.rationals import Rational, simplest
from ssaref.core.model.expressions import Expression, Symbol, apply
from ssaref.formats.wording import abridged

MAX_BATCH = 10
_NOTHING = re.compile("empty[ _]?(set)?|null|nil|nothing|void|∅", re.IGNORECASE)


def fix_placeholders(scheme: Scheme) -> None:
    """A reactant that stands for nothing, and starts at 0, must not stop its reactions."""
    read = {name for formula in scheme.formulas() for name in names_read(formula)}
    used = {name for each in scheme.reactions for name in each.reactants}
    for name, each in scheme.species().items():
        is_nothing = each.formula == 0 and any(
            _NOTHING.fullmatch(text) for text in (name, each.label)
        )
        if is_nothing and name in used and name not in read and not each.is_fixed:
            scheme.quantities[name] = replace(each, is_fixed=True)
            scheme.record("boundary", name, "stands for nothing, so it becomes a boundary species")


def move_negative_amounts(scheme: Scheme) -> None:
    """A negative amount of a reactant is a product, and the other way round."""
    for index, reaction in enumerate(scheme.reactions):
        used, made = reaction.reactants, reaction.products
        if moved := [name for side in (used, made) for name in side if side[name] < 0]:
            reactants, products = (
                {n: max(own.get(n, 0), 0) - min(other.get(n, 0), 0) for n in {**used, **made}}
                for own, other in ((used, made), (made, used))
            )
            scheme.reactions[index] = replace(reaction, reactants=reactants, products=products)
            text = f"{abridged(moved)} had a negative stoichiometry, and changes sides"
            scheme.record("stoichiometry", reaction.name, text)


def make_amounts_whole(scheme: Scheme) -> None:
    taken = scheme.taken_names()
    scheme.reactions = [x for each in scheme.reactions for x in _whole(each, scheme, taken)]


def _whole(reaction: Reaction, scheme: Scheme, taken: set[str]) -> Iterator[Reaction]:
    """Channels with whole stoichiometries, whose mean effect is the reaction's."""

    def is_free(name: str) -> bool:
        return not scheme.quantities[name].is_fixed

    def variant(batch: int, offset: Rational, share: Rational) -> Reaction:
        reactants, products = (
            {n: floor(x * batch + offset) if is_free(n) else x * batch for n, x in side.items()}
            for side in sides
        )
        law = reaction.law if share == 1 else times(simplest(share), reaction.law)
        return replace(reaction, reactants=reactants, products=products, law=law)

    sides = reaction.reactants, reaction.products
    amounts = [amount for side in sides for name, amount in side.items() if is_free(name)]
    if (batch := lcm(*(amount.denominator for amount in amounts))) <= MAX_BATCH:
        # Batches keep every conservation law.
        if batch > 1:
            text = f"happens {batch} times at once, at 1/{batch} of the rate"
            scheme.record("stoichiometry", reaction.name, text)
        yield variant(batch, 0, Fraction(1, batch))
        return
    # For an offset that is uniform in [0, 1), the mean of ⌊amount + offset⌋ is the amount.
    offsets = sorted({0, 1, *(-amount % 1 for amount in amounts)})
    channels = [variant(1, low, high - low) for low, high in pairwise(offsets)]
    channels = [each for each in channels if scheme.change(each)] or channels[:1]
    names = [reaction.name, *(claim(reaction.name, taken) for _ in channels[1:])]
    text = f"its stoichiometries are rounded at random, keeping their means: see {abridged(names)}"
    scheme.record("stoichiometry", reaction.name, text)
    yield from (replace(each, name=name) for each, name in zip(channels, names, strict=True))


def use_falling_factorials(scheme: Scheme, signs: Signs, everywhere: bool) -> None:
    """Write X(X − 1) for X² where two X react. Unless `everywhere`, only after a constant."""
    for index, reaction in enumerate(scheme.reactions):
        repeated = {name: int(amount) for name, amount in reaction.reactants.items() if amount > 1}
        if not reaction.is_mass_action:
            repeated = {name: n for name, n in repeated.items() if name in signs.counts}
        if not repeated or not (everywhere or reaction.is_mass_action):
            continue
        rule_of = (lambda _: None) if reaction.is_mass_action else signs.rule_of
        product, changed = Product().include(reaction.law, 1, rule_of), []
        for name, amount in repeated.items():
            symbol = Symbol(name)
            order = min(product.powers.get(symbol, 0), amount)
            others = (factor for factor in product.powers if factor != symbol)
            if order > 1 and (
                reaction.is_mass_action or not any(name in signs.changing_in(x) for x in others)
            ):
                product.powers[symbol] -= order - 1
                for step in range(1, order):
                    product.include(apply("subtract", symbol, step))
                changed.append(f"{name}^{order} becomes {name} ({name} - 1){' ...' * (order > 2)}")
        if changed:
            scheme.reactions[index] = replace(reaction, law=product.formula())
            if not reaction.is_mass_action:
                scheme.record("falling-factorial", reaction.name, abridged(changed))


def add_guards(scheme: Scheme, signs: Signs) -> None:
    """Stop each channel where it would leave the bounds, unless its rate is proved 0 there."""
    for index, reaction in enumerate(scheme.reactions):
        switches: dict[str, Expression] = {}
        is_stopped = False
        for name, net in scheme.change(reaction).items():
            quantity = scheme.quantities[name]
            inwards, sign = (1, ">=") if net < 0 else (-1, "<=")
            if (bound := quantity.low if net < 0 else quantity.high) is None:
                continue
            barred = range(int(bound), int(bound - net), inwards)
            if barred[MAX_COUNTS_TRIED:] or any(
                signs.of(reaction.law, {name: count}) != ZERO for count in barred
            ):
                switches[f"{name} {sign} {barred.stop}"] = _switch(name, barred)
                is_stopped |= int(signs.initial[name]) in barred
        if switches:
            law = apply("multiply", reaction.law, *switches.values())
            scheme.reactions[index] = replace(reaction, law=law, is_mass_action=False)
            kind, text = "guard", f"fires only while {' and '.join(switches)}"
            if is_stopped and signs.of(reaction.law, signs.initial) != ZERO:
                kind, text = "stopped", f"{text}, so it differs from the ODE at once"
            scheme.record(kind, reaction.name, text)


def _switch(name: str, barred: range) -> Expression:
    """0 at the barred counts and 1 at the others, like min(X, 1).

    Unlike `piecewise` it is continuous, for ODE solvers. And RoadRunner 2.12 cannot compile a rule
    that is first read inside a piece.
    """
    count, edge = Symbol(name), barred[-1]
    room = apply("subtract", *(count, edge)[:: barred.step])
    switch = apply("min", count if (edge, barred.step) == (0, 1) else room, 1)
    return apply("max", switch, 0) if barred[1:] else switch
