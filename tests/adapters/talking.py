"""Speaking the protocol to a real adapter, and judging a count against a closed form."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import msgspec
from scipy.stats import binom, poisson

from ssaref import adapters
from ssaref.protocol.export import model_message
from tests.support import build, require

OUTSIDE = [name for name in adapters.NAMES if name not in ("ssaref", "gillespy2-hybrid")]
# The others take only mass action, and have tests of their own.
WITH_FORMULAS = [name for name in OUTSIDE if name not in ("ecell4", "stochastic-arrow")]
TAIL = 1e-9


def adapter(name):
    require(find_spec(adapters.ADAPTERS[name].imports), f"{name} is not installed")
    require(name != "gillespy2-cpp" or shutil.which("g++"), "g++ is not installed")
    return adapters.command(name)


def message(species, *channels, bounds=None):
    return msgspec.to_builtins(model_message(build(species, *channels, bounds=bounds)))


def samples(model, times, runs, seed=48271):
    return {"op": "samples", "model": model, "times": times, "runs": runs, "seed": seed}


def events(model, horizon, runs, seed=48271, budget=None):
    fields = {"horizon": horizon, "budget": budget, "runs": runs, "seed": seed}
    return {"op": "events", "model": model, **fields}


def ask(command, *requests, **options):
    """The replies of one process, which must end cleanly at the end of its input."""
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    result = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stderr
    replies = list(map(json.loads, result.stdout.splitlines()))
    assert len(replies) == len(requests)
    return replies


def run_script(script, folder, last_line=""):
    """What a script prints when ssaref cannot be imported."""
    path = folder / "repeat.py"
    path.write_text(f"{script}\n{last_line}\n", encoding="utf-8")
    start = "import sys; sys.modules['ssaref'] = None; exec(open(sys.argv[1], 'rb').read())"
    line = [sys.executable, "-c", start, path]
    result = subprocess.run(line, capture_output=True, encoding="utf-8", cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


def is_binomial(count, trials, probability):
    return binom.ppf(TAIL, trials, probability) <= count <= binom.isf(TAIL, trials, probability)


def is_poisson(count, mean):
    return poisson.ppf(TAIL, mean) <= count <= poisson.isf(TAIL, mean)
