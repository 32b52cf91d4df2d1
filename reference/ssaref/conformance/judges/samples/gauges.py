"""Columns that hold a variable which is no sum of counts, such as a ratio or an assigned parameter.

Such a number was rounded when it was printed, and a rival's was not. So both get normal noise that
is much wider than the rounding. Between the two laws, the likelihood ratio L of n values then has
ln E[L^q] ≤ q(q − 1)/2 · n(error/width)², and by Hölder's inequality, with the width chosen here, no
chance of a false alarm is more than doubled. [implements KIT-4]
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import log, sqrt

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.samples.oracle import exact_time
from ssaref.conformance.judges.samples.rounding import RATE_ROUNDING
from ssaref.core.model import Model
from ssaref.core.model.expressions import TIME, species_in, symbols_in
from ssaref.fast.blocks import Job, RunBlock
from ssaref.fast.output.variables import with_variables
from ssaref.fast.sampling import sample_block
from ssaref.formats.tables.printed_times import rounding_errors

_PILOT_RUNS, _PILOT_NUMBERS, _PILOT_EVENTS = 64, 2**20, 10**9
_LARGEST = 1e100
_SHARES = 1e6  # No test gets a smaller part of a table's level than this.


@dataclass(frozen=True)
class Gauges:
    """Each column is a species that nothing changes, and stands for a variable."""

    columns: list[int]
    variables: list[int]
    widths: Floats  # of the noise, by time and column
    ratios: Floats  # of the table's mean size to the exact one, by column

    def at(self, kept: Flags | Integers) -> "Gauges":
        return replace(self, widths=self.widths[kept])

    def species(self, model: Model) -> set[int]:
        """Those that the variables read."""
        return set().union(*(species_in(model.variables[each][1]) for each in self.variables))

    def noisy(self, values: Floats, random: np.random.Generator) -> Floats:
        """Values by run, time and column. Those at time 0 are not judged."""
        values = _finite(values) + self.widths * random.standard_normal(values.shape)
        values[:, 0] = 0
        return values


def variable_values(model: Model, variables: list[int], times: Floats, block: RunBlock) -> Floats:
    """Some variables in exact runs, by run and time."""
    chosen = replace(model, variables=tuple(model.variables[each] for each in variables))
    job = Job(chosen, list(map(exact_time, times)), 0, has_variables=True)
    return with_variables(job, block).counts[..., len(model.species) :].astype(np.float64)


def make_gauges(
    model: Model,
    variables: Mapping[int, int],
    first: Floats,
    runs: int,
    times: Floats,
    unsure: Floats,
    level: float,
) -> Gauges:
    """`first` has some of a table's `runs`, to show its digits. `unsure` is the times' rounding."""
    columns, indices = list(variables), list(variables.values())
    count = min(_PILOT_RUNS, 2 + _PILOT_NUMBERS // (len(times) * len(model.species)))
    block = sample_block(model, list(map(exact_time, times)), count, 0, max_events=_PILOT_EVENTS)
    exact, seen = (
        _finite(variable_values(model, indices, times, block)),
        _finite(first[..., columns]),
    )
    errors = np.zeros(exact.shape[1:])
    for place, index in enumerate(indices):
        own = exact[..., place]
        size = 2 * np.abs(own).max(axis=0)
        size = np.where(size > 0, size, size.max())
        errors[:, place] = _printing_errors(seen[..., place], own, size) + RATE_ROUNDING * size
        if TIME in symbols_in(model.variables[index][1]):
            slopes = np.abs(np.diff(own)).max(axis=0) / np.diff(times)
            errors[1:, place] += 2 * np.maximum(slopes, np.append(slopes[1:], 0)) * unsure[1:]
    # The loss of evidence is at most √(2 · evidence · n) · error/width, which is then ln 2.
    factor = sqrt(-2 * log(level / _SHARES) * runs * errors[1:].size) / log(2)
    ratios = np.abs(seen).mean(axis=(0, 1)) / np.maximum(np.abs(exact).mean(axis=(0, 1)), 1e-300)
    return Gauges(columns, indices, factor * errors, ratios)


def _printing_errors(seen: Floats, exact: Floats, size: Floats) -> Floats:
    """How far printing may move a value of each size. Exact values may be short by themselves."""
    values = np.abs(seen[seen != 0])
    if not len(values):
        return 0 * size
    both = np.append(values, np.abs(exact[exact != 0]))

    def bounds(numbers: Floats) -> Floats:
        padded = np.append(numbers, _LARGEST)  # The largest number's digits are not counted.
        return rounding_errors(padded, np.zeros(len(padded), np.int64))[: len(values)]

    errors = bounds(values)
    if (bounds(both) > errors / 2).all():
        return 0 * size
    # Digits may have been cut off, which moves a value twice as far as rounding does.
    return np.asarray(2 * np.minimum(errors.max(), (errors / values).max() * size))


def _finite(values: Floats) -> Floats:
    """Simulators differ on what an undefined variable is, so each such value counts as 0."""
    return np.where(np.abs(values) < _LARGEST, values, 0.0)
