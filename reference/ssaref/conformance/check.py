"""`ssaref.check`: the pipeline from a simulator to a report.

Its stages are plan (cases/), ask (asking.py), judge (judges/), verdict (verdict.py) and explain
(explain/). Each hands plain data to the next.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from math import inf
from typing import Any, Literal, Self

from ssaref.adapters.template.command import Template
from ssaref.arguments import positive_number
from ssaref.conformance.asking import merged_warnings
from ssaref.conformance.attempts import Attempt, attempt_in_any_form, attempt_pool
from ssaref.conformance.baseline import Comparison, as_baseline
from ssaref.conformance.cases import planning
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.own_model import choose_horizons
from ssaref.conformance.check_options import Options, repeat_command
from ssaref.conformance.containment import case_for_control, confirm_failure, reason_to_end
from ssaref.conformance.explain.findings import explain
from ssaref.conformance.explain.ranges import right_ranges
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.scripts import confirming_script
from ssaref.conformance.explain.untested import untested
from ssaref.conformance.judges.alpha import Share, case_share, open_ended_shares, whole_run
from ssaref.conformance.judges.states import require_species
from ssaref.conformance.pacing import may_start_slowly, with_affordable_runs
from ssaref.conformance.results import Finding, Report, Simulator, Verdict, current_versions
from ssaref.conformance.scheduling import Schedule, TimeLimit
from ssaref.conformance.sensitivity import rules_out
from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError, OutOfTimeError
from ssaref.conformance.transport.launching import SimulatorSource, as_launcher
from ssaref.conformance.transport.templates import bad_template, simulator_and_options
from ssaref.conformance.verdict import NOTHING_RULED_OUT, decide, is_tested, nothing_tested
from ssaref.formats.models.loading import as_model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import HelloReply


def check(simulator: SimulatorSource | None = None, **options: Any) -> Report:
    """Run the conformance suite on a simulator.

    `simulator` is a built-in adapter's name, a command as a list, or a Python function. The options
    are model, set, horizon, seed, alpha, effort, strict, timeout, time, cases, skip, baseline and
    interventions, as on the command line. In place of a simulator, `template` gives an ordinary
    program, with table, columns and decline_status.
    """
    chosen, options = simulator_and_options(simulator, options)
    with Check(chosen, Options(**options)) as checking:
        checking.run_all()
        return checking.report()


class Check:
    """A check in progress. Use it in a `with` block, which stops the simulator."""

    def __init__(self, simulator: SimulatorSource | Template, options: Options) -> None:
        self.start = time.monotonic()
        self.options, self.alpha = options, whole_run(options.alpha)
        self.baseline = None if options.baseline is None else as_baseline(options.baseline)
        self.model = None if options.model is None else as_model(options.model, options.set)
        horizon = None if options.horizon is None else positive_number("horizon", options.horizon)
        if self.model:
            require_species(self.model)
            model_message(self.model)  # Refuses a model that the protocol cannot carry.
        self.horizons = choose_horizons(self.model, horizon) if self.model else {}
        self.cleanup = ExitStack()
        self.launcher = as_launcher(simulator, self.cleanup)
        self.client = Client(self.launcher.launch, options.timeout and float(options.timeout))
        self.schedule = Schedule(self.client, options)
        self.hello = HelloReply(modes=[], name=self.launcher.name)
        self.planned: list[Case] = []
        self.cases: list[Case] = []  # the planned cases that the user selected
        self.has_extras = False  # whether any case may come from beyond the effort's networks
        self.attempts: dict[str, Attempt] = {}
        self.problems: list[str] = []  # Once there is one, no more cases are run.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self.cleanup:
            self.client.stop(politely=error_type is None)

    def plan(self) -> None:
        """Ask the simulator which modes it offers, and choose the cases for them."""
        options = self.options
        try:
            self.hello = self.client.hello()
        except (BrokenError, OutOfTimeError) as error:
            if self.launcher.is_template and isinstance(error, BrokenError):
                raise bad_template(error) from None
            self.problems.append(f"the simulator did not answer hello: {error}")
            return
        self.hello.interventions |= options.interventions
        if self.model:
            cases = planning.model_cases(self.hello, options.effort, self.model, self.horizons)
        else:
            cases = planning.suite_cases(self.hello, options.effort, options.seed)
        self.planned = planning.with_seeds(cases, planning.seed_stream(options.seed))
        if not self.planned:
            self.problems.append("the simulator offers none of samples, events and replay")
        # A case that an earlier run found with time to spare can be asked for by its name.
        numbers = sorted({planning.extra_number(name, options.effort) for name in options.patterns})
        self.cases = self.planned + [case for n in numbers for case in self._extra_cases(n)]
        self.has_extras = self.schedule.is_limited or len(self.cases) > len(self.planned)
        planning.require_matches(self.cases, [*options.patterns, *options.skipped])
        self.cases = list(filter(self._is_selected, self.cases))

    def attempt(self, case: Case) -> Attempt:
        """Ask and judge a case, once."""
        if case.id not in self.attempts and not self.problems:
            attempts = list(self.attempts.values())
            attempts.append(self.schedule.run(case, partial(self._run, case), attempts))
            self.attempts[case.id] = attempts[-1]
            if attempts[-1].failure:
                self.problems += reason_to_end(self.client, attempts)
                if other := case_for_control(attempts, self.cases):
                    self.attempt(other)
        return self._attempt_so_far(case)

    def run_all(self, advance: Callable[[float, str], None] = lambda done, words: None) -> None:
        """Plan, attempt every selected case, and then see which crashes and hangs repeat."""
        options = self.options
        if options.time or (self.launcher.starts_for_each_run and not options.patterns):
            self.schedule = TimeLimit(self.client, options, self.start)
        self.plan()
        if options.list:
            self.problems.append("the cases were only listed")
        failed = 0
        for case, done in () if self.problems else self.schedule.cases(self.cases, self._extras):
            advance(done, f"{case.id}; {len(self.attempts):,} done, {failed:,} failed")
            failed += self.attempt(case).went_wrong
            if self.problems:
                break
        self.confirm_failures()

    def confirm_failures(self) -> None:
        attempts = list(self.attempts.values())
        for case_id, attempt in self.attempts.items():
            self.attempts[case_id] = self.schedule.settled(attempt, attempts)

    def decide_case(self, case: Case) -> tuple[Attempt, Verdict, list[str]]:
        """The verdict on a single case, with its problems, whichever others have been run.

        If the case tested nothing, others are run until one does. That one is the control for a
        crash, and shows that the simulator does not decline everything.
        """
        for member in self._members(case):
            self.attempt(member)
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
        planned = {case.id: case.events for case in self.cases}
        attempts += [
            each
            for each in self.attempts.values()
            if each.case.id not in planned and each.outcome != "skipped"
        ]
        problems = self.problems + ["the run was interrupted"] * (status == "interrupted")
        problems = problems or nothing_tested(attempts)
        sizes = rules_out(attempts, self.model, self.alpha)
        is_clean = not any(each.went_wrong for each in attempts)
        problems = problems or [NOTHING_RULED_OUT] * (is_clean and not (sizes or options.patterns))
        verdict, problems = decide(attempts, problems, options.strict)
        results = [attempt.result() for attempt in attempts]
        timed = {
            case.id for case in self.cases if self.schedule.is_limited or may_start_slowly(case)
        }
        for result in results:
            if result.id in timed and result.events < planned[result.id]:
                result.planned_events = planned[result.id]
        for first in results[:1]:  # A report keeps warnings by case, and hello is no case.
            first.warnings = merged_warnings(self.hello.warnings, first.warnings)
        findings = self.findings(attempts, may_ask=status == "complete")
        boundaries = [finding.boundary for finding in findings if finding.boundary]
        gaps = untested(self.hello, results, self.model, options.patterns, options.skipped)
        gaps += [f"{a.case.id}: {note}" for a in attempts for note in a.judgement.not_tested]
        if verdict == "conforms" and not sizes:
            gaps.insert(0, "any stated size of error in a rate: this is a pass on legality alone")
        report = Report(
            verdict=verdict,
            status=status,
            simulator=Simulator(
                self.hello.name, self.hello.version, self.hello.modes, self.hello.options
            ),
            findings=findings,
            versions=current_versions(),
            seed=options.seed,
            alpha=options.alpha,
            effort=options.effort,
            strict=options.strict,
            command=repeat_command(self.launcher, options),
            cases=results,
            rules_out=sizes if verdict == "conforms" else [],
            found_right=right_ranges(attempts, boundaries),
            not_tested=gaps,
            problems=problems,
        )
        return self.baseline.compare(report) if self.baseline else report

    def comparison(self) -> Comparison | None:
        if self.baseline is None:
            return None
        results = [attempt.result() for attempt in self.attempts.values()]
        return Comparison(self.baseline, results, self.options.seed)

    def findings(self, attempts: Sequence[Attempt], may_ask: bool = True) -> list[Finding]:
        """Explain attempts. With `may_ask`, try smaller cases and ask the simulator for scripts."""
        command = partial(repeat_command, self.launcher, self.options)
        if not may_ask:
            return explain(attempts, None, command)
        answered = list(filter(is_tested, self.attempts.values()))
        seconds = self.schedule.explaining_seconds(sum(a.transcript.seconds for a in answered))
        stretch = self.schedule.explaining_stretch
        retester = Retester(self.client, self.options.seed, answered, seconds, stretch)
        suspects = comparison.suspects() if (comparison := self.comparison()) else ()
        try:
            return explain(attempts, retester, command, self._script, suspects)
        finally:
            self.client.deadline = inf

    def _script(self, symptom: Symptom) -> str:
        self.client.deadline = inf
        return confirming_script(self.client, symptom) if self.hello.scripts else ""

    def _run(self, case: Case) -> Attempt:
        share = self._share(case)
        if case.task is None:
            return attempt_pool(case, list(map(self._attempt_so_far, self._members(case))), share)
        return attempt_in_any_form(self.client, with_affordable_runs(self.client, case), share)

    def _members(self, case: Case) -> list[Case]:
        """The cases that a pooled case adds up."""
        others = [] if case.task else [c for c in self.cases if c.mode == case.mode and c.task]
        others = [c for c in others if c.model.is_plain]
        return [c for c in others if not planning.extra_number(c.name, self.options.effort)]

    def _share(self, case: Case) -> Share:
        # Extra network k has shares number 2k − 1 for events and 2k for samples.
        number = planning.extra_number(case.name, self.options.effort)
        planned, extra = open_ended_shares(self.alpha, max(1, 2 * number - (case.mode == "events")))
        if number:
            return extra
        return case_share(planned if self.has_extras else self.alpha, self.planned, case)

    def _is_selected(self, case: Case) -> bool:
        return planning.is_selected(case, self.options.patterns, self.options.skipped)

    def _extra_cases(self, number: int) -> list[Case]:
        if self.model or not number:
            return []
        return planning.extra_cases(self.hello, self.options.effort, self.options.seed, number)

    def _extras(self, number: int) -> list[Case]:
        return list(filter(self._is_selected, self._extra_cases(number)))

    def _attempt_so_far(self, case: Case) -> Attempt:
        return self.attempts.get(case.id) or Attempt(case, declined=self.schedule.why_not_run)
