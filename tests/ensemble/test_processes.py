"""What needs other processes: Ctrl-C, other processors, the cache and a Dask cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from importlib.util import find_spec

import numba
import numpy as np
import psutil
import pytest

import ssaref
from ssaref.fast import workers
from ssaref.fast.kernel import jit
from tests.benchmarks import ensemble_models as models
from tests.ensemble.oracle import ignore
from tests.support import build, command, model_text, require

EXPLOSIVE = {"X": 2}, ("2 X -> 3 X", 1)
BEYOND_BINARY64 = {"X": 2}, ("-> X", "1e400")  # Endless too, and all in the exact engine.


def wait_until(condition):
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("definition", "stop"),
    [(EXPLOSIVE, signal.SIGINT), (BEYOND_BINARY64, signal.SIGINT), (EXPLOSIVE, signal.SIGTERM)],
)
def test_ctrl_c_ends_an_endless_run_and_leaves_no_file(tmp_path, definition, stop):
    """[ENS-5]"""
    ssaref.ensemble(build(*models.SIR), 1, points=2, runs=1, seed=1)  # Fill the cache.
    (tmp_path / "model.toml").write_text(model_text(*definition))
    options = "model.toml --horizon 100 --points 2 --runs 40 --seed 1 --out a.csv --json"
    with subprocess.Popen(
        [sys.executable, "-m", "ssaref", "ensemble", *options.split()],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: any(tmp_path.glob(".a.csv*")))
            clock = psutil.Process(process.pid).cpu_times
            started = clock().user
            wait_until(lambda: clock().user > started + 1)
            process.send_signal(stop)
            printed, errors = process.communicate(timeout=300)
        finally:
            process.kill()
    assert (process.returncode, json.loads(printed)) == (130, {"status": "interrupted"})
    assert b"Traceback" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["model.toml"]


@pytest.mark.parametrize("definition", [EXPLOSIVE, BEYOND_BINARY64])
def test_threads_stop_when_the_caller_does(definition):
    def interrupt(runs, events):
        if events:
            raise KeyboardInterrupt

    job = workers.make_job(build(*definition), 100, 2, 40, 1, 2, None, None)
    with pytest.raises(KeyboardInterrupt):
        list(workers.blocks(job, ignore, interrupt))
    wait_until(lambda: not any(each.name.startswith("ssaref") for each in threading.enumerate()))


def test_few_blocks_run_ahead_of_a_slow_reader():
    job, made = workers.make_job(build(*models.SIR), 1, 2, 10**9, 1, 2, None, None), []
    with closing(
        workers.blocks(job, lambda block: made.append(block.counts.size), ignore)
    ) as results:
        next(results)
        wait_until(lambda: len(made) >= 6)
    assert len(made) == 6
    assert max(made) <= workers.BLOCK_CELLS


@pytest.mark.thorough
def test_a_plain_processor_gives_the_same_runs(tmp_path):
    """This has half the lanes of AVX-512 and, on x86, no fused multiply-add. [ENS-1]

    The script has no `__main__` guard, and its second run must find the kernel in the cache.
    """
    (script := tmp_path / "script.py").write_text(
        "import json, sys, ssaref\n"
        "from ssaref.fast.kernel.event_loop import advance\n"
        "result = ssaref.ensemble(ssaref.loads(sys.argv[1]), 20, points=5, runs=19, seed=1)\n"
        "print(json.dumps([result.values.tolist(), len(advance.stats.cache_hits)]))\n"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    for cache_hits, definition in enumerate((models.TOGGLE, models.ring(130))):
        line = [sys.executable, script, model_text(*definition)]
        printed = subprocess.check_output(line, env=environment)
        here = ssaref.ensemble(build(*definition), 20, points=5, runs=19, seed=1)
        assert json.loads(printed) == [here.values.tolist(), cache_hits]


def test_compiling_needs_no_folder_for_a_cache():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # With no file, Numba finds no folder.
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(scope["double"], cache=True)
    assert jit.cached(scope["double"])(21) == 42


@pytest.fixture(scope="module")
def cluster():
    require(find_spec("distributed"), "Dask is not installed")
    from distributed import Client, LocalCluster

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        LocalCluster(dashboard_address="127.0.0.1:0", **settings) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_writes_the_same_file(cluster, tmp_path):
    """[ENS-3]"""
    line = "ensemble example:infection --horizon 5 --points 6 --runs 500 --seed 3 --out"
    there = command(*line.split(), tmp_path / "a.csv", "--scheduler", cluster.scheduler.address)
    here = command(*line.split(), tmp_path / "b.csv")
    assert (there.returncode, there.stdout) == (0, here.stdout), there.stderr
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_a_cluster_gives_the_same_error(cluster):
    """[ENS-3]"""
    model, messages = build({"X": 0, "Y": 0}, ("-> X", "6.5 - X"), ("-> Y", 3)), set()
    for scheduler in (None, cluster.scheduler.address):
        with pytest.raises(ssaref.IllPosedError) as caught:
            ssaref.ensemble(model, 1, points=2, runs=900, seed=1, scheduler=scheduler)
        messages.add(str(caught.value))
    assert len(messages) == 1


def busy_workers(cluster):
    return cluster.run(lambda dask_worker: len(dask_worker.active_threads))


def test_a_cluster_drops_an_endless_run_that_is_not_wanted(cluster):
    def interrupt(*_):
        if all(busy_workers(cluster).values()):
            raise KeyboardInterrupt

    address = cluster.scheduler.address
    job = workers.make_job(build(*EXPLOSIVE), 100, 2, 400, 1, None, None, address)
    with pytest.raises(KeyboardInterrupt):
        list(workers.blocks(job, len, interrupt))
    wait_until(lambda: not any(busy_workers(cluster).values()))


def test_a_cluster_that_loses_a_worker_gives_the_same_runs(cluster, tmp_path):
    """The worker that first finishes a middle block dies before handing it over. [ENS-3]"""
    model, death = build(*models.BIRTH_DEATH), tmp_path / "death"

    def finish(block):
        if block.first_run <= 500 < block.first_run + len(block) and not death.exists():
            death.write_text(str(os.getpid()))
            os._exit(1)
        return block.counts

    job = workers.make_job(model, 100, 5, 1000, 1, None, None, cluster.scheduler.address)
    counts = np.concatenate(list(workers.blocks(job, finish, ignore)))
    assert int(death.read_text()) != os.getpid()
    assert np.array_equal(counts, ssaref.ensemble(model, 100, points=5, runs=1000, seed=1))


def test_a_scheduler_that_is_not_there_is_an_error(monkeypatch):
    require(find_spec("distributed"), "Dask is not installed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held:  # Ours, and not listening.
        held.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*held.getsockname())
        with pytest.raises(ssaref.InputError, match="cannot be reached"):
            ssaref.ensemble(build(*models.SIR), 1, points=2, runs=1, seed=1, scheduler=address)
