"""Close calls: formulas that binary64 may turn, in a model that is not plain. [implements KIT-3]

A right simulator may then follow another law, so a failure gives no verdict. Its runs are exact
up to their first close call, so it is enough to look where the exact model goes.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, product

import numpy as np

from ssaref.analysis.domains.rounding_intervals import SLACK, Span, constant, span_given
from ssaref.analysis.structure import change_matrix
from ssaref.array_types import Floats
from ssaref.conformance.judges.interventions.pilots import pilot_steps
from ssaref.conformance.judges.interventions.snapshots import Quantity
from ssaref.conformance.judges.states import EXACT_COUNTS
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import (
    TIME,
    Apply,
    Count,
    Expression,
    Symbol,
    read_by,
    species_in,
    substitute,
    symbols_in,
)
from ssaref.core.path import Execution
from ssaref.formats.models.toml_writer import without_choose

# A value is in doubt if rounding can move it by this share. A rate must also add so many events.
SHARE_IN_DOUBT, EVENTS_IN_DOUBT = 1e-6, 1e-12
_PILOTS, _PILOT_STEPS, _STEPS_IN_ALL = 300, 3000, 12_000
_MOST_POINTS = 2**15  # for each formula
# A parameter that is computed with rounding may be off by a million roundings, or just miss 0.
_DRIFT, _NEAR_ZERO = 2**20 * SLACK, 1e-30
_JUST_AFTER = 1e-7  # A time is moved off any threshold, where rounding only shifts an instant.
_JUMPS = {"<", "<=", ">", ">=", "==", "!=", "floor", "ceil"}
_LOGIC = {"not", "and", "or", "xor", "piecewise"}
_EXACT = {*_JUMPS, *_LOGIC, "add", "subtract", "multiply", "negate", "abs", "min", "max", "choose"}

Moment = tuple[Values, float]  # the parameters, and the time


def close_call(
    model: Model, horizon: float, tables: Iterable[Floats], moments: Iterable[Moment] = ()
) -> str:
    """The words for a close call that could explain a failure, or else "".

    It looks along exact paths. Then it tries the states in the `tables` and one event away, at
    some given `moments` and at those of the paths.
    """
    rounded = _rounded_parameters(model)
    formulas = {
        name: each
        for name, each in _named_formulas(model)
        if _has_jump(each) and read_by(each) - {TIME} and not _is_exact(each, rounded)
    }
    if not formulas:
        return ""
    passed = list(islice(_passed(model, horizon), _STEPS_IN_ALL))
    moments, tables = [*moments, *(moment for _, moment in passed)], list(tables)
    for name, formula in formulas.items():
        each = _Formula(model, formula, rounded)
        near = product(
            dict.fromkeys(map(each.symbols_at, moments)), _near(model, tables, each.species)
        )
        on_paths = ((each.symbols_at(at), each.counts_in(state)) for state, at in passed)
        for symbols, counts in dict.fromkeys(islice(chain(on_paths, near), _MOST_POINTS)):
            if each.is_in_doubt((*counts, *symbols)):
                return (
                    f"rounding could explain that: it decides {name} at "
                    f"{each.text((*counts, *symbols))}. Write that with whole numbers, or move "
                    "its threshold"
                )
    return ""


class _Formula:
    """A formula, as a function of a point: the counts and then the symbols that it reads."""

    def __init__(self, model: Model, formula: Expression, rounded: Collection[Quantity]) -> None:
        every = [*(Symbol(name) for name, _ in model.parameters), TIME]
        self._symbols = {n: each for n, each in enumerate(every) if each in symbols_in(formula)}
        self.species, width = sorted(species_in(formula)), len(model.species)
        as_counts = {each: Count(width + n) for n, each in self._symbols.items()}
        self._formula = without_choose(substitute(formula, as_counts))
        self._indices = [*self.species, *(each.index for each in as_counts.values())]
        self._names = [*(model.names[i] for i in self.species), *(s.name for s in as_counts)]
        assignments = (one for each in model.interventions for one in each.assignments)
        computed = {each.target for each in assignments if read_by(each.value) - {TIME}}
        self._drifting = {n.index for s, n in as_counts.items() if s in computed and s in rounded}

    def counts_in(self, state: State) -> State:
        return tuple(state[index] for index in self.species)

    def symbols_at(self, moment: Moment) -> Values:
        values, time = moment
        every = (*values, Fraction(time + (time or 1) * _JUST_AFTER))
        return tuple(every[n] for n in self._symbols)

    def is_in_doubt(self, point: tuple[Rational, ...]) -> bool:
        with suppress(ArithmeticError):
            spans = dict(zip(self._indices, map(constant, point), strict=True))
            for index in self._drifting:
                low, high = spans[index]
                drift = _DRIFT * abs(high) + _NEAR_ZERO
                spans[index] = Span(low - drift, high + drift)
            span = span_given(self._formula, spans.__getitem__)
            return span.high - span.low > max(SHARE_IN_DOUBT * span.size, EVENTS_IN_DOUBT)
        return False

    def text(self, point: tuple[Rational, ...]) -> str:
        pairs = zip(self._names, point, strict=True)
        return f"({', '.join(f'{n}={brief_text(x)}' for n, x in pairs if n != TIME.name)})"


def _named_formulas(model: Model) -> Iterator[tuple[str, Expression]]:
    for number, each in enumerate(model.interventions, start=1):
        parts = [("the trigger", each.trigger), ("the delay", each.delay)]
        parts += [("the priority", each.priority or 0)]
        parts += [(f"assignment {n}", one.value) for n, one in enumerate(each.assignments, start=1)]
        yield from ((f"{part} of {model.intervention_text(number)}", f) for part, f in parts)
    for number, channel in enumerate(model.channels, start=1):
        yield f"the rate of {model.channel_text(number)}", channel.propensity


def _has_jump(formula: Expression) -> bool:
    return isinstance(formula, Apply) and (
        formula.operator in _JUMPS or any(map(_has_jump, formula.operands))
    )


def _is_exact(formula: Expression, rounded: Collection[Quantity]) -> bool:
    """Whether doubles give its very value, as long as 53 bits hold each part."""
    if isinstance(formula, Apply):
        return formula.operator in _EXACT and all(_is_exact(f, rounded) for f in formula.operands)
    if isinstance(formula, Count | Symbol):
        return formula not in rounded
    return formula.denominator.bit_count() == 1


def _rounded_parameters(model: Model) -> set[Quantity]:
    """Those that doubles may not hold exactly at some point of a run."""
    sources: list[tuple[Quantity, Expression]] = [(Symbol(n), x) for n, x in model.parameters]
    sources += [(one.target, one.value) for each in model.interventions for one in each.assignments]
    rounded: set[Quantity] = {TIME}
    while more := {
        target
        for target, formula in sources
        if isinstance(target, Symbol) and target not in rounded and not _is_exact(formula, rounded)
    }:
        rounded |= more
    return rounded - {TIME}


def _passed(model: Model, horizon: float) -> Iterator[tuple[State, Moment]]:
    """Where exact paths read their formulas."""
    for run in range(_PILOTS):
        values = model.initial_values
        for step in pilot_steps(model, run, horizon, _PILOT_STEPS):
            yield step.state, (values, float(step.time))
            if isinstance(step.outcome, Execution):
                values = step.outcome.values


def _near(model: Model, tables: list[Floats], species: list[int]) -> list[State]:
    """The counts of some species in the tables' rows, and then those that are one event away."""
    if not species:
        return [()]
    rows = np.vstack([np.zeros((0, len(species))), *(each[:, species] for each in tables)])
    rows = np.unique(rows[(np.abs(rows) < EXACT_COUNTS).all(axis=1)], axis=0)
    changes = np.unique(change_matrix(model)[:, species], axis=0)
    moved = (map(tuple, (rows + each).astype(np.int64).tolist()) for each in (0, *changes))
    return list(dict.fromkeys(islice(chain.from_iterable(moved), _MOST_POINTS)))
