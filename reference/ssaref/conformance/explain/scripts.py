"""Scripts: standalone programs that confirm a finding, using only the simulator."""

from contextlib import suppress

from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.protocol.messages import (
    SamplesRequest,
    ScriptRequest,
    SimulationRequest,
    UnsupportedError,
)

_IMPORTS = {
    "pairwise(": "from itertools import pairwise",
    "mean(": "from statistics import fmean as mean",
    "pstdev(": "from statistics import pstdev",
}


def confirming_script(client: Client, symptom: Symptom) -> str:
    """The adapter's program for a request, then lines that print the expected and the observed."""
    request = symptom.request
    if request is None:
        return ""
    with suppress(BrokenError, UnsupportedError):
        program = client.ask(ScriptRequest(request)).script.strip()
        if symptom.measure:
            shown = f'print("Observed:", {symptom.measure})'
        else:
            shown = f'print("Observed by ssaref:", {symptom.observed!r})\n' + _glimpse(request)
        lines = [
            f"# {symptom.cause.title} (clause {symptom.cause.clause}).",
            "# Written by ssaref. It needs only the simulator.",
            program,
            "",
            *(line for call, line in _IMPORTS.items() if call in symptom.measure),
            f'print("Measured:", {symptom.located_subject!r})',
            f'print("Expected:", {symptom.expected!r})',
            shown,
        ]
        return "\n".join(lines) + "\n"
    return ""


def _glimpse(request: SimulationRequest) -> str:
    start = 'reply["samples"][:5]' if isinstance(request, SamplesRequest) else "reply"
    return f'print("The output starts:", str({start})[:600])'
