"""Helpers that tests of several parts share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ssaref

ROOT = Path(__file__).parent.parent
DSMTS = Path(os.environ.get("SSAREF_DSMTS", ROOT.parent / "shared" / "dsmts"))
needs_dsmts = pytest.mark.skipif(
    not DSMTS.is_dir(),
    reason="set SSAREF_DSMTS to the cases/stochastic folder of sbmlteam/sbml-test-suite",
)


def require(available, reason):
    """Skip a test that lacks an optional tool, unless this run must test everything."""
    if not available:
        (pytest.fail if os.environ.get("SSAREF_REQUIRE_ALL") == "1" else pytest.skip)(reason)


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
