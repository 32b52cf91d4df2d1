"""The generated networks: well posed, varied, and decided by the seed."""

import pytest

import ssaref
from ssaref.analysis.allowances import cancelling_channel
from ssaref.conformance.cases.generated.regimes import generated_probe
from ssaref.conformance.cases.planning import GENERATED, suite_cases
from ssaref.conformance.explain.simplifications import is_coupled
from ssaref.protocol.messages import HelloReply


@pytest.mark.parametrize("seed", range(4))
def test_every_network_is_well_posed_and_has_about_its_stated_events(seed):
    stated = executed = 0
    for number in range(1, 53):
        probe = generated_probe(seed, number)
        assert is_coupled(probe.model)
        # An ill-posed state on any of these paths would be an error.
        runs = ssaref.ensemble(probe.model, probe.horizon, points=2, runs=20, seed=0)
        stated += probe.runs * probe.events
        executed += probe.runs * float(runs["events"].mean())
    assert executed < 1.3 * stated


def test_no_network_lets_a_crash_be_put_down_to_rounding():
    """[KIT-1] [KIT-3]"""
    assert not any(cancelling_channel(generated_probe(1, number).model) for number in range(1, 66))


def test_the_seed_decides_the_networks():
    def models(seed):
        generated_probe.cache_clear()
        return [generated_probe(seed, number).model for number in range(1, 14)]

    assert models(1) == models(1)
    assert not {*models(1)} & {*models(2)}


@pytest.mark.parametrize("effort", GENERATED)
@pytest.mark.parametrize("mode", ["samples", "events", "replay", "witness"])
def test_every_effort_has_networks_in_every_mode(effort, mode):
    cases = suite_cases(HelloReply(modes=[mode]), effort)
    # Two of the 13 regimes are for samples only.
    assert sum("generated" in case.id for case in cases) >= 11 * GENERATED[effort] // 13


def test_the_networks_vary():
    models = [generated_probe(1, number).model for number in range(1, 66)]
    channels = [channel for model in models for channel in model.channels]
    assert {sum(n for _, n in channel.reactants) for channel in channels} == {0, 1, 2, 3}
    assert any(channel.constant is None for channel in channels)
    assert max(len(model.channels) for model in models) > 100
    assert max(max(model.initial) for model in models) >= 10**6
    assert sum(all(each.constant for each in model.channels) for model in models) > 16


@pytest.mark.parametrize("seed", range(1, 6))
def test_every_effort_has_rates_that_change_at_both_extremes(seed):
    """Only there can a simulator be seen to compare a rate's change with a fixed tolerance."""
    models = (generated_probe(seed, number + 1).model for number in range(GENERATED["quick"]))
    totals = [sum(each.propensities(each.initial)) for each in models if is_coupled(each)]
    assert any(0 < total < 1e-15 for total in totals)
    assert any(total > 1e15 for total in totals)
