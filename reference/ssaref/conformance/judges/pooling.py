"""Adding up the events of all the cases of a mode, to find an error too small for any one case."""

from collections.abc import Iterable, Sequence

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.statistics.event_counts import POOLED, POSITIONS, rate_signals
from ssaref.conformance.symptoms import Symptom, comparison_chart
from ssaref.protocol.messages import UnsupportedError


def judge_pool(judgements: Sequence[Judgement], share: Share) -> Judgement:
    """Test the clock, and the channel at each position, on the events of many cases together."""
    # Cases with a large fault are left out. The run then fails anyway, so α is not affected.
    passed = total_counts(each for each in judgements if not each.faults)
    slightly_wrong = total_counts(filter(_is_slightly_wrong, judgements))
    table = passed + slightly_wrong
    seen, expected, _ = table.T
    if not expected[0]:
        raise UnsupportedError("no case gave a count of events to add up")
    shown = np.flatnonzero(expected[1 : POSITIONS + 1]) + 1
    ratios = np.ones(len(shown)), seen[shown] / expected[shown]
    chart = comparison_chart("lines", "channel", "events seen ÷ events expected", shown, *ratios)
    if slightly_wrong.any():
        # Unless the cases that passed err the same way, by three standard deviations, the fault
        # lies in the others alone, and they already report it.
        excess = np.sign(seen - expected) * (passed[:, 0] - passed[:, 1])
        table[excess < 3 * np.sqrt(passed[:, 1])] = 0

    def describe(row: int) -> Symptom:
        cause, subject = causes.CHANNEL if row else causes.CLOCK, f"the events of {POOLED[row]}"
        return Symptom(cause, f"{subject}, over every case", chart=chart if len(shown) else None)

    return Judgement(significant(rate_signals(table, describe), "pooled", share)[:1])


def total_counts(judgements: Iterable[Judgement]) -> Floats:
    """The sum of their counts. Sorting first keeps the rounding independent of the cases' order."""
    tables = [each.pooled_counts for each in judgements if each.pooled_counts is not None]
    return np.asarray(np.sort([np.zeros((len(POOLED), 3)), *tables], axis=0).sum(axis=0))


def _is_slightly_wrong(judgement: Judgement) -> bool:
    return any(isinstance(fault, Symptom) and fault.is_slight for fault in judgement.faults[:1])
