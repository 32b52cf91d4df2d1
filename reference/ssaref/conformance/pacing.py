"""Fitting a check into a limit of time, from the pace that the simulator has shown so far.

A case's size depends only on the timing of earlier requests, never on its own data. So every test
keeps its level, whatever the sizes turn out to be.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from statistics import median
from typing import cast

import numpy as np

from ssaref.analysis.structure import constant_rate_part
from ssaref.array_types import Floats
from ssaref.conformance.asking import Answerer, Transcript, ask
from ssaref.conformance.cases.case import Case, is_slow_to_load
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.probes.probe import text_model
from ssaref.conformance.cases.statistical_cases import experiment_case
from ssaref.conformance.transport.client import BASE_SECONDS
from ssaref.conformance.transport.failures import BrokenError
from ssaref.core.exact.rationals import rounded_text
from ssaref.protocol.messages import UnsupportedError

# A case with this many events gives the sensitivity, so it gets this many times the others' time.
_BULK_EVENTS, _BULK_WEIGHT = 500_000, 10
_LEAST_EVENTS = 100  # to which one long path may be cut
_REMEMBERED = 200
_MOST_PAIRS = 3 * 10**7  # of channels, over all the runs of a case that is asked for untimed
_JUDGING_PER_EVENT = {"events": 2e-6, "replay": 5e-5, "witness": 5e-5}  # seconds, roughly


class Pace:
    """The seconds that each kind of work has taken in one mode, fitted by least squares."""

    def __init__(self) -> None:
        self.work: list[Floats] = []
        self.seconds: list[float] = []
        self.prices = np.zeros(len(_UNITS))
        self.judging: list[float] = []

    def observe(self, case: Case, seconds: float, judging: float = 0) -> None:
        """The time spent on judging is kept apart, since a smaller case would save little of it."""
        from scipy.optimize import nnls  # Slow to import, and needed only under a limit.

        self.judging = [*self.judging[-_REMEMBERED:], judging]
        self.work = [*self.work[-_REMEMBERED:], _work(case)]
        self.seconds = [*self.seconds[-_REMEMBERED:], seconds]
        # Weighted so that a slow case counts for more than a quick one, but does not drown it.
        weights = np.maximum(self.seconds, 1e-3) ** -0.5
        self.prices = nnls(self.work * weights[:, None], self.seconds * weights)[0]

    def cost(self, case: Case) -> float:
        judging = median(self.judging or [0]) + _JUDGING_PER_EVENT.get(case.mode, 0) * case.events
        return float(self.prices @ _work(case)) + judging


# Typical amounts of each kind of work, which keep the fit well scaled.
_UNITS = np.array([1, 1e2, 1e3, 1e5, 1e6, 1e5])


def _work(case: Case) -> Floats:
    """Requests, the size of the model, runs, events, rates, and numbers in the reply."""
    species, channels = len(case.model.species), len(case.model.channels)
    runs = getattr(case.task, "runs", getattr(case.task, "count", 1))
    rows = runs * getattr(case.task, "points", 0) if case.mode == "samples" else case.events
    amounts = [1, species + channels, runs, case.events, case.events * channels, rows * species]
    return np.asarray(amounts / _UNITS)


def warm_up_cases(mode: str) -> list[Case]:
    """Tiny cases that show the cost of a request, of a run and of an event. None is judged."""
    sizes = [(1, 1), (1, 1), (1, 8), (2000, 1)]  # The first request may be slow for other reasons.
    return [warm_up_case(mode, events, runs) for events, runs in sizes]


def warm_up_case(mode: str, events: int, runs: int) -> Case:
    model = text_model("warm-up", {"A": 5, "B": 5}, [("A -> B", 0.1), ("B -> A", 0.1)])
    return experiment_case("warm-up", "", model, Experiment(mode, Fraction(events), runs, events))


def varied_order(cases: Sequence[Case]) -> list[Case]:
    """One cheap case for each aim and mode, then a second of each, and so on."""
    turns, seen = {}, Counter[object]()
    for case in sorted(cases, key=lambda case: case.events):
        is_bulk = case.events >= _BULK_EVENTS
        group = case.mode, case.aim, is_bulk, case.name.startswith("generated")
        # Groups with no aim are large and varied, so they advance faster.
        turns[case.id] = seen[group] / (1 if case.aim else 6) + is_bulk / 2
        seen[group] += 1
        if is_slow_to_load(case.model):  # It goes last: no smaller case can foretell its cost.
            turns[case.id] = inf
    return sorted(cases, key=lambda case: (case.task is None, turns[case.id], case.events))


def seconds_for(cases: Sequence[Case], costs: Sequence[float], left: float) -> float:
    """The first case's time. Cheap cases run in full, and the rest share what is left by weight."""
    weights = np.array([_BULK_WEIGHT if case.events >= _BULK_EVENTS else 1 for case in cases])
    needs = np.array(costs) / weights
    order = np.argsort(needs)
    spent = np.append(0, np.cumsum(np.array(costs)[order]))[:-1]
    shares = (left - spent) / np.cumsum(weights[order][::-1])[::-1]
    is_cut = needs[order] > shares
    return float(weights[0] * shares[is_cut][0]) if is_cut.any() else left


def fitted(case: Case, pace: Pace, seconds: float) -> Case:
    """The case with fewer runs, or else one shorter path, so that it takes about so long."""
    task, cost = case.task, pace.cost(case)
    if cost <= seconds or not isinstance(task, Experiment):
        return case
    fixed = pace.cost(_with(case, replace(task, runs=0)))
    # If a request by itself takes the time, there is little to gain by making it tiny.
    part = min(1, max(seconds - fixed, fixed / 2) / max(cost - fixed, 1e-9))
    runs = part * task.runs
    is_steady = task.events_per_run and constant_rate_part(case.model, case.model.initial)
    if runs >= 1 or not is_steady or task.budget is not None:
        return _with(case, replace(task, runs=max(1, int(runs))))
    events = min(task.events_per_run, max(_LEAST_EVENTS, runs * task.events_per_run))
    horizon = Fraction(rounded_text(task.horizon * Fraction(events / task.events_per_run), 2))
    share = float(horizon / task.horizon)
    points = max(2, round(task.points * share))
    events = share * task.events_per_run
    return _with(case, replace(task, runs=1, horizon=horizon, events_per_run=events, points=points))


def may_start_slowly(case: Case) -> bool:
    """Whether a case has many runs of so many channels that setting them up may take minutes.

    A simulator may work out which channels depend on which for each run, as COPASI does.
    """
    runs = case.task.runs if isinstance(case.task, Experiment) else 0
    return runs * len(case.model.channels) ** 2 > _MOST_PAIRS


def with_affordable_runs(client: Answerer, case: Case) -> Case:
    """The case, with fewer runs if a few that are not judged show that all would take too long."""
    if not may_start_slowly(case):
        return case
    task, allowed = cast(Experiment, case.task), (client.timeout or 2 * BASE_SECONDS) / 2

    def seconds_taken(runs: int) -> float:
        requests = replace(task, runs=runs, first_horizon=None).requests(case.model, [runs])
        list(ask(client, requests, case.events, transcript := Transcript()))
        return transcript.seconds

    with suppress(BrokenError, UnsupportedError):  # The case itself will show that.
        runs, seconds = 1, (loading := seconds_taken(1))
        while seconds * task.runs / runs > allowed and 8 * runs < task.runs:
            seconds = seconds_taken(runs := 4 * runs)
            if seconds - loading > max(loading, allowed / 16):  # That is more than jitter.
                affordable = max(1, int(allowed * (runs - 1) / (seconds - loading)))
                return _with(case, replace(task, runs=min(task.runs, affordable)))
    return case


def _with(case: Case, task: Experiment) -> Case:
    seeds = case.seeds[: task.seed_count(case.model)]
    return replace(case, task=task, events=round(task.runs * task.events_per_run), seeds=seeds)
