"""The cases of the witness mode: seeded paths, each with the draws that made it."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.probes.probe import Probe, text_model
from ssaref.conformance.cases.replay.replay_cases import distinct_probes, walk_length
from ssaref.conformance.cases.replay.walks import walk
from ssaref.core.model import Model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import EndpointSeed, HelloReply, UnsupportedError, WitnessRequest

# In mean waits. No substitute for V = 0 waits so long, since −ln of the least double is 745.
LONGEST_WAIT = 1000
PATH_EVENTS = {"quick": 20, "standard": 40, "deep": 400}
MOST_PATHS = 12
MOST_ENDPOINTS, LATEST_ENDPOINT = 16, 1_000_000
CLAUSES = ("STEP-1", "STEP-3", "STEP-4", "STEP-5", "PATH-2")

# fmt: off
PLAIN = Probe("draws", "The draws line up with the path", None, {"A": 20, "B": 5},
              [("A -> B", 0.9), ("-> A", 14), ("B ->", "1.3 * B"), ("A + B -> A", 0.02)], 4)
# fmt: on
# For the endpoint seeds: channels at constant rates, between two whose rates are 0.
_IDLE_ENDS = [("Z -> A", 1), ("-> A", 0.1), ("-> B", 0.2), ("-> A + B", 0.3), ("Z -> B", 1)]
_IDLE_TOTAL = 0.6


@dataclass(frozen=True)
class SeededPaths:
    """One path of about `length` events.

    With `may_blame`, wrong waits are followed up. The judge may then ask for a path of the plain
    model, to check the adapter's draws, and for more paths of this model.
    """

    horizon: float
    length: int
    may_blame: bool = False

    def seed_count(self, model: Model) -> int:
        return 2 + MOST_PATHS * self.may_blame

    def requests(self, model: Model, seeds: Sequence[int]) -> Iterator[WitnessRequest]:
        horizon = walk(model, self.horizon, self.length, random.Random(seeds[0]), False).horizon
        message, count = model_message(model), 10 * self.length + 100
        yield WitnessRequest(message, horizon, seeds[1], count)
        if self.may_blame:
            yield WitnessRequest(model_message(PLAIN.model), PLAIN.end, seeds[2], 2000)
            yield from (WitnessRequest(message, horizon, seed, count) for seed in seeds[3:])


@dataclass(frozen=True)
class EndpointPath:
    """The path from a seed that, according to the adapter, draws exactly 0 or 1."""

    endpoint: EndpointSeed

    @property
    def length(self) -> int:
        """Enough events to reach the endpoint, with room after it for the longest finite wait."""
        return self.endpoint.step + 10 * math.isqrt(self.endpoint.step) + 2 * LONGEST_WAIT

    def seed_count(self, model: Model) -> int:
        return 0

    def requests(self, model: Model, seeds: Sequence[int]) -> Iterator[WitnessRequest]:
        if self.endpoint.step > LATEST_ENDPOINT:
            raise UnsupportedError(f"the endpoint comes later than step {LATEST_ENDPOINT:,}")
        horizon, count = round(self.length / _IDLE_TOTAL), self.endpoint.step + 2
        yield WitnessRequest(model_message(model), horizon, self.endpoint.seed, count)


def witness_cases(hello: HelloReply, effort: str, generated: Sequence[Probe]) -> Iterator[Case]:
    """A case for the plain model, for each probe, and for each endpoint seed."""
    for probe in (PLAIN, *distinct_probes(generated)):
        model = probe.model
        length = 200 if probe is PLAIN else walk_length(model, PATH_EVENTS[effort])
        # A simulator may leave out a channel that changes nothing, and then has other waits.
        may_blame = probe is not PLAIN and all(channel.change for channel in model.channels)
        task = SeededPaths(probe.end, length, may_blame)
        yield Case("witness", probe.name, probe.title, CLAUSES, model, length, task, probe.aim)
    endpoints = {endpoint.seed: endpoint for endpoint in hello.endpoint_seeds[:MOST_ENDPOINTS]}
    model = text_model("idle-ends", dict.fromkeys("ZAB", 0), _IDLE_ENDS)
    for seed, endpoint in endpoints.items():
        title = f"Seed {seed}, which draws 0 or 1 at step {endpoint.step:,}"
        path, clauses = EndpointPath(endpoint), ("RAND-3", "PICK-2", "PICK-3")
        events = min(path.length, LATEST_ENDPOINT)
        yield Case("witness", f"endpoint-{seed}", title, clauses, model, events, path)


def own_witness_case(effort: str, model: Model, horizon: Fraction) -> Case:
    task = SeededPaths(float(horizon), 10 * PATH_EVENTS[effort])
    return Case("witness", "own", "A seeded path of the model", CLAUSES, model, task.length, task)
