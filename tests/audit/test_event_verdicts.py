"""A right event log is never failed, and what a pass rules out is true."""

import numpy as np
import pytest

import ssaref
from ssaref.core.errors import InputError, LimitError
from tests.audit import generated_logs, simulator
from tests.audit.generated_logs import HIDDEN_ROUNDING, TIME_FORMATS
from tests.audit.simulator import HORIZON, event_rows, lifetimes, paths
from tests.support import build

MODEL, DECAY = ssaref.loads(simulator.MODEL), ssaref.loads(simulator.DECAY)
QUEUE = build({"X": 5}, ("-> X", 5), ("X ->", 1))
COLUMNS = ["run", "time", "channel", "X", "Y"]


def audit_rows(rows, model=MODEL, horizon=HORIZON, columns=COLUMNS, **options):
    rows = np.array(rows, np.float64)
    return ssaref.audit(model, events=rows, horizon=horizon, columns=columns, **options)


def clauses(report):
    return [finding.clause for finding in report.findings]


def arrivals(rate, horizon, seed=1):
    """The columns of one run in which X counts the events of a Poisson process."""
    random = np.random.default_rng(seed)
    times = np.sort(random.uniform(0, horizon, random.poisson(rate * horizon)))
    return {"time": times, "X": 1 + np.arange(len(times))}


@pytest.mark.parametrize("seed", range(5 * len(TIME_FORMATS)))
def test_a_right_log_is_never_failed(seed, tmp_path):
    """[KIT-3] [KIT-4]"""
    time_format, verdict = generated_logs.audit_right_log(seed, 2000, 1e-3, tmp_path)
    assert verdict != "fails", time_format


def test_an_error_just_outside_the_stated_size_never_passes_with_that_claim():
    planted = [
        each for seed in range(12) for each in generated_logs.planted_errors(seed, 3000, 1e-4)
    ]
    assert sum(channel is None for channel, _ in planted) >= 16
    assert sum(channel is not None for channel, _ in planted) >= 30
    assert not any(has_slipped for _, has_slipped in planted)


def test_a_channel_that_never_fires_is_uncovered():
    late = build({"X": 0, "Y": 0}, ("-> X", 1), ("-> Y", "1e-5 * min(1, max(0, X - 40))"))
    for horizon in (20, 5000):  # The rare channel's rate stays at 0, or does not.
        runs = [arrivals(1, horizon, seed) for seed in range(5000 // horizon)]
        runs = [{**run, "Y": 0 * run["X"]} for run in runs]
        (entry,) = ssaref.audit(late, events=runs, horizon=horizon, runs=len(runs)).rules_out
        assert entry.uncovered == ["channel 2"]
        assert 0.05 < entry.channel < 0.15


@pytest.mark.parametrize(("rate", "uncovered"), [(0.001, ["channel 2"]), (0.25, [])])
def test_twin_channels_get_figures_for_their_own_shares(rate, uncovered):
    twins = build({"X": 0}, ("-> X", 1), ("-> X", rate))
    (entry,) = ssaref.audit(twins, events=arrivals(1 + rate, 40000), horizon=40000).rules_out
    assert entry.uncovered == uncovered
    share = (1 if uncovered else rate) / (1 + rate)
    assert entry.channel == pytest.approx(entry.clock / share, rel=0.01)


def test_runs_without_rows_cost_little_where_they_must_be_few():
    times = np.random.default_rng(1).exponential(size=3000)
    log = {"run": np.arange(3000), "time": times, "X": 0 * times}
    (entry,) = ssaref.audit(DECAY, events=log, horizon=20).rules_out
    assert entry.clock < 0.35


@pytest.mark.parametrize("time_format", HIDDEN_ROUNDING)
def test_a_failure_that_a_coarse_clock_explains_is_no_verdict(time_format):
    """[KIT-3]"""

    def audited(speed, **options):
        rows = np.array(event_rows(paths(1000, speed)), np.float64)
        rows[:, 1] = [float(TIME_FORMATS[time_format](t, HORIZON)) for t in rows[:, 1].tolist()]
        return audit_rows(rows, **options)

    report = audited(1)
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert "rounded to steps of 0.0333" in report.problems[0]
    assert audited(1, exact_times=True).verdict == "fails"
    assert audited(1.3).verdict == "fails"


def test_a_coarse_clock_is_allowed_for_where_runs_have_no_rows():
    """A first event that is rounded to 0 must not be taken for an opening row."""
    rows = [(run, round(time * 60) / 60, 0) for run, time in lifetimes(5000)]
    assert audit_rows(rows, DECAY, 1, ["run", "time", "X"]).verdict == "inconclusive"


def test_a_file_joined_from_two_formats_is_not_failed():
    rows = np.array(event_rows(paths(1000)), np.float64)
    rows[:, 1] = np.where(rows[:, 0] % 2, rows[:, 1], rows[:, 1].round(2))
    assert audit_rows(rows).verdict == "inconclusive"


def test_a_failure_that_a_rounded_rate_explains_is_no_verdict():
    """[KIT-3] In doubles, 0.1 × 3 is above 0.3."""
    model = build({"X": 3, "Y": 0}, ("-> Y", "piecewise(2, 0.1 * X > 0.3, 1)"))
    log = arrivals(2, 1000)
    log = {"time": log["time"], "Y": log["X"]}
    report = ssaref.audit(model, events=log, horizon=1000)
    assert report.verdict == "inconclusive"
    assert "rounding decides the rate of channel 1 at (X=3" in report.problems[0]
    clear = build({"X": 2, "Y": 0}, ("-> Y", "piecewise(2, 0.1 * X > 0.3, 1)"))
    assert ssaref.audit(clear, events=log, horizon=1000).verdict == "fails"


@pytest.mark.parametrize("closing", [False, True])
def test_joined_runs_may_have_events_printed_at_time_0(write, closing):
    times, lines = dict(lifetimes(6000)), ["time,X"]
    assert min(times.values()) < 0.0005
    for run in range(6000):
        lines += ["0.000,1", *([f"{times[run]:.3f},0"] if run in times else [])]
        lines += [f"1.000,{int(run not in times)}"] * closing
    report = ssaref.audit(DECAY, events=write("\n".join(lines)), horizon=1)
    assert report.verdict == "conforms"
    assert "in 6,000 runs" in report.cases[0].title


def test_a_return_to_the_start_at_time_0_is_refused_only_if_it_is_ambiguous(write):
    text = "time,X\n0.00,5\n0.00,6\n0.00,5\n0.12,6\n0.23,7\n"
    with pytest.raises(InputError, match="line 4: this may open a run"):
        ssaref.audit(QUEUE, events=write(text), horizon=0.3)
    report = ssaref.audit(QUEUE, events=write(text + "0.30,7\n"), horizon=0.3)
    assert "4 events in 1 run" in report.cases[0].title


@pytest.mark.parametrize(("speed", "rest"), [(1, []), (1.2, ["STEP-3"])])
def test_an_event_after_the_horizon_is_a_fault_and_the_rest_is_judged(small_blocks, speed, rest):
    """[STEP-3]"""
    runs = paths(100, speed, horizon=3)
    kept = [events[: sum(event[0] < HORIZON for event in events) + 1] for events in runs]
    report = audit_rows(event_rows(kept, closing=False))
    assert (report.verdict, clauses(report)) == ("fails", ["STEP-3", *rest])
    assert "horizon" in report.findings[0].summary
    clean = audit_rows(event_rows([[e for e in events if e[0] < HORIZON] for events in runs]))
    assert report.cases[0].title == clean.cases[0].title
    assert bool(report.rules_out) == (not rest)


@pytest.mark.parametrize(("speed", "rest"), [(1, []), (1.1, ["STEP-3"])])
def test_a_log_that_closes_early_is_a_fault_and_the_rest_is_judged(speed, rest):
    """[STATUS-3]"""
    report = audit_rows(event_rows(paths(1000, speed, horizon=1), horizon=1))
    assert (report.verdict, clauses(report)) == ("fails", ["STATUS-3", *rest])
    assert "closes it at t = 1" in report.findings[0].observed


@pytest.mark.parametrize(("speed", "rest"), [(1, []), (1.2, ["STEP-3"])])
def test_a_log_that_falls_silent_is_a_fault_and_the_rest_is_judged(speed, rest):
    """[STATUS-3]"""
    capped = [events[:200] for events in paths(30, speed, horizon=30)]
    report = audit_rows(event_rows(capped, closing=False), horizon=30)
    assert (report.verdict, clauses(report)) == ("fails", ["STATUS-3", *rest])


def test_a_repeat_of_the_last_row_does_not_close_a_run_early():
    rows = []
    for run, events in enumerate(paths()):
        rows += [(run, *event) for event in events] + [(run, events[-1][0], None, *events[-1][2:])]
    assert audit_rows(rows).verdict == "conforms"


def test_a_log_may_leave_out_a_species_that_its_events_do_not_depend_on():
    rows = event_rows(paths())
    for columns in (["run", "time", "channel", "X", ""], ["run", "time", "", "X", ""]):
        report = audit_rows(rows, columns=columns)
        assert (report.verdict, report.rules_out[0].uncovered) == ("conforms", ["channel 3"])
        assert "counts of Y" in report.not_tested[0]
        assert audit_rows(event_rows(paths(200, 1.2)), columns=columns).verdict == "fails"
    with pytest.raises(InputError, match="no column for X, which the rate of channel 2 reads"):
        audit_rows(rows, columns=["run", "time", "", "", "Y"])


@pytest.mark.parametrize("mode", ["events", "samples"])
@pytest.mark.parametrize(
    ("initial", "channels", "message"),
    [
        (10**400, [("X ->", 1)], "initial count of X is 1e\\+?400"),
        (0, [(f"-> {10**23} X", 1)], "a change in X is 1e\\+?23"),
        (0, [("-> X", "1e400")], "total rate.*past the limit"),
        (0, [("-> X", "1e308"), ("-> X", "1e308")], "total rate.*past the limit"),
    ],
    ids=["count", "amount", "rate", "total"],
)
def test_numbers_past_a_double_are_refused(mode, initial, channels, message):
    table = {"time": [0, 0.5, 1], "X": [0, 1, 1]}
    with pytest.raises(LimitError, match=message):
        ssaref.audit(build({"X": initial}, *channels), horizon=1, **{mode: table})


@pytest.mark.parametrize("mode", ["events", "samples"])
@pytest.mark.parametrize("count", [10**23, 10**400], ids=["1e23", "1e400"])
def test_a_huge_count_in_a_table_is_a_fault(write, mode, count):
    model = build({"X": 5}, ("-> X", 5), bounds={"X": f"[0, {10**400}]"})
    for table in (write(f"time,X\n0,5\n1,{count}\n"), {"time": [0, 1], "X": [5, count]}):
        assert clauses(ssaref.audit(model, horizon=1, **{mode: table})) == ["IN-10"]
