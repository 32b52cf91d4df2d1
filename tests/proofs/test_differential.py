"""The Python engine gives exactly what the proved Coq functions give, on cases full of ties."""

from collections import Counter

import pytest

from ssaref.core import direct
from ssaref.core.draws import given
from ssaref.core.errors import IllPosedError, InputError
from ssaref.core.path import Event, Status
from ssaref.core.sequential import sequential_method
from tests.proofs import coq
from tests.proofs.cases import HAIR, boundaries, path_cases, trial_cases
from tests.proofs.mutants import EDITS, edited_engine

PATHS = 1500
TRIALS = 300
ENDINGS = {
    Status.ABSORBED: "Absorbed",
    Status.BUDGET_EXHAUSTED: "BudgetExhausted",
    Status.HORIZON: "Horizon",
    IllPosedError: "IllegalState",
    InputError: "OutOfDraws",
}


@pytest.fixture(scope="module")
def paths():
    return path_cases(PATHS)


@pytest.fixture(scope="module")
def trials():
    return trial_cases(TRIALS)


@pytest.fixture(scope="module")
def from_coq(paths, trials, tmp_path_factory):
    coq.require_coq()
    terms = [path_term(*case) for case in paths]
    terms += [coq.call("run_trial", net.reactions, net.initial, *rest) for net, *rest in trials]
    values = coq.evaluate(terms, tmp_path_factory.mktemp("coq"))
    return {"paths": values[:PATHS], "trials": values[PATHS:]}


def path_term(network, horizon, budget, draws):
    highs = list(map(coq.option, network.highs))
    return coq.call(
        "run_path", highs, network.reactions, network.initial, horizon, coq.option(budget), draws
    )


def trace(engine, case):
    """The steps of a run, and how it ended."""
    steps = []
    try:
        steps += engine.direct_method(
            case.network.model(), given(case.draws), case.horizon, case.budget
        )
    except (IllPosedError, InputError) as error:
        return steps, ENDINGS[type(error)]
    return steps, ENDINGS[steps[-1].outcome]


def python_path(engine, case):
    """A run, in the form that `run_path` gives."""
    steps, ending = trace(engine, case)
    events = [step.outcome for step in steps if isinstance(step.outcome, Event)]
    return ending, [[*t.fraction().as_integer_ratio(), channel, *x] for t, channel, x in events]


def ties_in(case):
    steps, ending = trace(direct, case)
    yield ending
    for step in steps:
        if step.end is not None:
            gap = abs(step.end.fraction() - case.horizon)
            yield from ["event at T"] * (gap == 0) + ["event a hair from T"] * (gap == HAIR)
        if isinstance(step.outcome, Event):
            e, u = step.draw
            gap = min(abs(u - boundary) for boundary in boundaries(step.rates))
            found = {
                "E = 0": e == 0,
                "U on an inner boundary": gap == 0 and 0 < u < 1,
                "U a hair from a boundary": gap == HAIR,
                "U = 0 with a zero rate first": u == 0 and step.rates[0] == 0,
                "U = 1 with a zero rate last": u == 1 and step.rates[-1] == 0,
            }
            yield from (name for name, happened in found.items() if happened)
    if ending == "Absorbed" and len(steps) - 1 == case.budget:
        yield "absorbed on the budget"
    if ending == "BudgetExhausted" and trace(direct, case._replace(budget=None))[1] == "Horizon":
        yield "budget and horizon together"


def test_every_kind_of_tie_and_ending_is_common(paths):
    counts = Counter(kind for case in paths for kind in set(ties_in(case)))
    assert len(counts) == len(ENDINGS) + 9
    assert min(counts.values()) >= 30, counts
    assert sum(counts[ENDINGS[status]] for status in Status) >= 1000


@pytest.mark.thorough
def test_whole_paths_equal_those_of_coq(paths, from_coq):
    """[STEP-0] [STEP-5] [STOP-1] [STOP-2] [PICK-1] [PICK-3] [PATH-2] [IN-3] [IN-4] [IN-9]"""
    for case, expected in zip(paths, from_coq["paths"], strict=True):
        assert python_path(direct, case) == expected, case


@pytest.mark.parametrize("fault", EDITS)
@pytest.mark.thorough
def test_coq_catches_the_mutant(fault, paths, from_coq):
    engine = edited_engine(EDITS[fault])
    pairs = zip(paths, from_coq["paths"], strict=True)
    assert any(python_path(engine, case) != expected for case, expected in pairs)


@pytest.mark.thorough
def test_trials_equal_those_of_coq(trials, from_coq):
    """[SEQ-3] [SEQ-4] [SEQ-5]"""
    for case, expected in zip(trials, from_coq["trials"], strict=True):
        draws = given([(case.u1, case.u2)])
        trial = next(sequential_method(case.network.model(), draws, case.dt + 1, case.dt))
        channel = trial.outcome.channel if trial.outcome else 0
        assert [*trial.end.fraction().as_integer_ratio(), channel] == expected, case
