"""The Python engine gives exactly what the proved procedure for interventions gives."""

from collections import Counter
from fractions import Fraction
from itertools import chain, repeat

import pytest

from ssaref.core import interventions, settling
from ssaref.core.draws import given
from ssaref.core.errors import IllPosedError, InputError, LimitError
from ssaref.core.path import Cancelled, Event, Execution, Instant, Status
from tests.proofs import coq
from tests.proofs.intervened_cases import MOST_EXECUTIONS, intervened_cases
from tests.proofs.mutants import edited_module
from tests.proofs.test_differential import ENDINGS

pytestmark = pytest.mark.thorough

PATHS = 600
EDITS = {
    "no execution at T": (interventions, "instant <= horizon", "instant < horizon"),
    "a wait passes an instant": (interventions, "instant) if is_reached else horizon", "horizon)"),
    "a draw at T": (interventions, "if t == horizon:", "if False:"),
    "absorbed with an instant to come": (
        interventions,
        "if is_reached else Status.HORIZON",
        "if is_reached else step.outcome",
    ),
    "no reading at the instant": (
        settling,
        "is_on_edge = is_instant and",
        "is_on_edge = False and",
    ),
    "the lowest priority first": (settling, "highest = max(", "highest = min("),
    "no lots": (settling, "if len(tied) > 1 else 0", "if False else 0"),
    "all are persistent": (settling, "not intervention.is_persistent", "False"),
    "values are always taken late": (settling, "if intervention.uses_trigger_values", "if False"),
}


@pytest.fixture(scope="module")
def cases():
    return intervened_cases(PATHS)


@pytest.fixture(scope="module")
def from_coq(cases, tmp_path_factory):
    coq.require_coq()
    modules = "Procedure Execution interventions.Running"
    return coq.evaluate([case.term() for case in cases], tmp_path_factory.mktemp("coq"), modules)


@pytest.fixture(autouse=True)
def _short_cascades(monkeypatch):
    monkeypatch.setattr(settling, "MAX_EXECUTIONS_AT_ONCE", MOST_EXECUTIONS)


def trace(engine, case):
    """The steps of a run, and how it ended."""
    steps, lots = [], chain(case.lots, repeat(Fraction(0)))
    try:
        steps += engine.intervened_method(
            case.model(), given(case.draws), lots, case.horizon, case.budget
        )
    except LimitError:
        return steps, "Cascade"
    except (IllPosedError, InputError) as error:
        return steps, ENDINGS[type(error)]
    return steps, ENDINGS[steps[-1].outcome]


def python_path(engine, case):
    """A run, in the form that `run_intervened` gives."""
    steps, ending = trace(engine, case)
    rows, values = [], (1,)
    for change in (step.outcome for step in steps if isinstance(step.outcome, Event | Execution)):
        label, values = (
            (change.channel, values)
            if isinstance(change, Event)
            else (-change.intervention, change.values)
        )
        rows.append([*change.time.fraction().as_integer_ratio(), label, *change.state, *values])
    return ending if ending == "Cascade" else f"Ended{ending}", rows


def ties_in(case):
    steps, ending = trace(interventions, case)
    yield ending
    times = [step.time.fraction() for step in steps if isinstance(step.outcome, Execution)]
    yield from ["execution at 0"] * (0 in times) + ["execution at T"] * (case.horizon in times)
    yield from ["executions at one time"] * (len(set(times)) < len(times))
    for step in steps:
        yield from ["cancelled"] * isinstance(step.outcome, Cancelled)
        if isinstance(step.outcome, Instant):
            yield "no rate until an instant" if step.end is None else "pair dropped"
            yield from ["event at an instant"] * (step.end == step.outcome.time)


def test_every_path_is_that_of_the_proved_procedure(cases, from_coq):
    """[INT-3, INT-4, INT-5, INT-6, INT-7]"""
    for case, expected in zip(cases, from_coq, strict=True):
        assert python_path(interventions, case) == expected, case


def test_each_ending_and_tie_is_common(cases):
    seen = Counter(tie for case in cases for tie in set(ties_in(case)))
    assert len(seen) == 6 + 7, seen  # the endings, and the ties
    assert min(seen.values()) >= 10, seen
    assert sum(seen[ENDINGS[status]] for status in Status) >= PATHS * 2 / 3


@pytest.mark.parametrize("name", EDITS)
def test_a_faulty_engine_differs(name, cases, from_coq, monkeypatch):
    module, old, new = EDITS[name]
    engine = edited_module(module, old, new)
    if module is settling:
        engine.MAX_EXECUTIONS_AT_ONCE = MOST_EXECUTIONS
        monkeypatch.setattr(interventions, "settle", engine.settle)
        engine = interventions
    assert any(
        python_path(engine, case) != path for case, path in zip(cases, from_coq, strict=True)
    )
