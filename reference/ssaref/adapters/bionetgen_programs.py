"""Finding and calling the programs in the `bionetgen` package, which is never imported."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

FOLDERS = {"linux": "bng-linux", "darwin": "bng-mac", "win32": "bng-win"}


def bionetgen_file(name: str) -> Path:
    package = find_spec("bionetgen")
    assert package
    return Path(str(package.origin)).parent / FOLDERS[sys.platform] / name


def called(*words: object, folder: str, answers: str = "") -> str:
    """Run a program in a folder, and return what it printed."""
    command = list(map(str, words))
    done = subprocess.run(command, cwd=folder, input=answers, capture_output=True, text=True)
    if done.returncode:
        last_words = " ".join((done.stderr or done.stdout).split())[-300:]
        raise RuntimeError(f"{Path(command[0]).name} ended with {done.returncode}: {last_words}")
    return done.stdout


def taken_counts(table: Path) -> list[list[float]]:
    """The rows of a .cdat or .gdat file without their times. The file is removed."""
    lines = table.read_text().splitlines()[1:]
    table.unlink()
    return [[float(cell) for cell in line.split()[1:]] for line in lines]
