"""Giving an event table to the judge, where the model is not plain."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from ssaref.conformance.audit.event_models import visible_model
from ssaref.conformance.audit.missing_runs import MAX_MISSING_RUNS
from ssaref.conformance.audit.table_judgement import TableJudgement, at_place
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.interventions.following import LoggedRun
from ssaref.conformance.judges.interventions.log_judge import FollowingJudge
from ssaref.conformance.judges.statistics.event_counts import events_needed
from ssaref.conformance.randomness import kit_generator
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.cells import NO_LABEL
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Table
from ssaref.formats.wording import counted
from ssaref.protocol.marker_rows import is_marker_time

_NOT_TESTED = "Statuses, budgets and ties, and any other model: `ssaref check` tests those."
_NEGLIGIBLE_WAITS = 70  # A wait passes so many of its means with a chance below 1e-30.


def judge_intervened_log(
    table: Table, horizon: float, is_exact: bool, runs: int | None, share: Share, seed: int
) -> TableJudgement:
    """Every row and wait of a log."""
    model = visible_model(table)
    judge = FollowingJudge(model, horizon, seed)
    with_rows, in_all = _run_counts(table, judge, runs)
    is_missing = np.arange(in_all) >= with_rows
    kit_generator(seed, 1).shuffle(is_missing)
    logged, blank = _runs(table), Rows.blank(0, len(model.species))
    for number, has_no_rows in enumerate(is_missing):
        if not judge.add_run(_logged_run(number, blank if has_no_rows else next(logged), is_exact)):
            break

    def placed(symptom: Symptom) -> Symptom:
        if symptom.position is None:
            return symptom
        run, event = symptom.position
        shown = int(np.sum(~is_missing[:run]))
        rows = next(rows for count, rows in enumerate(_runs(table)) if count == shown)
        row = min((event or 0) - int(rows.time[0] > 0), len(rows) - 1)
        return at_place(symptom, f"the row at {table.place(rows, row)}")

    symptoms, events = list(map(placed, judge.symptoms(share))), judge.follower.events
    size = f"{counted(events, 'event')} in {counted(len(is_missing), 'run')}"
    judged = events - judge.follower.unjudged
    wanted = max(events_needed(share.level), 2 * judged)
    advice = f"about {wanted:,} events that can be judged would do, where it has {judged:,}"
    if symptoms and (excuse := judge.excuse()):
        problem = f"the log does not fit the model, but {excuse}"
        return TableJudgement([], f"runs to T = {horizon:g}", 1, [], [_NOT_TESTED], [problem])
    return TableJudgement(
        symptoms,
        f"{'runs' if judge.illegal else size} to T = {horizon:g}",
        max(events, 1),
        [] if judge.illegal else [judge.sensitivity(share)],
        [_NOT_TESTED, *judge.not_tested()],
        advice=advice + "".join(f"; {reason}" for reason in judge.follower.doubts),
    )


def _logged_run(number: int, rows: Rows, is_exact: bool) -> LoggedRun:
    errors = rows.error * (not is_exact)
    is_later = rows.time > 0
    # Whichever way the digits were counted, one of these bounds is close.
    most = float(errors.max(initial=0))
    relative = float((errors[is_later] / rows.time[is_later]).max(initial=0))
    error_at = partial(_error_at, most, relative / (1 - relative) if relative < 0.5 else 1e300)
    is_whole = not rows.is_cut_short.any()
    return LoggedRun(number, rows.time, errors, rows.channel, rows.state, error_at, is_whole)


def _error_at(most: float, relative: float, time: float) -> float:
    return min(most, relative * time)


def _runs(table: Table) -> Iterator[Rows]:
    """Each run's rows. Where files were joined, a return to time 0 starts a run."""
    parts: list[Rows] = []
    for batch in table.batches:
        rows = parts[-1][-1:] + batch if parts else batch[:1] + batch
        is_back = rows.time[1:] + np.maximum(rows.error[1:], rows.error[:-1]) < rows.time[:-1]
        is_new = (rows.key[1:] != rows.key[:-1]) | ((batch.time == 0) & (rows.time[:-1] > 0))
        for row in np.flatnonzero(is_back & ~is_new & (batch.label == NO_LABEL))[:1]:
            advice = "add a run column, or begin each run at time 0"
            raise table.refusal(batch, row, f"a new run seems to start here; {advice}")
        _refuse_channel_zero(table, rows, is_new)
        for index, (start, stop) in enumerate(pairwise([0, *np.flatnonzero(is_new), len(batch)])):
            if index and parts:
                yield _joined(parts)
                parts = []
            parts += [batch[start:stop]] * int(stop > start)
    if parts:
        yield _joined(parts)


def _joined(parts: list[Rows]) -> Rows:
    return parts[0] if len(parts) == 1 else Rows(np.concatenate([each.matrix for each in parts]))


def _refuse_channel_zero(table: Table, rows: Rows, is_new: np.ndarray) -> None:
    """An execution may have the channel 0, but then the last channel's number must be in use."""
    model, is_zero = table.model, (rows.channel[1:] == 0) & ~is_new
    if not (is_zero.any() and model.channels) or (rows.channel == len(model.channels)).any():
        return
    first = np.zeros(len(model.species))
    for index, amount in model.channels[0].change:
        first[index] = amount
    is_first = is_zero & (np.diff(rows.state, axis=0) == first).all(axis=1) & first.any()
    for row in np.flatnonzero(is_first)[:1] if 2 * is_first.sum() > is_zero.sum() else ():
        problem = "the channel is 0 where the first one fired; number the channels from 1"
        raise table.refusal(rows, row + 1, problem)


def _run_counts(table: Table, judge: FollowingJudge, stated: int | None) -> tuple[int, int]:
    """The runs that have rows, and all the runs. It is refused if that cannot be known."""
    shown = has_markers = 0
    for rows in _runs(table):
        shown += 1
        is_closed = is_marker_time(rows.time[-1], judge.horizon, rows.error[-1])
        has_markers += bool(rows.time[0] == 0 or is_closed)
    if stated is not None:
        if stated < shown:
            raise InputError(f"the tables hold {shown:,} runs, but runs is {stated:,}")
        if stated - shown > MAX_MISSING_RUNS:
            raise LimitError(f"the runs without rows pass the limit of {MAX_MISSING_RUNS:,}")
        return shown, stated
    if table.empty or not (has_markers == shown or _surely_has_events(judge)):
        raise InputError(
            f"{next(chain(table.empty, table.names))}: a run without events may have no rows, and "
            "with interventions their number cannot be worked out; give the number of runs (--runs)"
        )
    return shown, shown


def _surely_has_events(judge: FollowingJudge) -> bool:
    """Whether a path without events is next to impossible, going by its first phases."""
    reader, time, waits = judge.follower.reader, 0.0, 0.0
    reading = reader.open_run(lambda time: 0.0)[0]
    for _ in range(1000):
        end = min(reader.window(reading)[0], judge.horizon)
        waits += float(sum(reading.rates.propensities(reading.now.state))) * max(end - time, 0)
        if waits > _NEGLIGIBLE_WAITS or end == judge.horizon:
            break
        time, reading = end, reader.past_instant(reading, keeps_trail=False)[0]
    return waits > _NEGLIGIBLE_WAITS
