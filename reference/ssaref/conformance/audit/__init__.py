"""`ssaref.audit`: the verdict on event logs or samples that a user already has."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ssaref.arguments import Number, listed_times, positive_number, stream_index, whole_number
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.audit.event_judging import judge_events
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.audit.intervened_logs import judge_intervened_log
from ssaref.conformance.audit.table_judgement import TableJudgement
from ssaref.conformance.cases.case import INTERVENTION_CLAUSES, Case
from ssaref.conformance.explain.findings import explain
from ssaref.conformance.explain.untested import INTERVENTION_TIMING
from ssaref.conformance.judges.alpha import DEFAULT_ALPHA, whole_run
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.process_tuning import tuned_for_judging
from ssaref.conformance.judges.states import require_moderate_rate, require_species
from ssaref.conformance.randomness import DEFAULT_SEED
from ssaref.conformance.results import Report, Simulator, current_versions
from ssaref.conformance.verdict import decide
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.models.loading import ModelSource, Settings, as_model
from ssaref.formats.tables.table import TableSource, open_table

_CLAUSES = {
    "events": ["STEP-0", "STEP-3", "STEP-5", "PICK-2", "PATH-2", "LAW-1", "LAW-2", "LAW-3"],
    "samples": ["STEP-0", "PATH-1", "PATH-2", "LAW-4"],
}
_LEAST_HORIZON, _MOST_HORIZON = 1e-280, 1e280


def audit(
    model: ModelSource,
    *,
    events: TableSource = None,
    samples: TableSource = None,
    horizon: Number | None = None,
    alpha: float = DEFAULT_ALPHA,
    strict: bool = False,
    seed: int = DEFAULT_SEED,
    runs: int | None = None,
    columns: Sequence[str] = (),
    exact_times: bool = False,
    times: str | Sequence[Number] | None = None,
    set: Settings = None,
) -> Report:
    """Judge either `events` up to a `horizon`, or `samples`, against a model.

    Each is a file, a folder, a DataFrame, a matrix, a simulator's result, or a list of these.
    `runs` counts all the runs, even those without rows. `columns` names the columns in place of a
    header. `exact_times` says that no time was rounded. `times` are those of samples that have no
    time column. `seed` decides the audit's own random choices.
    """
    if (events is None) == (samples is None):
        raise InputError("give either events or samples, and not both")
    if events is not None and horizon is None:
        raise InputError("events need the horizon, the time up to which each run was simulated")
    if samples is not None and runs is not None:
        raise InputError("the number of runs is only for events: samples have rows for every run")
    if events is not None and times is not None:
        raise InputError("the times are only for samples: events need a time column")
    model, share = as_model(model, set), whole_run(alpha)
    require_species(model)
    seed, runs = stream_index("seed", seed), None if runs is None else whole_number("runs", runs, 1)
    end = None if horizon is None else positive_number("horizon", horizon)
    if end and not _LEAST_HORIZON <= end <= _MOST_HORIZON:
        raise LimitError(f"the horizon must be from {_LEAST_HORIZON} to {_MOST_HORIZON}")
    header = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns

    mode, source = ("events", events) if samples is None else ("samples", samples)
    grid = None if times is None else np.array(listed_times(times), np.float64)
    opened = open_table(model, source, for_events=mode == "events", header=header, times=grid)
    with tuned_for_judging(), opened as table:
        require_moderate_rate(model, sum(model.propensities(model.initial)), float(end or 1))
        if table.empty and (mode == "samples" or not (len(table.batches) or runs)):
            raise InputError(f"{table.empty[0]}: has no rows")
        if mode == "events" and end and not model.is_plain:
            judged = judge_intervened_log(table, float(end), exact_times, runs, share, seed)
        elif mode == "events" and end:
            judged = judge_events(EventLog(table, float(end), exact_times), runs, share, seed)
        else:
            from ssaref.conformance.audit.sample_judging import judge_samples  # slow to import

            is_exact = exact_times or times is not None
            judged = judge_samples(table.model, table, end, is_exact, share, seed)

    # From here on, an audit is a check with one case.
    clauses = (*_CLAUSES[mode], "RAND-6", *INTERVENTION_CLAUSES * (not model.is_plain))
    # The columns of gauges are no species, and their counts of 0 mean nothing to a reader.
    shown = replace(table.model, species=table.model.species[: -len(table.gauged) or None])
    case = Case(mode, "table", judged.setting, clauses, shown, judged.events, task=None)
    problems = judged.problems or ([] if judged.faults else _too_little(judged))
    # Each fault that was set aside is a finding beside any in the rest.
    parts = [*([symptom] for symptom in judged.set_aside), judged.symptoms]
    findings = [each for part in parts for each in explain([Attempt(case, Judgement(part))])]
    declined = problems[0] if problems and not findings else None
    attempt = Attempt(case, Judgement(list(chain(*parts))), declined=declined)
    verdict, problems = decide([attempt], problems, strict)
    is_rest_right = not problems and not Judgement(judged.symptoms).faults
    more = f" and {len(table.names) - 1:,} more" * (len(table.names) > 1)
    timing = [f"{INTERVENTION_TIMING[0].upper()}{INTERVENTION_TIMING[1:]}."] * (not model.is_plain)
    return Report(
        verdict=verdict,
        findings=findings,
        simulator=Simulator(f"{table.names[0]}{more} ({judged.setting})", modes=[mode]),
        versions=current_versions(),
        seed=seed,
        alpha=share.alpha,
        strict=strict,
        cases=[attempt.result()],
        rules_out=judged.rules_out if is_rest_right else [],
        not_tested=[*table.unread, *judged.not_tested, *timing],
        problems=problems,
    )


def _too_little(judged: TableJudgement) -> list[str]:
    """The problem of a table that rules nothing out, and so cannot pass. [implements KIT-5]"""
    if not judged.events:
        return ["nothing could be tested: every run stopped at time 0"]
    if any(entry.clock or entry.channel for entry in judged.rules_out):
        return []
    problem = "the data cannot rule out a doubling of the clock, nor of any one channel's rate"
    return [f"{problem}; {judged.advice}" if judged.advice else problem]
