"""Adding up the events of all the cases of a mode, to find an error too fine for any one."""

from collections.abc import Iterable, Sequence
from math import sqrt

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.statistics.evidence import Tally, figure, strongest
from ssaref.conformance.judges.statistics.exposure import POSITIONS, SUBJECTS, Exposure
from ssaref.conformance.results import Chart, Series
from ssaref.conformance.symptoms import Symptom
from ssaref.protocol.messages import UnsupportedError


def judge_pool(judgements: Sequence[Judgement], share: Share) -> Judgement:
    """Test the clock and each position of a channel on the events of many cases together."""
    passed = total_counts(each for each in judgements if not each.faults)
    # A case with a gross fault is left out. The run fails anyway, so α is not affected.
    doubtful = total_counts(each for each in judgements if _is_slightly_wrong(each))
    seen, expected, slack = (passed + doubtful).T
    if not expected[0]:
        raise UnsupportedError("no case gave a count of events to add up")
    shown = np.flatnonzero(expected[1 : POSITIONS + 1]) + 1
    ratios = Series(list(map(float, shown)), (seen[shown] / expected[shown]).tolist())
    ones = Series(ratios.x, [1.0] * len(shown))
    chart = Chart("lines", "channel", "events seen ÷ events expected", ones, ratios)
    blamed = []

    def describe(index: int, observed: float, mean: float) -> Symptom:
        blamed.append(index)
        return Symptom(
            causes.CHANNEL if index else causes.CLOCK,
            f"the events of {SUBJECTS[index]}, over every case",
            figure(mean),
            f"{figure(observed)} ({observed / max(mean, 1) - 1:+.2%})",
            chart=chart if len(shown) else None,
        )

    signals = [
        strongest(Tally(seen[0], expected[0], expected_slack=slack[0]), describe),
        strongest(
            Tally(seen[1:], expected[1:], expected_slack=slack[1:]),
            lambda index, *counts: describe(index + 1, *counts),
        ),
    ]
    found = significant(signals, "pooled", share)[:1]
    if found and doubtful.any():
        # If the cases that passed do not lean the same way, the fault is in the others alone.
        passed_seen, passed_mean, _ = passed[blamed[0]]
        side = np.sign(seen[blamed[0]] - expected[blamed[0]])
        if side * (passed_seen - passed_mean) < 3 * sqrt(passed_mean):
            return Judgement()
    return Judgement(found)


def total_counts(judgements: Iterable[Judgement]) -> Floats:
    """The sum of their tables. It is sorted first, so that rounding cannot depend on the order."""
    tables = [each.event_counts for each in judgements if each.event_counts is not None]
    return np.asarray(np.sort([Exposure().table, *tables], axis=0).sum(axis=0))


def _is_slightly_wrong(judgement: Judgement) -> bool:
    return any(isinstance(fault, Symptom) and fault.is_slight for fault in judgement.faults[:1])
