"""The table of faults against modes, beside the DSMTS's criterion."""

from functools import cache

from tests.benchmarks.conformance import dsmts
from tests.benchmarks.conformance.records import print_table
from tests.catalogue.correct import CORRECT
from tests.catalogue.faults import FAULTS, GROUPS
from tests.catalogue.running import check
from tests.catalogue.simulator import MODES, Design

_BULK_EVENTS = 100_000


@cache
def _small_cases(mode):
    return [case.id for case in check(Design(), [mode]).cases if case.events <= _BULK_EVENTS]


def _outcome(entry, mode, is_thrifty):
    report = check(entry.design, [mode], cases=_small_cases(mode)) if is_thrifty else None
    is_whole = report is None or report.verdict != "fails"
    if is_whole:
        report = check(entry.design, [mode])
    findings = [[f.clause, f.case, f.severity, f.summary] for f in report.findings]
    return {"verdict": report.verdict, "findings": findings, "whole": is_whole}


def _outcomes(records, options, entries, is_thrifty):
    return {
        (name, mode): records.get(f"suite {name} {mode}", _outcome, entry, mode, is_thrifty)
        for mode in options.modes
        for name, entry in entries.items()
        if mode in entry.modes and name in (options.only or entries)
    }


def _cell(outcome):
    if outcome is None:
        return ""
    clauses = [clause for clause, _, severity, _ in outcome["findings"] if severity == "fault"]
    if not clauses:
        return "**missed**" if outcome["verdict"] == "conforms" else "**no verdict**"
    return clauses[0] + f" +{len(clauses) - 1}" * (len(clauses) > 1)


def _dsmts_counts(records, options, entry, seed):
    sizes = options.dsmts_runs, options.dsmts_heavy_runs
    key = f"dsmts {entry.name} {sizes} {seed}"
    return records.get(key, dsmts.excursions, entry.design, *sizes, seed)


def _dsmts_column(records, options):
    """Each fault's cell, and a summary."""
    if not options.dsmts_runs or not dsmts.models():
        return {}, "The DSMTS was not run."
    seeds = range(1, options.dsmts_repeats + 1)
    right = [_dsmts_counts(records, options, CORRECT["direct"], seed) for seed in seeds]
    worst = [max(column) for column in zip(*right, strict=True)]
    cells, stand_out = {}, 0
    for name, fault in FAULTS.items():
        if "samples" in fault.modes and name in (options.only or FAULTS):
            counts = _dsmts_counts(records, options, fault, 1)
            is_clear = counts is None or any(map(int.__gt__, counts, worst))
            text = "no answer" if counts is None else f"{counts[0]} / {counts[1]}"
            cells[name] = text if is_clear else f"**missed** ({text})"
            stand_out += is_clear
    return cells, (
        f"DSMTS: {len(dsmts.models())} models, {options.dsmts_runs:,} runs each "
        f"({options.dsmts_heavy_runs:,} of the two largest). The correct simulator broke its "
        f"criterion in {sum(map(any, right))} of {len(right)} repeats, with up to {worst[0]} means "
        f"and {worst[1]} variances out of range ({right[0][0]} / {right[0][1]} on the faults' "
        f"seed). {stand_out} of {len(cells)} faults went beyond that."
    )


def faults(records, options):
    """The suite against each fault, in each mode alone, and the DSMTS beside it."""
    outcomes = _outcomes(records, options, FAULTS, options.thrifty)
    dsmts_cells, dsmts_summary = _dsmts_column(records, options)
    rows = []
    for mode in options.modes:
        tried = {name: each for (name, used), each in outcomes.items() if used == mode}
        caught = {name: each for name, each in tried.items() if each["verdict"] == "fails"}
        named = sum(each["findings"][0][0] in FAULTS[n].clauses for n, each in caught.items())
        single = sum("+" not in _cell(each) for each in caught.values())
        rows.append([mode, len(tried), len(caught), named, single])
    print_table(["Mode", "Faults", "Caught", "With a right clause", "As one finding"], rows)
    anywhere = {name for (name, _), each in outcomes.items() if each["verdict"] == "fails"}
    print(f"\nCaught in at least one mode: {len(anywhere)} of {len({n for n, _ in outcomes})}.")
    print(f"\n{dsmts_summary}")
    for title, group in GROUPS.items():
        rows = [
            [
                f"`{name}`",
                fault.description,
                *(_cell(outcomes.get((name, mode))) for mode in MODES),
                dsmts_cells.get(name, ""),
            ]
            for name, fault in group.items()
        ]
        print(f"\n### {title}")
        print_table(["Name", "Fault", "Samples", "Events", "Replay", "DSMTS"], rows)


def correct(records, options):
    """The whole suite on each correct simulator, in each mode alone."""
    outcomes = _outcomes(records, options, CORRECT, is_thrifty=False)

    def cell(outcome):
        clauses = [f"({severity}: {clause})" for clause, _, severity, _ in outcome["findings"]]
        return " ".join([outcome["verdict"], *clauses])

    rows = [
        [f"`{name}`", entry.description]
        + [cell(outcomes[name, mode]) if (name, mode) in outcomes else "" for mode in MODES]
        for name, entry in CORRECT.items()
    ]
    print_table(["Name", "Design", "Samples", "Events", "Replay"], rows)
