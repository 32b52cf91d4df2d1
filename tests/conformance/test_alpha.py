"""The division of α. Removing any one correction makes a test here fail."""

from dataclasses import replace
from fractions import Fraction
from math import exp, log

import numpy as np
import pytest

import ssaref
from ssaref.conformance import causes
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.planning import suite_cases
from ssaref.conformance.cases.restatements import RESTRICTIONS
from ssaref.conformance.judges import alpha
from ssaref.conformance.judges.alpha import FAMILIES, Share, best_of, significant, whole_run
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, strongest
from ssaref.conformance.judges.statistics.independence import MOST_KEPT, lag_signal
from ssaref.conformance.symptoms import Symptom
from ssaref.protocol.messages import HelloReply
from tests.conformance.simulators import direct, on_grid
from tests.support import build


def signal(e_value, tests=1, name="", precedence=0):
    return Signal(log(e_value), tests, lambda: Symptom(causes.CLOCK, name, "", ""), precedence)


@pytest.mark.parametrize("modes", [["samples"], ["events"], ["samples", "events", "replay"]])
def test_the_shares_of_a_run_sum_to_alpha(modes):
    """[KIT-4]"""
    cases, run = list(suite_cases(HelloReply(modes=modes, budget=True), "quick")), whole_run(0.01)
    pooled = others = Fraction(0)
    for case in cases:
        share = alpha.case_share(run, cases, case)
        assert share.alpha == 0.01
        if case.task is None:
            pooled += Fraction(1, share.parts)
        elif isinstance(case.task, Experiment):
            others += Fraction(1, share.parts)
            others += sum(
                Fraction(1, alpha.substitute_share(share, case).parts) for _ in case.substitutes
            )
            others += Fraction(
                len(RESTRICTIONS) * case.is_restatable, alpha.restated_share(share).parts
            )
    assert pooled == others == Fraction(1, 2)


def test_a_run_with_one_experiment_or_none_has_a_share():
    cases = list(suite_cases(HelloReply(modes=["samples", "replay"]), "quick"))
    first = next(case for case in cases if case.mode == "samples")
    assert alpha.case_share(Share(0.1), [first], first).level == 0.05
    assert alpha.case_share(Share(0.1), cases[:1], cases[0]).level <= 0.05


@pytest.fixture
def levels(monkeypatch):
    """The level of every family of tests that is then judged."""
    used, rejects = [], Share.rejects
    monkeypatch.setattr(
        Share, "rejects", lambda share, s: used.append(share.level) or rejects(share, s)
    )
    return used


def test_a_check_judges_at_the_planned_levels(levels):
    """[KIT-4]"""

    def one_channel(model, horizon, seed):
        if len(model.channels) > 1:
            raise NotImplementedError
        return direct(model, horizon, seed)

    selection = ["decay", "events/division", "pooled"]
    ssaref.check([on_grid, one_channel], effort="quick", cases=selection, alpha=0.1)
    cases = list(suite_cases(HelloReply(modes=["samples", "events"]), "quick"))
    tests = sum(1 + bool(case.substitutes) + case.is_restatable for case in cases if case.task)
    each = {mode: 0.05 / tests / FAMILIES[mode] for mode in ("samples", "events")}
    expected = [*each.values(), each["events"] / 4, 0.025 / FAMILIES["pooled"]]
    assert sorted(set(levels)) == pytest.approx(sorted(expected))
    assert sum(levels) <= 0.1


@pytest.mark.parametrize(("runs", "level"), [(3, 0.1), (None, 0.05)])
def test_an_audit_that_must_guess_its_runs_halves_alpha(levels, runs, level):
    """[KIT-4]"""
    log = {"run": [1, 2], "time": [0.25, 0.5], "X": [0, 0]}
    ssaref.audit(build({"X": 1}, ("X ->", 1)), events=log, horizon=1, runs=runs, alpha=0.1)
    assert max(levels) == pytest.approx(level / FAMILIES["events"])


@pytest.mark.parametrize(("judge", "families"), [("samples", 12), ("events", 26), ("pooled", 2)])
def test_a_signal_must_pass_the_level_of_one_test_of_one_family(judge, families):
    """[KIT-4]"""
    share, needed = Share(0.01, 5), 100 * 5 * families * 7
    assert significant([signal(0.999 * needed, 7)], judge, share) == []
    [found] = significant([signal(1.25 * needed, 7)], judge, share)
    assert found.p_value == pytest.approx(0.01 / 1.25)
    assert len(significant([signal(2 * needed)] * families, judge, share)) == families
    with pytest.raises(AssertionError):
        significant([signal(1)] * (families + 1), judge, share)


def test_an_e_value_of_exactly_one_over_the_level_is_rejected():
    assert Share(0.25).rejects(Signal(-log(0.25), 1, None))


def test_merged_families_share_one_family_s_level():
    [best] = best_of([signal(50, 10, "many"), signal(20, 2, "few"), signal(1)])
    assert (best.describe().subject, exp(best.evidence) / best.tests) == (
        "few",
        pytest.approx(20 / 6),
    )
    assert best_of([]) == []


def test_evidence_against_a_perturbed_model_must_pass_the_level_of_one_test():
    assert not alpha.rejects_any([(log(599), 3), (log(199), 1)], 2, Share(0.01))
    assert alpha.rejects_any([(log(599), 3), (log(201), 1)], 2, Share(0.01))
    assert alpha.rejects_any([(-log(0.25), 1)], 1, Share(0.25))


def test_the_best_member_is_chosen_again_once_each_is_weakened():
    """The best at first loses all but 1/100 of its e-value, and the other keeps 20, of 2 tests."""

    def weaken(member):
        return replace(member, evidence=member.evidence - log(100) * member.precedence)

    [best] = best_of([signal(50, 1, "fragile", 1), signal(20, 1, "sturdy")])
    left = alpha.weakened(best, weaken)
    assert (left.describe().subject, left.evidence, left.tests) == ("sturdy", log(20), 2)
    assert alpha.weakened(signal(50, 1, "alone", 1), weaken).evidence == pytest.approx(log(0.5))


def test_a_family_counts_all_of_its_tests():
    assert strongest(Tally(np.ones((3, 5)), 1.0), None).tests == 15
    assert lag_signal(np.ones(10), None).tests == MOST_KEPT


def test_symptoms_come_by_precedence_then_strength_then_as_listed():
    strengths = {"weak": 79, "near": 81, "best": 100, "last": 100, "first": 30}
    precedence = {"first": 1, "last": -1}
    signals = [signal(exp(n), 1, name, precedence.get(name, 0)) for name, n in strengths.items()]
    found = [symptom.subject for symptom in significant(signals, "samples", Share(0.1))]
    assert found == ["first", "near", "best", "weak", "last"]


@pytest.mark.parametrize("value", [0, 1, 9e-101, "0.1", float("nan")])
def test_alpha_out_of_range_is_refused(value):
    with pytest.raises(ssaref.InputError, match="alpha must be at least 1e-100 and below 1"):
        whole_run(value)


def test_the_default_alpha_is_one_in_a_million():
    assert whole_run(alpha.DEFAULT_ALPHA).level == 1e-6


def test_the_least_alpha_is_allowed():
    assert whole_run(1e-100).level == 1e-100


def test_the_shares_of_an_open_ended_run_sum_to_less_than_alpha():
    """Each fresh case may spend its share again on its restated forms. [KIT-4]"""
    planned = alpha.open_ended_shares(whole_run(0.1), 1)[0].level
    fresh = sum(2 * alpha.open_ended_shares(whole_run(0.1), k)[1].level for k in range(1, 1000))
    assert planned + fresh == pytest.approx(0.1 - 0.05 / 1000, rel=1e-12)
