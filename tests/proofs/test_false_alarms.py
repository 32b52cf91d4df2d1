"""The proofs in proofs/alarms are about the shipped evidence and shares, and fail on others."""

import pytest

from ssaref.conformance.cases import planning
from ssaref.conformance.cases.restated_cases import restated_cases
from ssaref.conformance.cases.restatements import RESTRICTIONS
from ssaref.conformance.judges import alpha
from ssaref.conformance.judges.statistics import evidence, histograms, standings
from ssaref.protocol.messages import HelloReply
from tests.proofs import coq, shipped_evidence, shipped_shares
from tests.proofs.mutants import generated_after_edit

# A module, its text before and after an edit, and the file and lemma that the edit must break.
EVIDENCE_EDITS = [
    (evidence, "top).mean()", "top).sum()", "Evidence", "exp_mixture"),
    (
        evidence,
        "expected + side * expected_slack, 0",
        "expected, 0",
        "Counts",
        "events_give_evidence",
    ),
    (evidence, "trials * np.log(1 -", "trials / 2 * np.log(1 -", "Counts", "trials_give_evidence"),
    (evidence, "(bounds + 2.0**-50)", "(bounds / 2 + 2.0**-50)", "Cells", "ratios_give_evidence"),
    (histograms, "slack = error + len", "slack = error / 2 + len", "Cells", "scores_give_evidence"),
    (
        standings,
        "np.expm1(np.abs(THETAS)) - np.abs(THETAS)",
        "THETAS**2 / 2",
        "Rivals",
        "rivals_give_evidence",
    ),
]
SHARE_EDITS = [
    (" + other.is_restatable", "", "plan_stays_within"),
    ("split(2 * sum(", "split(sum(", "plan_stays_within"),
    ("2 * 2 * number", "2 * number", "open_ended_stays_within"),
    ("share.split(FAMILIES[judge])", "share", "case_stays_within"),
    ("signal.evidence - log(signal.tests)", "signal.evidence", "family_keeps_level"),
]


@pytest.mark.thorough
@pytest.mark.parametrize(("module", "old", "new", "file", "lemma"), EVIDENCE_EDITS)
def test_inflated_evidence_breaks_a_proof(module, old, new, file, lemma, build_folder):
    """[KIT-4]"""
    text = generated_after_edit(shipped_evidence.generate, module, old, new)
    assert (
        coq.broken_proof(build_folder, "alarms/ShippedEvidence.v", text, f"alarms/{file}.v")
        == lemma
    )


@pytest.mark.thorough
@pytest.mark.parametrize(("old", "new", "lemma"), SHARE_EDITS)
def test_a_dropped_share_breaks_a_proof(old, new, lemma, build_folder):
    """[KIT-4]"""
    text = generated_after_edit(shipped_shares.generate, alpha, old, new)
    assert (
        coq.broken_proof(build_folder, "alarms/ShippedShares.v", text, "alarms/Shares.v") == lemma
    )


def test_a_plan_has_no_case_that_the_proofs_leave_out():
    """Substitutes, restated forms and extra cases have no substitutes of their own. [KIT-4]"""
    hello = HelloReply(modes=["samples", "events"], budget=True)
    cases = list(planning.suite_cases(hello, "quick"))
    substitutes = [each for case in cases for each in case.substitutes]
    extras = [
        case for number in range(1, 6) for case in planning.extra_cases(hello, "quick", 0, number)
    ]
    forms = [list(restated_cases(case)) for case in cases if case.substitutes]
    assert min(len(substitutes), len(extras)) > 0
    assert 0 < max(map(len, forms)) <= len(RESTRICTIONS)
    for group in (substitutes, extras, *forms):
        assert not any(case.substitutes for case in group)
