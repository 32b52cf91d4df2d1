"""The results of docs/simulators.md: check each real simulator, and run each finding's script.

python -m tests.benchmarks.simulators FOLDER [--effort EFFORT] [NAME...]

FOLDER gets NAME.json, the scripts, and simulators.html for all the results that it then holds.
"""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from ssaref.conformance.stored import load_report
from tests.adapters.talking import OUTSIDE, run_script
from tests.support import command

COLUMNS = "Adapter | Version | Effort | Verdict | Passed | Failed | Unsupported | Clauses | CPU s"


def check(name, effort, folder):
    """The report, and the CPU seconds of the kit and the simulator together."""
    before, scripts = os.times(), folder / name
    result = command("check", name, "--effort", effort, "--json", "--scripts", scripts)
    if not result.stdout:
        sys.exit(result.stderr)
    path = folder / f"{name}.json"
    path.write_text(result.stdout, encoding="utf-8")
    return load_report(path), sum(os.times()[2:4]) - sum(before[2:4])


def table_row(report, seconds):
    outcomes = Counter(case.outcome for case in report.cases)
    cells = [
        f"`{report.simulator.name}`",
        report.simulator.version,
        report.effort,
        report.verdict,
        *(outcomes[outcome] for outcome in ("passed", "failed", "unsupported")),
        ", ".join(sorted({finding.clause for finding in report.findings})),
        round(seconds),
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=OUTSIDE)
    parser.add_argument("--effort", default="standard")
    options = parser.parse_intermixed_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    rows = []
    for name in options.names:
        report, seconds = check(name, options.effort, folder)
        rows.append(table_row(report, seconds))
        for problem in report.problems:
            print(f"\n{name}: {problem}")
        for finding in report.findings:
            print(f"\n{name}, {finding.clause}, {finding.case}: {finding.summary}")
            print(run_script(finding.script, folder / name).strip(), flush=True)

    print("", f"| {COLUMNS} |", "|---" * len(COLUMNS.split("|")) + "|", *rows, sep="\n")
    results = sorted(folder.glob("*.json"))
    command("report", *results, "--html", folder / "simulators.html").check_returncode()


if __name__ == "__main__":
    main()
