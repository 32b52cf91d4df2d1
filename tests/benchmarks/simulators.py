"""The results of docs/simulators.md: check each real simulator, and run each finding's script.

python -m tests.benchmarks.simulators FOLDER [--effort EFFORT] [NAME...]

FOLDER gets NAME.json, the scripts, and simulators.html for all the results that it then holds.
Each simulator gets the options of that page, unless an effort is given.
"""

import argparse
import os
import sys
from pathlib import Path

from ssaref.conformance.stored import load_report
from tests.adapters.talking import run_script
from tests.support import command

COLUMNS = "Adapter | Version | Modes | Options | Verdict | Passed | Failed | CPU s | Left out"
OPTIONS = {
    "roadrunner": "--effort standard",
    "copasi": "--effort standard",
    "rebop": "--effort standard",
    "bngsim": "--effort standard",
    "bioscrape": "--effort standard",
    "gillespy2-numpy": "--effort standard",
    "gillespy2-cpp": "--effort quick",
    "gillespy2-hybrid": "--effort quick --time 300 --timeout 8",
    "stochpy": "--effort quick",
    "ecell4": "--effort quick",
    "stochastic-arrow": "--effort standard",
    "bionetgen": "--effort quick --time 360",
    "nfsim": "--effort quick --time 360",
}


def check(name, options, folder):
    """The report, and the CPU seconds of the kit and the simulator together."""
    before, scripts = os.times(), folder / name
    result = command("check", name, *options.split(), "--json", "--scripts", scripts)
    if not result.stdout:
        sys.exit(result.stderr)
    path = folder / f"{name}.json"
    path.write_text(result.stdout, encoding="utf-8")
    return load_report(path), sum(os.times()[2:4]) - sum(before[2:4])


def table_row(report, options, seconds):
    outcomes = [case.outcome for case in report.cases]
    untested = [case for case in report.cases if case.outcome in ("unsupported", "skipped")]
    left_out = {case.id.split("/")[1] for case in untested}
    left_out |= {f"part of {case.id.split('/')[1]}" for case in report.cases if case.planned_events}
    cells = [
        f"`{report.simulator.name}`",
        report.simulator.version,
        ", ".join(report.simulator.modes),
        f"`{options.removeprefix('--effort ')}`",
        report.verdict,
        str(outcomes.count("passed")),
        str(outcomes.count("failed")),
        f"{seconds:.0f}",
        ", ".join(sorted(left_out)),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(OPTIONS))
    parser.add_argument("--effort")
    options = parser.parse_intermixed_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    rows = []
    for name in options.names:
        chosen = f"--effort {options.effort}" if options.effort else OPTIONS.get(name, "")
        report, seconds = check(name, chosen, folder)
        rows.append(table_row(report, chosen, seconds))
        print(f"\n{name}: {report.verdict}, in {seconds:.0f} CPU seconds", flush=True)
        for problem in report.problems:
            print(f"\n{name}: {problem}")
        for finding in report.findings:
            print(f"\n{name}, {finding.clause}, {finding.case}: {finding.summary}")
            if "hangs" in finding.title:
                print("Its script is not run, since it would never end.")
                continue
            try:
                print(run_script(finding.script, folder / name).strip(), flush=True)
            except AssertionError as crash:  # That is how a script confirms a crash.
                print(crash, flush=True)

    print("", f"| {COLUMNS} |", "|---" * len(COLUMNS.split("|")) + "|", *rows, sep="\n")
    results = sorted(folder.glob("*.json"))
    command("report", *results, "--html", folder / "simulators.html").check_returncode()


if __name__ == "__main__":
    main()
