"""The kit on the catalogue: every fault is caught, and no correct simulator is. All use seed 1."""

import pytest

from tests.catalogue.aims import AIMS
from tests.catalogue.correct import CORRECT
from tests.catalogue.faults import FAULTS
from tests.catalogue.running import check

# Cases that lean on how randomness is used: between runs, channels, steps and grid times.
SELECTION = {
    "samples": ["two-channels", "race", "chain", "distinct-runs", "decimal-grid", "stiff-pair"],
    "events": ["two-channels", "race", "chain", "distinct-runs", "absorbed", "budget-at-*"],
    "replay": ["v0*"],
}


def test_every_fault_is_aimed_at_in_each_of_its_modes():
    assert {(name, mode) for name, mode, _, _ in AIMS} == {
        (name, mode) for name, fault in FAULTS.items() for mode in fault.modes
    }


def test_every_fault_is_caught_in_some_mode():
    assert {name for name, _, case, _ in AIMS if case} == set(FAULTS)


@pytest.mark.parametrize(("name", "mode", "case", "is_named"), [aim for aim in AIMS if aim[2]])
def test_a_fault_is_caught_on_its_case(name, mode, case, is_named):
    """[KIT-1]"""
    report = check(FAULTS[name].design, [mode], cases=case.split(","))
    assert report.verdict == "fails"
    if is_named:
        assert report.findings[0].clause in FAULTS[name].clauses


@pytest.mark.parametrize(
    ("name", "mode"), [(name, mode) for name, entry in CORRECT.items() for mode in entry.modes]
)
def test_a_correct_simulator_conforms(name, mode):
    """[KIT-2] [KIT-3] [KIT-4]"""
    entry = CORRECT[name]
    report = check(entry.design, [mode], cases=SELECTION[mode], effort="quick")
    assert report.verdict == "conforms"
    assert {finding.clause for finding in report.findings} == set(entry.clauses)
