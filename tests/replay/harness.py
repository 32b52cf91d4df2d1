"""Running replay or witness cases through the pipeline, on a design in this process."""

from fractions import Fraction

from ssaref.conformance.attempts import attempt_case
from ssaref.conformance.cases import planning
from ssaref.conformance.explain.diagnosis import symptoms_of
from ssaref.conformance.explain.restarts import restarted
from ssaref.conformance.judges.alpha import whole_run
from ssaref.conformance.transport.failures import CrashError
from ssaref.protocol.messages import REPLY_TYPES, HelloReply, UnsupportedError


def mode_of(design):
    return "witness" if hasattr(design, "witness") else "replay"


def answer(design, request):
    """The reply, as a dictionary."""
    if mode_of(design) == "witness":
        return design.witness(request)
    return design.build().replay(request.model, request.horizon, request.budget, request.draws)


class LocalClient:
    def __init__(self, design):
        self.design, self.requests, self.warnings, self.timeout = design, [], [], None

    def ask(self, request, *limits):
        self.requests.append(request)
        try:
            return REPLY_TYPES[type(request)](**answer(self.design, request))
        except RuntimeError as error:
            raise CrashError(str(error)) from None

    def stop(self):
        pass

    def attempt(self, case):
        return attempt_case(self, case, whole_run(1e-6))

    def symptoms(self, case):
        """What the kit would report. A case that is declined or broken raises its reason."""
        attempt = self.attempt(case)
        if attempt.failure or attempt.declined is not None:
            raise attempt.failure or UnsupportedError(attempt.declined)
        shown = restarted(attempt, self.attempt) if attempt.judgement.faults else attempt
        return symptoms_of(shown, case.aim)


def cases_for(design, effort="quick", own=None, seed=0, **offers):
    hello = HelloReply(modes=[mode_of(design)], budget=design.has_budget, **offers)
    if own:
        cases = planning.model_cases(hello, effort, own[0], {"whole": Fraction(own[1])})
    else:
        cases = planning.suite_cases(hello, effort)
    return planning.with_seeds(cases, planning.seed_stream(seed))


def symptoms(design, cases):
    """Each symptom with its case, as it is found."""
    for case in cases:
        for symptom in LocalClient(design).symptoms(case):
            yield case, symptom


def first_fault(design, cases):
    return next((found for found in symptoms(design, cases) if found[1].severity == "fault"), None)
