"""Paths from the protocol: turning them into steps, and checking their statuses and budget."""

from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.cases import Cause, NonsenseError, Symptom
from ssaref.conformance.states import state_text
from ssaref.conformance.statistics.evidence import Signal, at_most, figure, strongest
from ssaref.conformance.steps import Flags, Floats, Steps
from ssaref.floating.rates import rate_table
from ssaref.model import Model
from ssaref.protocol.messages import PathReply


def path_steps(model: Model, paths: list[PathReply], horizon: float, budget: int | None) -> Steps:
    """A row for each event, and one for the wait into the horizon unless the budget ended it."""
    events = list(chain.from_iterable(path.events for path in paths))
    width, count = len(model.species), len(events)
    states = list(map(itemgetter(2), events))
    if set(map(len, states)) - {width}:
        raise NonsenseError(f"an event's state does not have {width} counts")

    lengths = np.array([len(path.events) for path in paths])
    is_cut = np.array([path.status == "budget-exhausted" for path in paths])
    sizes = lengths + ~(is_cut | (lengths >= (np.inf if budget is None else budget)))
    index = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_event = index < np.repeat(lengths, sizes)

    end, channel = np.full(len(index), horizon), np.full(len(index), np.nan)
    after = np.zeros((len(index), width))
    end[is_event] = np.fromiter(map(itemgetter(0), events), np.float64, count)
    channel[is_event] = np.array(list(map(itemgetter(1), events)), dtype=np.float64)
    counts = np.fromiter(chain.from_iterable(states), np.float64, count * width)
    after[is_event] = counts.reshape(count, width)
    start, before = np.roll(end, 1), np.roll(after, 1, axis=0)
    start[index == 0], before[index == 0] = 0, model.initial
    after[~is_event] = before[~is_event]
    end[~is_event] = np.maximum(horizon, start[~is_event])  # A late event is the fault, not this.

    run, exact = np.repeat(np.arange(len(paths)), sizes), np.zeros(len(index))
    return Steps(run, index, start, end, before, after, is_event, channel, exact, exact)


class StatusJudge:
    """Whether each status is true. [STATUS-1] [STATUS-2] [STATUS-3] [STEP-2] [STOP-1]"""

    def __init__(self, model: Model, horizon: float, budget: int | None) -> None:
        self.model, self.horizon, self.budget = model, horizon, budget
        self.certain: dict[Cause, Symptom] = {}
        # A path with B events may say `horizon` only if its next event would have passed T.
        self.claims, self.chances = 0.0, 0.0

    def add(self, paths: list[PathReply]) -> None:
        """The paths must have passed as legal."""
        ends = [
            path.events[-1] if path.events else (0.0, None, self.model.initial) for path in paths
        ]
        states = np.array([state for _, _, state in ends], dtype=np.float64)
        total = rate_table(self.model, states.astype(np.int64)).sum(axis=1)
        lengths = np.array([len(path.events) for path in paths])
        status = np.array([path.status or "" for path in paths])
        budget = np.inf if self.budget is None else self.budget

        def note(is_wrong: Flags, cause: Cause, expected: str) -> None:
            for row in np.flatnonzero(is_wrong)[:1]:
                run, state = row, state_text(self.model, states[row])
                observed = (
                    f"{lengths[row]:,} event{'s' * int(lengths[row] != 1)}, ending at {state}"
                )
                observed += f", and the status {status[row]}" if status[row] else ""
                measure = f'len((path := reply["paths"][{run}])["events"]), path.get("status")'
                symptom = Symptom(
                    cause, f"the end of run {run}", expected, observed, measure=measure
                )
                if cause is causes.STOP_ORDER:
                    symptom = replace(symptom, severity="convention")
                self.certain.setdefault(cause, symptom)

        is_spent, is_live = lengths == budget, total > 0
        note(lengths > budget, causes.BUDGET, f"at most {self.budget} events")
        is_unspent = (status == "budget-exhausted") & (lengths < budget)
        unspent = "no budget" if self.budget is None else f"{self.budget} events"
        note(is_unspent, causes.FALSE_BUDGET, f"{unspent} to exhaust")
        note(
            (status == "absorbed") & is_live, causes.FALSE_ABSORBED, "a status other than absorbed"
        )
        is_early = ~is_live & ((status == "horizon") | (is_spent & (status == "budget-exhausted")))
        note(is_early, causes.STOP_ORDER, "the status absorbed")
        is_claim = is_spent & is_live & (status == "horizon")
        note(is_claim, causes.STOP_ORDER, "the status budget-exhausted")

        left: Floats = self.horizon - np.array([time for time, _, _ in ends])
        self.claims += float(is_claim.sum())
        with np.errstate(over="ignore"):
            self.chances += float(np.exp(-total * left)[is_spent & is_live].sum())

    def signal(self) -> Signal:
        def describe(_: int, observed: float, __: float) -> Symptom:
            subject = f"the runs that have {self.budget} events and the status horizon"
            expected = f"none, or about {self.chances:.3g} if the horizon is tested first"
            measure = 'sum(path.get("status") == "horizon" for path in reply["paths"])'
            cause = causes.BUDGET_AS_HORIZON
            return Symptom(cause, subject, expected, figure(observed), measure=measure)

        return strongest(at_most(self.claims, self.chances * (1 + 1e-9)), describe)
