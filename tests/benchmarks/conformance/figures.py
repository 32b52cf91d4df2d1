"""False alarms, power, events and cost. Seeds always run from 1."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import ssaref
from tests.benchmarks.conformance import unpiped
from tests.benchmarks.conformance.records import print_table
from tests.catalogue.correct import CORRECT
from tests.catalogue.entries import STATISTICAL
from tests.catalogue.mistakes import one_channel
from tests.catalogue.quirks import Quirk
from tests.catalogue.simulator import MODES, Design
from tests.support import ROOT, no_shrinking

_CAPS = {
    ("quick", "samples"): 4e6,
    ("quick", "events"): 4e6,
    ("standard", "samples"): 2e7,
    ("standard", "events"): 4e6,
    ("deep", "samples"): 2e8,
    ("deep", "events"): 2e8,
}
_TIMED_CHECK = """
import sys, time, ssaref
modes = [each for each in sys.argv[1:] if each != "interventions"]
command = [sys.executable, "-m", "tests.catalogue", "direct", *modes]
report = ssaref.check(command, interventions="interventions" in sys.argv)
assert report.verdict == "conforms"
print(time.process_time())
"""


def _statistical(options):
    return [mode for mode in options.modes if mode in STATISTICAL]


def _run(design, mode, settings):
    with no_shrinking():
        report, executed = unpiped.check(design, [mode], **settings)
    return {"verdict": report.verdict, "events": executed}


def false_alarms(records, options):
    """Whole runs at α = 0.1, on each of the correct simulators in turn."""
    rows, effort = [], options.alarm_effort
    for mode in _statistical(options):
        entries, verdicts = [entry for entry in CORRECT.values() if mode in entry.modes], []
        for seed in range(1, (options.seeds or 200) + 1):
            design = entries[(seed - 1) % len(entries)].design
            settings = {"seed": seed, "alpha": 0.1, "effort": effort}
            result = records.get(f"alarm {mode} {effort} {seed}", _run, design, mode, settings)
            verdicts.append(result["verdict"])
        counts = verdicts.count("fails"), verdicts.count("inconclusive")
        rows.append([mode, effort, len(verdicts), *counts, f"{len(verdicts) / 10:g}"])
    print_table(["Mode", "Effort", "Seeds", "False alarms", "No verdict", "α × seeds"], rows)


def _caught(design, mode, settings, is_thrifty):
    """A case's share of α does not depend on which others run, so a fault in one case by itself
    is a fault in the whole run. That settles most seeds at a fraction of the cost."""
    for case in ("precision", "long-path") * is_thrifty:
        if _run(design, mode, settings | {"cases": case})["verdict"] == "fails":
            return True
    return _run(design, mode, settings)["verdict"] == "fails"


def _power_row(records, options, name, design, mode, effort, seeds):
    caught = 0
    for seed in range(1, seeds + 1):
        arguments = design, mode, {"seed": seed, "effort": effort}, options.thrifty
        caught += records.get(f"power {name} {mode} {effort} {seed}", _caught, *arguments)
    return [mode, effort, name, f"{caught} of {seeds}"]


def _power(records, options, errors, effort, seeds):
    rows = [
        _power_row(records, options, name, design, mode, effort, options.seeds or seeds)
        for mode in _statistical(options)
        for name, design in errors.items()
    ]
    print_table(["Mode", "Effort", "Error", "Caught"], rows)


def clock(records, options):
    """Power against a 0.5% error in the clock, at the default effort and α."""
    _power(records, options, {"clock +0.5%": Design(Quirk.CLOCK, 1.005)}, "standard", 100)


def channels(records, options):
    """Power against a 2% error in one channel, too fast and too slow by turns."""
    factors = {position: 1.02 if position % 2 else 0.98 for position in range(1, 9)}
    errors = {
        f"channel {position} {factor - 1:+.0%}": Design(rate=one_channel(position, factor))
        for position, factor in factors.items()
    }
    _power(records, options, errors, "standard", 100)


def deep(records, options):
    """Power against a 0.1% error in the clock, at the deep effort."""
    _power(records, options, {"clock +0.1%": Design(Quirk.CLOCK, 1.001)}, "deep", 20)


def events(records, options):
    """The events that the direct method executes in a whole run."""
    rows = []
    for (effort, mode), cap in _CAPS.items():
        if mode in options.modes:
            result = records.get(
                f"events {mode} {effort}", _run, Design(), mode, {"effort": effort}
            )
            rows.append([effort, mode, result["verdict"], f"{result['events']:,}", f"{cap:,.0f}"])
    print_table(["Effort", "Mode", "Verdict", "Events executed", "Cap"], rows)


def _cost(modes, **variables):
    """In a new process, so that imports count and nothing is remembered from another check."""
    arguments, environment = [sys.executable, "-c", _TIMED_CHECK, *modes], os.environ | variables
    return float(subprocess.check_output(arguments, cwd=ROOT, env=environment))


def _first_cost():
    with TemporaryDirectory() as empty:
        return _cost(MODES, NUMBA_CACHE_DIR=empty)


def cost(records, options):
    """The kit's own CPU time at the default effort, over pipes, without the simulator's."""
    ssaref.ensemble("example:infection", 1, points=2, runs=1, seed=1)  # compiles the kernel
    rows = [
        [", ".join(modes), records.get(f"cost {modes}", _cost, modes)]
        for modes in [*([mode] for mode in options.modes), [*MODES], [*MODES, "interventions"]]
    ]
    rows.append(["all three, compiling the kernel first", records.get("first cost", _first_cost)])
    print_table(["Modes", "CPU seconds"], [[name, f"{seconds:.1f}"] for name, seconds in rows])
