"""Every command and its Python function, on a small input, a usual one and ten times that.

Usage: python -m tests.benchmarks [COMMAND...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import msgspec

import ssaref
from ssaref.conformance.stored import load_report
from ssaref.report.pages import comparison_page
from tests.benchmarks.timing import command_cost, print_header, print_row, timed
from tests.support import model_text

BALANCE = "example:immigration-death"  # About 20 events in each unit of time.


def epidemic(folder, people):
    path = folder / f"epidemic-{people}.toml"
    channels = ("S + I -> 2 I", 2 / people), ("I -> R", 1)
    path.write_text(model_text({"S": people - 2, "I": 2, "R": 0}, *channels))
    return path


def jobs(folder):
    """Each job: the command, the size of its input, the Python function, and their arguments."""
    for events in (100, 20_000, 200_000):
        options = {"horizon": events // 20, "seed": 1}
        yield "run", f"{events:,} events", ssaref.simulate, BALANCE, options, ["--csv"]
    for people in (5, 140, 445):
        model, size = epidemic(folder, people), f"about {(people + 1) * (people + 2) // 2:,} states"
        yield "inspect", size, ssaref.inspect, model, {"max_states": 200_000}, []
    for people in (5, 140, 445):
        model, size = epidemic(folder, people), f"about {(people + 1) * (people + 2) // 2:,} states"
        yield "law", size, ssaref.law, model, {"horizon": 10, "points": 51}, ["--json"]
    for runs in (10, 10_000, 100_000):
        options = {"horizon": 50, "points": 51, "runs": runs, "seed": 1}
        out = ["--out", folder / f"samples-{runs}.csv"]
        yield "ensemble", f"{runs:,} runs", ssaref.ensemble, BALANCE, options, out
    for runs in (10, 10_000, 100_000):
        options = {"samples": folder / f"samples-{runs}.csv"}
        sampling = ["--horizon", 50, "--points", 51, "--runs", runs, "--seed", 1]
        command_cost("ensemble", BALANCE, *sampling, "--out", options["samples"])
        yield "audit", f"{51 * runs:,} sample rows", ssaref.audit, BALANCE, options, []
    for events in (2000, 50_000, 500_000):
        options = {"events": folder / f"events-{events}.csv", "horizon": events // 20}
        path = ["--horizon", events // 20, "--seed", 1, "--csv", "--out", options["events"]]
        command_cost("run", BALANCE, *path)
        yield "audit", f"{events:,} event rows", ssaref.audit, BALANCE, options, []
    for channels in (2, 20, 200):
        model = folder / f"channels-{channels}.toml"
        model.write_text(model_text({"X": 0}, *[("-> X", rate + 1) for rate in range(channels)]))
        options = {"out": folder / f"vectors-{channels}"}
        yield "vectors", f"{channels} channels", ssaref.vectors, model, options, []
    for effort in ("quick", "standard"):
        options = {"effort": effort, "cases": "samples"}
        yield "check", f"samples, {effort}", ssaref.check, "ssaref", options, []
    report = folder / "report.json"
    report.write_bytes(msgspec.json.encode(ssaref.check("ssaref", effort="quick", cases="samples")))
    for count in (1, 8, 80):
        reports = [report] * count
        out = ["--html", folder / "page.html"]
        yield "report", f"{count} results", combine, reports, {}, out
    yield "spec", "one clause", ssaref.spec, "STEP-3", {}, []


def combine(paths):
    return comparison_page(list(map(load_report, paths)))


def main(*chosen):
    print_header("Command", "Input", "Command, CPU s", "Peak MB", "Python, CPU s")
    with tempfile.TemporaryDirectory() as folder:
        for name, size, function, subject, options, extra in jobs(Path(folder)):
            if chosen and name not in chosen:
                continue
            words = [*(subject if isinstance(subject, list) else [subject]), *extra]
            for key, value in options.items():
                words += ["--case" if key == "cases" else "--" + key.replace("_", "-"), value]
            # The better of two, since the first may have to compile or import.
            command = min(command_cost(name, *words) for _ in range(2))
            python = min(timed(partial(function, subject, **options))[0] for _ in range(2))
            print_row(f"`{name}`", size, f"{command[0]:.2f}", f"{command[1]:.0f}", f"{python:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
