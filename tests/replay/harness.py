"""Running cases against a simulator in this process."""

import random

from ssaref.conformance.cases.replay import replay_cases
from ssaref.conformance.transport.failures import BrokenError
from ssaref.protocol.messages import HelloReply


class Examiner:
    def __init__(self, simulator, seed=0):
        self.simulator, self.generator, self.requests = simulator, random.Random(seed), []

    def ask(self, request, reply_type):
        self.requests.append(request)
        try:
            return reply_type(**self.simulator.answer(request))
        except StopIteration:
            raise BrokenError("out of draws") from None

    def next_seed(self):
        return self.generator.randrange(1, 2**31)


def cases_for(simulator, effort="quick", own=None, also=(), **hello):
    modes = [*simulator.modes, *also]
    return replay_cases(HelloReply(modes=modes, budget=simulator.has_budget, **hello), effort, own)


def symptoms(simulator, cases, seed=0):
    """Each symptom with its case, as it is found."""
    for case in cases:
        for symptom in case.run(Examiner(simulator, seed)):
            yield case, symptom


def first_fault(simulator, cases):
    return next(
        (found for found in symptoms(simulator, cases) if found[1].severity == "fault"), None
    )
