"""Interventions. Every expected path is worked out by hand from spec/interventions.md."""

import json
import math
import pickle
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F
from itertools import islice

import pytest

import ssaref
from ssaref.core.direct import direct_method
from ssaref.core.draws import GAMMA, _mix, seeded, seeded_lots
from ssaref.core.interventions import intervened_method
from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import TIME, Count, Symbol, apply, constant_value
from ssaref.core.path import Cancelled, Instant, collect
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import toml_text
from tests.support import command, model_of, text_of


def changes(model, horizon=10, waits=(), **options):
    path = ssaref.simulate(model, horizon, draws=[(e, 0) for e in waits], **options)
    return [(change.time.fraction(), *change.state) for change in path.changes]


BIRTH = [("-> X", "k")]


def test_the_pair_that_passes_an_instant_is_dropped():
    """[INT-6, INT-4] A wait that ends exactly at the instant is dropped too."""
    model = model_of("at = 2; set = {X = 50, k = 4}", channels=BIRTH, k=1)
    for second in (1, 7):
        assert changes(model, 3, [1, second, 2, 9]) == [(1, 1), (2, 50), (F(5, 2), 51)]


def test_a_trigger_on_the_state_fires_each_time_that_it_turns_true():
    """[INT-1, INT-3]"""
    model = model_of('when = "X > 1"; set = {X = "X - 2"}', channels=BIRTH, k=1)
    assert changes(model, 5, [1] * 5) == [(1, 1), (2, 2), (2, 0), (3, 1), (4, 2), (4, 0)]
    stays_true = model_of('when = "X > 0"; set = {X = "X + 10"}', channels=BIRTH, k=1)
    assert changes(stays_true, 3, [1] * 3) == [(1, 1), (1, 11), (2, 12)]


@pytest.mark.parametrize(
    ("entry", "times"),
    [
        ("at = 0", [0]),
        ("at = 10", [10]),
        ("at = 11", []),
        ("at = 0; initial_value = true", []),
        ('when = "X >= 0"', []),
        ('when = "X >= 0"; initial_value = false', [0]),
        *((f'when = "time {sign} 5"', [5]) for sign in (">", ">=", "==", "!=")),
        ('when = "time == 5"; persistent = false', [5]),
        ('when = "time > 0"', [0]),
        ('when = "time < 5"', []),
        ('when = "time - 5"', [5]),
        ('when = "7 - 2 * time < 0"', [F(7, 2)]),
        ('when = "abs(time - 4) < 1"', [3]),
        ('when = "abs(time - 4) > 1"', [5]),
        ('when = "min(time, 8 - time) < 3"', [5]),
        ('when = "remainder(time, 4) > 3"', [3, 7]),
        ('when = "remainder(time, 4) > 0"', [0, 4, 8]),
        ('when = "quotient(time - 9, 4) == 0"', [5]),
        ('when = "time - 3 * floor(time / 3) < 1"', [3, 6, 9]),
        ('when = "ceil(-time / 4) == -2"', [8]),
        ('when = "piecewise(time, time < 2, 3 * time - 20) > 1"', [1, 7]),
        ('when = "piecewise(0, time - 6, 1)"', [6]),
        ('when = "not(time - 6)"', [6]),
        ('when = "time >= 3 * (X + 1)"', [3, 6, 9]),
        ('when = "time == 3 * (X + 1)"', [3, 6, 9]),
        ('when = "piecewise(time / X > 4, X, time > 2)"', [2, 4, 8]),
        ("at = 2; delay = 0.5", [F(5, 2)]),
        ('when = "remainder(time, 2) > 1"; delay = 5', [6, 8, 10]),
        ('when = "abs(time - 4) < 1"; delay = 3; persistent = false', []),
        ('when = "abs(time - 4) < 1"; delay = 1; persistent = false', [4]),
    ],
)
def test_when_an_intervention_is_executed(entry, times):
    """[INT-2, INT-3, INT-7]"""
    model = model_of(f'{entry}; values_from_trigger_time = false; set = {{X = "X + 1"}}')
    assert changes(model) == [(time, count) for count, time in enumerate(times, start=1)]


def test_a_wait_of_zero_does_not_trigger_again():
    """[INT-3]"""
    model = model_of('when = "time > 1"; set = {X = "X + 10"}', channels=BIRTH, k=1)
    assert changes(model, 2, [5, 0, 5]) == [(1, 10), (1, 11)]


def test_values_come_from_the_trigger_or_the_execution():
    """[INT-1, INT-4] Assignments are simultaneous, so this one swaps."""
    swap, species = 'at = 1; delay = 2; set = {X = "Y", Y = "X"}', {"X": 1, "Y": 2}
    early = model_of(swap, "at = 2; set = {X = 7}", species=species)
    late = model_of(
        f"{swap}; values_from_trigger_time = false", "at = 2; set = {X = 7}", species=species
    )
    assert changes(early)[-1] == (3, 2, 1)
    assert changes(late)[-1] == (3, 2, 7)


def order_of(model, **options):
    path = ssaref.simulate(model, 2, **(options or {"draws": []}))
    return tuple(each.intervention for each in path.executions)


def test_priorities_are_evaluated_before_each_execution():
    """[INT-5] `>` and `>=` are simultaneous, and a cascade joins those that are still due."""
    model = model_of(
        "at = 1; set = {}",
        'at = 1; priority = "X"; set = {}',
        "at = 1; priority = 1; set = {}",
        'when = "time > 1"; priority = 2; set = {X = 5}',
        'when = "X > 0"; set = {}',
        'when = "X > 0"; priority = -1; set = {}',
    )
    assert order_of(model) == (4, 2, 3, 6, 1, 5)


def test_an_execution_can_cancel_another_that_is_due():
    """[INT-3]"""
    entries = [
        f'when = "and(time > 1, X == 0)"; persistent = {x}; set = {{X = 1}}'
        for x in ("false", "false", "true")
    ]
    assert order_of(model_of(*entries)) == (1, 3)


def test_equal_priorities_are_ordered_by_lots():
    """[INT-5] The lots are computed here from the specification."""
    model = model_of(*["at = 1; priority = 1; set = {}"] * 3)

    def lots(seed, run):
        a, b = _mix(seed + GAMMA), _mix(run + 2 * GAMMA)
        c, word = _mix(a + b + 4 * GAMMA), 2**64
        for counter in range(1, 15):
            output = (a + b + counter) % word
            a, b, c = b ^ b >> 11, 9 * c % word, (c * 2**24 % word + c // 2**40 + output) % word
            yield F(2 * (output >> 12) + 1, 2**53)

    seen = Counter()
    for run in range(40):
        left, (first, second) = [1, 2, 3], list(lots(7, run))[12:]
        expected = left.pop(math.floor(3 * first)), left.pop(math.floor(2 * second)), left[0]
        assert order_of(model, seed=7, run=run) == expected
        seen[expected] += 1
    assert len(seen) == 6
    assert order_of(model) == order_of(model, seed=0)


def test_a_lone_highest_priority_takes_no_lot():
    """[INT-5]"""
    model = model_of("at = 1; priority = 2; set = {}", "at = 1; priority = 1; set = {}")
    assert len(list(intervened_method(model, iter(()), iter(()), F(2)))) == 6


@pytest.mark.parametrize(
    ("entry", "constant", "budget", "status", "end"),
    [
        ("at = 1; set = {X = 1}", 0, None, "absorbed", 2),
        ("at = 2; set = {k = 0}", 1, None, "absorbed", 2),
        ("at = 2; set = {k = 1}", 0, 0, "horizon", 2),
        ("at = 3; set = {X = 1}", 0, None, "horizon", 2),
        ("at = 1; delay = 5; set = {X = 1}", 0, None, "horizon", 2),
        ("at = 1; set = {k = 1}", 0, 0, "budget-exhausted", 1),
    ],
)
def test_statuses(entry, constant, budget, status, end):
    """[INT-7] Only a positive rate before T takes a pair."""
    model = model_of(entry, channels=BIRTH, k=constant)
    path = ssaref.simulate(model, 2, draws=[(9, 0)] * constant, budget=budget)
    assert (path.status, path.end_time) == (status, end)


def test_the_state_at_a_time_includes_its_interventions():
    """[INT-7]"""
    model = model_of("at = 0; set = {X = 1}", 'at = 2; set = {X = 2, k = "time / 3"}', k=0)
    path = ssaref.simulate(model, 2, seed=1)
    assert [path.state_at(time) for time in (0, "1.999", 2)] == [(1,), (1,), (2,)]
    assert [path.variables_at(time) for time in (0, 2)] == [{"k": 0}, {"k": F(2, 3)}]
    assert (path.times, path.states, path.events) == ([0, 0, 2], [(0,), (1,), (2,)], [])


def test_a_rate_that_is_piecewise_constant_in_the_time():
    """[INT-2, INT-6] A parameter follows the time and the parameters that it reads."""
    model = model_of(channels=[("-> X", "k")], k="piecewise(0, time <= 1, 2, time < 2, 0)")
    assert changes(model, 5, [1, 2]) == [(F(3, 2), 1)]
    assert ssaref.simulate(model, 5, draws=[(9, 0)]).status == "absorbed"
    following = model_of("at = 1; set = {base = 2}", channels=BIRTH, base=0, k="2 * base")
    assert changes(following, 2, [1, 9]) == [(1, 0), (F(5, 4), 1)]
    assert following.propensities((0,)) == [0]


def test_an_event_can_move_a_threshold():
    """[INT-2]"""
    model = model_of(channels=[("-> X", "piecewise(1, time > 2 * X, 0)")])
    steps = list(ssaref.trace(model, 3, draws=[(1, 0), (5, 0)]))
    assert [step.outcome.time for step in steps if isinstance(step.outcome, Instant)] == [2]


@pytest.mark.parametrize(
    "rate",
    ["time", "time / 2", "exp(time) > 2", "time * time > 2", "1 / time > 2", "floor(time^2)",
     "piecewise(time, X, 1)", "quotient(5, time)"],
)  # fmt: skip
def test_smooth_dependence_on_the_time_is_refused(rate):
    """[INT-2]"""
    with pytest.raises(ssaref.InputError, match=r"the rate of channel 1 .* time-dependent rates"):
        model_of(channels=[("-> X", rate)])
    if ">" in rate:
        with pytest.raises(
            ssaref.InputError, match="the trigger of intervention 1 is not piecewise"
        ):
            model_of(f'when = "{rate}"; set = {{}}')


def test_delays_from_irrational_times_are_exact():
    """[INT-8, EXACT-1] Delays of 1/3 and 2/3 in turn tie with one of 1, and priority decides."""
    entries = (
        'when = "X == 1"; delay = "1/3"; set = {a = 1}',
        'when = "a == 1"; delay = "2/3"; priority = 2; set = {b = "time"}',
        'when = "X == 1"; delay = 1; priority = 1; set = {a = 2}',
        'when = "and(b > 0, time > b)"; set = {}',
    )
    model = model_of(*entries, channels=[("-> X", "1 - X")], a=0, b=0)
    path = ssaref.simulate(model, 5, draws={"V": ["1/2"], "U": [0]})
    assert [each.intervention for each in path.executions] == [1, 2, 3, 4]
    assert path.executions[1].time == path.executions[2].time == path.events[0].time + 1
    triggered = path.executions[0].time
    assert triggered > path.executions[1].values[1]
    assert triggered < path.executions[1].values[1] + F(1, 2**255)


def test_a_threshold_just_before_an_irrational_time_is_past():
    """[INT-2] ln 2 is 0.693147180559945309417232121458176..., just after the threshold."""
    entry = 'when = "time > 0.693147180559945309417232121458 + 9 * (1 - X)"; set = {}'
    model = model_of(entry, channels=[("-> X", "1 - X")])
    path = ssaref.simulate(model, 5, draws={"V": ["1/2"], "U": [0]})
    assert [each.time for each in path.executions] == [path.events[0].time]


@pytest.mark.parametrize("budget", [None, 0, 7])
@pytest.mark.parametrize("name", ["infection", "birth-death"])
def test_a_plain_model_gets_the_path_of_the_direct_method(name, budget):
    """[INT-6]"""
    model = ssaref.load(f"example:{name}")
    steps = intervened_method(model, seeded(3), seeded_lots(3), F(5), budget)
    assert list(islice(steps, 200)) == list(
        islice(direct_method(model, seeded(3), F(5), budget), 200)
    )


BUSY = text_of(
    'name = "a"; when = "X > 3"; delay = "1 / X"; priority = "X"; persistent = false; '
    'set = {X = 0, k = "k + 1"}',
    'at = 1.5; values_from_trigger_time = false; set = {X = "floor(X / 2)"}',
    'when = "X < 1"; initial_value = false; priority = 0; set = {X = 1}',
    channels=[("-> X", "k * piecewise(2, time < 1, 1)"), ("X ->", 1)],
    k=3,
)


def test_a_smaller_budget_gives_a_prefix():
    """[INT-7]"""
    whole = ssaref.simulate(ssaref.loads(BUSY), 4, seed=1)
    for budget in range(0, len(whole.events), 5):
        part = ssaref.simulate(ssaref.loads(BUSY), 4, seed=1, budget=budget)
        assert len(part.events) == budget
        assert part.changes == whole.changes[: len(part.changes)]


def test_a_model_survives_being_written_and_pickled():
    model = ssaref.loads(BUSY)
    path = ssaref.simulate(model, 4, seed=1)
    assert {each.intervention for each in path.executions} == {1, 2, 3}
    copies = [ssaref.loads(toml_text(model)), ssaref.loads(sbml_text(model, model.names))]
    for copy in [*copies, pickle.loads(pickle.dumps(model))]:
        assert collect(model, 4, ssaref.trace(copy, 4, seed=1)).changes == path.changes


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("at = 1", "intervention 1: needs a table of new values"),
        ("set = {X = 1}", "needs either a time"),
        ('at = 1; when = "X"; set = {}', "needs either a time"),
        ("when = 2; set = {}", "for a time, write at = 2"),
        ('at = "X > 4"; set = {}', "for a test, write when"),
        ("at = -1; set = {}", "at: is negative"),
        ("at = 1; set = {x = 1}", "did you mean 'X'"),
        ("at = 1; sets = {X = 1}", "did you mean 'set'"),
        ('when = "t > 1"; set = {}', "for the time, write time"),
        ('at = 1; persistent = "no"; set = {}', "must be true or false"),
    ],
)
def test_mistakes_in_a_file(entry, message):
    with pytest.raises(ssaref.InputError, match=message):
        model_of(entry)


def test_the_random_sequential_method_refuses_interventions():
    with pytest.raises(ssaref.InputError, match="has interventions, which the random-sequential"):
        ssaref.simulate(model_of("at = 1; set = {}"), 1, seed=1, method="sequential", dt=1)


def test_the_command_shows_executions(tmp_path):
    (tmp_path / "m.toml").write_text(text_of("at = 2; set = {X = 50, k = 4}", channels=BIRTH, k=1))
    (tmp_path / "d.csv").write_text("E,U\n1,0\n7,0\n2,0\n9,0\n")

    def run(*flags):
        return command(
            "run", "m.toml", "--horizon", 3, "--draws", "d.csv", *flags, cwd=tmp_path
        ).stdout

    assert run("--csv").splitlines() == [
        "run,time,channel,X,status,k,intervention",
        *("0,0,,0,,1,", "0,1,1,1,,1,", "0,2,,50,,4,1", "0,2.5,1,51,,4,", "0,3,,51,horizon,4,"),
    ]
    document = json.loads(run("--json", "--explain"))
    assert document["executions"] == [
        {"time": "2", "intervention": 1, "state": [50], "variables": {"k": "4"}, "after_events": 1}
    ]
    outcomes = [step["outcome"] for step in document["steps"]]
    assert outcomes == ["event", "instant", "triggered", "executed", "event", "horizon"]


def test_a_cancellation_is_in_the_trace_only_if_something_was_pending():
    """[INT-3]"""
    for delay, expected in ((3, [Cancelled(1)]), (1, [])):
        model = model_of(
            f'when = "abs(time - 4) < 1"; delay = {delay}; persistent = false; set = {{}}'
        )
        outcomes = [step.outcome for step in ssaref.trace(model, 9, draws=[])]
        assert [each for each in outcomes if isinstance(each, Cancelled)] == expected


def test_one_positive_rate_at_the_horizon_is_not_absorbing():
    """[INT-7]"""
    model = model_of("at = 1; set = {k = 1}", channels=[("-> X", "k"), ("X ->", 1)], k=0)
    assert ssaref.simulate(model, 1, draws=[]).status == "horizon"


def test_variables_read_the_time_and_the_parameters_so_far():
    """[INT-8]"""
    text = text_of("at = 2; set = {k = 5}", k=1) + '\n[variables]\nfixed = 7\nline = "k * time"'
    path = ssaref.simulate(ssaref.loads(text), 3, draws=[])
    assert [path.variables_at(time)["line"] for time in (0, "3/2", 3)] == [0, F(3, 2), 15]


def test_a_scale_is_read_at_the_execution():
    """[INT-4] The formula is 3 at the trigger, and the scale is 5 at the execution."""
    model = model_of('at = 1; delay = 2; set = {X = "k"}', "at = 2; set = {k = 5}", k=3)
    first, second = model.interventions
    scaled = replace(first, assignments=(replace(first.assignments[0], scale=Symbol("k")),))
    assert changes(replace(model, interventions=(scaled, second)))[-1] == (3, 15)


def test_the_parts_of_an_intervention():
    """[INT-1] The defaults are those of a file."""
    model = model_of('when = "X"; set = {k = "Y", Y = 2}', species={"X": 0, "Y": 0}, k=1)
    x, y, k = Count(0), Count(1), Symbol("k")
    plain = Intervention("", x, (Assignment(k, y), Assignment(y, 2)))
    assert (model.interventions, model.assigned, plain.targets) == ((plain,), {1}, {k, y})
    assert plain.formulas == [x, 0, 0, y, 1, 2, 1]
    assert [Assignment(k, y, scale).value for scale in (1, 2)] == [y, apply("multiply", y, 2)]
    timed = [replace(plain, **{part: TIME}) for part in ("trigger", "delay", "priority")]
    assert [each.reads_time for each in timed] == [False, True, True]


def test_a_model_gives_its_rates_and_variables_at_the_start():
    """[INT-2]"""
    text = text_of(channels=[("-> X", "ceil(time) + 2"), ("X ->", 1)])
    model = ssaref.loads(text + '\n[variables]\nclock = "time + 3"')
    assert (model.propensities((0,)), model.variable_values((0,))) == ([2, 0], [3])
    assert ssaref.simulate(model, 1, draws=[(9, 0)]).variables_at(1) == {"clock": 4}
    with pytest.raises(ssaref.InputError, match="has rates that change with the time, which it"):
        model.require_plain("it")


def test_the_formulas_of_interventions_count_towards_the_limit_on_terms(monkeypatch):
    """[EXACT-5] The trigger has 3 terms, and the delay and the priority have 1 each."""
    monkeypatch.setattr("ssaref.core.model.system.MAX_MODEL_TERMS", 5)
    model_of("at = 1; set = {}")
    with pytest.raises(ssaref.LimitError, match="limit of 5 terms"):
        model_of("at = 1; set = {X = 1}")


def test_what_changes_in_a_run_is_no_constant():
    with pytest.raises(ssaref.InputError, match="depends on a, which changes in a run"):
        constant_value(apply("add", Symbol("b"), Symbol("a")))
