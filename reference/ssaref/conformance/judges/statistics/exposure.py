"""Counts of events that can be added up over cases, to find errors too fine for any one."""

from dataclasses import dataclass, field

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance.judges.statistics.evidence import excluded_error
from ssaref.conformance.results import Sensitivity

POSITIONS = 8
# What each entry counts the events of.
SUBJECTS = ("all channels", *(f"channel {n}" for n in range(1, POSITIONS + 1)), "the last channel")


@dataclass
class Exposure:
    """For each subject: the events seen, the integral of their rate, and its uncertainty."""

    table: Floats = field(default_factory=lambda: np.zeros((len(SUBJECTS), 3)))
    # The same for each channel, or set of channels that the data cannot tell apart.
    by_channel: Floats = field(default_factory=lambda: np.zeros((0, 3)))


def exposure(groups: list[list[int]], by_group: Floats, channel_count: int) -> Exposure:
    """From a row of (seen, expected, uncertainty) for each set of channel numbers."""
    result = Exposure(by_channel=by_group)
    result.table[0] = by_group.sum(axis=0)
    for (number, *others), row in zip(groups, by_group, strict=True):
        if not others and channel_count > 1:
            if number <= POSITIONS:
                result.table[number] = row
            if number == channel_count:
                result.table[-1] = row
    return result


def sensitivity(mode: str, clock: Floats, channels: Floats, alpha: float) -> Sensitivity:
    """What rows of (seen, expected, uncertainty) rule out. The channel figure is the weakest."""
    errors = [excluded_error(row, alpha) for row in channels[channels[:, 1] > 0]]
    known = [error for error in errors if error is not None]
    channel = max(known) if known and len(known) == len(errors) else None
    return Sensitivity(mode, excluded_error(clock, alpha), channel)
