"""The kit on the catalogue: it must catch every fault, and pass every correct simulator."""

import pytest

from tests.catalogue.aims import AIMS
from tests.catalogue.correct import CORRECT
from tests.catalogue.faults import FAULTS
from tests.catalogue.interpreted import Direct
from tests.catalogue.running import MissedError, check
from tests.replay.harness import answer, cases_for, first_fault

# Cases that depend on how randomness is used: between runs, channels, steps and grid times.
SELECTION = {
    "samples": ["two-channels", "race", "chain", "distinct-runs", "decimal-grid", "stiff-pair"],
    "events": ["two-channels", "race", "chain", "distinct-runs", "absorbed", "budget-at-*"],
    "replay": ["v0*"],
}

# A fault in each of the waits, the choice, the updating, the rates and the grid.
NAMED = ["mean-wait", "equal-chances", "rate-before", "lost-half", "next-state"]
LARGE = ["*", "long-path", "long-waits", "precision", "rare-channels"]


def with_known_failure(aim):
    """A miss is expected, and the test fails once it is mended."""
    is_slow = not aim.cases or {*aim.cases} & {*LARGE} or "hangs" in aim.fault
    marks = [pytest.mark.thorough] if is_slow else []
    if not aim.cases:
        marks += [pytest.mark.xfail(raises=MissedError, strict=True, reason="the suite misses it")]
    return pytest.param(aim, id=f"{aim.fault}-{aim.mode}", marks=marks)


def test_every_fault_is_aimed_at_in_each_of_its_modes():
    assert sorted((aim.fault, aim.mode) for aim in AIMS) == sorted(
        (name, mode) for name, fault in FAULTS.items() for mode in fault.modes
    )


def test_every_fault_is_caught_in_some_mode():
    assert {aim.fault for aim in AIMS if aim.cases} == set(FAULTS)


@pytest.mark.parametrize("aim", list(map(with_known_failure, AIMS)))
def test_a_fault_is_caught(aim):
    """A missed fault gets the whole suite, and one lucky seed does not mend it. [KIT-1]"""
    fault = FAULTS[aim.fault]
    for seed in [1] if aim.cases else [1, 2, 3]:
        report = check(fault.design, [aim.mode], shrinks=False, cases=aim.cases, seed=seed)
        if report.verdict == "conforms":
            raise MissedError(f"at seed {seed}")
        assert report.verdict == "fails"


@pytest.mark.thorough
@pytest.mark.parametrize(
    "aim", [aim for aim in AIMS if aim.fault in NAMED], ids=lambda aim: f"{aim.fault}-{aim.mode}"
)
def test_the_first_finding_cites_a_clause_that_the_fault_breaks(aim):
    """Shrinking every fault takes too long for a test, so the benchmark does the rest. [KIT-1]"""
    fault = FAULTS[aim.fault]
    report = check(fault.design, [aim.mode], cases=aim.cases)
    assert report.findings[0].clause in fault.clauses


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.cause])
def test_the_first_fault_in_replay_has_the_exact_cause(name):
    """[KIT-1]"""
    design = FAULTS[name].design
    _, symptom = first_fault(design, cases_for(design))
    assert symptom.cause == FAULTS[name].cause
    assert symptom.expected != symptom.observed
    # The request that the symptom names shows the fault again, at the place that it measures.
    seen = eval(symptom.measure, {"reply": answer(design, symptom.request)})
    assert seen != eval(symptom.measure, {"reply": answer(Direct(), symptom.request)})


@pytest.mark.parametrize(
    ("name", "mode"), [(name, mode) for name, entry in CORRECT.items() for mode in entry.modes]
)
@pytest.mark.thorough
def test_a_correct_simulator_conforms(name, mode):
    """[KIT-2] [KIT-3] [KIT-4]"""
    entry = CORRECT[name]
    report = check(entry.design, [mode], cases=SELECTION[mode], effort="quick")
    assert report.verdict == "conforms"
    assert {finding.clause for finding in report.findings} == set(entry.clauses)
