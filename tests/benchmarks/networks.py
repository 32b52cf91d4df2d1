"""The exact engine, loading, `audit`, `check` and `law` on published networks, in CPU time.

Run it with `python -m tests.benchmarks.networks [SECTION...]`. It needs the outside networks.
`speeds` and `loading` also run on an earlier checkout, if its folder is in SSAREF_EARLIER.
"""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import ssaref
from ssaref.core.model import Model, Species
from ssaref.formats.models.net_blocks import read_blocks
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import toml_text
from tests.benchmarks.timing import command_cost, print_header, print_row
from tests.support import ROOT, outside

EARLIER = os.environ.get("SSAREF_EARLIER")
# It prints the seconds to load a model, and the events a second from the first step on.
TIMER = """
import sys, time, libsbml, ssaref
start = time.process_time()
model = ssaref.load(sys.argv[1])
print(time.process_time() - start)
steps, events = ssaref.trace(model, 10**6, seed=1) if sys.argv[2:] else [], 0
start = time.process_time()
for events, _ in enumerate(steps):
    if time.process_time() > start + 1.5:
        break
print(events / (time.process_time() - start + 1e-9))
"""


def network(name):
    return outside("networks") / f"{name}.net"


def copies(name, count):
    """A network of so many separate copies of one, as a .net text."""
    blocks = {
        t: [x.text.split() for x in b] for t, b in read_blocks(network(name).read_text()).items()
    }
    size = len(blocks["species"])

    def moved(text, copy):
        return re.sub(r"\b[1-9]\d*\b(?!\*)", lambda n: str(int(n[0]) + copy * size), text)

    each = range(count)
    rows = {
        "parameters": [row[1:] for row in blocks["parameters"]],
        "species": [[f"@c{k}::{x}", n] for k in each for _, x, n in blocks["species"]],
        "reactions": [
            [moved(a, k), moved(b, k), c] for k in each for _, a, b, c in blocks["reactions"]
        ],
        "groups": [[g, ",".join(moved(x, k) for k in each)] for _, g, x in blocks["groups"]],
    }
    lines = []
    for title, block in rows.items():
        numbered = (f"{n} {' '.join(row)}" for n, row in enumerate(block, start=1))
        lines += [f"begin {title}", *numbered, f"end {title}"]
    return "\n".join(lines)


def timed_in(checkout, path, *options):
    environment = os.environ | {"PYTHONPATH": f"{checkout}/reference"}
    line = [sys.executable, "-c", TIMER, path, *options]
    return list(map(float, subprocess.check_output(line, env=environment).split()))


def speeds(folder):
    """A late state has many more live channels. Reversing them makes each scan a long one."""
    print_header("Network", "State", "Events a second", "Earlier", "Ratio")
    for name, time in (("egfr_net", 10), ("BCR", 1)):
        model = ssaref.load(network(name))
        counts = ssaref.ensemble(model, time, runs=1, seed=1, points=2, jobs=1).values[0, -1]
        late = tuple(map(Species, model.names, map(int, counts)))
        variants = {
            "initial": Model(model.species, model.channels),
            f"t = {time}": Model(late, model.channels),
            f"t = {time}, channels reversed": Model(late, model.channels[::-1]),
        }
        for state, variant in variants.items():
            (path := folder / "model.toml").write_text(toml_text(variant))
            now, then = (c and timed_in(c, path, "run")[1] for c in (ROOT, EARLIER))
            print_row(
                name, state, f"{now:,.0f}", *([f"{then:.0f}", f"{now / then:.0f}"] if then else [])
            )


def loading(folder):
    model = replace(ssaref.load(network("BCR")), variables=())  # An earlier TOML has none.
    (folder / "BCR.toml").write_text(toml_text(model))
    (folder / "BCR.xml").write_text(sbml_text(model, model.names))
    print_header("BCR as", "Seconds", "Earlier")
    print_row(".net", f"{timed_in(ROOT, network('BCR'))[0]:.2f}")
    for path in (folder / "BCR.toml", folder / "BCR.xml"):
        print_row(path.suffix, *(f"{timed_in(c, path)[0]:.2f}" for c in (ROOT, EARLIER) if c))


def sizes(folder):
    print_header("Copies of BCR", "Command", "CPU s", "Peak MB")
    for count in (1, 3, 24):
        (path := folder / "copies.net").write_text(copies("BCR", count))
        for words in (("run", "--horizon", 1, "--seed", 1, "--budget", 100), ("inspect",)):
            seconds, megabytes = command_cost(words[0], path, *words[1:])
            print_row(count, words[0], f"{seconds:.1f}", f"{megabytes:.0f}")


def audit(folder):
    from tests.benchmarks.event_logs import write_log

    print_header("Log of egfr_net", "CPU s", "Peak MB")
    for has_channels in (True, False):
        with (path := folder / "log.csv").open("w") as file:
            horizon = write_log(ssaref.load(network("egfr_net")), file, 10**6, has_channels)
        cost = command_cost("audit", network("egfr_net"), "--events", path, "--horizon", horizon)
        print_row(
            f"{'With' if has_channels else 'Without'} channels", f"{cost[0]:.1f}", f"{cost[1]:.0f}"
        )


def check(_):
    print_header("Mode", "Clock error ruled out", "The kit's CPU s")
    for mode in ("samples", "events"):
        start = sum(os.times()[:2])
        report = ssaref.check("ssaref", model=network("egfr_net"), effort="quick", cases=[mode])
        print_row(mode, f"{report.rules_out[0].clock:.2%}", f"{sum(os.times()[:2]) - start:.0f}")


if __name__ == "__main__":
    for part in (speeds, loading, sizes, audit, check):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
