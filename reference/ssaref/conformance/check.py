"""`ssaref.check`: the pipeline from a simulator to a report.

Its stages are plan (cases/), ask (asking.py), judge (judges/), verdict (verdict.py) and explain
(explain/). Each hands plain data to the next.
"""

import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, Self

from ssaref.arguments import positive_number
from ssaref.conformance.attempts import Attempt, attempt_case, attempt_pool
from ssaref.conformance.cases import planning
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.own_model import choose_horizons
from ssaref.conformance.containment import confirmed, reason_to_end
from ssaref.conformance.explain.findings import explain
from ssaref.conformance.explain.scripts import confirming_script
from ssaref.conformance.explain.shrinking import shrunk
from ssaref.conformance.explain.untested import untested
from ssaref.conformance.judges.alpha import case_share, whole_run
from ssaref.conformance.options import Options, repeating
from ssaref.conformance.results import Finding, Report, Simulator, current_versions
from ssaref.conformance.sensitivity import rules_out
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.conformance.transport.launching import Subject, launcher
from ssaref.conformance.verdict import Decision, decide, is_tested, nothing_tested
from ssaref.formats.models.loading import as_model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import HelloReply

# For the progress bar, a case costs about as much as this many events before it has any.
_EVENTS_PER_CASE = 20_000


def check(simulator: Subject, **options: Any) -> Report:
    """Run the conformance suite on a simulator.

    `simulator` is a built-in adapter's name, a command as a list, or a Python function. The options
    are model, horizon, seed, alpha, effort, strict, timeout and cases, as on the command line.
    """
    with Check(simulator, Options(**options)) as checking:
        checking.run_all()
        return checking.report()


class Check:
    """A check in progress. Use it in a `with` block, which stops the simulator."""

    def __init__(self, subject: Subject, options: Options) -> None:
        self.options, self.alpha = options, whole_run(options.alpha)
        self.model = None if options.model is None else as_model(options.model)
        horizon = None if options.horizon is None else positive_number("horizon", options.horizon)
        if self.model:
            model_message(self.model)  # Refuses what the protocol cannot carry.
        self.horizons = choose_horizons(self.model, horizon) if self.model else {}
        self.cleanup = ExitStack()
        launch, self.subject = launcher(subject, self.cleanup)
        self.client = Client(launch, options.timeout and float(options.timeout))
        self.hello = HelloReply(modes=[], name=shlex.join(self.subject).removeprefix("-- "))
        self.planned: list[Case] = []
        self.cases: list[Case] = []  # those of the planned cases that the user selected
        self.attempts: dict[str, Attempt] = {}
        self.problems: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self.cleanup:
            self.client.stop(politely=error_type is None)

    def plan(self) -> None:
        """Greet the simulator, and choose the cases for what it offers."""
        try:
            self.hello = self.client.hello()
        except BrokenError as error:
            self.problems.append(f"the simulator did not answer hello: {error}")
            return
        if self.model:
            cases = planning.model_cases(self.hello, self.options.effort, self.model, self.horizons)
        else:
            cases = planning.suite_cases(self.hello, self.options.effort)
        seeds = planning.seed_stream(self.options.seed)
        self.planned = [planning.with_seeds(case, seeds) for case in cases]
        if not self.planned:
            self.problems.append("the simulator offers none of samples, events and replay")
        self.cases = planning.select(self.planned, self.options.patterns)

    def attempt(self, case: Case) -> Attempt:
        """Ask and judge a case, once. A pooled case first runs the cases that it adds up."""
        if case.id not in self.attempts and not self.problems:
            if case.task:
                self.attempts[case.id] = self._run(case)
            else:
                members = [self.attempt(c) for c in self.cases if c.mode == case.mode and c.task]
                self.attempts[case.id] = attempt_pool(
                    case, members, case_share(self.alpha, self.planned, case)
                )
            self.problems += filter(None, [reason_to_end(list(self.attempts.values()))])
        return self._attempt_so_far(case)

    def run_all(self, advance: Callable[[float, str], None] = lambda share, words: None) -> None:
        self.plan()
        weights = [case.events + _EVENTS_PER_CASE for case in self.cases]
        for index, case in enumerate(self.cases):
            advance(sum(weights[:index]) / sum(weights), case.id)
            self.attempt(case)
        for identifier, attempt in (attempts := dict(self.attempts)).items():
            self.attempts[identifier] = confirmed(self.client, attempt, list(attempts.values()))

    def decide_case(self, case: Case) -> tuple[Attempt, Decision]:
        """The verdict on one case alone, whichever others have been run.

        A case that tested nothing needs another that did: as a control, if it crashed, and to show
        that not everything is declined.
        """
        attempt, others = self.attempt(case), []
        for other in () if is_tested(attempt) else self.cases:
            others.append(self.attempt(other))
            if is_tested(others[-1]):
                break
        attempt = confirmed(self.client, attempt, others)
        problems = [] if case.id in self.attempts else self.problems
        problems = problems or nothing_tested([attempt, *others])
        return attempt, decide([attempt], problems, self.options.strict)

    def report(self, status: Literal["complete", "interrupted"] = "complete") -> Report:
        options, attempts = self.options, list(map(self._attempt_so_far, self.cases))
        problems = self.problems + ["the run was interrupted"] * (status == "interrupted")
        verdict, problems = decide(attempts, problems or nothing_tested(attempts), options.strict)
        results = [attempt.result() for attempt in attempts]
        return Report(
            verdict=verdict,
            status=status,
            findings=self.findings(attempts, may_ask=status == "complete"),
            simulator=Simulator(self.hello.name, self.hello.version, self.hello.modes),
            versions=current_versions(),
            seed=options.seed,
            alpha=options.alpha,
            effort=options.effort,
            strict=options.strict,
            command=repeating(self.subject, options, options.patterns),
            cases=results,
            rules_out=rules_out(attempts, self.model, self.alpha) if verdict == "conforms" else [],
            not_tested=untested(self.hello, results, self.model, options.patterns),
            problems=problems,
        )

    def findings(self, attempts: Sequence[Attempt], may_ask: bool = True) -> list[Finding]:
        """Explain attempts. With `may_ask`, ask the simulator for smaller cases and scripts."""
        command = partial(repeating, self.subject, self.options)
        if may_ask:
            attempts = [shrunk(attempt, self._run) for attempt in attempts]
        if may_ask and self.hello.scripts:
            return explain(attempts, command, partial(confirming_script, self.client))
        return explain(attempts, command)

    def _run(self, case: Case) -> Attempt:
        return attempt_case(self.client, case, case_share(self.alpha, self.planned, case))

    def _attempt_so_far(self, case: Case) -> Attempt:
        return self.attempts.get(case.id) or Attempt(case, declined="")
