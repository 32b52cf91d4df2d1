"""One check of one simulator: running its cases, and telling a crash from a fault."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ssaref.conformance.cases.case import AnyReply, Case
from ssaref.conformance.cases.experiments import MOST_RUNS
from ssaref.conformance.judges.process_tuning import economically
from ssaref.conformance.results import CaseResult, Outcome
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.conformance.transport.client import BASE_BYTES, BASE_SECONDS, Client
from ssaref.conformance.transport.failures import BrokenError, HangError, NonsenseError
from ssaref.protocol.messages import Reply, SamplesRequest, SimulationRequest, UnsupportedError

# Seeds are this far apart, since a simulator may seed run i with seed + i.
_SEED_SPACING = 2**17
_SEED_SLOTS = 2**31 // _SEED_SPACING
_MOST_BROKEN_IN_A_ROW = 3
_MOST_HANGS = 5
# Slowness is no fault. A hang is a wait this many times what other cases suggest is needed.
_HANG_FACTOR = 5


@dataclass
class Attempt:
    """One case as it was run. This is the case's Examiner."""

    case: Case
    client: Client
    seeds: Iterator[int]
    symptoms: list[Symptom] = field(default_factory=list)
    declined: str | None = None
    trouble: BrokenError | None = None
    control: str = ""  # a case that is answered, without which its trouble is not a fault
    last: tuple[SimulationRequest, type[Reply]] | None = None
    seconds: float = 0.0  # spent waiting for the simulator
    warnings: list[str] = field(default_factory=list)

    def next_seed(self) -> int:
        return next(self.seeds)

    def ask(self, request: SimulationRequest, reply_type: type[AnyReply]) -> AnyReply:
        self.last, start = (request, reply_type), time.monotonic()
        try:
            return self.client.ask(request, reply_type, *self._limits(request))
        finally:
            self.seconds += time.monotonic() - start

    def _limits(self, request: SimulationRequest) -> tuple[float, int]:
        """Generous seconds and bytes for a reply, from the size of the request."""
        runs, channels = getattr(request, "runs", 1), len(request.model.channels)
        events = self.case.events if runs == 1 else min(self.case.events, 10**6)
        rows = runs * len(request.times) if isinstance(request, SamplesRequest) else events + runs
        seconds = BASE_SECONDS + events * (1 + channels / 32) / 1e4 + runs / 100 + channels / 4
        return round(seconds), BASE_BYTES + 2 * rows * (64 + 26 * len(request.model.species))

    @property
    def outcome(self) -> Outcome:
        if any(symptom.severity == "fault" for symptom in self.symptoms):
            return "failed"
        if self.trouble:
            return "broken"
        if self.declined is not None:
            return "unsupported" if self.last else "skipped"
        return "convention" if self.symptoms else "passed"

    def result(self) -> CaseResult:
        detail = str(self.trouble or self.declined or "")
        return case_result(self.case, self.outcome, detail, self.warnings)


def case_result(case: Case, outcome: Outcome, detail: str, warnings: list[str]) -> CaseResult:
    return CaseResult(
        id=case.id,
        mode=case.mode,
        title=case.title,
        clauses=list(case.clauses),
        outcome=outcome,
        detail=detail,
        events=case.events,
        warnings=warnings,
    )


class Session:
    def __init__(self, client: Client, cases: list[Case], seed: int) -> None:
        self.client = client
        self.attempts: list[Attempt] = []
        # Every case has seeds of its own, so it runs the same way by itself. [implements KIT-7]
        random = np.random.default_rng(seed)
        offsets = random.integers(1, _SEED_SPACING - MOST_RUNS, _SEED_SLOTS)
        slots = iter((random.permutation(_SEED_SLOTS) * _SEED_SPACING + offsets).tolist())
        self.seeds = {case.id: [next(slots) for _ in range(case.seeds)] for case in cases}

    def run(self, case: Case) -> Attempt:
        attempt = Attempt(case, self.client, iter(self.seeds[case.id]))
        self.client.warnings = []
        try:
            with economically():
                attempt.symptoms = case.run(attempt)
        except UnsupportedError as reason:
            attempt.declined = str(reason)
        except BrokenError as error:
            attempt.trouble = error.with_traceback(None)
            self.client.stop()
        attempt.warnings = self.client.warnings
        self.attempts.append(attempt)
        return attempt

    def reason_to_end(self) -> str | None:
        """Why no more cases should be run, if there is a reason. [implements KIT-6]"""
        troubles = [attempt.trouble for attempt in self.attempts if attempt.last]
        recent = troubles[-_MOST_BROKEN_IN_A_ROW:]
        if len(recent) == _MOST_BROKEN_IN_A_ROW and all(recent):
            return f"the run ended after {_MOST_BROKEN_IN_A_ROW} broken cases in a row"
        if sum(isinstance(trouble, HangError) for trouble in troubles) >= _MOST_HANGS:
            return f"the run ended after {_MOST_HANGS} cases with no reply in time"
        return None

    def confirm_troubles(self) -> None:
        """Make a fault of each crash or hang that repeats while another case succeeds.
        [implements KIT-1]"""
        answered = [a for a in self.attempts if a.last and not a.trouble and a.declined is None]
        if not answered:
            return
        control = min(answered, key=lambda attempt: attempt.case.events)
        confirmed: dict[str, Symptom | None] = {}
        for attempt in self.attempts:
            trouble = attempt.trouble
            if trouble is None or isinstance(trouble, NonsenseError):
                continue
            if isinstance(trouble, HangError) and not _was_time_enough(attempt, answered):
                continue
            kind = re.sub(r"[\d.,]+", "", str(trouble))
            if kind not in confirmed:
                is_fault = not _answers(attempt) and _answers(control)
                confirmed[kind] = _trouble_symptom(attempt) if is_fault else None
            if symptom := confirmed[kind]:
                attempt.symptoms = [replace(symptom, observed=str(trouble))]
                attempt.control = control.case.id


def _answers(attempt: Attempt) -> bool:
    """Whether the simulator now answers the last request of a case."""
    assert attempt.last
    try:
        replace(attempt).ask(*attempt.last)
    except (BrokenError, UnsupportedError) as error:
        return isinstance(error, UnsupportedError | NonsenseError)
    return True


def _was_time_enough(attempt: Attempt, answered: list[Attempt]) -> bool:
    def work(entry: Attempt) -> float:
        assert entry.last
        request = entry.last[0]
        rows = getattr(request, "runs", 1) * len(getattr(request, "times", "0"))
        return 1 + entry.case.events + rows

    # The work of an event may grow with the channels times the species.
    model = attempt.case.model
    needed = work(attempt) * max(1, len(model.channels) * len(model.species) / 4)
    pace = min(other.seconds * max(1, needed / work(other)) for other in answered)
    return _HANG_FACTOR * pace < attempt.seconds


def _trouble_symptom(attempt: Attempt) -> Symptom:
    case = attempt.case
    verb = "hangs" if isinstance(attempt.trouble, HangError) else "crashes"
    clause = case.aim.clause if case.aim else case.clauses[0]
    likely = case.aim.likely if case.aim else "It cannot handle something in this model."
    cause = Cause(clause, f"The simulator {verb} on a valid case", likely)
    return Symptom(cause, "its answer, asked for twice", "a result, or an open refusal", "")
