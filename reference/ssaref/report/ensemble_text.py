"""The summary of an ensemble, as text and as JSON."""

from collections.abc import Sequence
from typing import Any

from ssaref.core.exact.rationals import Rational, brief_text, exact_text, rounded_text
from ssaref.core.path import Status
from ssaref.fast.blocks import Job
from ssaref.fast.output.summaries import EnsembleSummary, Statistics
from ssaref.report.text import table

SHOWN_QUANTILES = {"0": "min", "0.05": "5%", "0.5": "median", "0.95": "95%", "1": "max"}
MOST_DIGITS = 40


def budget_note(job: Job, summary: EnsembleSummary) -> str:
    """Say how many runs exhausted the budget, if any did. [implements ENS-4]"""
    exhausted = summary.statuses[Status.BUDGET_EXHAUSTED]
    return f"{exhausted:,} of {job.runs:,} runs exhausted the budget" if exhausted else ""


def summary_text(job: Job, summary: EnsembleSummary, species: Sequence[int]) -> str:
    statuses = ", ".join(f"{runs:,} {name}" for name, runs in summary.statuses.items() if runs)
    lines = [f"runs: {job.runs:,} ({statuses})", f"events: {summary.events:,}", ""]
    if note := budget_note(job, summary):
        lines.append(f"{note}, and have no state after their last event.")
        lines.append(
            "The other runs are a biased sample, so there are no statistics at the horizon."
        )
    else:
        rows = [[job.names[i], *_cells(summary.at(len(job.times) - 1, i))] for i in species]
        lines.append(f"At time {rounded_text(job.times[-1])}:")
        lines.append(table(["species", "mean", "sd", *SHOWN_QUANTILES.values()], rows, "<"))
    return "\n".join(lines)


def _cells(statistics: Statistics | None) -> list[str]:
    if statistics is None:
        return ["undefined in some runs", *[""] * (1 + len(SHOWN_QUANTILES))]
    sd = "-" if statistics.sd is None else rounded_text(statistics.sd, 6)
    values = (statistics.quantiles[share] for share in SHOWN_QUANTILES)
    quantiles = (brief_text(x) if isinstance(x, int) else f"{x:.6g}" for x in values)
    # A large mean keeps its whole part and a little more, so that a small drift still shows.
    digits = min(max(6, len(exact_text(abs(int(statistics.mean)))) + 2), MOST_DIGITS)
    return [rounded_text(statistics.mean, digits), sd, *quantiles]


def summary_document(job: Job, summary: EnsembleSummary, species: Sequence[int]) -> dict[str, Any]:
    final = {job.names[i]: summary.at(len(job.times) - 1, i) for i in species}
    return {
        "status": "complete",
        "horizon": exact_text(job.times[-1]),
        "points": len(job.times),
        "runs": job.runs,
        "seed": job.seed,
        "budget": job.budget,
        "events": summary.events,
        "statuses": summary.statuses,
        "final": {
            name: at and {"mean": _number(at.mean), "sd": _number(at.sd), "quantiles": at.quantiles}
            for name, at in final.items()
        },
    }


def _number(value: Rational | None) -> float | int | None:
    """A double, or an integer where a double would overflow."""
    if value is None:
        return None
    return float(value) if abs(int(value)) < 10**300 else round(value)
