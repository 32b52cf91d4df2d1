"""A model, and the checks that make its rates safe to use at a state."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ssaref.core.errors import IllPosedError, InputError, LimitError
from ssaref.core.exact.rationals import Rational, brief_text, exact_text
from ssaref.core.model.expressions import (
    Count,
    Evaluator,
    Expression,
    apply,
    evaluator,
    species_in,
    terms_in,
)

MAX_MODEL_TERMS = 2_000_000
MAX_SPECIES_IN_MESSAGE = 8

State = tuple[int, ...]
# (index of a species, amount) for each species whose amount is not 0, in order of index.
Amounts = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Species:
    """One coordinate of the state. A bound of None is infinite. [implements IN-1]"""

    name: str
    initial: int
    low: int | None = 0
    high: int | None = None
    # How a simulator's output may show an SBML species. None of these affects a path.
    label: str = field(default="", compare=False)  # its name for people, where `name` is its id
    compartment: str = field(default="", compare=False)  # the same for its compartment
    size: Rational | None = field(default=1, compare=False)  # of that, or None if it varies

    def allows(self, count: int) -> bool:
        return (self.low is None or self.low <= count) and (self.high is None or count <= self.high)

    def bounds_text(self) -> str:
        low = "-inf" if self.low is None else exact_text(self.low)
        return f"[{low}, {'inf' if self.high is None else exact_text(self.high)}]"


@dataclass(frozen=True)
class Channel:
    """A change of state, and its rate as a formula in the state. [implements IN-2]"""

    name: str
    reactants: Amounts
    products: Amounts
    propensity: Expression
    constant: Rational | None = None  # Set where the channel was declared as mass action.
    reversible: bool = False  # Used only to give advice when the rate is negative.

    @cached_property
    def change(self) -> Amounts:
        change = Counter(dict(self.products))
        change.subtract(dict(self.reactants))
        return tuple(sorted(entry for entry in change.items() if entry[1]))


def ways(reactants: Amounts) -> Expression:
    """The number of ways to pick the reactants. [implements IN-9]"""
    picks = [apply("choose", Count(index), amount) for index, amount in reactants]
    return apply("multiply", *picks) if picks else 1


def mass_action(name: str, reactants: Amounts, products: Amounts, constant: Rational) -> Channel:
    """A channel whose propensity is a constant times its ways. [implements IN-9]"""
    propensity = apply("multiply", constant, ways(reactants))
    return Channel(name, reactants, products, propensity, constant)


@dataclass(frozen=True, repr=False)
class ChannelProblem:
    """What is wrong with a channel at a state. It is the argument of the error that reports it."""

    model: Model
    state: State
    number: int
    kind: str
    text: str  # The words after the channel's name.

    def __str__(self) -> str:
        model, channel = self.model, self.model.channels[self.number - 1]
        relevant = species_in(channel.propensity).union(dict(channel.change))
        cause = f"{model.source}: {model.channel_text(self.number)} {self.text}"
        return f"{cause}; the state is {model.state_text(self.state, relevant)}"

    def __repr__(self) -> str:
        return repr(str(self))


@dataclass(frozen=True, repr=False)
class Model:
    """Species and channels. `variables` are named formulas that are reported but not counted."""

    species: tuple[Species, ...]
    channels: tuple[Channel, ...]
    variables: tuple[tuple[str, Expression], ...] = ()
    source: str = "the model"  # How messages name it: usually its file.

    def __post_init__(self) -> None:
        """Refuse a model that is too large or starts out of bounds. [implements IN-5, EXACT-5]"""
        formulas = [channel.propensity for channel in self.channels]
        if sum(map(terms_in, [*formulas, *dict(self.variables).values()])) > MAX_MODEL_TERMS:
            raise LimitError(
                f"the formulas, written out in full, pass the limit of {MAX_MODEL_TERMS} terms"
            )
        for species in self.species:
            if not species.allows(species.initial):
                raise InputError(
                    f"the initial count of {species.name}, {brief_text(species.initial)}, "
                    f"is outside its bounds {species.bounds_text()}"
                )

    def __repr__(self) -> str:
        return f"<Model {self.source}: {len(self.species)} species, {len(self.channels)} channels>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the definition alone, since the evaluators are closures."""
        return Model, (self.species, self.channels, self.variables, self.source)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(species.name for species in self.species)

    @cached_property
    def initial(self) -> State:
        return tuple(species.initial for species in self.species)

    def propensities(self, state: State) -> list[Rational]:
        """Every channel's rate at a state. Raises IllPosedError if one of them is not legal."""
        state = self._counts(state)
        return [self.propensity(state, number) for number in range(1, len(self.channels) + 1)]

    def propensity(self, state: State, number: int) -> Rational:
        """The rate of channel `number`, from 1, with its checks. [implements IN-3, IN-4]"""
        channel = self.channels[number - 1]
        try:
            rate = self._rate_evaluators[number - 1](state)
        except ArithmeticError as error:
            problem = f"has an undefined propensity: {error}"
            raise self._ill_posed(state, number, "undefined-rate", problem) from None
        except LimitError as error:
            problem = f"is refused: {error}"
            raise LimitError(ChannelProblem(self, state, number, "too-large", problem)) from None
        sign = rate.numerator
        if sign < 0:
            problem = f"has the negative propensity {brief_text(rate)}"
            if channel.reversible:
                problem += "; it is reversible, so split it into a forward and a backward reaction"
            raise self._ill_posed(state, number, "negative-rate", problem)
        if sign:
            for index, amount in channel.change:
                species, count = self.species[index], state[index] + amount
                if not species.allows(count):
                    problem = (
                        f"has the positive propensity {brief_text(rate)} but would take "
                        f"{species.name} to {brief_text(count)}, "
                        f"outside its bounds {species.bounds_text()}"
                    )
                    raise self._ill_posed(state, number, "leaves-bounds", problem)
        return rate

    def ways(self, state: State) -> list[Rational]:
        """The number of ways to pick each channel's reactants at a state. [implements IN-9]"""
        counts = []
        for number, evaluate in enumerate(self._ways_evaluators, start=1):
            try:
                counts.append(evaluate(state))
            except ArithmeticError as error:
                raise self._ill_posed(state, number, "undefined-rate", f"needs {error}") from None
        return counts

    def jump(self, state: State, number: int) -> State:
        """The state after channel `number`, from 1, fires. [implements IN-10]"""
        if not 1 <= number <= len(self.channels):
            raise InputError(f"channels are numbered 1 to {len(self.channels)}, not {number}")
        counts = list(self._counts(state))
        for index, amount in self.channels[number - 1].change:
            counts[index] += amount
        return tuple(counts)

    def variable_values(self, state: State) -> list[Rational | None]:
        """Each variable at a state, or None where it is undefined there."""
        state = self._counts(state)
        values: list[Rational | None] = []
        for name, formula, evaluate in self._variable_evaluators:
            try:
                values.append(evaluate(state))
            except ArithmeticError:
                values.append(None)
            except LimitError as error:
                cause = f"{self.source}: the variable {name} is refused: {error}"
                where = self.state_text(state, species_in(formula))
                raise LimitError(f"{cause}; the state is {where}") from None
        return values

    def state_text(self, state: State, relevant: Iterable[int] | None = None) -> str:
        """A state. Given the indices that are `relevant`, a long one shows only a few of those."""
        shown, more = list(range(len(state))), []
        if relevant is not None and len(state) > MAX_SPECIES_IN_MESSAGE:
            shown = sorted(relevant)[:MAX_SPECIES_IN_MESSAGE]
            more = [f"{len(state) - len(shown)} other species"]
        return f"({', '.join([f'{self.names[i]}={brief_text(state[i])}' for i in shown] + more)})"

    def channel_text(self, number: int) -> str:
        name = self.channels[number - 1].name
        return f"channel {number} ({name})" if name else f"channel {number}"

    def _counts(self, state: State) -> State:
        """A caller's state as Python ints, since NumPy's integers overflow. [implements IN-10]"""
        try:
            counts = tuple(map(operator.index, state))
            if len(counts) == len(self.species):
                return counts
        except TypeError:
            pass
        raise InputError(f"a state is an integer for each of the species, not {state!r:.80}")

    def _ill_posed(self, state: State, number: int, kind: str, text: str) -> IllPosedError:
        return IllPosedError(ChannelProblem(self, state, number, kind, text))

    @cached_property
    def _rate_evaluators(self) -> list[Evaluator]:
        return [evaluator(channel.propensity) for channel in self.channels]

    @cached_property
    def _ways_evaluators(self) -> list[Evaluator]:
        return [evaluator(ways(channel.reactants)) for channel in self.channels]

    @cached_property
    def _variable_evaluators(self) -> list[tuple[str, Expression, Evaluator]]:
        return [(name, formula, evaluator(formula)) for name, formula in self.variables]
