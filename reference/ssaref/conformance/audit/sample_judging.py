"""Putting a sample table through the judge of samples."""

from collections import deque
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.audit.common_times import on_common_times
from ssaref.conformance.audit.grids import Grid, possible_grids, time_errors
from ssaref.conformance.audit.sample_tables import OwnTimesError, own_runs, whole_runs
from ssaref.conformance.audit.table_judgement import TableJudgement, at_place
from ssaref.conformance.judges.alpha import Share, table_share
from ssaref.conformance.judges.samples.oracle import Runs, common_step, exact_time
from ssaref.conformance.judges.samples.rounding import Slack
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Table
from ssaref.formats.wording import counted

if TYPE_CHECKING:
    from ssaref.conformance.judges.samples.sample_judge import SampleJudge

_NOT_TESTED = (
    "Single events, statuses and budgets, and any other model: `ssaref check` tests those."
)
_WHICH_GRID = "Which grid the times were rounded from: print more digits, or say they are exact."
_ROUNDED_TIMES = (
    "the rounding of the printed times could explain that, as far as the audit can prove. "
    "If they are exact, give --exact-times for a verdict. If not, print more digits"
)
_ROUNDED_RATES = "rates that were rounded to six digits could explain that in so many events"
_CHOSEN_TIMES = (
    "times that depend on the path could explain that, as when runs stop at some state. "
    "Give --exact-times if the times were fixed beforehand"
)
_VISIBLE_BLUR = 1e-3
_STRIDES = (4, 16, 64)
# If the next time is within so many roundings of 0, then a time printed as 0 may not be 0.
_NEAR_ZERO = 20
_LEAST_LOGGED_EVENTS = 8


def judge_samples(
    model: Model, table: Table, end: Fraction | None, is_exact: bool, share: Share, seed: int
) -> TableJudgement:
    """A sample table, which fails only if no rounding of its times or rates could explain that.

    It must fail on every grid that fits, so trying several adds no false alarm. [implements KIT-4]
    """
    notes: list[str] = []
    if not model.is_plain:
        table, notes = on_common_times(table)
    judged = _judge_samples(model, table, end, is_exact, share, seed)
    return replace(judged, not_tested=[*judged.not_tested, *notes])


def _judge_samples(
    model: Model, table: Table, end: Fraction | None, is_exact: bool, share: Share, seed: int
) -> TableJudgement:
    try:
        printed, _ = next(whole_runs(table))
        try:
            with located(table.names[0]):
                grids = possible_grids(printed, end, is_exact)
        except InputError:
            deque(whole_runs(table), 0)  # If the runs differ, the first need not reach the horizon.
            raise
        strides = _strides(grids[0])
        share = table_share(share, 1 + len(strides))
        tried: list[TableJudgement] = []
        for grid in grids:
            if tried:  # The slack of the first grid has allowed for the others.
                grid = grid._replace(slack=_no_slack(len(grid.times)))
            tried.append(_judge_on_grid(model, table, grid, is_exact, share, seed))
            if not (tried[-1].faults or tried[-1].problems):
                break
    except OwnTimesError as error:
        return _judge_own_times(model, table, str(error), is_exact, share, seed)
    judged = min(tried, key=lambda each: (bool(each.faults), bool(each.problems)))
    for stride in strides if judged.problems else ():
        thin = _judge_on_grid(model, table, grids[0], is_exact, share, seed, stride)
        if thin.faults:
            return thin
    if len(grids) > 1 or grid.blur > _VISIBLE_BLUR:
        return replace(judged, not_tested=[*judged.not_tested, _WHICH_GRID])
    return judged


def _strides(grid: Grid) -> list[int]:
    """The ways to thin a long grid whose rounding might hide a fault."""
    is_rounded = np.median(grid.slack.steps / np.diff(grid.times)) > _VISIBLE_BLUR
    return [stride for stride in _STRIDES if is_rounded and len(grid.times) > 4 * stride]


def _judge_on_grid(
    model: Model,
    table: Table,
    whole: Grid,
    is_exact: bool,
    share: Share,
    seed: int,
    stride: int = 1,
) -> TableJudgement:
    """Every run. All of the table is read, since a malformed run voids any verdict."""
    grid = whole.thinned(stride) if stride > 1 else whole
    planned = 1 + len(table.batches) // len(whole.times)
    judge, illegal, count = None, None, 0
    for printed, rows in whole_runs(table):
        # A grid that starts after 0 is given the initial state, which is then not tested.
        lead = len(whole.times) - len(printed)
        states = np.empty((len(rows) // len(printed), len(whole.times), len(model.names)))
        states[:, :lead] = model.initial
        states[:, lead:] = rows.state.reshape(len(states), len(printed), -1)
        judge = judge or _new_judge(table, grid, states[:, ::stride], planned, share, seed)
        judge.add(states[:, ::stride])
        if judge.illegal and not illegal:
            illegal = _placed(judge.illegal, table, rows[:: len(printed)])
        count += len(states)
    assert judge
    points = counted(len(printed), "time" if common_step(whole.times) else "uneven time")
    setting = f"{counted(count, 'run')} at {points} {_to(whole.times[-1])}"

    symptoms, excuse = [illegal] if illegal else judge.symptoms(share), ""
    if symptoms and symptoms[0].severity == "convention":
        return replace(_judgement(judge, [], "", setting, share, grid.blur), symptoms=symptoms)
    if symptoms and stride == 1 and model.is_plain and not is_exact and not common_step(grid.times):
        _refuse_event_log(judge, table)
    if illegal:
        is_near_zero = grid.slack.times[1] * _NEAR_ZERO > grid.times[1]
        excuse = _ROUNDED_TIMES * bool(illegal.cause == causes.START and is_near_zero)
        excuse = excuse or judge.excuse()
    elif symptoms and (firm := judge.symptoms(share, grid.slack)):
        symptoms, excuse = firm, judge.excuse() or _other_unit(judge)
    elif symptoms:
        excuse = (
            _ROUNDED_TIMES if judge.symptoms(share, _no_slack(len(grid.times))) else _ROUNDED_RATES
        )
    if stride > 1 and not symptoms:  # A part of the table can fail it, but not pass it.
        return TableJudgement([], setting, 1, [], [])
    return _judgement(judge, symptoms, excuse, setting, share, grid.blur)


def _new_judge(
    table: Table, grid: Grid, first: Floats, runs: int, share: Share, seed: int
) -> "SampleJudge":
    """`first` has the first of about so many `runs`. These modules are slow to import."""
    from ssaref.conformance.judges.samples.sample_judge import SampleJudge

    model, times, unsure = table.model, grid.times, grid.slack.times
    options: dict[str, Any] = {"observed": table.observed, "planned_runs": runs}
    if table.gauged:
        from ssaref.conformance.judges.samples.gauges import make_gauges

        options["gauges"] = make_gauges(
            model, table.gauged, first, runs, times, unsure, share.level
        )
    if model.is_plain:
        return SampleJudge(model, times, seed, **options)
    from ssaref.conformance.judges.interventions.sample_readings import IntervenedJudge

    return IntervenedJudge(model, times, seed, unsure, **options)


def _other_unit(judge: "SampleJudge") -> str:
    """A rule may give an amount where the table has a concentration, or the reverse."""
    gauges, sizes = judge.gauges, {float(each.size or 1) for each in judge.model.species} - {1}
    for column, ratio in zip(gauges.columns, gauges.ratios, strict=True) if gauges else ():
        if any(0.8 < ratio * factor < 1.25 for size in sizes for factor in (size, 1 / size)):
            return f"{judge.model.names[column]} may be in another unit, by a compartment's size"
    return ""


def _judge_own_times(
    model: Model, table: Table, difference: str, is_exact: bool, share: Share, seed: int
) -> TableJudgement:
    """Runs that differ in their times or their lengths, by their steps alone."""
    from ssaref.conformance.judges.samples.sample_judge import SampleJudge

    if table.gauged or not model.is_plain:
        feature = "variables that are not sums" if model.is_plain else "interventions or switches"
        raise InputError(f"{difference}; with {feature}, all runs need the same times")
    judge = SampleJudge(model, None, seed, observed=table.observed)
    if judge.hidden:
        raise InputError(f"{difference}; with species left out, all runs need the same times")
    illegal, count, end, blur = None, 0, 0.0, 0.0
    for rows, starts in own_runs(table):
        late = starts[rows.time[starts] > 0]
        states = np.insert(rows.state, late, model.initial, axis=0)
        judge.add_runs(Runs(states, np.insert(rows.time, late, 0)))
        if judge.illegal and not illegal:
            illegal = _placed(judge.illegal, table, rows[starts])
        if not is_exact and len(times := rows.time[rows.time > 0]):
            blur = max(blur, float(np.mean(time_errors(times) / times)))
        count, end = count + len(starts), max(end, rows.time.max())
    setting = f"{counted(count, 'run')} at times of their own {_to(end)}"

    symptoms, excuse = [illegal] if illegal else judge.symptoms(share), ""
    if not is_exact:
        _refuse_event_log(judge, table)
    if symptoms and not illegal and not is_exact:
        excuse = _CHOSEN_TIMES
    elif symptoms and not illegal and not judge.symptoms(share, _no_slack(1)):
        excuse = _ROUNDED_RATES
    judged = _judgement(judge, symptoms, excuse, setting, share, blur)
    note = f"The law at each time, and whether runs repeat, as their times differ: {difference}."
    return replace(judged, not_tested=[*judged.not_tested, note])


def _judgement(
    judge: "SampleJudge",
    symptoms: list[Symptom],
    excuse: str,
    setting: str,
    share: Share,
    blur: float,
) -> TableJudgement:
    """With an `excuse`, the symptoms give no verdict."""
    if excuse:
        first = symptoms[0]
        figures = f"expected {first.expected}, observed {first.observed}"
        problem = f"the samples do not fit the model, but {excuse} ({first.subject}: {figures})"
        return TableJudgement([], setting, 1, [], [_NOT_TESTED], [problem])
    if symptoms:
        return TableJudgement(symptoms, setting, 1, [], [_NOT_TESTED])
    sensitivity, notes = judge.sensitivity(share, blur), [_NOT_TESTED, *judge.not_tested()]
    advice = "" if sensitivity.clock or sensitivity.channel else judge.advice()
    return TableJudgement([], setting, 1, [sensitivity], notes, advice=advice)


def _refuse_event_log(judge: "SampleJudge", table: Table) -> None:
    """Refuse long runs in which every step but the last is the size of one event."""
    if judge.illegal or not judge.first_runs:
        return
    states, times = judge.first_runs
    jumps = {sum(abs(amount) for _, amount in each.change) for each in judge.model.channels} - {0}
    sizes = np.abs(np.diff(states[:-1], axis=0)).sum(axis=1)[(times[1:-1] > 0) & (times[2:] > 0)]
    if len(sizes) >= _LEAST_LOGGED_EVENTS * np.sum(times == 0) and np.isin(sizes, [*jumps]).all():
        problem = "has one event in each row, like an event log; give it with --events"
        raise InputError(f"{table.names[0]}: {problem}, or else give --exact-times")


def _no_slack(points: int) -> Slack:
    return Slack(np.zeros(points), np.zeros(points - 1))


def _placed(illegal: Symptom, table: Table, first_rows: Rows) -> Symptom:
    assert illegal.position
    place = table.place(first_rows, illegal.position.run)
    return at_place(illegal, f"of the run that starts at {place}")


def _to(end: float) -> str:
    return f"to T = {rounded_text(exact_time(end), 12)}"
