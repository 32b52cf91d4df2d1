"""The list, for the report, of what a check did not test."""

from collections.abc import Sequence

from ssaref.conformance.results import CaseResult
from ssaref.core.model import Model
from ssaref.formats.wording import abridged, counted
from ssaref.protocol.messages import HelloReply

_WITHOUT_MODE = {
    "replay": "ties, the endpoints of U and the order of the scan, which need the replay mode",
    "events": "single waits and jumps under its own generator, which need the events mode",
    "samples": "states on a grid, which need the samples mode",
}
INTERVENTION_TIMING = (
    "any stated size of error in an intervention: the figures are for rates, and take the "
    "interventions to be right. One that seldom fires may be wrong, and in samples one that comes "
    "early or late between two grid times may pass"
)


def untested(
    hello: HelloReply,
    results: list[CaseResult],
    model: Model | None,
    patterns: Sequence[str],
    skipped: Sequence[str],
) -> list[str]:
    notes = [words for mode, words in _WITHOUT_MODE.items() if mode not in hello.modes]
    if not hello.budget or not {"events", "replay"} & set(hello.modes):
        notes.append("the event budget, which needs budgets in the events or replay mode")
    if not hello.endpoint_seeds:
        notes.append("what it does when its own generator gives exactly 0 or 1")
    if not (model or hello.interventions):
        notes.append("interventions (SBML events), which the simulator does not ask for")
    elif not (model and model.is_plain):
        notes.append(INTERVENTION_TIMING)
    if not model:
        notes.append("which of two channels wins where both waits are too short to move its clock")
    else:
        notes.append(f"any model but {model.source}")
        if model.is_plain and not any(model.propensities(model.initial)):
            notes.append("any event at all: the model is absorbed from the start")
    if patterns:
        notes.append(f"the cases that do not match {', '.join(patterns)}")
    if names := [result.id for result in results if result.restated]:
        count = counted(len(names), "case")
        notes.append(f"the first form of {count} that it took only restated: {abridged(names, 6)}")
    if skipped:
        notes.append(f"the cases that match {', '.join(skipped)}, which were skipped")
    if cut := [each.id for each in results if each.planned_events]:
        notes.append(
            f"the full size of {counted(len(cut), 'case')}, cut to fit the time: {abridged(cut, 6)}"
        )
    for outcome, words in (("unsupported", "that it declined"), ("skipped", "that did not run")):
        if names := [result.id for result in results if result.outcome == outcome]:
            notes.append(f"{counted(len(names), 'case')} {words}: {abridged(names, 6)}")
    return notes
