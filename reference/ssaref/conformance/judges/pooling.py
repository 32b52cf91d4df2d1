"""Adding up the events of all the cases of a mode, to find an error too fine for any one."""

from math import sqrt

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.evidence import Tally, figure, significant, strongest
from ssaref.conformance.judges.statistics.exposure import POSITIONS, SUBJECTS, Exposure, sensitivity
from ssaref.conformance.results import Chart, Sensitivity, Series
from ssaref.conformance.symptoms import Symptom
from ssaref.protocol.messages import UnsupportedError


class Pool:
    def __init__(self, mode: str) -> None:
        self.mode = mode
        self.passed, self.doubtful = Exposure().table, Exposure().table

    def add(self, exposure: Exposure, faults: list[Symptom]) -> None:
        """A case with a gross fault is left out. The run fails anyway, so α is not affected."""
        if not faults:
            self.passed += exposure.table
        elif faults[0].is_slight:
            self.doubtful += exposure.table

    def symptoms(self, alpha: float) -> list[Symptom]:
        seen, expected, slack = (self.passed + self.doubtful).T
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
        found = significant(signals, len(signals), alpha)[:1]
        if found and self.doubtful.any():
            # If the cases that passed do not lean the same way, the fault is in the others alone.
            passed_seen, passed_mean, _ = self.passed[blamed[0]]
            side = np.sign(seen[blamed[0]] - expected[blamed[0]])
            if side * (passed_seen - passed_mean) < 3 * sqrt(passed_mean):
                return []
        return found

    def sensitivity(self, alpha: float) -> Sensitivity:
        return sensitivity(self.mode, self.passed[0], self.passed[1:], alpha)
