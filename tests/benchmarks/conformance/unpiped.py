"""A check with the simulator in the kit's own process, for figures that need hundreds of checks.

The requests, the replies and the verdict are the same as over a pipe. Only the JSON is left out.
"""

from ssaref.conformance.check import Check
from ssaref.conformance.check_options import Options
from ssaref.protocol.messages import (
    EventsReply,
    HelloReply,
    PathReply,
    SamplesReply,
    SamplesRequest,
)
from tests.catalogue.simulator import Simulator


class _Client:
    def __init__(self, simulator, modes):
        self.simulator, self.modes, self.warnings = simulator, modes, []
        self.timeout = None

    def hello(self):
        return HelloReply(modes=list(self.modes), budget=True)

    def ask(self, request, *_):
        model, runs, seed = request.model, request.runs, request.seed
        if isinstance(request, SamplesRequest):
            return SamplesReply(self.simulator.samples(model, request.times, runs, seed))
        paths = self.simulator.events(model, request.horizon, request.budget, runs, seed)
        return EventsReply([PathReply(**path) for path in paths])

    def stop(self, politely=False):
        pass


def check(design, modes, **options):
    """The report, and the number of events that the simulator executed."""
    simulator = Simulator(design)
    with Check(simulator.samples, Options(**options)) as checking:
        checking.client = _Client(simulator, modes)
        checking.run_all()
        return checking.report(), simulator.executed
