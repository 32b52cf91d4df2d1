"""The compiled simulator, built to a design. It takes its models as the protocol gives them."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tests.catalogue import kernel
from tests.catalogue.formulas import assemble
from tests.catalogue.kernel import Job, Network, Output, Scratch
from tests.catalogue.quirks import Quirk

MODES = ("samples", "events", "replay")
_LOG_NUMBERS = 10**8  # Only the part that is written takes up memory.
_STATUSES = {
    kernel.HORIZON: "horizon",
    kernel.ABSORBED: "absorbed",
    kernel.BUDGET: "budget-exhausted",
}
_FAILURES = {
    kernel.OUT_OF_DRAWS: "ran out of draws",
    kernel.OFF_THE_END: "channel index out of range",
    kernel.RUNAWAY: "far too many events",
}


def mass_action(channel, species, ways="choose({name}, {amount})"):
    factors = [
        ways.format(name=name, amount=amount) if amount > 1 else name
        for name, amount in zip(species, channel.reactants, strict=True)
        if amount
    ]
    return " * ".join([repr(channel.constant), *factors])


def stated_rate(channel, number, species):
    return channel.propensity if channel.constant is None else mass_action(channel, species)


def one_stream(seed, runs):
    return np.where(runs == 0, seed, 0), 0


def unchanged(value):
    return value


@dataclass(frozen=True)
class Design:
    """The defaults are the direct method."""

    quirk: Quirk = Quirk.NONE
    amount: float = 0
    rate: Callable = stated_rate  # a channel's formula
    change: Callable = lambda used, made: made - used  # from arrays by channel and species
    # The species whose change makes it compute a rate again, given those that the formula reads.
    watched: Callable = lambda reads, channel, number: reads
    streams: Callable = one_stream  # keys and positions, from the seed and the runs' indices
    budget: Callable = unchanged
    status: Callable = unchanged
    on_absorption: Callable = lambda: None
    samples: Callable = lambda simulator, *request: simulator.draw_samples(*request)
    names_channels: bool = True
    count_type: type = np.int64

    has_budget = True

    def build(self, most_events=10**8):
        return Simulator(self, most_events)


class Simulator:
    """`samples`, `events` and `replay` have the forms that `ssaref.check` takes."""

    def __init__(self, design, most_events=10**8):
        # Some faults never reach the horizon, and giving up is quicker than being timed out.
        self.design, self.most_events = design, most_events
        self.executed = 0  # events, over all requests

    def samples(self, model, times, runs, seed):
        counts = self.design.samples(self, model, np.array(times, float), runs, seed)
        return _as_lists(counts.astype(self.design.count_type))

    def events(self, model, horizon, budget, runs, seed):
        return self._paths(self._run(model, horizon, budget, runs, seed))

    def replay(self, model, horizon, budget, draws):
        draws = list(draws) or [(0, 0)]
        return self._paths(self._run(model, horizon, budget, 1, 1, draws=draws))[0]

    def draw_samples(self, model, times, runs, seed):
        return self._run(model, times[-1], None, runs, seed, times=times).samples

    def solve_rate_equations(self, model, times, runs, seed):
        path = np.zeros((len(times), len(model.species)))
        kernel.follow_rate_equations(
            *self._compile(model), times, path, np.zeros(len(model.channels))
        )
        return np.tile(path, (runs, 1, 1))

    def _compile(self, model):
        design, numbered = self.design, list(enumerate(model.channels, start=1))
        if not all(channel.propensity for channel in model.channels):
            raise NotImplementedError("a rate is given only as SBML")
        formulas = [design.rate(channel, number, model.species) for number, channel in numbered]
        program, reads = assemble(formulas, model.species)
        shape = len(numbered), len(model.species)
        used = np.array([channel.reactants for channel in model.channels], np.int64).reshape(shape)
        made = np.array([channel.products for channel in model.channels], np.int64).reshape(shape)
        changes, watches = design.change(used, made), np.zeros(shape, np.float32)
        for number, channel in numbered:
            watches[number - 1, list(design.watched(reads[number - 1], channel, number))] = 1
        movers, moved = np.nonzero(changes)
        fired, dependents = np.nonzero((changes != 0).astype(np.float32) @ watches.T)
        bounds = np.arange(len(numbered) + 1)
        network = Network(
            np.array(model.initial, float),
            np.column_stack([moved, changes[movers, moved]]),
            np.searchsorted(movers, bounds),
            dependents.copy(),
            np.searchsorted(fired, bounds),
        )
        return network, program

    def _run(self, model, horizon, budget, runs, seed, times=(), draws=()):
        design, width, channels = self.design, len(model.species), len(model.channels)
        streams = np.empty((runs, 2), np.int64)
        streams[:, 0], streams[:, 1] = design.streams(seed, np.arange(runs))
        budget = -1 if budget is None else design.budget(budget)
        arrays = np.array(times, float), np.array(draws, float).reshape(-1, 2), streams
        output = Output(
            np.zeros((runs, len(times), width)),
            np.empty((0 if len(times) else _LOG_NUMBERS // (width + 2), width + 2)),
            np.zeros(runs, np.int64),
            np.zeros(runs, np.int64),
        )
        scratch = Scratch(np.zeros(channels), np.zeros(channels), np.zeros(3, np.int64))
        most_events = min(self.most_events, len(output.log) or self.most_events)
        job = Job(float(horizon), budget, most_events, *arrays)
        kernel.run_all(
            *self._compile(model), job, output, scratch, design.quirk, float(design.amount)
        )
        self.executed += int(output.lengths.sum())
        if failure := _FAILURES.get(output.stops.max()):
            raise RuntimeError(failure)
        if kernel.ABSORBED in output.stops:
            design.on_absorption()
        return output

    def _paths(self, output):
        design, ends = self.design, np.cumsum(output.lengths).tolist()
        log = output.log[: ends[-1]]
        channels = log[:, 1].astype(int).tolist() if design.names_channels else [None] * len(log)
        states = _as_lists(log[:, 2:].astype(design.count_type))
        rows = list(zip(log[:, 0].tolist(), channels, states, strict=True))
        statuses = {stop: design.status(status) for stop, status in _STATUSES.items()}
        return [
            {"events": rows[start:end], "status": statuses[stop]}
            for (start, end), stop in zip(pairwise([0, *ends]), output.stops.tolist(), strict=True)
        ]


def _as_lists(array):
    if array.size > 10**5:
        gc.disable()  # The collector would scan millions of small lists again and again.
    return array.tolist()
