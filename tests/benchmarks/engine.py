"""The exact engine's speed, growth, memory and start-up, in CPU time.

Run it with `python -m tests.benchmarks.engine`. It takes about three minutes.
"""

import os
import sys
from collections import deque
from fractions import Fraction
from itertools import count, islice
from statistics import median
from tempfile import TemporaryDirectory

import ssaref
from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded
from ssaref.protocol.export import model_message
from tests.benchmarks.timing import command_cost, timed
from tests.support import build, model_text

FAR = Fraction(10**12)
TWO_CHANNELS = "example:immigration-death"


def seconds(work, *arguments):
    return timed(work, *arguments)[0]


def drain(steps, events):
    deque(islice(steps, events), maxlen=0)


def ring(size):
    channels = [(f"X{k} -> X{(k + 1) % size}", Fraction(1 + k % 7, 10)) for k in range(size)]
    return model_text({f"X{k}": 20 for k in range(size)}, *channels)


def speeds():
    models = {
        "two channels": (ssaref.load(TWO_CHANNELS), 50_000),
        "a Hill rate, 4 channels": (ssaref.load("example:gene-expression"), 20_000),
        "Vilar, 16 channels": (ssaref.load("example:vilar"), 20_000),
        "ring, 100 channels": (ssaref.loads(ring(100)), 2000),
        "ring, 1000 channels": (ssaref.loads(ring(1000)), 200),
    }
    for name, (model, events) in models.items():
        best = min(seconds(drain, ssaref.trace(model, FAR, seed=s), events) for s in range(3))
        print(f"{name}: {events / best:,.0f} events/s")


def growth():
    """Short runs alternate with stretches of the long one, so that both meet the same load."""
    model = build({"X": 1}, ("-> X", "X/7"), ("-> 2 X", "1/3"))  # The total rate only rises.
    sources = {
        "seeded": seeded,
        "given E": lambda seed: ((Fraction(k % 97 + 1, 50), Fraction(k % 9, 9)) for k in count()),
    }
    for name, source in sources.items():
        long_run, long, short = direct_method(model, source(0), FAR), [], []
        for stretch in range(100):
            long.append(seconds(drain, long_run, 10**4))
            if stretch % 5 == 4:
                short.append(seconds(drain, direct_method(model, source(stretch), FAR), 10**4))
        ratio = (sum(long) / len(long)) / (sum(short) / len(short))
        print(f"an event in 10^6 against one in 10^4, {name}: {ratio:.2f}")


def command_line():
    with TemporaryDirectory() as cache:  # With compiled bytecode, as pip installs a package.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}

        def run(events, *options):
            limits = "--horizon", FAR, "--seed", 1, "--budget", events
            return command_cost("run", TWO_CHANNELS, *limits, *options, env=environment)

        print(f"start-up: {median(run(1)[0] for _ in range(7)):.2f} s")
        for events, option in ((10**5, "--digits=17"), (10**5, "--csv"), (10**6, "--json")):
            time, megabytes = run(events, option)
            print(f"run {option}, {events:,} events: {events / time:,.0f}/s, {megabytes:.0f} MB")


def loading():
    for size in (300, 3000):
        toml = ring(size)
        texts = {"TOML": toml, "SBML": model_message(ssaref.loads(toml)).sbml}
        for name, text in texts.items():
            print(f"loading {size} channels of {name}: {seconds(ssaref.loads, text):.2f} s")


if __name__ == "__main__":
    for part in (command_line, speeds, growth, loading):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
