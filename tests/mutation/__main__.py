"""Mutate the trusted core and the division of α, and fail on any mutant that the tests miss."""

import argparse
import os
import sys
import tomllib
from collections import Counter
from pathlib import Path

from tests.mutation.mutants import mutants
from tests.mutation.runner import Runner
from tests.support import ROOT

PACKAGE = ROOT / "reference" / "ssaref"
CAUGHT = ROOT / ".pytest_cache" / "caught-mutants.txt"
ALLOWED = Path(__file__).with_name("allowed.toml")
ENGINE = ("api", "direct", "draws", "enclosures", "exact", "formulas", "models", "sequential")
ENGINE += ("interventions", "intervention_errors", "phases", "whole_rates", "trigonometry")
# The sources, their tests, and the seconds that one of those tests may spend on imports.
TARGETS = [
    ("core/**/*.py", [f"tests/engine/test_{name}.py" for name in ENGINE], 0.7),
    ("conformance/judges/alpha.py", ["tests/conformance/test_alpha.py"], 10),
]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="only mutants whose names hold this")
    parser.add_argument("--again", action="store_true", help="skip those already caught")
    options = parser.parse_args()
    os.chdir(ROOT)
    groups = tomllib.loads(ALLOWED.read_text(encoding="utf-8")).values()
    allowed = {name for group in groups for name in group["mutants"]}
    CAUGHT.parent.mkdir(exist_ok=True)
    with CAUGHT.open("a+" if options.again else "w+", encoding="utf-8", buffering=1) as log:
        log.seek(0)
        known = dict.fromkeys(log.read().splitlines(), "caught before")
        known |= dict.fromkeys(allowed, "allowed")
        tally = Counter()
        for name, outcome in outcomes(options.text, known):
            tally[outcome] += 1
            allowed.discard(name)
            if outcome in ("killed", "timed out"):
                print(name, file=log)
            if outcome == "survived":
                print(f"survived: {name}")
    stale = [name for name in allowed if options.text in name]
    for name in stale:
        print(f"{ALLOWED.name} lists a mutant that no longer exists: {name}")
    counts = ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    print(f"{tally.total()} mutants: {counts}; {sum(os.times()[:4]):.0f} s of CPU time")
    return bool(tally["survived"] or stale or not tally)


def outcomes(text, known):
    """Each mutant's name and fate. Those whose fate is known are not run."""
    for pattern, test_files, patience in TARGETS:
        sources, runner = sorted(PACKAGE.glob(pattern)), None
        if not sources:
            sys.exit(f"no source matches {pattern}")
        for path in sources:
            for mutant in mutants(path, path.name):
                if text not in mutant.name:
                    continue
                if mutant.name in known:
                    yield mutant.name, known[mutant.name]
                else:
                    runner = runner or Runner(sources, test_files, patience)
                    yield mutant.name, runner.outcome(path, mutant) or "survived"


sys.exit(main())
