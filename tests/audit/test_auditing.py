"""Verdicts on tables from an independent simulator, right and wrong."""

import json
import random

import numpy as np
import pytest

import ssaref
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.table import open_table
from tests.audit import simulator
from tests.audit.simulator import HORIZON, event_rows, lifetimes, paths, sample_rows, table_text
from tests.support import build, command

MODEL, DECAY = ssaref.loads(simulator.MODEL), ssaref.loads(simulator.DECAY)
EVENTS, SAMPLES = "run,time,channel,X,Y", "run,time,X,Y"
THIRDS = [point / 3 for point in range(7)]


def audit_events(path, model=MODEL, horizon=HORIZON, **options):
    return ssaref.audit(model, events=path, horizon=horizon, **options)


def waits_in(path):
    """Each wait that the judge is given, as (run, index, start, end, X before, X after)."""
    with open_table(MODEL, path, for_events=True) as table:
        return [
            tuple(row)
            for s in EventLog(table, HORIZON, False).steps()
            for row in zip(
                s.run, s.index, s.start, s.end, s.before[:, 0], s.after[:, 0], strict=True
            )
        ]


def true_waits(runs):
    waits = []
    for run, events in enumerate(runs):
        times = [0, *(event[0] for event in events), HORIZON]
        counts = [3, *(event[2] for event in events)]
        counts.append(counts[-1])
        waits += [(run, n, *times[n : n + 2], *counts[n : n + 2]) for n in range(len(events) + 1)]
    return waits


@pytest.mark.parametrize("opening", [False, True])
@pytest.mark.parametrize("closing", [False, True])
@pytest.mark.parametrize("by_time", [False, True])
def test_every_wait_reaches_the_judge_once(write, small_blocks, opening, closing, by_time):
    runs = paths(6) + [[]] * (opening or closing) + paths(3, seed=2)
    rows = sorted(event_rows(runs, opening, closing), key=lambda row: row[by_time])
    assert waits_in(write(table_text(EVENTS, rows))) == true_waits(runs)


@pytest.mark.parametrize(
    ("header", "template"), [("t X Y", "{1} {3} {4}"), (SAMPLES, "0,{1},{3},{4}")]
)
def test_joined_runs_are_told_apart_by_their_opening_rows(write, small_blocks, header, template):
    runs = [*paths(3), [], *paths(2, seed=2)]
    assert waits_in(write(table_text(header, event_rows(runs), template))) == true_waits(runs)


@pytest.mark.parametrize("digits", ["", ".18e", "g", ".3g", ".3f", ".2f", ".1f", ".0f"])
def test_rounding_never_fails_a_right_log(write, digits):
    """[LAW-1] [LAW-2]"""
    text = table_text(EVENTS, event_rows(paths(1000)), "{},{:" + digits + "},{},{},{}")
    report = audit_events(write(text), alpha=0.01)
    assert (report.verdict, report.findings) == ("conforms", [])
    is_coarse = digits not in ("", ".18e", "g")
    assert any("rounding" in note for note in report.not_tested) == is_coarse


def test_rounding_does_not_make_different_runs_look_alike():
    """[RAND-6]"""
    names, generator, runs = "ABCDEFGH", np.random.default_rng(1), []
    model = build(dict.fromkeys(names, 0), *((f"-> {name}", 50) for name in names))
    for run in range(300):
        times = np.sort(generator.random(generator.poisson(400)))
        counts = np.eye(8)[generator.integers(8, size=len(times))].cumsum(axis=0)
        runs.append(np.column_stack([np.full(len(times), run), times.round(1), counts]))
    assert audit_events(np.vstack(runs), model, 1, columns=["run", "time", *names]).findings == []


@pytest.mark.parametrize("digits", ["", "g", ".3f", ".2f"])
def test_a_fast_clock_is_caught_through_rounding(write, digits):
    """[STEP-3]"""
    text = table_text(EVENTS, event_rows(paths(1000, 1.06)), "{},{:" + digits + "},{},{},{}")
    assert [finding.clause for finding in audit_events(write(text)).findings] == ["STEP-3"]


@pytest.mark.parametrize(
    ("last_row", "clause"),
    [
        ("7,0.625,1,4.5,1", "IN-10"),
        ("7,0.625,1,6,1", "STEP-5"),
        ("7,0.625,9,4,1", "STEP-5"),
        ("7,0.625,1,3,1", "STEP-5"),
        ("7,0.625,1,-4,1", "STEP-5"),
        ("7,0.625,1,inf,1", "IN-10"),
        ("7,0.125,1,4,1", "PATH-2"),
        ("7,2.125,1,4,1", "STEP-3"),
        ("7,inf,1,4,1", "STEP-3"),
        ("8,0.625,3,3,-1", "PICK-2"),
        ("8,0,,30,0", "STEP-0"),
    ],
)
def test_a_wrong_path_is_a_finding_with_its_line(write, last_row, clause):
    """[PATH-2]"""
    text = f"{EVENTS}\n5,0.375,1,4,0\n7,0.375,1,4,0\n\n7,0.525,2,3,1\n{last_row}\n"
    report = audit_events(write(text))
    finding = report.findings[0]
    assert (report.verdict, report.problems) == ("fails", [])
    assert (finding.severity, finding.clause) == ("fault", clause)
    assert finding.summary.endswith("table.csv: line 6")


def test_an_event_at_exactly_the_horizon_is_a_convention(write):
    """[STOP-2]"""
    rows = event_rows(paths(5), closing=False)
    path = write(table_text(EVENTS, [*rows, (4, 2.0, 1, rows[-1][3] + 1, rows[-1][4])]))
    report = audit_events(path)
    assert (report.verdict, report.findings[0].severity) == ("conforms", "convention")
    assert audit_events(path, strict=True).verdict == "fails"


def test_runs_without_rows_neither_fail_a_right_log_nor_hide_a_wrong_one(write):
    right, wrong = (
        write(table_text("run,time,X", lifetimes(5000, rate), "{},{},0"), f"{rate}.csv")
        for rate in (1, 1.2)
    )
    for path in (right, wrong):
        report = audit_events(path, DECAY, 1)
        assert (report.verdict, report.rules_out) == ("inconclusive", [])
        assert "--runs" in report.problems[0]
    assert audit_events(right, DECAY, 1, alpha=0.01, runs=5000).verdict == "conforms"
    assert audit_events(wrong, DECAY, 1, runs=5000).verdict == "fails"
    far_off = write(table_text("run,time,X", lifetimes(5000, 2), "{},{},0"))
    assert audit_events(far_off, DECAY, 1).verdict == "fails"
    with pytest.raises(InputError, match="but runs is 10"):
        audit_events(right, DECAY, 1, runs=10)
    with pytest.raises(LimitError, match="runs without events"):
        audit_events(right, DECAY, 1, runs=10**12)


@pytest.mark.parametrize(("rate", "verdict"), [(1, "conforms"), (1.6, "fails")])
def test_an_empty_file_is_a_run_without_events(write, rate, verdict):
    times = dict(lifetimes(1000, rate))
    files = [
        write(f"time,X\n{times[run]},0" if run in times else "time,X" * (run % 2), f"{run}.csv")
        for run in range(1000)
    ]
    report = audit_events(files, DECAY, 1)
    assert report.verdict == verdict
    assert "in 1,000 runs" in report.cases[0].title


def test_a_run_that_was_cut_short_is_not_taken_to_the_horizon(write):
    """[STATUS-2]"""
    rows = event_rows([events[:5] for events in paths()], closing=False)
    marked = [(*row, "budget-exhausted" * (n % 6 == 5)) for n, row in enumerate(rows)]
    assert audit_events(write(table_text(EVENTS + ",status", marked))).verdict == "conforms"
    assert audit_events(write(table_text(EVENTS, rows))).verdict == "fails"
    nothing = write("time,X,Y,status\n0,3,0,interrupted\n")
    assert audit_events(nothing).verdict == "inconclusive"


def test_channels_may_be_named_as_stochpy_or_by_their_names(write):
    rows = [(t, x, y, "nan" if c is None else c * 1.0) for _, t, c, x, y in event_rows(paths(9))]
    header = "# reactions: 3\nTime\tX\tY\tFired Reaction"
    assert audit_events(write(table_text(header, rows, "{}\t{}\t{}\t {}"))).verdict == "conforms"

    twins = "[species]\nX = 0\n" + "".join(
        f'[[channels]]\nname = "{name}"\nreaction = "-> X"\nconstant = {rate}\n'
        for name, rate in (("slow", 1), ("fast", 99))
    )
    times = np.cumsum(np.random.default_rng(1).exponential(0.01, 500))
    for name, verdict in (("Fast", "conforms"), ("slow", "fails")):
        rows = [(0, "start", 0), *((t, name, n) for n, t in enumerate(times[times < 2], 1))]
        path = write(table_text("time,reaction,X", rows))
        assert audit_events(path, ssaref.loads(twins)).verdict == verdict


def test_events_that_change_nothing_may_be_left_out_of_a_log_without_channels(write):
    model = build({"X": 1}, ("X ->", 1), ("X -> X", 50))
    path = write(table_text("run,time,X", lifetimes(500), "{},{},0"))
    assert audit_events(path, model, 1, runs=500).verdict == "conforms"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,X,Y\n", "has no rows"),
        ("time,X,Y\n0.5,4,0\n0.7,3,1\n0.1,4,0\n0.2,5,0\n", "line 4: a new run seems to start"),
        ("time,X,Y,channel\n0.125,4,0,0\n", "line 2: .*number the channels from 1"),
        ("time,X,Y,channel\n0.125,4,0,birth\n", "line 2: the channel is neither"),
        ("time,X,Y\n0.5,4,0\n0.7,5,0\n0.1,2,1\n", "line 4: a new run seems to start here"),
    ],
)
def test_an_ambiguous_log_is_refused(write, text, message):
    with pytest.raises(InputError, match=f"table.csv: {message}"):
        audit_events(write(text))


def test_an_empty_file_that_may_be_a_failed_write_is_refused(write):
    files = [write(table_text(EVENTS, event_rows(paths(1)))), write("", "empty.csv")]
    with pytest.raises(InputError, match=r"empty\.csv: has no rows, and may not be a run"):
        audit_events(files)


def test_counts_that_lost_digits_are_refused(write):
    model = build({"X": 1234560}, ("-> X", 100))
    times = np.cumsum(np.random.default_rng(1).exponential(0.01, 150))
    rows = [(time, 1234561 + n) for n, time in enumerate(times)]
    with pytest.raises(InputError, match=r"X is '1\.23457e\+06', which has too few digits"):
        audit_events(write(table_text("time,X", rows, "{:g},{:g}")), model)


@pytest.mark.parametrize(("speed", "verdict"), [(1, "conforms"), (1.06, "fails")])
def test_samples_on_a_rounded_grid(write, speed, verdict):
    """[LAW-4]"""
    text = table_text(SAMPLES, sample_rows(paths(3000, speed), THIRDS), "{},{:.2f},{},{}")
    assert ssaref.audit(MODEL, samples=write(text)).verdict == verdict


def test_the_order_and_the_labels_of_samples_do_not_matter(write, small_blocks):
    rows = sample_rows(paths(40, 3), THIRDS[:3])
    (expected,) = ssaref.audit(MODEL, samples=write(table_text(SAMPLES, rows))).findings
    for text in (
        table_text(SAMPLES, random.Random(0).sample(rows, len(rows))),
        table_text("time,X,Y", rows, "{1},{2},{3}"),
        table_text(SAMPLES, [row for row in rows if row[1] > 0]),
    ):
        (finding,) = ssaref.audit(MODEL, samples=write(text)).findings
        assert (finding.summary, finding.observed) == (expected.summary, expected.observed)


def test_samples_at_uneven_times(write):
    rows = sample_rows(paths(1000), [0.125, 0.25, 1.75])
    assert ssaref.audit(MODEL, samples=write(table_text(SAMPLES, rows))).verdict == "conforms"


@pytest.mark.parametrize("times", [[0, 0.1, 0.3], [0, 0.149, 0.298]])
@pytest.mark.parametrize(("speed", "verdict"), [(1, "conforms"), (2.5, "fails")])
def test_samples_fail_only_if_they_do_on_every_possible_grid(write, times, speed, verdict):
    """[KIT-4] Both grids are printed as 0, 0.1, 0.3."""
    path = write(table_text(SAMPLES, sample_rows(paths(1000, speed), times), "{},{:.1f},{},{}"))
    for horizon in (None, "0.3"):
        report = ssaref.audit(MODEL, samples=path, horizon=horizon)
        assert report.verdict == verdict
        assert any("Which grid" in note for note in report.not_tested)
    is_as_printed = ssaref.audit(MODEL, samples=path, exact_times=True).verdict == "conforms"
    assert is_as_printed == (times[1] == 0.1 and speed == 1)


def test_repeated_runs_are_caught(write):
    """[RAND-6]"""
    path = write(table_text(SAMPLES, sample_rows(paths(100) * 2, THIRDS)))
    assert ssaref.audit(MODEL, samples=path).findings[0].clause == "RAND-6"


def test_an_impossible_sample_is_a_finding_with_its_run(write):
    path = write(f"{SAMPLES}\na,0,3,0\na,1,4,1\nb,0,3,0\nb,1,4.25,1\n")
    (finding,) = ssaref.audit(MODEL, samples=path).findings
    assert finding.clause == "IN-10"
    assert finding.summary.endswith("table.csv: line 4")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,0,3,0, 1,1,3,0, 2,0,3,0, 2,2,3,0, 2,1,3,0,", "line 6: the time does not rise"),
        ("1,0,3,0, 1,1,3,0, 1,1,3,0,", "line 4: the run has two rows at t = 1"),
        ("1,-1,3,0, 1,1,3,0,", "line 2: a sample cannot be at t = -1"),
        ("1,0,3,0,", "line 2: the run has no time after 0"),
        ("1,0,3,0, 1,1,,,budget-exhausted", "line 3: the run stopped before its last time"),
    ],
)
def test_samples_at_impossible_times_are_refused(write, rows, message):
    path = write("\n".join([SAMPLES + ",status", *rows.split()]))
    with pytest.raises(InputError, match=f"table.csv: {message}"):
        ssaref.audit(MODEL, samples=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either events or samples"),
        ({"events": "a", "samples": "b"}, "either events or samples"),
        ({"events": "a"}, "need the horizon"),
        ({"samples": "a", "runs": 3}, "only for events"),
        ({"samples": "a", "alpha": 2}, "alpha"),
        ({"events": "a", "horizon": 1, "times": "0,1"}, "only for samples"),
        ({"samples": "a", "times": "0,2,1"}, "must rise"),
        ({"samples": "a", "times": "0,0.3,...,1"}, "do not lead to 1"),
        ({"samples": "a", "times": "0,1,...,1e30"}, "at most"),
        ({"samples": []}, "no table"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        ssaref.audit(MODEL, **options)


def test_the_command_takes_many_files_and_exits_with_the_verdict(write, tmp_path):
    model = write(simulator.MODEL, "model.toml")
    files = [
        write(table_text(EVENTS, event_rows([events], closing=False)), f"{run}.csv")
        for run, events in enumerate(paths(20))
    ]
    passed = command("audit", model, "--events", *files, "--horizon", 2, "--json")
    assert passed.returncode == 0
    assert "in 20 runs" in json.loads(passed.stdout)["cases"][0]["title"]

    failed = command(
        "audit", model, "--horizon", 1, "--events", *files, "--html", tmp_path / "r.html"
    )
    assert failed.returncode == 1
    assert "0.csv" in failed.stdout
    assert "STEP-3" in (tmp_path / "r.html").read_text()

    refused = command("audit", model, "--samples", *files, "--json")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Traceback" not in refused.stderr


@pytest.mark.parametrize(
    "arguments",
    ["runs/a --html runs/a", "runs --junit runs/a", "runs --junit model.xml", "runs --html b.csv"],
)
def test_a_report_never_replaces_an_input(write, tmp_path, arguments):
    (tmp_path / "runs").mkdir()
    table = table_text(SAMPLES, sample_rows(paths(2), THIRDS))
    files = {"runs/a": table, "b.csv": table, "model.xml": simulator.MODEL}
    for name, text in files.items():
        write(text, name)
    done = command("audit", "model.xml", "--samples", *arguments.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert "looks like an input" in done.stderr
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.mark.parametrize("budget", [[], ["--budget", 3]])
def test_our_own_path_is_legal_but_too_short_for_a_verdict(write, budget):
    text = simulator.MODEL.replace("X", "run").replace("Y", "status")
    model = write(text, "model.toml")
    table = command("run", model, "--horizon", "7/3", "--seed", 1, "--csv", "--digits", 5, *budget)
    report = audit_events(write(table.stdout), model, "7/3")
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert "about 250 events would do" in report.problems[0]
