"""A full disk, too little memory, a signal or a bad cache: a clear ending, and nothing lost."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import grimp
import pytest

import ssaref
from ssaref.cli import COMMANDS
from ssaref.cli.failures import guarded
from ssaref.fast.kernel.jit import SOURCES
from tests.support import build, command, require

PROGRAM = [sys.executable, "-m", "ssaref"]
GRID = "example:infection --horizon 1 --points 2"
PRINTING = {
    "check": "--effort quick --case replay/v001* ssaref",
    "audit": "example:infection --samples runs.csv",
    "vectors": "example:infection",
    "starter": "cpp",
    "report": "--help",
    "run": "example:infection --horizon 1 --seed 1",
    "ensemble": f"{GRID} --runs 2 --seed 1",
    "law": GRID,
    "inspect": "example:infection",
    "spec": "",
    "examples": "",
}


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@pytest.mark.parametrize("name", [*COMMANDS, "--version"])
def test_standard_output_on_a_full_disk(name, tmp_path):
    require(os.path.exists("/dev/full"), "there is no /dev/full")
    (tmp_path / "runs.csv").write_text("run,time,S,I,R\n0,0,4,1,0\n0,1,4,0,1\n")
    with open("/dev/full", "w") as full:
        line = [*PROGRAM, name, *PRINTING.get(name, "--help").split()]
        result = subprocess.run(line, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    message = "error: standard output cannot be written: No space left on device\n"
    assert (result.returncode, result.stderr) == (2, message)


def test_standard_error_on_a_full_disk_keeps_the_status():
    require(os.path.exists("/dev/full"), "there is no /dev/full")
    with open("/dev/full", "w") as full:
        assert subprocess.run([*PROGRAM, "examples", "none"], stderr=full).returncode == 2


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 2, "not enough memory"),
        (RuntimeError("can't start new thread"), 2, "not enough memory"),
        (OSError(5, "Input/output error", "a.csv"), 2, "error: a.csv: Input/output error"),
        (KeyError(), 70, "a bug in ssaref"),
    ],
)
def test_only_a_bug_is_called_one(capsys, error, status, words):
    with pytest.raises(SystemExit) as ending, guarded():
        raise error
    assert (ending.value.code, words in capsys.readouterr().err) == (status, True)


def stopped_run(folder, number):
    """The messages of an endless run that gets a signal once it is writing to old.csv."""
    (folder / "old.csv").write_text("precious")
    line = "run example:immigration-death --horizon 1e9 --seed 1 --out old.csv"
    process = subprocess.Popen(
        [*PROGRAM, *line.split()],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    while not any(path.stat().st_size for path in folder.glob(".*")):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(number)
    messages = process.communicate()[1]
    assert (process.returncode, (folder / "old.csv").read_text()) == (130, "precious")
    return messages


def test_ctrl_c_keeps_both_the_old_file_and_the_path_so_far(tmp_path):
    """[EXACT-6]"""
    (tmp_path / "old.interrupted.csv").write_text("earlier")
    assert "old.interrupted-2.csv" in stopped_run(tmp_path, signal.SIGINT)
    assert (tmp_path / "old.interrupted-2.csv").read_text().endswith(",interrupted\n")
    assert (tmp_path / "old.interrupted.csv").read_text() == "earlier"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_other_signals_leave_no_file(tmp_path, number):
    assert "old.csv was not written" in stopped_run(tmp_path, number)
    assert os.listdir(tmp_path) == ["old.csv"]


def test_vectors_that_do_not_fit_change_nothing(tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    ssaref.vectors("example:dimerisation", tmp_path / "old")
    before, small = contents(), limited(resource.RLIMIT_FSIZE, 2000)
    for folder in ("old", "new/deeper"):
        result = command(
            "vectors", "example:infection", "--out", tmp_path / folder, preexec_fn=small
        )
        assert (result.returncode, "cannot be written" in result.stderr) == (2, True)
        assert contents() == before


def test_a_path_in_memory_has_a_limit_that_a_budget_replaces(monkeypatch):
    """[EXACT-5]"""
    monkeypatch.setattr("ssaref.simulation.MAX_HELD_EVENTS", 50)
    assert len(ssaref.simulate(build({"X": 50}, ("X ->", 1)), 99, seed=1).events) == 50
    with pytest.raises(ssaref.LimitError, match="limit of 50 events in memory"):
        ssaref.simulate("example:explosion", 500, seed=1)
    assert len(ssaref.simulate("example:explosion", 500, seed=1, budget=60).events) == 60


def test_a_streamed_path_has_a_limit_too(monkeypatch):
    """[EXACT-5]"""
    monkeypatch.setattr("ssaref.core.exact.times.MAX_PATH_GIGABYTES", 1e-5)
    with pytest.raises(ssaref.LimitError, match="exact waits pass the limit"):
        list(ssaref.trace("example:explosion", 500, seed=1))


SMALL_KERNEL = """
from ssaref.fast.kernel.jit import cached, inlined_early
from ssaref.fast.kernel.packs import everywhere, last_lane

@inlined_early
def twice(x):
    return everywhere(x) * 2.0

@cached
def kernel(x):
    return last_lane(twice(x))

print(kernel(1.5), len(kernel.stats.cache_hits))
"""


def test_compiled_code_needs_no_sound_cache_and_ignores_numbas_off_switch(tmp_path):
    def run(**options):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
        line = [sys.executable, tmp_path / "kernel.py"]
        return subprocess.check_output(line, env=variables, text=True, **options)

    (tmp_path / "kernel.py").write_text(SMALL_KERNEL)
    assert run(preexec_fn=limited(resource.RLIMIT_FSIZE, 0)) == "3.0 0\n"
    assert run() == "3.0 0\n"
    for pattern in ("*.nbc", "*.nbi"):
        [file] = tmp_path.rglob(pattern)
        os.truncate(file, file.stat().st_size // 2)
        assert run() == "3.0 0\n"
    assert run() == "3.0 1\n"


def test_the_cache_is_named_after_all_that_compiled_code_imports():
    package, graph = Path(ssaref.__file__).parent, grimp.build_graph("ssaref", cache_dir=None)
    watched = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        for pattern in SOURCES
        for path in package.glob(pattern)
    }
    compiled = graph.find_modules_that_directly_import("ssaref.fast.kernel.jit")
    imported = set().union(*map(graph.find_upstream_modules, compiled))
    assert "ssaref.core.draws" in imported
    assert imported <= watched
