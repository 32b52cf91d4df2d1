"""ssaref's random-sequential method: python -m ssaref.adapters.sequential --dt DT.

Its law is only approximate, so `ssaref check` should reject it at a coarse DT (SEQ-7).
"""

import argparse
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice

from ssaref import __version__
from ssaref.adapters.direct import model_of, path_reply
from ssaref.arguments import positive_number
from ssaref.core.draws import TrialDraw, seeded_pairs
from ssaref.core.errors import SsarefError
from ssaref.core.path import Path, collect
from ssaref.core.sequential import sequential_method
from ssaref.protocol import messages
from ssaref.protocol.messages import Reply, Request, UnsupportedError
from ssaref.protocol.serving import refusing, serve

# About ten seconds of work for one request.
MOST_TRIALS = 500_000


@refusing(SsarefError)
def answer(dt: Fraction, request: Request) -> Reply:
    match request:
        case messages.HelloRequest():
            name = f"ssaref random-sequential, dt = {dt}"
            return messages.HelloReply(["samples", "events"], name, __version__, budget=True)
        case messages.SamplesRequest(model, times, runs, seed):
            grid = list(map(Fraction, times))
            paths = _paths(model, grid[-1], dt, None, runs, seed)
            return messages.SamplesReply([[list(p.state_at(t)) for t in grid] for p in paths])
        case messages.EventsRequest(model, horizon, budget, runs, seed):
            paths = _paths(model, Fraction(horizon), dt, budget, runs, seed)
            return messages.EventsReply(list(map(path_reply, paths)))
    raise UnsupportedError("the random-sequential method offers samples and events")


def _paths(
    message: messages.ModelMessage,
    horizon: Fraction,
    dt: Fraction,
    budget: int | None,
    runs: int,
    seed: int,
) -> Iterator[Path]:
    model, used = model_of(message), 0

    def draws(run: int) -> Iterator[TrialDraw]:
        """The run's draws, which end early if at this pace the request needs too many trials."""
        nonlocal used
        allowed = MOST_TRIALS * min(runs, run + 1 + runs // 20) // runs
        for pair in islice(seeded_pairs(seed, run), max(allowed - used, 0)):
            used += 1
            yield pair
        raise UnsupportedError(f"at this dt the runs need more than about {MOST_TRIALS} trials")

    for run in range(runs):
        yield collect(model, horizon, sequential_method(model, draws(run), horizon, dt, budget))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m ssaref.adapters.sequential")
    parser.add_argument("--dt", required=True, help="the step: an exact decimal or fraction")
    try:
        step = positive_number("dt", parser.parse_args().dt)
    except SsarefError as error:
        parser.error(str(error))
    serve(partial(answer, step))
