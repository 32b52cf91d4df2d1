"""Shrinking, boundaries and causes, on faults whose true nature is known."""

import json
import random
from bisect import bisect_right
from math import ceil

import pytest

import ssaref
from tests.catalogue.faults import FAULTS
from tests.catalogue.intervening import Intervening
from tests.catalogue.methods import METHOD_FAULTS
from tests.catalogue.running import check
from tests.conformance.simulators import altered, direct, on_grid
from tests.support import build, command, no_shrinking

PLAIN = ["one-run", "short-runs", "two-channels", "falling-rate", "chain", "revival", "pair"]


def simulator(speed=1, late=False, past_horizon=False, stops_at_zero=False, rate=lambda a, c: a):
    """A direct method that gives samples, with any of several bugs at once."""

    def samples(model, times, seed):
        generator, moments, states = random.Random(seed), [0.0], [model.initial]
        while moments[-1] < times[-1] and (any(states[-1]) or not stops_at_zero):
            rates = list(map(rate, model.propensities(states[-1]), model.channels))
            if not sum(rates):
                break
            moments.append(moments[-1] + generator.expovariate(speed * sum(rates)))
            [change] = generator.choices(model.changes, rates)
            states.append([count + step for count, step in zip(states[-1], change, strict=True)])
        rows = [states[bisect_right(moments, time) - 1] for time in [0] * late + times]
        return [*rows[: len(times) - 1], states[-1] if past_horizon else rows[len(times) - 1]]

    return samples


def findings(function, cases=PLAIN):
    return ssaref.check(function, effort="quick", cases=cases).findings


def words(finding):
    return " ".join([finding.summary, *finding.details])


@pytest.mark.parametrize(
    ("name", "mode", "case", "quantity", "limit"),
    [
        ("tiny-rates", "samples", "tiniest-rates", "rate", 1e-15),
        ("capped-rates", "events", "hugest-rates", "rate", 1e15),
        ("tiny-total", "replay", "v041-tiny-rates", "rate", 1e-12),
        ("signed-counts", "samples", "count-2-32", "count", 2**31),
        ("narrow-changes", "samples", "bursts", "amount", 127),
        ("fifth-order", "samples", "huge-orders", "order", 4),
        ("short-scan", "samples", "70-channels", "channels", 64),
        ("low-event-cap", "samples", "rare-channels,long-path", "events", 10_000),
    ],
)
@pytest.mark.thorough
def test_a_boundary_brackets_the_true_limit(name, mode, case, quantity, limit):
    report = check(FAULTS[name].design, [mode], cases=case.split(","), effort="quick")
    [finding] = report.findings
    low, high = sorted([finding.boundary.passes, finding.boundary.fails])
    assert (finding.boundary.quantity, finding.clause in FAULTS[name].clauses) == (quantity, True)
    assert low <= limit <= high <= (10.1 if quantity == "rate" else 1.3) * low
    assert quantity == "channels" or len(ssaref.loads(finding.model).channels) == 1
    [span] = [span for span in report.found_right if span.quantity == quantity]
    assert span.least <= finding.boundary.passes <= span.greatest
    assert not span.least <= finding.boundary.fails <= span.greatest


@pytest.mark.parametrize(
    ("bugs", "expected"),
    [
        ({"late": True}, ["one grid step late"]),
        ({"speed": 2}, ["exactly twice"]),
        ({"past_horizon": True, "stops_at_zero": True}, ["event after T", "every count is 0"]),
        (
            {"speed": 1.5, "rate": lambda rate, channel: rate * (1 + (2 in channel.reactants))},
            ["wrong total rate", "mass-action"],
        ),
    ],
)
@pytest.mark.thorough
def test_each_bug_is_one_finding_that_says_what_was_measured(bugs, expected):
    found = findings(simulator(**bugs))
    assert len(found) == len(expected)
    assert all(any(phrase in words(finding) for finding in found) for phrase in expected)


@pytest.mark.thorough
def test_a_generated_network_is_shrunk_to_a_few_channels():
    [finding] = check(
        FAULTS["stale-modifier"].design, ["samples"], cases="generated-*", effort="quick"
    ).findings
    assert len(ssaref.loads(finding.model).channels) <= 2
    assert (finding.clause, "before the event" in words(finding)) == ("STEP-1", True)


@pytest.mark.parametrize(
    ("name", "cases", "phrase"),
    [
        ("brackets-kept-between-runs", "falling-rate", "kept from one run to the next"),
        ("first-waits-shared-by-runs", "short-runs", "are not independent"),
        ("rates-cached-by-structure", "race,falling-rate,decay", "one run of samples/falling-rate"),
        ("rejections-take-no-time", "falling-rate", "whether as mass action or as a formula"),
        ("no-new-draw-when-switched-off", "chain", "with no wait between them"),
        ("rescaled-upside-down", "chain", "applied upside down"),
        ("first-species-is-no-modifier", "modifier", "with the species in the opposite order"),
        ("idle-channel-shifts-the-changes", "empty-change", "a channel that changes no count"),
        ("stops-when-time-stands-still", "generated-10", "very short wait"),
        ("total-never-added-up-again", "stiff-pair", "total rate drifts"),
        ("only-rises-leave-a-bracket", "falling-rate", "counts that only fall do not"),
        ("empty-group-keeps-its-residue", "decay,inhibitor", "an absorbing state"),
        ("leaves-kept-between-runs", "chain,generated-24", "kept from one run to the next"),
    ],
)
@pytest.mark.thorough
def test_an_experiment_tells_the_cause_from_those_that_look_like_it(name, cases, phrase):
    [finding] = findings(METHOD_FAULTS[name].samples, cases.split(","))
    assert phrase in words(finding)


@pytest.mark.parametrize(
    ("name", "cases", "phrase"),
    [
        ("group-bound-is-its-floor", "busy-balance,third-order", "wrong proportions"),
        ("second-test-draws-again", "min-max,falling-rate", "reads a count is wrong"),
        ("names-matched-by-prefix", "similar-names,generated-59", "only with these names"),
        ("tree-in-single-precision", "decay,tiniest-rates,hugest-rates", "single precision ends"),
    ],
)
@pytest.mark.thorough
def test_one_bug_that_shows_in_two_ways_is_one_finding(name, cases, phrase):
    samples = METHOD_FAULTS[name].samples  # The last of these hangs at huge rates.
    [finding] = ssaref.check(samples, cases=cases.split(","), timeout=5).findings
    assert phrase in words(finding)
    assert finding.other_cases


@pytest.mark.thorough
def test_a_fault_is_shrunk_although_fresh_seeds_make_a_long_request_crash():
    def fast(model, times, runs, seed):
        assert runs < 100 or seed in safe or not safe
        return [on_grid(model, times, seed + run, speed=2) for run in range(runs)]

    safe = []
    with no_shrinking():
        safe += [json.loads(each.request)["seed"] for each in findings(fast, ["falling-rate"])]
    [finding] = findings(fast, ["falling-rate"])
    assert (finding.clause, finding.is_diagnosed) == ("STEP-3", True)
    assert not ssaref.loads(finding.model).channels[0].reactants


@pytest.mark.thorough
def test_the_command_for_a_spoilt_request_repeats_the_one_that_spoils_it():
    samples = METHOD_FAULTS["rates-cached-by-structure"].samples
    [finding] = findings(samples, ["falling-rate", "decay"])
    assert "samples/falling-rate" in finding.command


@pytest.mark.thorough
def test_a_replay_that_goes_wrong_late_gives_the_length_at_which_it_does():
    [finding] = check(
        FAULTS["late-clock"].design, ["replay"], cases="long-path", effort="quick"
    ).findings
    assert "only after many events" in finding.summary
    assert (finding.boundary.passes, finding.boundary.fails) == (100_000, 100_001)


@pytest.mark.parametrize("mode", ["samples", "events"])
@pytest.mark.thorough
def test_a_model_keeps_only_the_intervention_that_its_fault_needs(mode):
    model = ssaref.loads("""
        species = { X = 0, Y = 2, Z = 0 }
        channels = [{ reaction = "X ->", constant = 1 }, { reaction = "Y -> Z", constant = 9 }]
        interventions = [
            { when = "Z > 0", set = { Y = 0 } },
            { at = 1.5, set = { X = 3, Z = 7 } },
        ]
    """)
    options = {"model": model, "horizon": 4, "cases": "whole", "effort": "quick"}
    [finding] = check(Intervening("stops-when-idle"), [mode], **options).findings
    small = ssaref.loads(finding.model)
    assert [len(each.assignments) for each in small.interventions] == [1]
    assert (len(small.channels) < 2, finding.clause[:3]) == (True, "INT")


@pytest.mark.thorough
def test_runs_that_repeat_for_want_of_events_are_shown_as_a_wrong_rate():
    def capped(model, times, seed):
        return on_grid(model, times, seed, min(1, 9.7e288 / sum(model.propensities(model.initial))))

    [finding] = findings(capped, ["one-run", "hugest-rates"])
    assert finding.boundary.quantity == "rate"
    assert "repeat" not in finding.summary


def test_with_no_time_to_shrink_a_failure_goes_to_the_fault_whose_case_it_is_like():
    def capped_and_slow_to_divide(model, times, seed):
        speed = min(1, 9.7e288 / sum(model.propensities(model.initial)))
        divides = any(each.constant is None and "/" in each.propensity for each in model.channels)
        return on_grid(model, times, seed, speed / (1 + 3 * divides))

    with no_shrinking():
        cases = ["distinct-runs", "hugest-rates", "division", "generated-4"]
        huge, dividing = findings(capped_and_slow_to_divide, cases)
    assert huge.cases == ["samples/hugest-rates"]
    assert dividing.cases == ["samples/division", "samples/generated-4"]
    assert "repeat" not in huge.summary


@pytest.mark.thorough
def test_a_fault_that_needs_its_very_grid_repeats_and_hides_no_other():
    def overshoots_and_freezes(model, times, seed):
        if 0 < sum(model.propensities(model.initial)) < 1e-9:
            return [model.initial] * len(times)
        rows = on_grid(model, times, seed)
        if sum([times[1]] * (len(times) - 1)) > times[-1]:
            events = direct(model, 2 * times[-1] + 20, seed)
            rows[-1] = next((state for time, state in events if time > times[-1]), rows[-1])
        return rows

    found = findings(overshoots_and_freezes, ["decay", "pair-on-fine-grid", "tiny-rates"])
    late, frozen = sorted(found, key=lambda finding: finding.case)
    assert (late.cases, frozen.cases) == (["samples/pair-on-fine-grid"], ["samples/tiny-rates"])
    assert "after T is applied" in late.likely_cause


@pytest.mark.thorough
def test_leaps_that_only_reactants_set_off_are_not_called_wrong_mass_action():
    def leaps_with_reactants(model, times, seed):
        total = sum(model.propensities(model.initial))
        if total and any(any(each.reactants) for each in model.channels):
            times = [ceil(time * total) / total for time in times]
        return on_grid(model, times, seed)

    [finding] = findings(leaps_with_reactants, ["one-run", "decay", "pair-on-fine-grid"])
    assert "reactant" in words(finding)
    assert finding.clause != "IN-9"


@pytest.mark.thorough
def test_a_crash_that_two_faults_could_explain_goes_to_the_one_that_crashes():
    def rate(value, channel):
        assert channel.constant is not None or "/" not in channel.propensity
        return value * (1 + any(channel.reactants))

    found = findings(simulator(rate=rate), ["one-run", "decay", "division", "generated-4"])
    wrong, crash = sorted(found, key=lambda finding: finding.case)
    assert wrong.cases == ["samples/decay"]
    assert crash.cases == ["samples/division", "samples/generated-4"]


def test_unshrunk_crashes_on_delays_are_one_finding_with_no_hint_of_a_wrong_result():
    def samples(model, times, runs, seed):
        assert all(each.delay == "0" for each in model.interventions)
        return Intervening().samples(model, times, runs, seed)

    cases = ["intervention-timed", "intervention-delay", "intervention-value-time"]
    with no_shrinking():
        [finding] = ssaref.check(samples, effort="quick", cases=cases, interventions=True).findings
    assert (finding.clause, len(finding.cases)) == ("KIT-1", 2)
    assert "built to catch" not in finding.likely_cause


@pytest.mark.thorough
def test_a_wrong_last_row_is_not_put_down_to_what_its_model_has():
    def overshoots_with_reactants(model, times, seed):
        rows = on_grid(model, times, seed)
        if any(any(each.reactants) for each in model.channels):
            events = direct(model, 2 * times[-1] + 5, seed)
            later = next((state for time, state in events if time > times[-1]), rows[-1])
            rows[-1] = later if len(times) in (21, 22) else rows[-1]
        return rows

    [finding] = findings(overshoots_with_reactants, ["one-run", "pair-on-fine-grid"])
    assert "after T is applied" in finding.likely_cause
    assert finding.details == ["Only the last row is wrong."]


def test_an_impossible_state_is_called_that():
    [finding] = check(FAULTS["never-recomputed"].design, ["samples"], cases="pair").findings
    assert "impossible state" in finding.summary
    assert finding.clause != "IN-9"


def runs_asked_for(folder, case, code, *replacements):
    """The one finding on an altered starter, and the runs of each request in order of size."""
    log = folder / "runs"
    logging = f"with open({str(log)!r}, 'a') as log: print(request.get('runs', 0), file=log)"
    program = altered(folder, f"{logging}\n{code}", *replacements)
    [finding] = findings(program, ["samples/one-run", f"samples/{case}"])
    return finding, sorted(map(int, log.read_text().split()))


@pytest.mark.thorough
def test_a_crash_that_comes_at_once_is_shrunk_with_few_runs(tmp_path):
    finding, runs = runs_asked_for(tmp_path, "absorbed", "", ("total == 0", "1 / total == 0"))
    assert "absorbing state" in words(finding)
    assert runs[-2] <= 100  # One request of 1,000 runs finds what a run costs.


@pytest.mark.thorough
def test_a_simulator_whose_runs_are_costly_is_not_asked_for_thousands(tmp_path):
    """The case has one run, so it does not show what a run costs."""
    costly, fast = "time.sleep(0.002 * request.get('runs', 0))", ("/ total", "/ total / 2")
    finding, runs = runs_asked_for(tmp_path, "one-run", costly, fast)
    assert "twice" in words(finding)
    assert runs[-1] <= 2048  # A quick simulator gets 4,444.


def test_with_no_time_to_shrink_the_verdict_stands_and_no_cause_is_given():
    with no_shrinking():
        report = ssaref.check(simulator(speed=2), effort="quick", cases="chain")
    assert report.verdict == "fails"
    assert report.findings[0].likely_cause.startswith("Not known, since there was no time")


def test_a_simulator_of_one_model_is_not_asked_about_others():
    def only_mine(model, times, seed):
        generator = random.Random(seed)
        lives = [generator.expovariate(2) for _ in range(7)]
        return [[sum(life > time for life in lives)] for time in times]

    model = build({"Mine": 7}, ("Mine ->", 1))
    [finding] = ssaref.check(only_mine, model=model, effort="quick", cases="short").findings
    assert ssaref.loads(finding.model).names == ("Mine",)


def test_the_request_and_the_reply_are_saved(tmp_path):
    adapter = altered(tmp_path, "", ("exponential / total", "exponential / total / 2"))
    flags = ["--effort", "quick", "--case", "samples/chain", "--scripts", tmp_path / "out"]
    assert command("check", *flags, "--", *adapter).returncode == 1
    request, reply = (
        json.loads(next((tmp_path / "out").glob(f"*.{name}.json")).read_text())
        for name in ("request", "reply")
    )
    assert (len(request["model"]["channels"]), len(reply["samples"])) == (1, request["runs"])
    gain = sum(run[-1][0] - run[0][0] for run in reply["samples"]) / request["runs"]
    assert gain == pytest.approx(2 * request["times"][-1], rel=0.25)
