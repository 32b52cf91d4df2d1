"""The kit on the simulator with interventions: it names each mistake, and passes each habit."""

import pytest

import ssaref
from ssaref.conformance import causes
from ssaref.conformance.cases.planning import seed_stream, suite_cases, with_seeds
from ssaref.conformance.cases.probes.interventions import INTERVENTIONS
from ssaref.core.errors import InputError
from ssaref.protocol.export import model_message
from ssaref.protocol.importing import message_model
from ssaref.protocol.messages import HelloReply
from tests.catalogue.intervening import INTERVENING, INTERVENTION_FAULTS, Intervening
from tests.catalogue.running import check

# The case that is meant to catch each fault.
CASES = {
    "ignored": "trigger",
    "once": "trigger",
    "no-cascade": "cascade",
    "stops-when-idle": "idle",
    "late": "timed",
    "late-on-grid": "timed",
    "repeats": "stays-true",
    "old-rates": "new-rate",
    "kept-wait": "new-rate",
    "fixed-parameters": "parameter",
    "fixed-time": "switch",
    "no-delay": "delay",
    "one-pending": "queue",
    "persistent": "persistence",
    "never-persistent": "persistence",
    "starts-true": "initial-value",
    "starts-false": "initial-value",
    "sequential": "simultaneous",
    "early-values": "value-time",
    "late-values": "value-time",
    "no-priorities": "priorities",
    "first-of-ties": "tie",
    "event-twice": "trigger",
}
# These are caught in samples, but no variant of the model fits, so the cause is not known.
UNNAMED_IN_SAMPLES = ("no-cascade", "event-twice")
DOSING = """
[species]
X = 3
[[channels]]
reaction = "X ->"
constant = 1
[[interventions]]
at = 30
set = { X = 8 }
"""


def in_each_mode(entries):
    """Samples are slower to name."""
    return [
        pytest.param(name, mode, marks=[pytest.mark.thorough] * (mode == "samples"))
        for name, entry in entries.items()
        for mode in entry.modes
    ]


@pytest.mark.parametrize(("name", "mode"), in_each_mode(INTERVENTION_FAULTS))
def test_a_mistake_is_caught_and_named(name, mode):
    """[KIT-1] [INT-2] [INT-3] [INT-4] [INT-5] [INT-6] [INT-7]"""
    fault, cases = INTERVENTION_FAULTS[name], f"intervention-{CASES[name]}"
    report = check(fault.design, [mode], shrinks=False, cases=cases, effort="quick")
    assert report.verdict == "fails"
    if mode == "events" or name not in UNNAMED_IN_SAMPLES:
        assert report.findings[0].summary.startswith(fault.cause.title)


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "mode"), in_each_mode(INTERVENING))
def test_a_correct_simulator_conforms(name, mode):
    """[KIT-2] [KIT-4]"""
    entry = INTERVENING[name]
    report = check(entry.design, [mode], cases="intervention-*", effort="quick")
    assert report.verdict == "conforms"
    assert {finding.clause for finding in report.findings} == set(entry.clauses)


@pytest.mark.thorough
def test_the_reference_passes_its_own_cases():
    report = ssaref.check("ssaref", cases="intervention-*", effort="quick")
    assert {case.outcome for case in report.cases} == {"passed"}


def test_one_mistake_is_one_finding():
    report = check(Intervening("late"), ["events"], cases="intervention-*", effort="quick")
    assert [finding.clause for finding in report.findings] == ["INT-6"]


@pytest.mark.thorough
def test_a_mistake_at_a_threshold_is_one_finding_whatever_it_looks_like():
    """[INT-3]"""
    design = Intervening("weak-comparisons")
    [finding] = check(design, ["events"], cases="intervention-*", effort="quick").findings
    assert finding.title == causes.AT_THRESHOLD.title
    assert len(finding.other_cases) > 5


@pytest.mark.thorough
@pytest.mark.parametrize(("mistake", "others"), [("", []), ("late", [causes.LATE])])
def test_triggers_that_are_kept_between_runs_are_one_finding_and_blur_no_other(mistake, others):
    """[INT-3]"""
    design = Intervening(mistake, keeps_truths=True)
    cases = ["intervention-timed*", "intervention-parameter", "intervention-new-rate-on-trigger"]
    report = check(design, ["events"], cases=cases, effort="quick")
    titles = [cause.title for cause in (causes.KEPT_BETWEEN_RUNS, *others)]
    assert sorted(finding.title for finding in report.findings) == sorted(titles)


@pytest.mark.thorough
def test_a_delay_that_is_too_long_is_given_no_other_mistakes_name():
    report = check(
        Intervening("long-delay"), ["events"], cases="intervention-delay", effort="quick"
    )
    assert [finding.title for finding in report.findings] == [causes.INTERVENED_LAW.title]


def test_asking_for_interventions_only_adds_cases():
    """[KIT-7]"""

    def planned(is_asked):
        hello = HelloReply(["samples", "events"], interventions=is_asked)
        return [(c.id, c.seeds) for c in with_seeds(suite_cases(hello, "quick"), seed_stream(1))]

    plain, more = planned(False), planned(True)
    assert more[: len(plain)] == plain
    assert {"intervention" in name for name, _ in plain} == {False}
    assert {"intervention" in name for name, _ in more[len(plain) :]} == {True}


@pytest.mark.parametrize("probe", INTERVENTIONS, ids=lambda probe: probe.name)
def test_the_plain_data_and_the_sbml_give_the_models_path(probe):
    message = model_message(probe.model)
    forms = probe.model, message_model(message), ssaref.loads(message.sbml)
    paths = [ssaref.simulate(model, probe.horizon, seed=1) for model in forms]
    assert paths[0].times == paths[1].times == paths[2].times
    assert paths[0].states == paths[1].states


@pytest.mark.parametrize("mode", ["events", pytest.param("samples", marks=pytest.mark.thorough)])
def test_an_own_model_is_run_past_its_interventions(mode):
    options = {"model": ssaref.loads(DOSING), "effort": "quick", "cases": "scheduled"}
    assert check(Intervening(), [mode], **options).verdict == "conforms"
    report = check(Intervening("stops-when-idle"), [mode], shrinks=False, **options)
    assert report.verdict == "fails"


def test_an_own_model_is_refused_unless_interventions_are_asked_for():
    with pytest.raises(InputError, match="does not ask for; give --interventions"):
        ssaref.check(Intervening().events, model=ssaref.loads(DOSING))
