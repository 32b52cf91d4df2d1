"""From symptoms to causes: which symptom speaks for a case, and which cases share a cause.

Nothing here decides whether a simulator fails. It only decides how a failure is explained.
"""

from dataclasses import dataclass, field, replace

from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case
from ssaref.conformance.explain.confounders import exposed_to
from ssaref.conformance.results import Severity
from ssaref.conformance.symptoms import Cause, Symptom

# Probes with these aims are plain enough that a test of the waits knows best what is wrong.
_PLAIN_AIMS = (causes.RARE_CHANNEL, causes.EVENT_CAP, causes.APPROXIMATION)
_OF_THE_WAITS = (causes.WAIT_LAW, causes.ONE_DRAW, causes.MEMORY)
# No wrong rate can make these.
_MALFORMED = (causes.START, causes.ILLEGAL_JUMP, causes.FRACTIONAL, causes.TIME_ORDER)


def diagnosis(symptoms: list[Symptom], aim: Cause | None) -> list[Symptom]:
    """The one fault, if any, that best explains a case's symptoms, which come strongest first."""
    fault = next((symptom for symptom in symptoms if symptom.severity == "fault"), None)
    if fault is None:
        return []
    if (
        aim is None
        or aim is causes.SHARED_RUNS  # The tests of independence name that themselves.
        or fault.cause is causes.EVENT_CAP
        or (aim in _PLAIN_AIMS and fault.cause in _OF_THE_WAITS)
        or (aim.is_basic and fault.cause in _MALFORMED)
    ):
        return [fault]
    # The plainer cases have passed, or will take this one over. So blame what this one adds.
    return [replace(fault, cause=aim)]


@dataclass
class Group:
    """The first and so the plainest case to show a cause, and the others that share it."""

    place: int  # in the run
    case: Case
    symptom: Symptom
    members: list[str] = field(default_factory=list)

    @property
    def others(self) -> list[str]:
        return [name for name in dict.fromkeys(self.members) if name != self.case.id]


def group(observations: list[tuple[Case, Symptom]]) -> list[Group]:
    """Gather symptoms, given in the order of the run, by their likely cause."""
    groups: list[Group] = []
    basic: dict[str, tuple[int, Group]] = {}  # the first basic fault of each mode, and its place
    by_probe: dict[str, Group] = {}

    def with_cause(severity: Severity, *suspects: Cause | None) -> Group | None:
        alike = (entry for entry in groups if entry.symptom.severity == severity)
        return next((entry for entry in alike if entry.symptom.cause in suspects), None)

    # A slight error can show in any probe, whatever its aim, so those wait for a better account.
    numbered = sorted(enumerate(observations), key=lambda entry: _is_incidental(*entry[1]))
    for place, (case, symptom) in numbered:
        owner, probe = with_cause(symptom.severity, symptom.cause), case.id.partition("/")[2]
        if symptom.severity == "fault":
            if case.mode in basic and (basic[case.mode][0] < place or symptom.is_slight):
                owner = basic[case.mode][1]
            # Or it failed in another mode too, or leans on something that is known to be wrong.
            leans_on = exposed_to(symptom.model or case.model)
            owner = owner or by_probe.get(probe) or with_cause("fault", case.aim, *leans_on)
        if owner is None:
            groups.append(owner := Group(place, case, symptom))
        elif place < owner.place and symptom.cause == owner.symptom.cause:
            owner.place, owner.case, owner.symptom = place, case, symptom
        owner.members.append(case.id)
        if symptom.severity == "fault":
            by_probe.setdefault(probe, owner)
            if symptom.cause.is_basic and owner.symptom.cause.is_basic:
                basic.setdefault(case.mode, (place, owner))
    return sorted(groups, key=lambda entry: (entry.symptom.severity != "fault", entry.place))


def _is_incidental(case: Case, symptom: Symptom) -> bool:
    return symptom.is_slight and case.aim is not None
