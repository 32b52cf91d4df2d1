"""Python functions that cannot run in a fork, since they have used threads."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ssaref
from tests.conformance.simulators import direct
from tests.support import ROOT

OPTIONS = {"effort": "quick", "cases": ["decay", "absorbed"]}
SPEED = 1

SCRIPT = f"""
import numba, numpy, ssaref
from tests.conformance.simulators import direct

@numba.njit(parallel=True)
def total(values):
    return values.sum()

def simulate(model, horizon, seed):
    return direct(model, horizon, seed, speed=total(numpy.ones(1)))

total(numpy.ones(1))
print(ssaref.check(simulate, **{OPTIONS}).verdict)
"""


def test_a_script_that_has_used_numbas_threads():
    line = [sys.executable, "-W", "error:This process:DeprecationWarning", "-c", SCRIPT]
    assert subprocess.run(line, cwd=ROOT, capture_output=True, text=True).stdout == "conforms\n"


@pytest.fixture
def broken_by_a_fork():
    """A right closure that fails in a fork of this process, which has a second thread."""

    def simulate(model, horizon, seed):
        if multiprocessing.parent_process():
            os._exit(1)
        return direct(model, horizon, seed, SPEED)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        yield simulate


@pytest.mark.parametrize(("speed", "verdict"), [(1, "conforms"), (2, "fails")])
def test_a_fresh_process_takes_over_with_the_current_globals(
    broken_by_a_fork, monkeypatch, speed, verdict
):
    monkeypatch.setitem(globals(), "SPEED", speed)
    assert ssaref.check(broken_by_a_fork, **OPTIONS).verdict == verdict


@pytest.mark.usefixtures("broken_by_a_fork")
def test_a_function_that_cannot_be_copied_runs_but_is_not_blamed_for_a_crash():
    lock = threading.Lock()

    def locking(model, horizon, seed):
        with lock:
            return direct(model, horizon, seed)

    def crashing(model, horizon, seed):
        return locking(model, horizon, seed) or os._exit(1)

    assert ssaref.check(locking, **OPTIONS).verdict == "conforms"
    report = ssaref.check(crashing, **OPTIONS)
    assert report.verdict == "inconclusive"
    assert "cannot be copied" in report.problems[0]


def test_a_closure_over_a_pool_that_hangs_in_a_fork():
    def simulate(model, horizon, runs, seed):
        return pool.map(lambda run: direct(model, horizon, seed + run), range(runs))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        report = ssaref.check(simulate, effort="quick", cases="one-run", timeout=4)
    assert report.verdict == "conforms", report.problems
