"""Giving a saved table to the judge for its mode."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

import numpy as np

from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.audit.grids import Grid, possible_grids
from ssaref.conformance.audit.missing_runs import MissingRuns, missing_runs
from ssaref.conformance.audit.sample_tables import whole_runs
from ssaref.conformance.judges.alpha import Share, table_share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.samples.oracle import common_step
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model
from ssaref.formats.tables.rows import BATCH_NUMBERS
from ssaref.formats.tables.table import Table
from ssaref.formats.wording import counted

# Times that are rounded by this fraction of the mean wait can hide some faults.
_COARSE = 1e-3


@dataclass(frozen=True)
class TableJudgement:
    """The result of judging a table."""

    symptoms: list[Symptom]
    setting: str
    events: int  # a lower bound on the events in the runs; 0 only if there was nothing to test
    rules_out: list[Sensitivity]
    not_tested: list[str]


def judge_events(log: EventLog, runs: int | None, share: Share, seed: int) -> TableJudgement:
    """Judge every jump, wait and channel of a log, and the runs that have no rows in it."""
    missing = missing_runs(log, runs, seed)
    size = max(BATCH_NUMBERS // 4 // len(log.initial), 1)
    blanks = np.split(missing.numbers, range(size, len(missing.numbers), size))
    judge = EventJudge(log.model, log.horizon)
    length = error = 0.0
    for steps in chain(log.steps(missing.others), map(log.steps_without_events, blanks)):
        if len(steps.run):
            judge.add(steps)
        if judge.illegal:
            break
        length += float((steps.end - steps.start).sum(where=steps.is_event))
        error += float(steps.end_error.sum())
    if log.early_close and not judge.illegal:
        raise InputError(log.early_close)

    def placed(symptom: Symptom) -> Symptom:
        if symptom.position is None:
            return symptom
        run, event = symptom.position
        run -= int(np.searchsorted(missing.numbers, run))
        return _at(symptom, f"the row at {log.place(run, event or 1)}")

    share = table_share(share, missing.readings)
    symptoms = list(map(placed, judge.symptoms(share)))
    count = log.runs + len(missing.numbers) * (not missing.is_drawn)
    # Reading stops at a step that is certainly wrong, so the counts would be too low.
    size_text = f"{counted(log.events, 'event')} in {counted(count, 'run')}"
    return TableJudgement(
        symptoms,
        f"{'runs' if judge.illegal else size_text} to T = {log.horizon:g}",
        log.events or int(bool(symptoms) or count > log.runs_cut_short),
        # Runs that we drew from the correct law would overstate the sensitivity.
        [] if judge.illegal or missing.is_drawn else [judge.sensitivity(share)],
        _untested_in_events(log, missing, error > _COARSE * length),
    )


def _untested_in_events(log: EventLog, missing: MissingRuns, is_coarse: bool) -> list[str]:
    has_twins = len({channel.change for channel in log.model.channels}) < len(log.changes)
    notes = {
        "Statuses, budgets and ties, and any other model: `ssaref check` tests those.": True,
        "Which of two channels with the same change fired: there is no channel column.": (
            has_twins and not log.table.has_channels
        ),
        "Channels that change nothing: there is no channel column.": log.drops_null_events,
        f"The rest of the time in {counted(log.runs_cut_short, 'run')} that stopped early.": (
            log.runs_cut_short > 0
        ),
        "Anything in the waits that their rounding could hide: print more digits.": is_coarse,
        "How many runs had no event, since they have no rows: give the number of runs.": (
            missing.is_drawn
        ),
    }
    return [note for note, applies in notes.items() if applies]


def judge_samples(
    model: Model, table: Table, end: Fraction | None, is_exact: bool, share: Share, seed: int
) -> TableJudgement:
    """Judge a sample table. It fails only if it does on every grid that its times may stand for.

    One of those is the simulator's own grid, so the others add no false alarm. [implements KIT-4]
    """
    printed, _ = next(whole_runs(table))
    with located(table.names[0]):
        grids = possible_grids(printed, end, is_exact)
    tried = []
    for grid in grids:
        tried.append(_judge_on_grid(model, table, grid, share, seed))
        if not tried[-1].symptoms:
            break
    judged = max(tried, key=_p_value)
    if len(grids) > 1:
        note = "Which grid the times were rounded from: print more digits, or say they are exact."
        return replace(judged, not_tested=[*judged.not_tested, note])
    return judged


def _p_value(judged: TableJudgement) -> float:
    return (judged.symptoms[0].p_value or 0) if judged.symptoms else 1


def _judge_on_grid(
    model: Model, table: Table, grid: Grid, share: Share, seed: int
) -> TableJudgement:
    """Read the whole table even after a fault, since a malformed run means there is no verdict."""
    from ssaref.conformance.judges.samples.sample_judge import SampleJudge

    # A grid that starts after 0 is given the initial state, which is then not tested.
    lead = int(grid[0] > 0)
    times = [Fraction(0)] * lead + grid
    judge, illegal, count = SampleJudge(model, times, seed), None, 0
    for printed, rows in whole_runs(table):
        states = np.empty((len(rows) // len(printed), lead + len(printed), len(model.names)))
        states[:, :lead] = model.initial
        states[:, lead:] = rows.state.reshape(len(states), len(printed), -1)
        judge.add(states)
        if judge.illegal and not illegal:
            assert judge.illegal.position
            place = table.place(rows, judge.illegal.position.run * len(printed))
            illegal = _at(judge.illegal, f"of the run that starts at {place}")
        count += len(states)
    symptoms = [illegal] if illegal else judge.symptoms(share)
    points = counted(len(grid), "time" if common_step(times) else "uneven time")
    return TableJudgement(
        symptoms,
        f"{counted(count, 'run')} at {points} to T = {rounded_text(times[-1], 12)}",
        1,
        [] if symptoms else [judge.sensitivity(share)],
        ["Single events, statuses and budgets, and any other model: `ssaref check` tests those."],
    )


def _at(symptom: Symptom, place: str) -> Symptom:
    """Name a file and a line, since the judge does not number the runs as the table does."""
    return replace(symptom, subject=f"{symptom.subject} {place}", position=None)
