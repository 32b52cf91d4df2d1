"""An ordinary program as a simulator. The adapter in adapters/template speaks for it."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar

from ssaref.adapters.template.command import Template
from ssaref.conformance.transport.failures import BrokenError, HangError
from ssaref.conformance.transport.processes import Launch, launch_command
from ssaref.core.errors import InputError

Given = TypeVar("Given")


def simulator_and_options(
    simulator: Given | None, keywords: dict[str, Any]
) -> tuple[Given | Template, dict[str, Any]]:
    """The simulator that was given, or else the keywords' template; and the other keywords."""
    others = dict(keywords)
    popped = {field.name: others.pop(field.name, None) for field in fields(Template)}
    own = {name: value for name, value in popped.items() if value is not None}
    if simulator is None:
        if "template" not in own:
            raise InputError("give a simulator: a NAME, --template 'COMMAND', or -- COMMAND")
        return Template(**own), others
    if "template" in own:
        raise InputError("give a simulator or a template, not both; put quotes around a template")
    for name in own:
        raise InputError(f"--{name.replace('_', '-')} goes only with --template")
    return simulator, others


def launch_template(template: Template, scratch: Callable[[], str], cleanup: ExitStack) -> Launch:
    if table := template.fixed_table:
        if os.path.lexists(table):
            raise InputError(f"{table}: the check would overwrite and remove it; move it away")
        cleanup.callback(Path(table).absolute().unlink, missing_ok=True)
    module, settings = "ssaref.adapters.template", json.dumps(asdict(template))
    return launch_command([sys.executable, "-P", "-m", module, settings], TMPDIR=scratch())


def bad_template(error: BrokenError) -> InputError:
    """The adapter answers hello only once the program has written a readable table."""
    cause = str(error).removeprefix("it reported an error: ")
    advice = "; if it is only slow, raise --timeout" * isinstance(error, HangError)
    return InputError(f"the template fails on a plain model: {cause}{advice}")
