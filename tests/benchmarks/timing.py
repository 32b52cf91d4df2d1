"""Measuring CPU time and memory, for every benchmark."""

import subprocess
import sys
import time

# A process's peak memory starts at its parent's, so a small parent goes between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def timed(work, *arguments, clock=time.process_time):
    """The seconds that a call takes, and its result."""
    start = clock()
    result = work(*arguments)
    return clock() - start, result


def command_cost(*arguments, **options):
    """The CPU seconds and peak megabytes of one `ssaref` command, which must succeed."""
    line = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "ssaref", *map(str, arguments)]
    result = subprocess.run(line, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return tuple(map(float, result.stdout.split()))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
