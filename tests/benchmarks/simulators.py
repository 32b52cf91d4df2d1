"""The results of docs/simulators.md: check each real simulator, and run each finding's script.

python -m tests.benchmarks.simulators FOLDER [--effort EFFORT] [NAME...]

FOLDER gets NAME.json, the scripts, and simulators.html for all the results that it then holds.
"""

import argparse
import os
import sys
from pathlib import Path

from ssaref.conformance.stored import load_report
from tests.adapters.talking import OUTSIDE, run_script
from tests.support import command

COLUMNS = "Adapter | Version | Modes | Effort | Verdict | Clauses broken | Unsupported"


def check(name, effort, folder):
    """The report, and the CPU seconds of the kit and the simulator together."""
    before, scripts = os.times(), folder / name
    result = command("check", name, "--effort", effort, "--json", "--scripts", scripts)
    if not result.stdout:
        sys.exit(result.stderr)
    path = folder / f"{name}.json"
    path.write_text(result.stdout, encoding="utf-8")
    return load_report(path), sum(os.times()[2:4]) - sum(before[2:4])


def table_row(report):
    declined = {case.id.split("/")[1] for case in report.cases if case.outcome == "unsupported"}
    cells = [
        f"`{report.simulator.name}`",
        report.simulator.version,
        ", ".join(report.simulator.modes),
        report.effort,
        report.verdict,
        ", ".join(sorted({finding.clause for finding in report.findings})),
        ", ".join(sorted(declined)),
    ]
    return f"| {' | '.join(cells)} |"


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
        rows.append(table_row(report))
        print(f"\n{name}: {report.verdict}, in {seconds:.0f} CPU seconds", flush=True)
        for problem in report.problems:
            print(f"\n{name}: {problem}")
        for finding in report.findings:
            print(f"\n{name}, {finding.clause}, {finding.case}: {finding.summary}")
            try:
                print(run_script(finding.script, folder / name).strip(), flush=True)
            except AssertionError as crash:  # That is how a script confirms a crash.
                print(crash, flush=True)

    print("", f"| {COLUMNS} |", "|---" * len(COLUMNS.split("|")) + "|", *rows, sep="\n")
    results = sorted(folder.glob("*.json"))
    command("report", *results, "--html", folder / "simulators.html").check_returncode()


if __name__ == "__main__":
    main()
