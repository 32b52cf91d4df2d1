"""Facts that follow from how a model is built: what its channels change, and what they read."""

from dataclasses import replace

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import species_in


def change_matrix(model: Model) -> Floats:
    """The change vectors, channel by species."""
    changes = np.zeros((len(model.channels), len(model.species)))
    for row, channel in zip(changes, model.channels, strict=True):
        for index, amount in channel.change:
            row[index] = amount
    return changes


def species_read(model: Model) -> set[int]:
    """The indices of the species that any rate reads."""
    return set().union(*(species_in(channel.propensity) for channel in model.channels))


def constant_rate_part(model: Model, state: State) -> Model | None:
    """The model with only the channels that can fire at a state, if they can fire for ever after.

    That is so if none of them changes a count that a rate reads, or moves a count towards a bound.
    Each is then a Poisson process. Otherwise the result is None.
    """
    rates = model.propensities(state)
    active = [channel for channel, rate in zip(model.channels, rates, strict=True) if rate]
    read = species_read(model)
    for index, amount in (entry for channel in active for entry in channel.change):
        species = model.species[index]
        if index in read or (species.high if amount > 0 else species.low) is not None:
            return None
    return replace(model, channels=tuple(active))


def out_of_bounds(model: Model, states: Floats) -> Flags:
    """Which rows are outside the state set."""
    low = [-np.inf if species.low is None else species.low for species in model.species]
    high = [np.inf if species.high is None else species.high for species in model.species]
    is_outside = (states < np.array(low, dtype=float)) | (states > np.array(high, dtype=float))
    return any_in_row(is_outside)


def any_in_row(flags: Flags) -> Flags:
    """Which rows have a flag set. NumPy is slow along a short axis, so look at the whole first."""
    return np.asarray(flags.any(axis=-1)) if flags.any() else np.zeros(flags.shape[:-1], dtype=bool)
