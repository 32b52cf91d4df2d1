"""Running cases through the pipeline, against a simulator in this process."""

from fractions import Fraction

from ssaref.conformance.attempts import attempt_case
from ssaref.conformance.cases import planning
from ssaref.conformance.explain.blame import blamed_symptoms
from ssaref.conformance.explain.shrinking import shrunk
from ssaref.conformance.judges.alpha import whole_run
from ssaref.conformance.transport.failures import CrashError
from ssaref.protocol.messages import REPLY_TYPES, HelloReply, UnsupportedError


class LocalClient:
    def __init__(self, simulator):
        self.simulator, self.requests, self.warnings = simulator, [], []

    def ask(self, request, *limits):
        self.requests.append(request)
        try:
            return REPLY_TYPES[type(request)](**self.simulator.answer(request))
        except StopIteration:
            raise CrashError("out of draws") from None

    def stop(self):
        pass

    def attempt(self, case):
        return attempt_case(self, case, whole_run(1e-6))

    def symptoms(self, case):
        """What the kit would report. A case that is declined or broken raises its reason."""
        attempt = self.attempt(case)
        if not attempt.is_answered:
            raise attempt.failure or UnsupportedError(attempt.declined)
        return blamed_symptoms(shrunk(attempt, self.attempt))


def cases_for(simulator, effort="quick", own=None, seed=0, **offers):
    hello = HelloReply(modes=list(simulator.modes), budget=simulator.has_budget, **offers)
    if own:
        cases = planning.model_cases(hello, effort, own[0], {"whole": Fraction(own[1])})
    else:
        cases = planning.suite_cases(hello, effort)
    seeds = planning.seed_stream(seed)
    return [planning.with_seeds(case, seeds) for case in cases]


def symptoms(simulator, cases):
    """Each symptom with its case, as it is found."""
    for case in cases:
        for symptom in LocalClient(simulator).symptoms(case):
            yield case, symptom


def first_fault(simulator, cases):
    return next(
        (found for found in symptoms(simulator, cases) if found[1].severity == "fault"), None
    )
