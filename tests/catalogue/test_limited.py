"""Simulators that take only some kinds of channel get the other cases in a restated form."""

import pytest

import ssaref
from ssaref.conformance.cases.probes import PROBES
from ssaref.conformance.cases.restatements import RESTRICTIONS, Restriction, is_within, restate
from tests.catalogue.faults import FAULTS
from tests.catalogue.limited import KINDS, Limited
from tests.catalogue.running import check
from tests.catalogue.simulator import MODES, Design
from tests.support import build

ALL = KINDS[-1]
FINE = ["precision", "long-path", "rare-channels", "pooled"]


def outcomes(report):
    return {case.id: "restated" if case.restated else case.outcome for case in report.cases}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.thorough
def test_a_right_simulator_passes_the_restated_cases(kind):
    names = ["rising-rate", "inhibitor", "infection", "small-rates", "wide-ways", "v009*"]
    report = check(Limited(Design(), kind), MODES, cases=names, effort="quick", strict=True)
    assert report.verdict == "conforms"
    assert {case.outcome for case in report.cases if "v009" not in case.id} == {"passed"}
    assert "restated" in outcomes(report).values()
    assert "in a restated form" in str(report)


def test_a_case_that_would_lose_its_point_stays_unsupported():
    names = ["decay", "division", "literal-squares", "third-order", "many-inputs", "slow-then-fast"]
    report = check(Limited(Design(), ALL), ["samples"], cases=names, effort="quick")
    expected = {f"samples/{name}": "unsupported" for name in names}
    assert outcomes(report) == expected | {"samples/decay": "passed"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fault", "mode", "kind", "cases"),
    [
        ("clock", "samples", ALL, FINE),
        ("clock", "events", ALL, FINE),
        ("one-channel", "samples", ALL, ["precision"]),
        ("one-channel", "events", ALL, FINE),
        *(
            (fault, mode, kind, [case])
            for mode in ("samples", "events")
            for fault, kind, case in [
                ("bimolecular", "catalysts", "precision"),
                ("lost-half", ALL, "low-orders"),
                ("fifth-order", "formulas catalysts", "high-orders"),
                ("32-bit-ways", ALL, "wide-ways"),
                ("64-bit-ways", ALL, "widest-pairs"),
                ("six-decimals", "formulas", "small-rates"),
                ("stale-third-species", "formulas catalysts", "many-inputs"),
                ("stale-modifier", "catalysts", "catalyst"),
            ]
        ),
        ("far-channel", "samples", ALL, ["130-channels"]),
        ("32-bit-ways", "replay", ALL, ["wide-ways"]),
        ("negative-zero", "replay", ALL, ["v035*"]),
        ("guarded-total", "replay", ALL, ["mildly-stiff"]),
    ],
)
def test_a_fault_is_still_caught(fault, mode, kind, cases):
    """[KIT-1]"""
    limited = Limited(FAULTS[fault].design, kind)
    assert check(limited, [mode], shrinks=False, cases=cases).verdict == "fails"


def test_restated_events_count_towards_what_a_pass_rules_out():
    plain, limited = (
        check(design, ["samples"], cases=["precision"], effort="quick").rules_out[0]
        for design in (Design(), Limited(Design(), ALL))
    )
    assert (limited.clock, limited.channel) == pytest.approx((plain.clock, plain.channel), rel=0.05)


@pytest.mark.parametrize(("rate", "outcome"), [("A * B / 4", "restated"), ("A / B", "unsupported")])
def test_a_users_model_is_restated_only_with_the_same_law(rate, outcome):
    model = build({"A": 5, "B": 2}, ("A ->", rate), ("-> B", "1"))
    report = check(
        Limited(Design(), "formulas"), ["events"], model=model, horizon=1, effort="quick"
    )
    assert outcomes(report)["events/whole"] == outcome


@pytest.mark.parametrize("as_written", [False, True])
def test_a_restatement_fits_and_has_the_law_that_it_claims(as_written):
    for probe in PROBES:
        for restrictions in RESTRICTIONS:
            model = probe.model
            if is_within(model, restrictions) or not (
                new := restate(model, restrictions, as_written)
            ):
                continue
            assert is_within(new.model, restrictions)
            # The exact engine refuses an ill-posed model.
            path = ssaref.simulate(new.model, probe.horizon, seed=1, budget=10)
            if new.is_whole and new.has_same_rates:
                old = ssaref.simulate(model, probe.horizon, seed=1, budget=10)
                assert list(path.events) == list(old.events)


def test_a_channel_that_could_explode_goes_with_the_one_that_held_it_back():
    model = build({"X": 5}, ("2 X -> 3 X", 1), ("3 X -> 2 X", 1), ("X ->", 1))
    new = restate(model, (Restriction.MASS_ACTION, Restriction.SECOND_ORDER), False)
    assert new.model.channels == model.channels[2:]
