"""ssaref's own direct method, behind the same protocol as any other simulator."""

from fractions import Fraction
from functools import lru_cache

from ssaref import __version__
from ssaref.core.errors import SsarefError
from ssaref.core.model import Model
from ssaref.core.path import Event, Path
from ssaref.formats.models.loading import loads
from ssaref.protocol import messages
from ssaref.protocol.importing import message_model
from ssaref.protocol.messages import PathReply, Reply, Request, UnsupportedError
from ssaref.protocol.serving import refusing, serve
from ssaref.simulation import simulate

# The longest paths of the suite pass the limit that `simulate` sets where there is no budget.
MOST_EVENTS = 10**9

_from_sbml = lru_cache(maxsize=4)(loads)


def model_of(message: messages.ModelMessage) -> Model:
    """SBML does not say that a species which only interventions change is a count."""
    return _from_sbml(message.sbml) if message.is_plain else message_model(message)


@refusing(SsarefError)
def answer(request: Request) -> Reply:
    match request:
        case messages.HelloRequest():
            modes = ["samples", "events", "replay"]
            return messages.HelloReply(
                modes, "ssaref", __version__, budget=True, interventions=True
            )
        case messages.SamplesRequest(model, times, runs, seed):
            from ssaref.fast import sample_block  # Numba is slow to load, so load it late.

            block = sample_block(model_of(model), list(map(Fraction, times)), runs, seed)
            return messages.SamplesReply(block.counts.tolist())
        case messages.EventsRequest(model, horizon, budget, runs, seed):
            system, end = model_of(model), Fraction(horizon)
            budget = MOST_EVENTS if budget is None else budget
            paths = (
                simulate(system, end, seed=seed, run=run, budget=budget) for run in range(runs)
            )
            return messages.EventsReply(list(map(path_reply, paths)))
        case messages.ReplayRequest(model, horizon, budget, draws):
            exact = [(Fraction(e), Fraction(u)) for e, u in draws]
            system, end = model_of(model), Fraction(horizon)
            budget = MOST_EVENTS if budget is None else budget
            return path_reply(simulate(system, end, draws=exact, budget=budget))
    raise UnsupportedError("ssaref offers samples, events and replay")


def path_reply(path: Path) -> PathReply:
    """A path with each time as its nearest double. An execution is a row with no channel."""
    rows: list[messages.EventRow] = [
        (float(each.time), each.channel if isinstance(each, Event) else None, list(each.state))
        for each in path.changes
    ]
    return PathReply(rows, path.status.value)


if __name__ == "__main__":
    serve(answer)
