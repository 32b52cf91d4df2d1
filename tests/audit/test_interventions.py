"""Audits of models with interventions or switches, and of tables that hold variables."""

import math
import random
from functools import cache
from itertools import accumulate

import numpy as np
import pytest

import ssaref
from ssaref.conformance import causes
from ssaref.core.errors import InputError
from ssaref.protocol.export import model_message
from ssaref.protocol.function_adapter import PlainModel
from tests.catalogue.intervening import Intervening
from tests.catalogue.running import MissedError, check

BIRTH_DEATH = """
[species]
X = 2
N = 0
[parameters]
k = 2
[[channels]]
reaction = "-> X"
propensity = "k"
[[channels]]
reaction = "X ->"
constant = 0.5
"""
MODELS = {
    "dose": "[[interventions]]\nat = 2\nset = { X = 9, k = 0.5 }",
    "reset": '[[interventions]]\nwhen = "X > 4"\nset = { X = 0, N = "N + 1" }',
    "delay": '[[interventions]]\nwhen = "X > 3"\ndelay = 0.4\nset = { X = "X + 3" }',
    # A birth at 4 and a death at 4 both end at 3, and a birth at 3 is undone.
    "alike": '[[interventions]]\nwhen = "X > 4"\nset = { X = 3 }',
    "clamp": '[[interventions]]\nwhen = "X > 4"\nset = { X = 4 }',
    "start": "[[interventions]]\nat = 0\nset = { X = 3 }",
    "open": "[[interventions]]\nat = 1.5\nset = { X = 0 }\n"
    "[[interventions]]\nat = 1.5\nset = { X = 7 }",
}
# Each with the place where doubles and exact numbers part.
CLOSE_CALLS = {
    "product": (
        'when = "0.1 * X > 0.3"\nset = { X = 0 }',
        "the trigger of intervention 1 at (X=3)",
    ),
    "sum": (
        'when = "and(X > 2, N < 3)"\nset = { X = 2, N = "N + 1", k = "k + 0.1" }\n'
        '[[interventions]]\nwhen = "k > 2.3"\nset = { N = 9 }',
        "the trigger of intervention 2 at (k=23/10)",
    ),
    "floor": (
        'at = 0.5\nset = { N = "floor(0.7 * X * 10)" }',
        "assignment 1 of intervention 1",
    ),
}
OTHERS = {name: text for name, (text, _) in CLOSE_CALLS.items()} | {
    "apart": 'when = "0.1 * X > 0.35"\nset = { X = 0 }',
    "ranked": 'at = 1\npriority = 1\nset = { N = "2 * N" }\nvalues_from_trigger_time = false\n'
    '[[interventions]]\nat = 1\npriority = "X - 2.5"\nset = { N = 3 }',
    "queue": 'when = "X > 2"\ndelay = 1\nset = { N = "N + 5" }\nvalues_from_trigger_time = false',
    "last": "at = 3.5\nset = { N = 6 }\n[[interventions]]\nat = 9\nset = { N = 1 }",
    "thermostat": 'when = "X > 2"\nset = { k = 0 }\n'
    '[[interventions]]\nwhen = "X < 2"\nset = { k = 2 }',
    "overwrite": "at = 1\ndelay = 1\nset = { X = 30 }",
    "tenths": 'at = "k - 1.9"\nset = { N = "N + 1", k = "k + 0.1" }',
}
GRID = [0, 1, 2, 3, 4]


@cache
def model(name):
    return ssaref.loads(BIRTH_DEATH + (MODELS.get(name) or f"[[interventions]]\n{OTHERS[name]}"))


def log(name, runs=150, digits=17, **design):
    paths = Intervening(**design).events(PlainModel(model_message(model(name))), 4, runs, 1)
    rows = (
        f"{run},{time:.{digits}g},{state[0]},{state[1]}"
        for run, path in enumerate(paths)
        for time, _, state in path["events"]
    )
    return "\n".join(["run,time,X,N", *rows])


def samples(name, runs=300, **design):
    counts = Intervening(**design).samples(PlainModel(model_message(model(name))), GRID, runs, 1)
    (x, n), times = np.reshape(counts, (-1, 2)).T, GRID * runs
    return {"time": times, "X": x, "N": n}


@pytest.mark.parametrize("rows", ["after", "both", "before", "none"])
@pytest.mark.parametrize("name", MODELS)
def test_a_right_log_conforms_whatever_it_shows_of_an_execution(name, rows, write):
    """[KIT-4] [INT-3] [INT-6]"""
    digits = 3 if rows in ("both", "none") else 17
    table = write(log(name, 80, digits, rows=rows, is_reversed=rows == "both"))
    report = ssaref.audit(model(name), events=table, horizon=4)
    assert report.verdict == "conforms"


@pytest.mark.parametrize(
    ("name", "mistake", "cause"),
    [
        ("dose", "ignored", causes.MISSED),
        ("dose", "late", causes.LATE),
        ("dose", "repeats", causes.REPEATED),
        ("dose", "fixed-parameters", causes.UNCHANGED_RATES),
        ("dose", "old-rates", causes.OLD_RATES),
        ("delay", "no-delay", causes.IGNORED_DELAY),
        ("reset", "once", causes.ONLY_ONCE),
    ],
)
def test_a_wrong_log_fails_by_name(name, mistake, cause, write):
    """[KIT-1]"""
    table = write(log(name, 300, 6, mistake=mistake))
    [finding] = ssaref.audit(model(name), events=table, horizon=4).findings
    assert finding.summary.startswith(cause.title)


@pytest.mark.parametrize(
    ("name", "mistake", "words"),
    [
        ("ranked", "lowest-first", "the lowest priority goes first"),
        ("queue", "once", "each is triggered only once"),
        ("queue", "restarts", "starts it afresh"),
        ("queue", "long-delay", "but 0.05 after its time"),
        ("overwrite", "long-delay", "but 0.05 after its time"),
    ],
)
def test_other_mistakes_are_not_called_late(name, mistake, words, write):
    table = write(log(name, 40, mistake=mistake))
    [finding] = ssaref.audit(model(name), events=table, horizon=4).findings
    assert words in finding.observed
    assert (finding.title == causes.INTERVENED_LAW.title) == (mistake == "long-delay")


def test_a_pass_names_the_executions_that_no_row_shows(write):
    def notes(lines):
        report = ssaref.audit(model("last"), events=write("\n".join(lines)), horizon=4)
        return [note for note in report.not_tested if note.startswith("The executions of")]

    header, *rows = log("last", 40).splitlines()
    [never] = notes([header, *rows])
    assert "intervention 2, since no run has one" in never
    unshown, _ = notes([header, *(row for row in rows if row.endswith(",0"))])
    assert "intervention 1, which no row shows. Add a closing row" in unshown


@pytest.mark.thorough
def test_samples_that_end_before_an_execution_say_so():
    report = ssaref.audit(model("last"), samples=samples("last"))
    assert any("of intervention 2, since none changes" in note for note in report.not_tested)


@pytest.mark.thorough
def test_a_finding_gives_a_parameters_own_values():
    """It should be 0 for much of each run, but the table has 2 throughout."""
    table = samples("thermostat") | {"k": [2] * 1500}
    [finding] = ssaref.audit(model("thermostat"), samples=table).findings
    assert "value of k" in finding.summary
    assert float(finding.observed.split(";")[0]) == pytest.approx(2, abs=0.05)
    assert ssaref.loads(finding.model).names == model("thermostat").names


def test_an_impossible_row_is_given_with_its_line(write):
    table = write("time,X,N\n0,2,0\n1.25,3,0\n2.53125,4,0\n4,4,0")
    [finding] = ssaref.audit(model("dose"), events=table, horizon=4, exact_times=True).findings
    assert finding.summary.endswith("table.csv: line 4")
    assert "(X=9, N=0), which intervention 1 left at t = 2" in finding.expected


@pytest.mark.parametrize("mode", ["events", pytest.param("samples", marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", CLOSE_CALLS)
def test_a_formula_that_rounding_decides_gives_no_verdict(name, mode, write):
    """The simulator is right, but works in doubles. [KIT-3]"""
    table = write(log(name)) if mode == "events" else samples(name)
    report = ssaref.audit(model(name), horizon=4, **{mode: table})
    assert report.verdict == "inconclusive"
    assert f"it decides {CLOSE_CALLS[name][1]}" in report.problems[0]


@pytest.mark.parametrize("mode", ["events", pytest.param("samples", marks=pytest.mark.thorough)])
def test_a_check_gives_no_verdict_there_either(mode):
    """[KIT-3]"""
    report = check(Intervening(), [mode], model=model("product"), effort="quick", cases="short")
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert "it decides the trigger of intervention 1 at (X=3)" in report.problems[0]


def test_a_threshold_between_two_counts_excuses_nothing(write):
    table = write(log("apart", 20, mistake="ignored"))
    assert ssaref.audit(model("apart"), events=table, horizon=4).verdict == "fails"


@pytest.mark.thorough
def test_samples_that_all_meet_a_rounded_instant_are_a_convention():
    """The simulator is right, but adds 0.1 in doubles. [KIT-2]"""
    report = ssaref.audit(model("tenths"), samples=samples("tenths", 60))
    assert (report.verdict, [each.clause for each in report.findings]) == ("conforms", ["INT-7"])
    assert list(accumulate([2] + [0.1] * 9))[-1] - 1.9 > 1  # the time of the tenth execution
    assert report.findings[0].summary.endswith("t = 1")


def dosed(runs, is_before, dose=9, rate=4, stride=1, hidden=""):
    """The audit of samples at tenths, from a model with a dose of 9 at every `stride`-th."""
    text = f"""
        species = {{ X = 0{", Y = 1" * bool(hidden)} }}
        parameters = {{ next = 0.1 }}
        channels = [{{ reaction = "X ->", constant = 4 }}{hidden}]
        interventions = [{{ at = "next", set = {{ X = "X + 9", next = "next + {stride}/10" }} }}]"""
    generator, counts = np.random.default_rng(1), np.zeros(runs, int)
    columns = [counts]
    for index, flags in enumerate(is_before):
        left = generator.binomial(counts, math.exp(-rate / 10))
        counts = left + dose * (index % stride == 0)
        columns.append(np.where(flags, left, counts))
    times = np.tile(np.arange(len(columns)) / 10, runs)
    return ssaref.audit(ssaref.loads(text), samples={"time": times, "X": np.ravel(columns, "F")})


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("runs", "times", "hidden"),
    [(200, 10, ""), (3, 70, ""), (200, 5, ', { reaction = "Y ->", propensity = "X * Y" }')],
)
def test_any_mix_of_sides_is_a_convention(runs, times, hidden):
    """[KIT-2] [INT-7]"""
    report = dosed(runs, np.random.default_rng(2).random(times) < 0.5, hidden=hidden)
    assert (report.verdict, [each.clause for each in report.findings]) == ("conforms", ["INT-7"])


@pytest.mark.thorough
@pytest.mark.parametrize("mistake", [{"dose": 10}, {"rate": 8}])
def test_a_fault_shows_although_every_sample_meets_an_execution(mistake):
    """[KIT-1]"""
    assert dosed(200, [False, True] * 2, **mistake).verdict == "fails"


@pytest.mark.thorough
def test_sides_that_differ_between_runs_give_no_verdict():
    """[KIT-4]"""
    report = dosed(200, np.random.default_rng(2).random((6, 200)) < 0.5)
    assert report.verdict == "inconclusive"
    assert "Sample at other times" in report.problems[0]


@pytest.mark.thorough
def test_a_wrong_dose_in_one_run_is_no_convention():
    """[KIT-1]"""
    report = dosed(1, [False] * 200, dose=12, stride=3)
    assert report.verdict == "fails"
    assert "INT-7" not in [each.clause for each in report.findings]


def test_channels_that_look_alike_get_no_figure(write):
    [figures] = ssaref.audit(model("alike"), events=write(log("alike")), horizon=4).rules_out
    assert (figures.channel, figures.uncovered) == (None, ["channel 1", "channel 2"])


@pytest.mark.parametrize("mode", ["events", pytest.param("samples", marks=pytest.mark.thorough)])
def test_what_a_pass_rules_out_is_found(mode, write):
    def audited(clock):
        if mode == "samples":
            return ssaref.audit(model("dose"), samples=samples("dose", clock=clock))
        return ssaref.audit(model("dose"), events=write(log("dose", clock=clock)), horizon=4)

    error = audited(1).rules_out[0].clock
    assert audited(1 + 1.5 * error).verdict == audited(1 / (1 + 1.5 * error)).verdict == "fails"


@pytest.mark.thorough
def test_one_long_run_on_a_timetable_is_judged_by_its_steps():
    doses = (f'[[interventions]]\nat = {t}\nset = {{ X = "X + 9" }}\n' for t in range(5, 300, 20))
    dosed, grid = ssaref.loads(BIRTH_DEATH + "".join(doses)), np.arange(601) / 2

    def verdict(clock):
        simulator, plain = Intervening(clock=clock), PlainModel(model_message(dosed))
        [counts] = simulator.samples(plain, grid.tolist(), 1, 1)
        return ssaref.audit(dosed, samples={"time": grid, "X": np.array(counts)[:, 0]}).verdict

    assert (verdict(1), verdict(2)) == ("conforms", "fails")


def test_runs_without_rows_must_be_counted(write):
    table = write("run,time,X,N\n1,0.51234,3,0\n2,0.12345,1,0")
    with pytest.raises(InputError, match="give the number of runs"):
        ssaref.audit(model("dose"), events=table, horizon=0.6)
    assert ssaref.audit(model("dose"), events=table, horizon=0.6, runs=9).verdict == "inconclusive"


def test_a_sample_before_the_execution_is_a_convention():
    """[KIT-2] [INT-7]"""
    table = samples("dose", shows_before=True)
    report = ssaref.audit(model("dose"), samples=table)
    assert (report.verdict, report.findings[0].clause) == ("conforms", "INT-7")
    assert report.rules_out
    assert ssaref.audit(model("dose"), samples=table, strict=True).verdict == "fails"


def test_an_open_order_may_go_either_way():
    """[INT-5]"""
    for is_reversed in (False, True):
        table = samples("open", is_reversed=is_reversed)
        assert ssaref.audit(model("open"), samples=table).verdict == "conforms"


def test_further_rows_at_executions_are_left_out(write):
    table, generator = samples("dose"), random.Random(1)
    lines = ["time,X,N"]
    for time, x, n in zip(*table.values(), strict=True):
        lines += [f"{time},{x + 1},{n}"] * (time == 2) + [f"{time},{x},{n}"]
        lines += [f"{time + generator.random()},0,{n}"] * bool(time == 1 and x > 3)
    report = ssaref.audit(model("dose"), samples=write("\n".join(lines)))
    assert (report.verdict, report.findings) == ("conforms", [])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "mistake", "cause"),
    [("dose", "late", causes.LATE), ("delay", "ignored", causes.MISSED)],
)
def test_wrong_samples_fail_by_name(name, mistake, cause):
    """The dose is at a grid time, where a late one looks like a convention."""
    [finding] = ssaref.audit(model(name), samples=samples(name, mistake=mistake)).findings
    assert finding.summary.startswith(cause.title)


@pytest.mark.thorough
@pytest.mark.xfail(raises=MissedError, strict=True, reason="300 runs on this grid miss it")
def test_few_samples_show_an_ignored_delay():
    """A known miss, which docs/judging-interventions.md states. [KIT-1]"""
    report = ssaref.audit(model("delay"), samples=samples("delay", mistake="no-delay"))
    if report.verdict == "conforms":
        assert any("early or late between two grid times" in note for note in report.not_tested)
        raise MissedError
    assert report.verdict == "fails"


def test_a_model_without_species_is_refused(write):
    empty = ssaref.loads("[parameters]\nk = 1\n[[interventions]]\nat = 1\nset = { k = 2 }")
    with pytest.raises(InputError, match="has no species, so there are no counts to judge"):
        ssaref.audit(empty, samples=write("time,k\n0,1\n2,2"))
    with pytest.raises(InputError, match="has no species"):
        check(Intervening(), ["samples"], model=empty)


DECAY = """
[species]
X = 30
Y = 0
[variables]
twice = "2 * X"
share = "X / (7 + X)"
fading = "X * exp(-time)"
clock = "2 * time"
[[channels]]
reaction = "X -> Y"
constant = 0.4
"""
VARIABLES = {
    "twice": lambda x, time: 2 * x,
    "share": lambda x, time: x / (7 + x),
    "fading": lambda x, time: x * math.exp(-time),
    "clock": lambda x, time: 2 * time,
    "X": lambda x, time: x,
}


def decay_table(names, rate=0.4, form=".6g", runs=150):
    generator, lines = random.Random(1), [",".join(["time", *names])]
    for _ in range(runs):
        lives = [generator.expovariate(rate) for _ in range(30)]
        for time in GRID:
            x = sum(life > time for life in lives)
            lines.append(",".join([str(time), *(f"{VARIABLES[n](x, time):{form}}" for n in names)]))
    return "\n".join(lines)


@pytest.mark.parametrize(
    "names",
    [
        "twice",
        "X clock fading",
        pytest.param("share", marks=pytest.mark.thorough),
        pytest.param("fading clock", marks=pytest.mark.thorough),
    ],
)
def test_a_table_of_variables_is_judged(names, write):
    def verdict(rate):
        table = write(decay_table(names.split(), rate))
        return ssaref.audit(ssaref.loads(DECAY), samples=table).verdict

    assert (verdict(0.4), verdict(0.5)) == ("conforms", "fails")


@pytest.mark.thorough
def test_a_coarsely_printed_variable_does_not_fail(write):
    """[KIT-4]"""
    table = write(decay_table(["share"], form=".1f", runs=2000))
    assert ssaref.audit(ssaref.loads(DECAY), samples=table).verdict == "inconclusive"


def test_a_table_of_the_time_alone_is_refused(write):
    with pytest.raises(InputError, match="a variable that depends on the run"):
        ssaref.audit(ssaref.loads(DECAY), samples=write(decay_table(["clock"])))


@pytest.mark.thorough
def test_a_sum_follows_an_intervention(write):
    total = ssaref.loads(BIRTH_DEATH + '[variables]\nboth = "X + 2 * N"\n' + MODELS["reset"])
    table = samples("reset")
    columns = {"time": table["time"], "both": table["X"] + 2 * table["N"]}
    assert ssaref.audit(total, samples=columns).verdict == "conforms"
    table = samples("reset", mistake="ignored")
    assert ssaref.audit(total, samples=columns | {"both": table["X"]}).verdict == "fails"
