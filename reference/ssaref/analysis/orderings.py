"""Every way in which the interventions at one time can end, whatever the lots."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import prod
from typing import NamedTuple

from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.exact.times import Time
from ssaref.core.model.phases import Phases
from ssaref.core.path import Execution, Step
from ssaref.core.settling import (
    MAX_EXECUTIONS_AT_ONCE,
    InterventionProblem,
    Situation,
    foremost,
    settle,
)

MAX_EXECUTIONS = 5 * MAX_EXECUTIONS_AT_ONCE  # In all the orders together. Seven ties fit.


class Ordering(NamedTuple):
    """One order of the executions: its chance, the situation that it leaves, and its steps."""

    chance: Fraction
    after: Situation
    steps: list[Step]
    error: SsarefError | None  # An intervention's problem, if one cuts the steps short.


def orderings(phases: Phases, before: Situation, t: Time, is_instant: bool) -> Iterator[Ordering]:
    """Settle a copy of the situation once for each sequence of lots. [implements INT-5]"""
    waiting, executions = [list[Fraction]()], 0

    def lots(now: Situation, given: list[Fraction], ties: list[int]) -> Iterator[Fraction]:
        """The given lots, and then each first choice, with the other choices left for later."""
        while True:
            ties.append(tied := len(foremost(phases.model, now, t)))
            if len(ties) > len(given):
                waiting.extend([*given, Fraction(choice, tied)] for choice in range(1, tied))
                given.append(Fraction(0))
            yield given[len(ties) - 1]

    while waiting:
        now, ties = replace(before, truths=[*before.truths], pending=[*before.pending]), list[int]()
        steps, error = list[Step](), None
        try:
            for step in settle(phases, now, t, lots(now, waiting.pop(), ties), is_instant):
                steps.append(step)
        except SsarefError as caught:
            if not isinstance(caught.args[0], InterventionProblem):
                raise
            error = caught
        executions += sum(isinstance(step.outcome, Execution) for step in steps)
        if executions > MAX_EXECUTIONS:
            raise LimitError(
                f"{phases.model.source}: interventions of equal priority can be ordered in too "
                f"many ways, which together pass the limit of {MAX_EXECUTIONS:,} executions"
            )
        yield Ordering(Fraction(1, prod(ties)), now, steps, error)
