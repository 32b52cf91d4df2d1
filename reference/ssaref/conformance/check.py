"""`ssaref.check`: the pipeline from a simulator to a report.

Its stages are plan (cases/), ask (asking.py), judge (judges/), verdict (verdict.py) and explain
(explain/). Each hands plain data to the next.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, Self

from ssaref.adapters.template.command import Template
from ssaref.arguments import positive_number
from ssaref.conformance.asking import merged_warnings
from ssaref.conformance.attempts import Attempt, attempt_in_any_form, attempt_pool
from ssaref.conformance.cases import planning
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.own_model import choose_horizons
from ssaref.conformance.check_options import Options, repeat_command
from ssaref.conformance.containment import confirm_failure, reason_to_end
from ssaref.conformance.explain.findings import explain
from ssaref.conformance.explain.scripts import confirming_script
from ssaref.conformance.explain.shrinking import shrunk
from ssaref.conformance.explain.untested import untested
from ssaref.conformance.judges.alpha import case_share, whole_run
from ssaref.conformance.results import Finding, Report, Simulator, Verdict, current_versions
from ssaref.conformance.sensitivity import rules_out
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.conformance.transport.launching import SimulatorSource, as_launcher
from ssaref.conformance.transport.templates import bad_template, simulator_and_options
from ssaref.conformance.verdict import decide, is_tested, nothing_tested
from ssaref.formats.models.loading import as_model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import HelloReply

# For the progress bar: the fixed cost of a case, as a number of events.
_EVENTS_PER_CASE = 20_000


def check(simulator: SimulatorSource | None = None, **options: Any) -> Report:
    """Run the conformance suite on a simulator.

    `simulator` is a built-in adapter's name, a command as a list, or a Python function. The options
    are model, horizon, seed, alpha, effort, strict, timeout and cases, as on the command line. In
    place of a simulator, `template` gives an ordinary program, with table, columns, decline_status.
    """
    chosen, options = simulator_and_options(simulator, options)
    with Check(chosen, Options(**options)) as checking:
        checking.run_all()
        return checking.report()


class Check:
    """A check in progress. Use it in a `with` block, which stops the simulator."""

    def __init__(self, simulator: SimulatorSource | Template, options: Options) -> None:
        self.options, self.alpha = options, whole_run(options.alpha)
        self.model = None if options.model is None else as_model(options.model)
        horizon = None if options.horizon is None else positive_number("horizon", options.horizon)
        if self.model:
            model_message(self.model)  # Refuses a model that the protocol cannot carry.
        self.horizons = choose_horizons(self.model, horizon) if self.model else {}
        self.cleanup = ExitStack()
        self.launcher = as_launcher(simulator, self.cleanup)
        self.client = Client(self.launcher.launch, options.timeout and float(options.timeout))
        self.hello = HelloReply(modes=[], name=self.launcher.name)
        self.planned: list[Case] = []
        self.cases: list[Case] = []  # the planned cases that the user selected
        self.attempts: dict[str, Attempt] = {}
        self.problems: list[str] = []  # Once there is one, no more cases are run.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self.cleanup:
            self.client.stop(politely=error_type is None)

    def plan(self) -> None:
        """Ask the simulator which modes it offers, and choose the cases for them."""
        try:
            self.hello = self.client.hello()
        except BrokenError as error:
            if self.launcher.is_template:
                raise bad_template(error) from None
            self.problems.append(f"the simulator did not answer hello: {error}")
            return
        if self.model:
            cases = planning.model_cases(self.hello, self.options.effort, self.model, self.horizons)
        else:
            cases = planning.suite_cases(self.hello, self.options.effort)
        self.planned = planning.with_seeds(cases, planning.seed_stream(self.options.seed))
        if not self.planned:
            self.problems.append("the simulator offers none of samples, events and replay")
        self.cases = planning.select(self.planned, self.options.patterns)

    def attempt(self, case: Case) -> Attempt:
        """Ask and judge a case, once. A pooled case first runs the cases that it adds up."""
        pooled = [] if case.task else [c for c in self.cases if c.mode == case.mode and c.task]
        members = list(map(self.attempt, pooled))
        if case.id not in self.attempts and not self.problems:
            self.attempts[case.id] = self._run(case, members)
            self.problems += reason_to_end(list(self.attempts.values()))
        return self._attempt_so_far(case)

    def run_all(self, advance: Callable[[float, str], None] = lambda done, words: None) -> None:
        """Plan, attempt every selected case, and then see which crashes and hangs repeat."""
        self.plan()
        weights = [case.events + _EVENTS_PER_CASE for case in self.cases]
        for index, case in enumerate(self.cases):
            advance(sum(weights[:index]) / sum(weights), case.id)
            self.attempt(case)
        attempts = list(self.attempts.values())
        for case_id, attempt in self.attempts.items():
            self.attempts[case_id] = confirm_failure(self.client, attempt, attempts)

    def decide_case(self, case: Case) -> tuple[Attempt, Verdict, list[str]]:
        """The verdict on a single case, with its problems, whichever others have been run.

        If the case tested nothing, others are run until one does. That one is the control for a
        crash, and shows that the simulator does not decline everything.
        """
        attempt, others = self.attempt(case), []
        for other in () if is_tested(attempt) else self.cases:
            others.append(self.attempt(other))
            if is_tested(others[-1]):
                break
        attempt = confirm_failure(self.client, attempt, others)
        problems = nothing_tested([attempt, *others]) if case.id in self.attempts else self.problems
        return attempt, *decide([attempt], problems, self.options.strict)

    def report(self, status: Literal["complete", "interrupted"] = "complete") -> Report:
        """Decide the verdict on the attempts so far, and only then explain them."""
        options, attempts = self.options, list(map(self._attempt_so_far, self.cases))
        problems = self.problems + ["the run was interrupted"] * (status == "interrupted")
        verdict, problems = decide(attempts, problems or nothing_tested(attempts), options.strict)
        results = [attempt.result() for attempt in attempts]
        for first in results[:1]:  # A report keeps warnings by case, and hello is no case.
            first.warnings = merged_warnings(self.hello.warnings, first.warnings)
        return Report(
            verdict=verdict,
            status=status,
            findings=self.findings(attempts, may_ask=status == "complete"),
            simulator=Simulator(
                self.hello.name, self.hello.version, self.hello.modes, self.hello.options
            ),
            versions=current_versions(),
            seed=options.seed,
            alpha=options.alpha,
            effort=options.effort,
            strict=options.strict,
            command=repeat_command(self.launcher, options, options.patterns),
            cases=results,
            rules_out=rules_out(attempts, self.model, self.alpha) if verdict == "conforms" else [],
            not_tested=untested(self.hello, results, self.model, options.patterns),
            problems=problems,
        )

    def findings(self, attempts: Sequence[Attempt], may_ask: bool = True) -> list[Finding]:
        """Explain attempts. With `may_ask`, try smaller cases and ask the simulator for scripts."""
        command = partial(repeat_command, self.launcher, self.options)
        if may_ask:
            attempts = [shrunk(attempt, self._run) for attempt in attempts]
        if may_ask and self.hello.scripts:
            return explain(attempts, command, partial(confirming_script, self.client))
        return explain(attempts, command)

    def _run(self, case: Case, members: Sequence[Attempt] = ()) -> Attempt:
        share = case_share(self.alpha, self.planned, case)
        if case.task is None:
            return attempt_pool(case, members, share)
        return attempt_in_any_form(self.client, case, share)

    def _attempt_so_far(self, case: Case) -> Attempt:
        return self.attempts.get(case.id) or Attempt(case, declined="")
