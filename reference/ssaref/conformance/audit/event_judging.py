"""Giving an event table to the judge of events."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from ssaref.conformance.audit.early_stops import EarlyStops
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.audit.hidden_rounding import RatesInDoubt, time_step
from ssaref.conformance.audit.missing_runs import MissingRuns, missing_runs
from ssaref.conformance.audit.table_judgement import TableJudgement, at_place
from ssaref.conformance.judges.alpha import Share, table_share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.statistics.event_counts import events_needed
from ssaref.conformance.symptoms import Symptom
from ssaref.formats.tables.rows import BATCH_NUMBERS
from ssaref.formats.wording import counted

# A last digit of this share of the mean wait hides some faults.
_COARSE = 2e-3


def judge_events(log: EventLog, runs: int | None, share: Share, seed: int) -> TableJudgement:
    """Every jump, wait and channel of a log. A failure that rounding explains is no verdict."""
    judged = _judge(log, runs, share, seed)
    if not judged.faults:
        return judged

    doubts, step = RatesInDoubt(log), 0 if log.is_exact else time_step(log)
    reasons = []
    if step:
        advice = "write them in full, or say that they are exact"
        reasons.append(f"the times seem to be rounded to steps of {step:.3g} ({advice})")
    if any(doubts.flags(steps).any() for steps in log.steps()):
        advice = "write it so that no threshold or difference hangs on rounding"
        reasons.append(f"rounding decides the rate of {doubts.example} ({advice})")
    if not reasons:
        return judged
    lenient = _judge(log.coarsened(step), runs, share, seed, doubts)
    if lenient.faults:
        return lenient
    problem = f"{', and '.join(reasons)}, which could explain why this test fails: "
    problem += f"{judged.faults[0].cause.title.lower()}"
    return replace(lenient, symptoms=[], rules_out=[], problems=[problem])


def _judge(
    log: EventLog, runs: int | None, share: Share, seed: int, doubts: RatesInDoubt | None = None
) -> TableJudgement:
    missing = missing_runs(log, runs, seed)
    share = table_share(share, missing.readings)
    size = max(BATCH_NUMBERS // 4 // len(log.initial), 1)
    blanks = np.split(missing.numbers, range(size, len(missing.numbers), size))
    stops = EarlyStops(log, share.level)

    def judge_until(watched_until: float) -> EventJudge:
        judge = EventJudge(log.model, log.horizon, watched_until)
        batches: Iterable[LoggedSteps] = chain(
            log.steps(missing.others), map(log.steps_without_events, blanks)
        )
        for steps in stops.trimmed(doubts.left_out(batches) if doubts else batches):
            if len(steps.run):
                judge.add(steps)
            if judge.illegal:
                log.refuse_joined_runs()
                break
        return judge

    judge = judge_until(log.horizon)
    if stops.earliest < log.horizon and not judge.illegal:  # That could not be known beforehand.
        judge = judge_until(stops.earliest)

    def placed(symptom: Symptom) -> Symptom:
        if symptom.position is None:
            return symptom
        run, event = symptom.position
        run -= int(np.searchsorted(missing.numbers, run))
        return at_place(symptom, f"the row at {log.place(run, event or 1)}")

    symptoms, totals = list(map(placed, judge.symptoms(share))), log.totals
    count = totals.runs + len(missing.numbers) * (not missing.is_drawn)
    # Reading stops at a step that is certainly wrong, so the counts would be too low.
    size_text = f"{counted(totals.events, 'event')} in {counted(count, 'run')}"
    unseen = missing.most_unseen(share.level)
    return TableJudgement(
        symptoms,
        f"{'runs' if judge.illegal else size_text} to T = {log.horizon:g}",
        totals.events or int(bool(symptoms) or count > totals.runs_cut_short),
        [] if judge.illegal else [judge.sensitivity(share, unseen)],
        _not_tested(log, missing),
        advice=_advice(log, unseen > 0, events_needed(share.level)),
        set_aside=[placed(fault) for fault in (log.late_event, stops.symptom) if fault],
    )


def _is_coarse(log: EventLog) -> bool:
    return log.totals.rounding > _COARSE * log.totals.waiting


def _advice(log: EventLog, has_unseen_runs: bool, needed: int) -> str:
    if not log.initial_rate:
        return "no event that the log can show is possible in the initial state"
    if log.totals.events < needed or not (has_unseen_runs or _is_coarse(log)):
        more = " and the number of runs (--runs)" * has_unseen_runs
        wanted = max(needed, 2 * log.totals.events)
        return f"about {wanted:,} events{more} would do, where it has {log.totals.events:,}"
    if has_unseen_runs:
        return "runs without events have no rows, so give the number of runs (--runs)"
    return "the times have too few digits, so write more, or say that they are exact"


def _not_tested(log: EventLog, missing: MissingRuns) -> list[str]:
    has_twins = len({channel.change for channel in log.model.channels}) < len(log.changes)
    cut_short = log.totals.runs_cut_short
    notes = {
        "Statuses, budgets and ties, and any other model: `ssaref check` tests those.": True,
        "Which of two channels with the same change fired: there is no channel column.": (
            has_twins and not log.table.has_channels
        ),
        "Channels that change nothing in the table.": log.drops_null_events,
        f"The rest of the time in {counted(cut_short, 'run')} that stopped early.": cut_short > 0,
        "Anything in the waits that their rounding could hide: print more digits.": _is_coarse(log),
        "How many runs had no event, since they have no rows: give the number of runs.": (
            missing.is_drawn
        ),
    }
    return [note for note, applies in notes.items() if applies]
