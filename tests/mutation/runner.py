"""Running tests on a mutant, in a forked process that already has the libraries loaded.

This process never imports the code under test, so each child imports it afresh, mutant and all.
"""

import gc
import os
import pickle
import resource
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from importlib import import_module
from importlib.machinery import SourceFileLoader
from tempfile import TemporaryFile

import hypothesis
import pytest

MAX_MEMORY = 4 * 2**30
SLOW_TEST = 0.05  # seconds


class Runner:
    """Some test files, with the source lines that each test covers and the time that it takes."""

    def __init__(self, sources, test_files, patience):
        """A test fails if it takes 5 times its usual CPU time, plus `patience` seconds."""
        self.patience, self.killers = patience, []
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        sys.dont_write_bytecode = False  # Or every child would compile the whole package.
        hypothesis.settings.register_profile("no shrinking", phases=["explicit", "generate"])
        hypothesis.settings.load_profile("no shrinking")
        _, survey = _in_child(lambda report: _survey(sources, test_files, report))
        if survey is None:
            sys.exit(f"pytest {' '.join(test_files)} fails without a mutant")
        self.seconds, self.covering, libraries = survey
        for library in libraries:
            with suppress(ImportError):
                import_module(library)
        gc.freeze()
        if (failure := self._run(None, None, self.seconds))[0]:
            sys.exit(f"{failure[1]} fails or runs out of time without a mutant")

    def outcome(self, path, mutant):
        """How a mutant was caught, or None. Recent killers run first, and then the fastest."""
        tests = set().union(*(self.covering.get((str(path), line), ()) for line in mutant.lines))
        if not tests or None in tests:  # It runs on import, so any test may depend on it.
            tests = self.seconds
        recent = [test for test in dict.fromkeys(self.killers[:-9:-1]) if test in tests]
        others = sorted({*tests} - {*recent}, key=self.seconds.get)
        outcome, last_test = self._run(path, mutant.code, recent + others)
        if outcome == "killed" and last_test:
            self.killers.append(last_test)
        return outcome

    def _run(self, path, code, tests):
        batches = defaultdict(list)  # A file at a time, since importing one takes a while.
        for test in tests:
            batches[test.partition("::")[0], self.seconds[test] > SLOW_TEST].append(test)

        def work(report):
            original = SourceFileLoader.get_code
            SourceFileLoader.get_code = lambda loader, name: (
                code if loader.path == str(path) else original(loader, name)
            )
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
            for (file, _), batch in sorted(batches.items(), key=lambda entry: entry[0][1]):
                signal.setitimer(signal.ITIMER_PROF, 2 * self.patience)
                limits = {test: 5 * self.seconds[test] + self.patience for test in batch}
                if _pytest([file], _Selection(limits, report)):
                    return 1
            return 0

        status, last_test = _in_child(work)
        return {0: None, -signal.SIGPROF: "timed out"}.get(status, "killed"), last_test


class _Selection:
    """A pytest plugin that runs the given tests in order, each within its limit of CPU time."""

    def __init__(self, limits, report):
        self.limits, self.report = limits, report

    def pytest_collection_modifyitems(self, items):
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test] for test in self.limits]

    def pytest_runtest_logstart(self, nodeid):
        self.report(nodeid)
        signal.setitimer(signal.ITIMER_PROF, self.limits[nodeid])

    def pytest_runtest_makereport(self, call):
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)  # Describing the failure would take longer than finding it.


class _Coverage:
    """A pytest plugin that notes each test's time and lines. While importing, the test is None."""

    def __init__(self, sources):
        self.sources, self.test = {str(path) for path in sources}, None
        self.seconds, self.covering = {}, defaultdict(set)

    def trace(self, frame, event, _):
        code = frame.f_code
        if code.co_filename not in self.sources:
            return None
        if event == "line":
            is_function = code.co_flags & 1
            self.covering[code.co_filename, frame.f_lineno].add(self.test if is_function else None)
        return self.trace

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.test, start = item.nodeid, time.process_time()
        sys.settrace(self.trace)  # A test that overflows the stack switches tracing off.
        result = yield
        self.seconds[self.test] = time.process_time() - start
        return result


def _survey(sources, test_files, report):
    coverage = _Coverage(sources)
    sys.settrace(coverage.trace)
    if _pytest(test_files, coverage) == 0:
        libraries = [name for name in sys.modules if not name.startswith(("ssaref", "tests"))]
        report((coverage.seconds, coverage.covering, libraries))
    return 0


def _pytest(files, plugin):
    options = ["-x", "--assert=plain", "--tb=no", "-p", "no:cacheprovider", "-o", "addopts="]
    return pytest.main([*files, *options], [plugin])


def _in_child(work):
    """Run `work(report)` silently. Gives its exit status, and the last value that it reported."""
    sys.stdout.flush()
    with TemporaryFile(buffering=0) as file:

        def report(value):
            os.pwrite(file.fileno(), pickle.dumps(value), 0)

        report(None)
        if not (child := os.fork()):
            status = 1
            try:
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                status = work(report)
            finally:
                os._exit(status)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), pickle.loads(file.read())
