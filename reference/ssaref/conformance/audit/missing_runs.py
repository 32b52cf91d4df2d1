"""Runs that have no rows because they had no events.

Ignoring them would make first events look early. If their number is not known, it is drawn from the
negative binomial law that it has for a correct simulator, given the number of the other runs. It is
then as if runs had been made until so many had an event, and e-values allow such stopping.
"""

from dataclasses import dataclass
from math import exp, expm1, inf, sqrt

import numpy as np

from ssaref.array_types import Integers
from ssaref.conformance.audit.event_logs import EventLog, MarkedRows
from ssaref.conformance.randomness import kit_generator
from ssaref.core.errors import InputError, LimitError

MAX_MISSING_RUNS = 10**7
_NEGLIGIBLE_CHANCE = 1e-30


@dataclass(frozen=True)
class MissingRuns:
    """The numbering of the runs, once those without rows are put back at random places."""

    numbers: Integers  # of the runs without rows
    others: Integers | None  # of the runs in the table, or None if they keep their own
    # If their number was drawn: the mean that it would have if the rates were all halved.
    mean_at_half_rate: float | None = None
    # Whether any file is empty depends on the data, and decides how the runs are counted. The log
    # then has two possible readings, which must share α.
    readings: int = 1

    @property
    def is_drawn(self) -> bool:
        return self.mean_at_half_rate is not None

    def most_unseen(self, alpha: float) -> float:
        """A bound on how far the number that was drawn is from the true one.

        It fails with chance at most α, if the total rate at the start is at least half the model's.
        """
        mean, shown = self.mean_at_half_rate, 1 if self.others is None else len(self.others)
        if mean is None or (mean <= alpha and not len(self.numbers)):
            return 0
        # A negative binomial law is sub-gamma, with variance mean × spread and scale `spread`.
        spread, tail = 1 + mean / shown, -float(np.log(alpha))
        return max(mean + sqrt(2 * mean * spread * tail) + spread * tail, len(self.numbers))


def missing_runs(log: EventLog, stated: int | None, seed: int) -> MissingRuns:
    """The runs to add to a log. `stated` is the number of runs in all, if the user gave it."""
    empty_files, random = log.table.empty, kit_generator(seed)
    none = MissingRuns(np.zeros(0, np.int64), None)
    chance = exp(-log.initial_rate * log.horizon)
    if stated is None and not empty_files and (chance < _NEGLIGIBLE_CHANCE or chance == 1):
        return none
    if stated is None and any(map(_has_marker, log.marked())):
        if empty_files:
            _refuse_empty(empty_files[0], "other runs have a row at time 0 or at the horizon")
        return none

    shown = sum(int(marked.is_first.sum()) for marked in log.marked())
    if stated is not None:
        count: float = stated - shown
        if count < 0:
            raise InputError(f"the tables hold {shown:,} runs, but runs is {stated:,}")
    elif empty_files:
        count = len(empty_files)
        if shown > len(log.table.names) - count:
            _refuse_empty(empty_files[0], "other files hold more than one run")
    else:
        success = -expm1(-log.initial_rate * log.horizon)
        count = shown * chance / success
        if count <= MAX_MISSING_RUNS:
            count = random.negative_binomial(shown, success)
    if count > MAX_MISSING_RUNS:
        raise LimitError(
            f"about {count:.3g} runs without events would have to be added, which is past the "
            f"limit of {MAX_MISSING_RUNS:,}; check the model and the horizon"
        )

    is_missing = np.arange(shown + int(count)) < count
    random.shuffle(is_missing)
    mean = None
    if stated is None and not empty_files:
        moves = -expm1(-log.initial_rate * log.horizon / 2)
        mean = shown * sqrt(chance) / moves if moves else inf
    readings = 1 if stated is not None else 2
    return MissingRuns(np.flatnonzero(is_missing), np.flatnonzero(~is_missing), mean, readings)


def _has_marker(marked: MarkedRows) -> bool:
    """Whether a row shows that runs without events have rows too. A stray late event does not."""
    return bool((~marked.is_event & (marked.is_first | ~marked.is_late)).any())


def _refuse_empty(name: str, reason: str) -> None:
    raise InputError(
        f"{name}: has no rows, and may not be a run without events, since {reason}; "
        "leave it out, or give the number of runs"
    )
