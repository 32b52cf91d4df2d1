"""Mutation testing of the two procedures: `python -m tests.mutation`, with mutmut installed.

It works on a copy, and fails on any mutant that the tests miss.
"""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import ROOT

SETTINGS = """
[tool.mutmut]
source_paths = ["ssaref"]
only_mutate = ["ssaref/core/direct.py", "ssaref/core/sequential.py"]
pytest_add_cli_args_test_selection = [
    "tests/engine/test_direct.py", "tests/engine/test_sequential.py"
]
"""
# A timeout is a mutant that never stops.
CAUGHT = ("killed", "timeout")


def mutmut(folder, *arguments):
    line = [sys.executable, "-m", "mutmut", *arguments]
    result = subprocess.run(line, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        sys.exit(result.stdout[-3000:] + result.stderr[-3000:])
    return result.stdout


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "reference" / "ssaref", folder / "ssaref")
        shutil.copytree(ROOT / "tests", folder / "tests")
        (folder / "pyproject.toml").write_text(SETTINGS)
        mutmut(folder, "run", "--max-children", "1")
        lines = mutmut(folder, "results", "--all", "true").strip().splitlines()
        results = dict(line.strip().split(": ") for line in lines)
        survivors = [mutant for mutant, result in results.items() if result not in CAUGHT]
        for mutant in survivors:
            print(mutmut(folder, "show", mutant))
    tally = Counter(results.values())
    print(f"{len(results)} mutants:", ", ".join(f"{n} {result}" for result, n in tally.items()))
    sys.exit(1 if survivors or not results else 0)


if __name__ == "__main__":
    main()
