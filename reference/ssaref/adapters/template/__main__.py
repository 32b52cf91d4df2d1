"""Answer the protocol's requests by calling the program of the template in the argument."""

import json
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ssaref.adapters.parallel import in_parallel, run_seed
from ssaref.adapters.template.calls import STDERR, Calls
from ssaref.adapters.template.command import Template
from ssaref.adapters.template.trial import Habits, learn_habits, prepared
from ssaref.core.errors import InputError, SsarefError
from ssaref.protocol import messages
from ssaref.protocol.messages import Reply, Request, SamplesRequest, UnsupportedError
from ssaref.protocol.serving import ReportedError, serve

_CALLS_IN_A_BATCH = 1000
_MOST_FILE_BYTES = 2**32  # A program that writes without end must not fill the disk.


class TemplateAdapter:
    habits: Habits

    def __init__(self, template: Template) -> None:
        self.template = template

    def answer(self, request: Request) -> Reply:
        if isinstance(request, messages.HelloRequest):
            try:
                self.habits = learn_habits(self.template)
            except InputError as error:
                raise ReportedError(error) from None
            program, *words = self.template.words
            name = shlex.join([program, *takewhile(lambda w: w[:1] != "-" and "{" not in w, words)])
            return messages.HelloReply(["samples"], name)
        if not isinstance(request, SamplesRequest):
            raise UnsupportedError("a template offers only samples")
        with prepared(self.template, request) as calls:
            try:
                return self._samples(request, calls)
            except SsarefError as error:
                problem = calls.without_paths(str(error))
                raise ReportedError(f"its table cannot be read: {problem}") from None
            except UnsupportedError as reason:
                raise UnsupportedError(calls.without_paths(str(reason))) from None

    def _samples(self, request: SamplesRequest, calls: Calls) -> Reply:
        habits, is_each = self.habits, self.template.starts_for_each_run
        reader = replace(habits.reader, model=calls.model, grid=np.array(request.times))

        def call(number: int) -> list[str]:
            calls.call(number, run_seed(request.seed, number) if is_each else request.seed)
            return calls.files(number, habits.place)

        reply, numbers = messages.SamplesReply([]), range(request.runs if is_each else 1)
        for start in numbers[::_CALLS_IN_A_BATCH]:
            batch = numbers[start : start + _CALLS_IN_A_BATCH]
            files = list(map(call, batch)) if habits.shares_files else in_parallel(call, batch)
            runs = reader.samples(files, request.runs // len(numbers))
            reply.samples += [run.tolist() for run in runs]
            reply.warnings += calls.last_lines(start, STDERR)
            for number in batch:
                shutil.rmtree(calls.folder / str(number), ignore_errors=True)
        return reply


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # There is no such limit, or a lower one.
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (_MOST_FILE_BYTES, _MOST_FILE_BYTES))
    serve(TemplateAdapter(Template(**json.loads(sys.argv[1]))).answer)
