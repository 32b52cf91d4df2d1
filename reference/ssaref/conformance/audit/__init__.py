"""`ssaref.audit`: the verdict on event logs or samples that a user already has."""

from collections.abc import Sequence

from ssaref.arguments import Number, positive_number, stream_index, whole_number
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.audit.event_judging import judge_events
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.audit.sample_judging import judge_samples
from ssaref.conformance.audit.table_judgement import TableJudgement
from ssaref.conformance.cases.case import Case
from ssaref.conformance.explain.findings import explain
from ssaref.conformance.judges.alpha import DEFAULT_ALPHA, whole_run
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.process_tuning import tuned_for_judging
from ssaref.conformance.randomness import DEFAULT_SEED
from ssaref.conformance.results import Report, Simulator, current_versions
from ssaref.conformance.verdict import decide
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.models.loading import ModelSource, as_model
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
) -> Report:
    """Judge either `events` up to a `horizon`, or `samples`, against a model.

    Each is a file, a folder, a DataFrame, a matrix, or a list of these. `runs` counts all the
    runs, even those without rows. `columns` names the columns in place of a header. `exact_times`
    says that no time was rounded. `seed` decides the audit's own random choices.
    """
    if (events is None) == (samples is None):
        raise InputError("give either events or samples, and not both")
    if events is not None and horizon is None:
        raise InputError("events need the horizon, the time up to which each run was simulated")
    if samples is not None and runs is not None:
        raise InputError("the number of runs is only for events: samples have rows for every run")
    model, share = as_model(model), whole_run(alpha)
    seed, runs = stream_index("seed", seed), None if runs is None else whole_number("runs", runs, 1)
    end = None if horizon is None else positive_number("horizon", horizon)
    if end and not _LEAST_HORIZON <= end <= _MOST_HORIZON:
        raise LimitError(f"the horizon must be from {_LEAST_HORIZON} to {_MOST_HORIZON}")
    header = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns

    mode, source = ("events", events) if samples is None else ("samples", samples)
    opened = open_table(model, source, for_events=mode == "events", header=header)
    with tuned_for_judging(), opened as table:
        if table.empty and (mode == "samples" or not (len(table.batches) or runs)):
            raise InputError(f"{table.empty[0]}: has no rows")
        if mode == "events" and end:
            log = EventLog(model, table, float(end), exact_times)
            judged = judge_events(log, runs, share, seed)
        else:
            judged = judge_samples(model, table, end, exact_times, share, seed)

    # From here on, an audit is a check with one case.
    clauses = (*_CLAUSES[mode], "RAND-6")
    case = Case(mode, "table", judged.setting, clauses, model, judged.events, task=None)
    judgement = Judgement(judged.symptoms)
    problems = judged.problems or ([] if judgement.faults else _too_little(judged))
    declined = problems[0] if problems and not judged.symptoms else None
    attempt = Attempt(case, judgement, declined=declined)
    verdict, problems = decide([attempt], problems, strict)
    more = f" and {len(table.names) - 1:,} more" * (len(table.names) > 1)
    return Report(
        verdict=verdict,
        findings=explain([attempt]),
        simulator=Simulator(f"{table.names[0]}{more} ({judged.setting})", modes=[mode]),
        versions=current_versions(),
        seed=seed,
        alpha=share.alpha,
        strict=strict,
        cases=[attempt.result()],
        rules_out=judged.rules_out if verdict == "conforms" else [],
        not_tested=judged.not_tested,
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
