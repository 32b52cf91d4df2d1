"""Helpers that tests of several parts share."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

import ssaref

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("SSAREF_SHARED", ROOT.parent / "shared"))
DSMTS = Path(os.environ.get("SSAREF_DSMTS", SHARED / "dsmts"))
_DSMTS_NUMBERS = "1 2 3 4 5 7 8 9 11 12 14 16 19 20 21 23 24 26 28 30 33 34 36 37 39"
# These must be there. Any others are tested too.
DSMTS_CASES = sorted(
    {number.zfill(5) for number in _DSMTS_NUMBERS.split()}
    | {folder.name for folder in DSMTS.glob("000[0-3][0-9]")}
)
# Each set of outside data: where it is, and the files that it must hold if it is a folder.
OUTSIDE = {
    "dsmts": (
        DSMTS,
        [
            f"{case}/{case}-{ending}"
            for case in DSMTS_CASES
            for ending in ("results.csv", "sbml-l2v4.xml", "sbml-l3v2.xml")
        ],
    ),
    "networks": (
        SHARED / "networks",
        ["BCR.net", "egfr_net.net", "multistate.net", "multistate.xml"],
    ),
    "wrong": (SHARED / "wrong", ["repressilator.xml"]),
    "biomodels.tar.xz": (SHARED / "biomodels.tar.xz", []),
    "sbml-events.tar.xz": (SHARED / "sbml-events.tar.xz", []),
}


def outside(name):
    """The path of a set of outside data. Call it inside a test or a fixture.

    The test skips only on a machine that offers no outside data. Otherwise a missing or empty file
    fails it. Never list a test's parameters from the disk alone: an empty list skips in silence.
    """
    path, parts = OUTSIDE[name]
    variables = ["SSAREF_SHARED", *(["SSAREF_DSMTS"] if name == "dsmts" else [])]
    if not SHARED.exists() and os.environ.keys().isdisjoint(variables):
        pytest.skip(f"needs the outside data {name}: set {variables[-1]}")
    for file in [path / part for part in parts] or [path]:
        if not file.is_file() or not file.stat().st_size:
            pytest.fail(f"the outside data is incomplete: {file} is missing or empty")
    return path


def require(available, reason):
    """Skip a test that lacks an optional tool, unless this run must test everything."""
    if not available:
        (pytest.fail if os.environ.get("SSAREF_REQUIRE_ALL") == "1" else pytest.skip)(reason)


def thorough_if(is_slow, value):
    """A test's parameter, which is left to CI if it is slow."""
    return pytest.param(value, marks=[pytest.mark.thorough] if is_slow else [])


def command(*arguments, **options):
    """Run the command line in a process of its own."""
    line = [sys.executable, "-m", "ssaref", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False, **options)


def model_text(species, *channels, bounds=None):
    """TOML for a model. A channel is (reaction, propensity text) or (reaction, constant)."""
    lines = ["[species]", *(f"{name} = {count}" for name, count in species.items())]
    lines += ["[bounds]", *(f"{name} = {pair}" for name, pair in (bounds or {}).items())]
    for reaction, rate in channels:
        key = "propensity" if isinstance(rate, str) else "constant"
        lines += ["[[channels]]", f'reaction = "{reaction}"', f'{key} = "{rate}"']
    return "\n".join(lines) + "\n"


def build(species, *channels, bounds=None):
    """A model from the arguments of `model_text`."""
    return ssaref.loads(model_text(species, *channels, bounds=bounds))


def text_of(*interventions, channels=(), species=None, bounds=None, **parameters):
    """TOML for a model with interventions. Each is a text whose keys are separated by "; "."""
    counts = {"X": 0} if species is None else species
    lines = [model_text(counts, *channels, bounds=bounds), "[parameters]"]
    lines += [f'{name} = "{value}"' for name, value in parameters.items()]
    lines += [f"[[interventions]]\n{entry.replace('; ', chr(10))}" for entry in interventions]
    return "\n".join(lines)


def model_of(*interventions, **options):
    return ssaref.loads(text_of(*interventions, **options))


def no_shrinking():
    """For tests that need only the verdict, which shrinking cannot change."""
    return patch("ssaref.conformance.scheduling.Schedule.explaining_seconds", return_value=0)
