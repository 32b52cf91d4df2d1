"""A test aimed at executions that wait for the next event. [checks INT-6]

At an execution's own time, they look like the convention of sampling before it. The likelihood
ratio of the late law to the true one tells the two apart from the later samples. Its mean is at
most 1 under the true law, however roughly the late one is known. [implements KIT-4]
"""

from contextlib import suppress
from functools import cached_property

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.variants import variants_for_samples
from ssaref.conformance.judges.samples.master_oracle import MasterOracle
from ssaref.conformance.judges.samples.oracle import at, exact_time
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.conformance.judges.statistics.evidence import Signal, ratio_evidence
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import SsarefError
from ssaref.fast.sampling import sample_block, slowness

_MOST_RUNS, _MOST_EVENTS = 10_000, 10**7  # where they are fast
_TRUE_SHARE = 0.05  # is mixed into the late law, for the states that its runs did not reach


class LatenessJudge(SampleJudge):
    """The further test needs the master equation. It takes the share of α that leaps would have."""

    @cached_property
    def _signals(self) -> list[Signal]:
        signals = super()._signals
        if isinstance(self.oracle, MasterOracle):
            with suppress(SsarefError):  # The late model may be ill posed, or too slow to run.
                signals.append(self._lateness(self.oracle))
        return signals

    def _lateness(self, oracle: MasterOracle) -> Signal:
        model, times = self.model, oracle.times[[0, *oracle.points]]
        late = next(v.model for v in variants_for_samples(model, None) if v.cause is causes.LATE)
        runs, most = (max(limit // slowness(late), 100) for limit in (_MOST_RUNS, _MOST_EVENTS))
        grid = list(map(exact_time, times))
        block = sample_block(late, grid, runs, 0, first_run=2**62, max_events=most)
        states = block.counts[:, 1:, : len(model.species)].astype(np.float64)
        states[..., self.hidden] = [model.initial[index] for index in self.hidden]
        evidence = []
        for row, chances in enumerate(oracle.probabilities):
            seen = np.bincount(oracle.index.find(states[:, row]), minlength=len(chances))
            law = (1 - _TRUE_SHARE) * seen / runs + _TRUE_SHARE * chances
            evidence.append(ratio_evidence(oracle.counts[row], law, chances + oracle.errors[row]))
        point = oracle.points[int(np.argmax(evidence))]
        subject = f"the state {at(oracle.times[point])}"
        symptom = Symptom(causes.LATE, subject, "the model's law", "that of late executions")
        return Signal(max(evidence), len(evidence), lambda: symptom, point=point)
