"""Which of the failed cases share a cause."""

from dataclasses import dataclass, field

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.confounders import confounders
from ssaref.conformance.results import Severity
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.protocol.messages import SimulationRequest


@dataclass
class SharedCause:
    """The first case to show a cause, which is the simplest, and the others that share it."""

    place: int  # in the plan
    attempt: Attempt
    symptom: Symptom
    members: list[str] = field(default_factory=list)

    @property
    def others(self) -> list[str]:
        return [name for name in dict.fromkeys(self.members) if name != self.attempt.case.id]

    @property
    def request(self) -> SimulationRequest | None:
        return self.symptom.request or self.attempt.transcript.last


def group(observations: list[tuple[Attempt, Symptom]]) -> list[SharedCause]:
    """Gather symptoms, given in the order of the plan, by their likely cause."""
    groups: list[SharedCause] = []
    basic: dict[
        str, tuple[int, SharedCause]
    ] = {}  # the first basic fault of each mode, and its place
    by_probe: dict[str, SharedCause] = {}

    def with_cause(severity: Severity, *suspects: Cause | None) -> SharedCause | None:
        alike = (entry for entry in groups if entry.symptom.severity == severity)
        return next((entry for entry in alike if entry.symptom.cause in suspects), None)

    # A slight error can show in any probe, whatever its aim, so such symptoms are placed last.
    numbered = sorted(enumerate(observations), key=lambda entry: _is_incidental(*entry[1]))
    for place, (attempt, symptom) in numbered:
        case = attempt.case
        owner = with_cause(symptom.severity, symptom.cause)
        if symptom.severity == "fault":
            if case.mode in basic and (basic[case.mode][0] < place or symptom.is_slight):
                owner = basic[case.mode][1]
            # Or the probe failed in another mode too, or needs something that is known to be wrong.
            suspects = case.aim, *confounders(symptom.model or case.model)
            owner = owner or by_probe.get(case.name) or with_cause("fault", *suspects)
        if owner is None:
            groups.append(owner := SharedCause(place, attempt, symptom))
        elif place < owner.place and symptom.cause == owner.symptom.cause:
            owner.place, owner.attempt, owner.symptom = place, attempt, symptom
        owner.members.append(case.id)
        if symptom.severity == "fault":
            by_probe.setdefault(case.name, owner)
            if symptom.cause.is_basic and owner.symptom.cause.is_basic:
                basic.setdefault(case.mode, (place, owner))
    return sorted(groups, key=lambda entry: (entry.symptom.severity != "fault", entry.place))


def _is_incidental(attempt: Attempt, symptom: Symptom) -> bool:
    return symptom.is_slight and attempt.case.aim is not None
