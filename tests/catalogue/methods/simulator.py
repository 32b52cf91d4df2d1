"""A method, with or without a fault, in the forms that `ssaref.check` takes."""

from itertools import pairwise

import numpy as np

from tests.catalogue.methods import library
from tests.catalogue.methods.tables import tabulate

_STATUSES = "horizon", "absorbed", "budget-exhausted"


class MethodSimulator:
    def __init__(self, method, fault=None, most_work=0, second_fault=None):
        """A request raises after `most_work` draws and events. With 0, a hang really hangs.

        A `second_fault` must be one that is planted in the C++.
        """
        library.load()  # here, so that no forked process has to compile
        self.method, self.fault, self.most_work = method, fault, most_work
        self.second_fault = second_fault
        self._remembered = {}  # by the faults that keep something from an earlier request

    def samples(self, model, times, runs, seed):
        return self._run(model, times, times[-1], None, runs, seed)

    def events(self, model, horizon, budget, runs, seed):
        log, lengths, statuses = self._run(model, (), horizon, budget, runs, seed)
        channels, states = log[:, 1].astype(int).tolist(), log[:, 2:].astype(np.int64).tolist()
        rows = list(zip(log[:, 0].tolist(), channels, states, strict=True))
        spans = pairwise([0, *np.cumsum(lengths).tolist()])
        return [
            {"events": rows[start:end], "status": _STATUSES[status]}
            for (start, end), status in zip(spans, statuses.tolist(), strict=True)
        ]

    def _run(self, model, times, horizon, budget, runs, seed):
        tables = tabulate(model, self.fault)
        structure = tuple(model.species), tables.changes.tobytes(), len(model.channels)
        if self.fault == "first-horizon-kept":
            rates = tuple(channel.propensity for channel in model.channels)
            horizon = self._remembered.setdefault((structure, rates, *model.initial), horizon)
        if self.fault == "rates-cached-by-structure":
            tables = self._remembered.setdefault(structure, tables)
            tables.program.registers[: tables.species] = model.initial
        return library.run(
            self.method,
            self.fault,
            self.second_fault,
            tables,
            times,
            runs,
            horizon=horizon,
            budget=-1 if budget is None else min(budget, 2**62),
            seed=seed,
            most_work=self.most_work,
        )
