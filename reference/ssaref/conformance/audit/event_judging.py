"""Giving an event table to the judge of events."""

from itertools import chain

import numpy as np

from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.audit.missing_runs import MissingRuns, missing_runs
from ssaref.conformance.audit.table_judgement import TableJudgement, at_place
from ssaref.conformance.judges.alpha import Share, table_share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError
from ssaref.formats.tables.rows import BATCH_NUMBERS
from ssaref.formats.wording import counted

# A rounding of this share of the mean wait hides some faults.
_COARSE = 1e-3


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
        return at_place(symptom, f"the row at {log.place(run, event or 1)}")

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
