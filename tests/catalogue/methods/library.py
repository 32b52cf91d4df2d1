"""Compiling the C++ methods, once for all faults, and calling them."""

import ctypes
import hashlib
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from tests.catalogue import formulas
from tests.catalogue.methods.faults import FAULTS, METHODS

_FOLDER = Path(__file__).parent
_FAULT_NUMBERS = {name: number for number, name in enumerate([None, *(f.name for f in FAULTS)])}
_OPERATIONS = "MULTIPLY", "ADD", "SUBTRACT", "DIVIDE", "CHOOSE", "POWER", "LEAST", "MOST"
_INTEGERS = (
    *("method", "fault", "second_fault", "seed", "runs", "budget", "most_work", "species"),
    *("channels", "register_count", "change_count", "read_count", "time_count"),
)
_ARRAYS = (
    *("registers", "code", "starts", "results", "changes", "reads", "times"),
    *("samples", "lengths", "statuses"),
)


class _Request(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in _INTEGERS),
        ("horizon", ctypes.c_double),
        *((name, ctypes.c_void_p) for name in _ARRAYS),
    )


class _Reply(ctypes.Structure):
    _fields_ = (
        ("log", ctypes.POINTER(ctypes.c_double)),
        ("error", ctypes.c_char_p),
        ("is_declined", ctypes.c_int64),
    )


@cache
def load():
    """The entry point. The library is kept on disk until a source file or a fault changes."""
    names = ",".join(fault.name.upper().replace("-", "_") for fault in FAULTS)
    codes = ",".join(f"{name}={getattr(formulas, name)}" for name in _OPERATIONS)
    command = ["g++", "-std=c++17", "-O2", "-ffp-contract=off", "-shared", "-fPIC"]
    command += ["-fno-semantic-interposition", f"-DFAULT_NAMES={names}"]
    command += [f"-DOPERATION_CODES={codes}"]
    sources = [path.read_bytes() for path in sorted(_FOLDER.glob("*.[ch]pp"))]
    digest = hashlib.sha256(repr((command, sources)).encode()).hexdigest()[:16]
    path = _FOLDER / "__pycache__" / f"methods-{digest}.so"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")  # Other processes may be compiling too.
        subprocess.run([*command, _FOLDER / "driver.cpp", "-o", draft], check=True)
        draft.replace(path)
    answer = ctypes.CDLL(str(path)).answer
    answer.argtypes, answer.restype = [ctypes.POINTER(_Request)], _Reply
    return answer


def run(method, fault, second_fault, tables, times, runs, **numbers):
    """Samples if there are times. If not, the log of events and each run's length and status."""
    program, width = tables.program, tables.species
    arrays = program._asdict() | {
        "changes": tables.changes,
        "reads": tables.reads,
        "times": np.array(times, float),
        "samples": np.zeros((runs, len(times), width), np.int64),
        "lengths": np.zeros(runs, np.int64),
        "statuses": np.zeros(runs, np.int64),
    }
    request = _Request(
        method=METHODS.index(method),
        fault=_FAULT_NUMBERS[fault],
        second_fault=_FAULT_NUMBERS[second_fault],
        runs=runs,
        species=width,
        channels=len(program.results),
        register_count=len(program.registers),
        change_count=len(tables.changes),
        read_count=len(tables.reads),
        time_count=len(times),
        **numbers,
        **{name: arrays[name].ctypes.data for name in _ARRAYS},
    )
    reply = load()(request)
    if reply.error:
        raise (NotImplementedError if reply.is_declined else RuntimeError)(reply.error.decode())
    if len(times):
        return arrays["samples"]
    shape = int(arrays["lengths"].sum()), width + 2
    log = np.ctypeslib.as_array(reply.log, shape).copy() if shape[0] else np.empty(shape)
    return log, arrays["lengths"], arrays["statuses"]
