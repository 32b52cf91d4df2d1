"""Giving a sample table to the judge of samples."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from ssaref.conformance.audit.grids import Grid, possible_grids
from ssaref.conformance.audit.sample_tables import whole_runs
from ssaref.conformance.audit.table_judgement import TableJudgement, at_place
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.samples.oracle import common_step
from ssaref.core.errors import located
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model
from ssaref.formats.tables.table import Table
from ssaref.formats.wording import counted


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
            illegal = at_place(judge.illegal, f"of the run that starts at {place}")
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
