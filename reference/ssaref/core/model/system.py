"""A model, and the checks that make its rates safe to use at a state."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any

from ssaref.core.errors import IllPosedError, InputError, LimitError
from ssaref.core.exact.rationals import Rational, brief_text, exact_text
from ssaref.core.model.assignments import Intervention
from ssaref.core.model.channel_problems import ChannelProblem
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Evaluator,
    Expression,
    Symbol,
    apply,
    evaluator,
    species_in,
    substitute,
    symbols_in,
    terms_in,
)
from ssaref.core.model.timing import CONSTANT, time_degree

MAX_MODEL_TERMS = 2_000_000
MAX_TERMS_A_CHANNEL = 20  # Each channel adds this to the limit, so that mass action never meets it.
MAX_SPECIES_IN_MESSAGE = 8
_REMEMBERED_WAYS = 2**14  # The channels of a large network share a few of these formulas.

State = tuple[int, ...]
Values = tuple[Rational, ...]  # Of the parameters that interventions assign, in the model's order.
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

    @cached_property
    def change(self) -> Amounts:
        change = dict(self.products)
        for index, amount in self.reactants:
            change[index] = change.get(index, 0) - amount
        return tuple(sorted(entry for entry in change.items() if entry[1]))


@lru_cache(_REMEMBERED_WAYS)
def ways(reactants: Amounts) -> Expression:
    """The number of ways to pick the reactants. [implements IN-9]"""
    if len(reactants) == 1:
        ((index, amount),) = reactants
        return apply("choose", Count(index), amount)
    return apply("multiply", *(ways((pair,)) for pair in reactants)) if reactants else 1


def mass_action(name: str, reactants: Amounts, products: Amounts, constant: Rational) -> Channel:
    """A channel whose propensity is a constant times its ways. [implements IN-9]"""
    propensity = apply("multiply", constant, ways(reactants))
    return Channel(name, reactants, products, propensity, constant)


@dataclass(frozen=True, repr=False)
class Model:
    """Species and channels. `variables` are named formulas that are reported but not counted.

    `parameters` are those that interventions assign, with their initial values. Where a rate reads
    one of them, or the time, the methods below give its value at the start of a run.
    """

    species: tuple[Species, ...]
    channels: tuple[Channel, ...]
    variables: tuple[tuple[str, Expression], ...] = ()
    source: str = "the model"  # How messages name it: usually its file.
    parameters: tuple[tuple[str, Rational], ...] = ()
    interventions: tuple[Intervention, ...] = ()
    origin: Model | None = field(default=None, compare=False)  # The one of which this is a phase.

    def __post_init__(self) -> None:
        """Refuse a model that is too large or starts out of bounds. [implements IN-5, EXACT-5]"""
        formulas = [channel.propensity for channel in self.channels]
        self._check_timing(formulas)
        formulas += [formula for each in self.interventions for formula in each.formulas]
        most = MAX_MODEL_TERMS + MAX_TERMS_A_CHANNEL * len(self.channels)
        if sum(map(terms_in, [*formulas, *dict(self.variables).values()])) > most:
            raise LimitError(f"the formulas, written out in full, pass the limit of {most} terms")
        for species in self.species:
            if not species.allows(species.initial):
                raise InputError(
                    f"the initial count of {species.name}, {brief_text(species.initial)}, "
                    f"is outside its bounds {species.bounds_text()}"
                )

    def _check_timing(self, rates: list[Expression]) -> None:
        """[implements INT-2]"""
        triggers = [each.trigger for each in self.interventions]
        kinds = ("rate", rates, self.channel_text), ("trigger", triggers, self.intervention_text)
        for kind, formulas, name in kinds:
            for number, formula in enumerate(formulas, start=1):
                if time_degree(formula) != CONSTANT:
                    raise InputError(
                        f"the {kind} of {name(number)} is not piecewise constant in the time; "
                        f"smoothly time-dependent {kind}s are not supported"
                    )

    def __repr__(self) -> str:
        return f"<Model {self.source}: {len(self.species)} species, {len(self.channels)} channels>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the definition alone, since the evaluators are closures."""
        return Model, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(species.name for species in self.species)

    @cached_property
    def initial(self) -> State:
        return tuple(species.initial for species in self.species)

    @cached_property
    def initial_values(self) -> Values:
        return tuple(value for _, value in self.parameters)

    @cached_property
    def assigned(self) -> frozenset[int]:
        """The indices of the species that interventions set."""
        targets = (target for each in self.interventions for target in each.targets)
        return frozenset(target.index for target in targets if isinstance(target, Count))

    @cached_property
    def is_plain(self) -> bool:
        """Whether the direct method alone runs it: no intervention, and no rate that changes."""
        rates = (channel.propensity for channel in self.channels)
        return not self.interventions and not any(map(symbols_in, rates))

    def require_plain(self, user: str) -> None:
        """Refuse, in the name of a command or a method that needs a plain model."""
        if not self.is_plain:
            feature = "interventions" if self.interventions else "rates that change with the time"
            raise InputError(f"{self.source}: has {feature}, which {user} does not support")

    def propensities(self, state: State) -> list[Rational]:
        """Every channel's rate at a state. Raises IllPosedError if one of them is not legal."""
        state = self._counts(state)
        return [self.propensity(state, number) for number in range(1, len(self.channels) + 1)]

    def propensity(self, state: State, number: int) -> Rational:
        """The rate of channel `number`, from 1, with its checks. [implements IN-3, IN-4]"""
        channel = self.channels[number - 1]
        try:
            rate = (self._rate_evaluators.get(number) or self._rate_evaluator(number))(state)
        except ArithmeticError as error:
            problem = f"has an undefined propensity: {error}"
            raise self._ill_posed(state, number, "undefined-rate", problem) from None
        except LimitError as error:
            problem = f"is refused: {error}"
            raise LimitError(ChannelProblem(self, state, number, "too-large", problem)) from None
        sign = rate.numerator
        if sign < 0:
            problem = f"has the negative propensity {brief_text(rate)}"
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

    def fixed(self, formula: Expression, values: Values, time: Rational) -> Expression:
        """A formula in the counts alone, given the parameters' values and the time."""
        if not symbols_in(formula):
            return formula
        return substitute(formula, dict(zip(self._symbols, (*values, time), strict=True)))

    def value(self, formula: Expression, state: State, values: Values, time: Rational) -> Rational:
        """Any formula's value. Raises ArithmeticError if it is undefined."""
        evaluate = self._evaluators.get(formula)
        if evaluate is None:
            evaluate = self._evaluators[formula] = self._evaluator(formula)
        return evaluate((*state, *values, time))

    def variable_values(
        self, state: State, values: Values | None = None, time: Rational = 0
    ) -> list[Rational | None]:
        """Each variable at a state, or None where it is undefined there."""
        state = self._counts(state)
        point = (*state, *(self.initial_values if values is None else values), time)
        results: list[Rational | None] = []
        for name, formula, evaluate in self._variable_evaluators:
            try:
                results.append(evaluate(point))
            except ArithmeticError:
                results.append(None)
            except LimitError as error:
                cause = f"{self.source}: the variable {name} is refused: {error}"
                where = self.state_text(state, species_in(formula))
                raise LimitError(f"{cause}; the state is {where}") from None
        return results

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

    def intervention_text(self, number: int) -> str:
        name = self.interventions[number - 1].name
        return f"intervention {number} ({name})" if name else f"intervention {number}"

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
    def _rate_evaluators(self) -> dict[int, Evaluator]:
        return {}

    def _rate_evaluator(self, number: int) -> Evaluator:
        """Each is made when it is first needed, which for most of a large network is never."""
        rate = self.fixed(self.channels[number - 1].propensity, self.initial_values, 0)
        return self._rate_evaluators.setdefault(number, evaluator(rate))

    @cached_property
    def _ways_evaluators(self) -> list[Evaluator]:
        return [evaluator(ways(channel.reactants)) for channel in self.channels]

    @cached_property
    def _variable_evaluators(self) -> list[tuple[str, Expression, Evaluator]]:
        return [(name, formula, self._evaluator(formula)) for name, formula in self.variables]

    @cached_property
    def _evaluators(self) -> dict[Expression, Evaluator]:
        return {}

    @cached_property
    def _symbols(self) -> dict[Symbol, Count]:
        """Each symbol's place in a state that is followed by the values and then the time."""
        symbols = [*(Symbol(name) for name, _ in self.parameters), TIME]
        return {each: Count(index) for index, each in enumerate(symbols, len(self.species))}

    def _evaluator(self, formula: Expression) -> Evaluator:
        return evaluator(substitute(formula, self._symbols))
