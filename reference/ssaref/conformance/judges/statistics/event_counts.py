"""Counts of events beside their compensators, which test the clock and each channel's rate.

The compensator of a count is the integral of its rate over time. For a correct simulator, the
count minus its compensator is a martingale, so the two stay close.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, excluded_error, strongest
from ssaref.conformance.results import Chart, Sensitivity
from ssaref.conformance.symptoms import Symptom, comparison_chart
from ssaref.core.model import Model

# Counts from different models are added up by the position of the channel. These are the rows.
POSITIONS = 8
POOLED = ("all channels", *(f"channel {n}" for n in range(1, POSITIONS + 1)), "the last channel")


class EventCounts(NamedTuple):
    """Each row has the events seen, their compensator, and a bound on the compensator's error.

    Row 0 is for all channels together. Each later row is for a group of channels that the data
    cannot tell apart, which is usually a single channel.
    """

    table: Floats = np.zeros((1, 3))
    groups: Sequence[list[int]] = ()  # the channel numbers of each group

    def by_position(self, channel_count: int) -> Floats:
        """The table with the rows of POOLED. Only a group of one channel has a position."""
        pooled = np.zeros((len(POOLED), 3))
        pooled[0] = self.table[0]
        for (number, *others), row in zip(self.groups, self.table[1:], strict=True):
            if not others and channel_count > 1:
                if number <= POSITIONS:
                    pooled[number] = row
                if number == channel_count:
                    pooled[-1] = row
        return pooled


def rate_signals(table: Floats, describe: Callable[[int], Symptom]) -> list[Signal]:
    """Two families: the clock, from row 0, and the channels. `describe` is given a row's index."""
    seen, expected, slack = table.T
    clock = Tally(seen[0], expected[0], expected_slack=slack[0])
    channels = Tally(seen[1:], expected[1:], expected_slack=slack[1:])
    return [strongest(clock, describe), strongest(channels, lambda index: describe(index + 1))]


def channel_chart(groups: Sequence[list[int]], seen: Floats, expected: Floats) -> Chart:
    numbers = [group[0] for group in groups]
    return comparison_chart("bars", "channel", "events", numbers, expected, seen)


def stated_sensitivity(
    mode: str, model: Model, clock: float | None, channels: Sequence[float | None]
) -> Sensitivity:
    """From a figure for each channel: the weakest, and the channels that have none."""
    uncovered = [model.channel_text(n) for n, error in enumerate(channels, 1) if error is None]
    return Sensitivity(mode, clock, max(filter(None, channels), default=None), uncovered)


def events_needed(alpha: float) -> int:
    """Roughly how many events rule out a doubling and a halving of their rate, and to spare."""
    count = 50
    while excluded_error(np.array([0.8 * count, count, 0]), alpha) is None:
        count += 50
    return count
