"""A pytest plugin that makes each case of the conformance suite a test.

Every pytest run loads this file, so the kit itself is imported only once it is used.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ssaref.core.errors import SsarefError

if TYPE_CHECKING:
    from ssaref.conformance.attempts import Attempt
    from ssaref.conformance.cases.case import Case
    from ssaref.conformance.check import Check
    from ssaref.conformance.results import Finding
    from ssaref.conformance.transport.launching import SimulatorSource


@dataclass(frozen=True)
class ConformanceTests:
    simulator: SimulatorSource | None
    options: dict[str, Any]


def conformance_tests(simulator: SimulatorSource | None = None, **options: Any) -> ConformanceTests:
    """Assign this to a name in a test file. The arguments are those of `ssaref.check`."""
    return ConformanceTests(simulator, options)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ssaref")
    efforts = ("quick", "standard", "deep")
    group.addoption("--ssaref-effort", choices=efforts, help="the effort of conformance tests")
    group.addoption("--ssaref-seed", type=int, help="the seed of conformance tests")
    group.addoption("--ssaref-baseline", help="an earlier result, whose findings are expected")


def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> CaseCollector | None:
    if isinstance(obj, ConformanceTests):
        return CaseCollector.from_parent(collector, name=name, tests=obj)
    return None


class CaseCollector(pytest.Collector):
    """Collects the cases of one simulator, whose process serves them all."""

    check: Check

    def __init__(self, *, tests: ConformanceTests, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.tests = tests

    def collect(self) -> Iterator[CaseTest]:
        from ssaref.conformance.check import Check
        from ssaref.conformance.check_options import Options
        from ssaref.conformance.transport.templates import simulator_and_options

        names = ("effort", "seed", "baseline")
        flags = {name: self.config.getoption(f"ssaref_{name}") for name in names}
        given = {name: value for name, value in flags.items() if value is not None}
        try:
            simulator, options = simulator_and_options(self.tests.simulator, self.tests.options)
            self.check = Check(simulator, Options(**options | given))
            self.config.add_cleanup(self.check.cleanup.close)
            try:
                self.check.plan()
            finally:
                self.teardown()  # Stop the process for now, in case none of its tests is selected.
        except SsarefError as error:
            raise self.CollectError(str(error)) from None
        if self.check.problems:
            raise self.CollectError("; ".join(self.check.problems))
        for case in self.check.cases:
            yield CaseTest.from_parent(self, name=case.id, check=self.check, case=case)

    def teardown(self) -> None:
        self.check.client.stop(politely=True)


class CaseTest(pytest.Item):
    def __init__(self, *, check: Check, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.check, self.case = check, case

    def runtest(self) -> None:
        from ssaref.report.text import printable
        from ssaref.report.verdict_text import finding_text

        attempt, verdict, problems = self.check.decide_case(self.case)
        findings = self._findings([attempt])
        is_new = self.check.baseline and not all(finding.is_known for finding in findings)
        if is_new and (known := self._known_attempts()):
            # Alone, a case may be diagnosed otherwise than beside those that show a known fault.
            findings = self._findings([*known, attempt])
            is_new = not all(finding.is_known for finding in findings)
        text = printable("\n\n".join([*map(finding_text, findings), *problems]))
        if verdict == "fails" and self.check.baseline and findings and not is_new:
            pytest.xfail(printable(f"known: {'; '.join(each.title for each in findings)}"))
        if verdict != "conforms" or is_new:
            pytest.fail(text, pytrace=False)
        if attempt.declined is not None:
            pytest.skip(printable(f"unsupported: {attempt.declined}"))
        if text:
            self.warn(UserWarning(text))

    def _findings(self, attempts: list[Attempt]) -> list[Finding]:
        """Those of this case, marked as known or not if there is a baseline."""
        findings = self.check.findings(attempts)
        if findings and (comparison := self.check.comparison()):
            findings, _ = comparison.marked(findings)
        return [finding for finding in findings if self.case.id in finding.cases]

    def _known_attempts(self) -> list[Attempt]:
        """The other cases on which the baseline shows its findings, run if need be."""
        assert self.check.baseline
        names = {finding.case for finding in self.check.baseline.report.findings} - {self.case.id}
        return [self.check.decide_case(case)[0] for case in self.check.cases if case.id in names]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.case.id}: {self.case.title}"
