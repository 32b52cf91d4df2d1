"""The suite against faults of the fast exact methods, by samples alone."""

import random
from itertools import combinations
from math import inf
from unittest.mock import patch

import ssaref
from ssaref.conformance.check import Check
from ssaref.conformance.check_options import Options
from ssaref.conformance.scheduling import Schedule
from tests.benchmarks.conformance.records import print_table
from tests.catalogue.methods import CORRECT_METHODS, METHOD_FAULTS
from tests.catalogue.methods.simulator import MethodSimulator

_TIMEOUT = 5  # Some of these faults really hang.


def _report(simulator, seed, is_thrifty):
    """With `is_thrifty`, stop at the first gross fault, since that gives the first finding."""
    with Check(simulator.samples, Options(seed=seed, timeout=_TIMEOUT)) as check:
        check.plan()
        for count, case in enumerate(check.cases, start=1):
            attempt = check.attempt(case)
            is_gross = attempt.failure or any(not f.is_slight for f in attempt.judgement.faults)
            if count == 1 and attempt.failure:  # It takes the whole pipeline to find a control.
                return ssaref.check(simulator.samples, seed=seed, timeout=_TIMEOUT)
            if is_thrifty and is_gross and count > 1:
                del check.cases[count:]
        check.confirm_failures()
        return check.report()


def _outcome(simulator, seed, is_thrifty):
    # Explaining is then limited by CPU time alone, as it is on a machine that is not overloaded.
    with patch.object(Schedule, "explaining_stretch", inf):
        report = _report(simulator, seed, is_thrifty)
    first, *others = list(map(_described, report.findings)) or [{}]
    return {"verdict": report.verdict, "findings": len(report.findings), **first, "others": others}


def _described(finding):
    edge = finding.boundary
    return {
        "clause": finding.clause,
        "case": finding.case,
        "title": finding.summary.partition(": ")[0],
        "measured": f"{finding.summary.partition(': ')[2]}: {finding.observed[:200]}",
        "details": " ".join(finding.details),
        "cause": finding.likely_cause,
        "channels": len(ssaref.loads(finding.model).channels),
        "model": finding.model[-400:],
        "boundary": edge and f"{edge.quantity} {edge.passes:g} to {edge.fails:g}",
    }


def methods(records, options):
    """Each fault's first finding, and the verdict on each correct method."""
    entries = [e for e in METHOD_FAULTS.values() if e.name in (options.only or METHOD_FAULTS)]
    rows, outcomes = [], []
    for entry in entries:
        found = records.get(f"method {entry.name}", _outcome, entry, 1, options.thrifty)
        cells = [found.get(key) or "" for key in ("clause", "title", "channels", "boundary")]
        cells[0] = cells[0] or f"**{found['verdict']}**"
        rows.append([f"`{entry.name}`", entry.description, *cells])
        outcomes.append(found)
    print_table(["Name", "Fault", "Clause", "First finding", "Channels", "Boundary"], rows)
    caught = [found for found in outcomes if found["verdict"] == "fails"]
    small = sum(found["channels"] <= 3 for found in caught)
    print(f"\nCaught {len(caught)} of {len(outcomes)}; {small} on three channels or fewer.")
    for entry in () if options.only else CORRECT_METHODS.values():
        print(entry.name, records.get(f"method {entry.name}", _outcome, entry, 1, False)["verdict"])


def bugs(records, options):
    """Every finding of a whole check, for eight faults and two pairs that are drawn at random."""
    generator, entries = random.Random(1), list(METHOD_FAULTS.values())
    pairs = [(a, b) for a, b in combinations(entries, 2) if a.method == b.method]
    chosen = [*zip(generator.sample(entries, 8)), *generator.sample(pairs, 2)]
    rows = []
    for names in options.only or ["+".join(each.name for each in group) for group in chosen]:
        first, _, second = names.partition("+")
        simulator = MethodSimulator(METHOD_FAULTS[first].method, first, 0, second or None)
        found = records.get(f"bugs {names}", _outcome, simulator, 1, False)
        titles = [found.get("title", ""), *(other["title"] for other in found["others"])]
        rows.append([f"`{names}`", found["findings"], "; ".join(titles)])
    print_table(["Faults", "Findings", "Titles"], rows)
