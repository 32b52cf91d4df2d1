"""Measure the conformance kit on the catalogue of simulators, and print Markdown."""

import argparse
from pathlib import Path

from tests.benchmarks.conformance import faults, figures, methods
from tests.benchmarks.conformance.records import Records
from tests.catalogue.simulator import MODES

SECTIONS = {
    "faults": faults.faults,
    "correct": faults.correct,
    "methods": methods.methods,
    "bugs": methods.bugs,
    "false-alarms": figures.false_alarms,
    "clock": figures.clock,
    "channels": figures.channels,
    "deep": figures.deep,
    "events": figures.events,
    "cost": figures.cost,
}


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.conformance", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all, which takes hours")
    add(
        "--keep", type=Path, metavar="FILE", help="keep results here, and reuse those already in it"
    )
    add("--modes", nargs="+", choices=MODES, default=MODES)
    add("--only", nargs="+", metavar="NAME", help="of the catalogue's simulators")
    add("--seeds", type=int, help="default: 200 for false alarms, 100 for power, 20 for deep")
    add("--thrifty", action="store_true", help="try a few cases before running the whole suite")
    add("--alarm-effort", choices=["quick", "standard"], default="standard")
    add("--dsmts-runs", type=int, default=10_000, help="of each model; 0 leaves the DSMTS out")
    add("--dsmts-heavy-runs", type=int, default=10_000, help="of its two largest models")
    add("--dsmts-repeats", type=int, default=20, help="on the correct simulator")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    records = Records(options.keep)
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}")
        SECTIONS[name](records, options)


if __name__ == "__main__":
    main()
