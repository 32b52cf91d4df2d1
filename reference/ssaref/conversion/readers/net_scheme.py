"""A BioNetGen network as a scheme."""

from collections import Counter

from ssaref.conversion.scheme import Quantity, Reaction, Scheme
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Count, Expression, Symbol, apply
from ssaref.formats.models.changes import Changes
from ssaref.formats.models.counts import snapped
from ssaref.formats.models.net_blocks import read_blocks
from ssaref.formats.models.net_reader import Network


def read_scheme(text: str, changes: Changes) -> Scheme:
    return _Reader(read_blocks(text), changes).read()


class _Reader(Network):
    """Leaves each name as a symbol."""

    def _define(self, name: str) -> Expression:
        self.names[name] = Symbol(name)
        return self.names[name]

    def read(self) -> Scheme:
        quantities = {}
        for index, (name, pattern, _, amount) in enumerate(self.amounts()):
            start = snapped(amount) if isinstance(amount, Rational) else amount
            is_fixed = index in self.fixed
            quantities[name] = Quantity("species", start, label=pattern, is_fixed=is_fixed)
        self.species_names = list(quantities)
        unread = {}
        for name, (kind, number, _) in self.definitions.items():
            try:
                with located(f"line {number}: the {kind} {name}"):
                    formula = self._in_amounts(self.written(name))
            except InputError as error:
                unread[name] = error
            else:  # A group is an amount, so it is scaled with the species.
                has_rule = kind != "parameter"
                quantities[name] = Quantity(
                    "species" if kind == "group" else "parameter", formula, has_rule
                )
        reactions = []
        for position, line in enumerate(self.blocks["reactions"], start=1):
            with located(f"line {line.number}"):
                reactions.append(self._reaction(position, line.text))
        scheme, amounts = (
            Scheme(quantities, reactions, []),
            [*self.species_names, *self.names_of("group")],
        )
        scheme.drop(unread, [*map(Symbol, amounts), *(each.law for each in reactions)])
        scheme.drop_unused(quantities)  # BioNetGen writes the value of a volume into the rates.
        return scheme

    def _reaction(self, position: int, text: str) -> Reaction:
        name, left, right, rate = self.fields(position, text)
        consumed, made = self._side(left)[0], self._side(right)[0]
        reactants, products = (Counter(self.species_names[i] for i in x) for x in (consumed, made))
        law = self._in_amounts(self._propensity(rate, consumed))
        return Reaction(name, reactants, products, law, is_mass_action=True)

    def _in_amounts(self, formula: Expression) -> Expression:
        """A formula in the species' names, with X for X − 1, as in BioNetGen's own ODEs."""
        match formula:
            case Count(index) | Apply("subtract", (Count(index), int())):
                return Symbol(self.species_names[index])
            case Apply(operator, operands):
                return apply(operator, *map(self._in_amounts, operands))
        return formula
