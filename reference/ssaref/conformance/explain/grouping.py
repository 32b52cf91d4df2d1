"""Which of the failed cases share a cause."""

from dataclasses import dataclass, field

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.confounders import exposed_to
from ssaref.conformance.results import Severity
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.protocol.messages import SimulationRequest


@dataclass
class Group:
    """The first and so the plainest case to show a cause, and the others that share it."""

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


def group(observations: list[tuple[Attempt, Symptom]]) -> list[Group]:
    """Gather symptoms, given in the order of the plan, by their likely cause."""
    groups: list[Group] = []
    basic: dict[str, tuple[int, Group]] = {}  # the first basic fault of each mode, and its place
    by_probe: dict[str, Group] = {}

    def with_cause(severity: Severity, *suspects: Cause | None) -> Group | None:
        alike = (entry for entry in groups if entry.symptom.severity == severity)
        return next((entry for entry in alike if entry.symptom.cause in suspects), None)

    # A slight error can show in any probe, whatever its aim, so those wait for a better account.
    numbered = sorted(enumerate(observations), key=lambda entry: _is_incidental(*entry[1]))
    for place, (attempt, symptom) in numbered:
        case = attempt.case
        owner, probe = with_cause(symptom.severity, symptom.cause), case.id.partition("/")[2]
        if symptom.severity == "fault":
            if case.mode in basic and (basic[case.mode][0] < place or symptom.is_slight):
                owner = basic[case.mode][1]
            # Or it failed in another mode too, or leans on something that is known to be wrong.
            leans_on = exposed_to(symptom.model or case.model)
            owner = owner or by_probe.get(probe) or with_cause("fault", case.aim, *leans_on)
        if owner is None:
            groups.append(owner := Group(place, attempt, symptom))
        elif place < owner.place and symptom.cause == owner.symptom.cause:
            owner.place, owner.attempt, owner.symptom = place, attempt, symptom
        owner.members.append(case.id)
        if symptom.severity == "fault":
            by_probe.setdefault(probe, owner)
            if symptom.cause.is_basic and owner.symptom.cause.is_basic:
                basic.setdefault(case.mode, (place, owner))
    return sorted(groups, key=lambda entry: (entry.symptom.severity != "fault", entry.place))


def _is_incidental(attempt: Attempt, symptom: Symptom) -> bool:
    return symptom.is_slight and attempt.case.aim is not None
