"""The phases of a model: stretches of time in which its rates depend on the counts alone."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ssaref.core.exact.times import Time
from ssaref.core.model.expressions import Expression, species_in, symbols_in
from ssaref.core.model.system import Model, State, Values
from ssaref.core.model.timing import thresholds

_REMEMBERED_MODELS = 64


class Phase(NamedTuple):
    """From `start` to `end`, both left out, the time changes no rate and no trigger."""

    start: Fraction
    end: Fraction | None  # None is never.
    inside: Fraction  # A time between the two.
    model: Model  # The species, and the channels with their rates in this phase. It has no more.


class Phases:
    """Finds the phase at each point of a model's paths. [implements INT-2]"""

    def __init__(self, model: Model) -> None:
        self.model = model
        rates = [channel.propensity for channel in model.channels]
        self._changing = {index: rate for index, rate in enumerate(rates) if symbols_in(rate)}
        formulas = [*self._changing.values(), *(each.trigger for each in model.interventions)]
        self.thresholds = list(dict.fromkeys(t for each in formulas for t in thresholds(each)))
        # The species whose counts can move the end of a phase, as X does in `time > X`.
        self.timing_species = sorted({i for t in self.thresholds for i in species_in(t.formula)})
        self._latest: tuple[object, Phase] | None = None
        self._with_rates = lru_cache(_REMEMBERED_MODELS)(self._model_with)

    def at(self, t: Time, state: State, values: Values) -> Phase:
        """The phase that holds just after the time t."""
        key = values, [state[index] for index in self.timing_species]
        if self._latest and self._latest[0] == key and t >= self._latest[1].start:
            phase = self._latest[1]
            if phase.end is None or t < phase.end:
                return phase
        start = t.rounded_down(64) if self.thresholds else Fraction(0)
        while (end := self._end(start, state, values)) is not None and t >= end:
            start = end  # The rounding had gone back into an earlier phase.
        inside = start + 1 if end is None else (start + end) / 2
        self._latest = key, Phase(start, end, inside, self.model_at(values, inside))
        return self._latest[1]

    def model_at(self, values: Values, time: Fraction) -> Model:
        """The species and channels, with the rates that these values and this time give them."""
        rates = (self.model.fixed(rate, values, time) for rate in self._changing.values())
        return self._with_rates(tuple(rates))

    def _end(self, start: Fraction, state: State, values: Values) -> Fraction | None:
        """The first time after the start at which a threshold is reached."""
        end = None
        for formula, is_repeated in self.thresholds:
            # The thresholds within this one came first, so it is a straight line up to `end`.
            step = Fraction(1) if end is None else (end - start) / 3
            try:
                first, second = (
                    self.model.value(formula, state, values, start + k * step) for k in (1, 2)
                )
            except ArithmeticError:
                continue  # It is in a piece that is not in use, or else its user will report it.
            rise, height = second - first, 2 * first - second  # The height is that at the start.
            level = 0
            if is_repeated:
                level = math.floor(height) + 1 if rise > 0 else math.ceil(height) - 1
            if (level - height) * rise > 0:
                reached = start + (level - height) * step / rise
                end = reached if end is None else min(end, reached)
        return end

    def _model_with(self, rates: tuple[Expression, ...]) -> Model:
        channels = list(self.model.channels)
        for index, rate in zip(self._changing, rates, strict=True):
            channels[index] = replace(channels[index], propensity=rate)
        return Model(
            self.model.species, tuple(channels), source=self.model.source, origin=self.model
        )
