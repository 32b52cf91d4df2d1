"""From symptoms to causes: which symptom speaks for a case, and which cases share a cause.

Nothing here decides whether a simulator fails. It only decides how a failure is explained.
"""

from dataclasses import dataclass, field, replace

from ssaref.conformance import causes
from ssaref.conformance.cases import Case, Cause, Symptom


def diagnosis(symptoms: list[Symptom], aim: Cause | None) -> list[Symptom]:
    """The one fault, if any, that best explains a case's symptoms, which come strongest first."""
    faults = [symptom for symptom in symptoms if symptom.severity == "fault"][:1]
    if aim is None or any(fault.cause is causes.EVENT_CAP for fault in faults):
        return faults
    # The plainer cases have passed, or will take this one over. So blame what this one adds.
    return [replace(fault, cause=aim) for fault in faults]


@dataclass
class Group:
    """The first and so the plainest case to show a cause, and the later ones that share it."""

    case: Case
    symptom: Symptom
    others: list[str] = field(default_factory=list)


def group(observations: list[tuple[Case, Symptom]]) -> list[Group]:
    """Gather symptoms, given in the order of the run, by their likely cause."""
    groups: list[Group] = []
    basic: dict[str, tuple[int, Group]] = {}  # the first basic fault of each mode, and its place
    by_probe: dict[str, Group] = {}

    # A slight error can show in any probe, whatever its aim, so those wait for a better account.
    numbered = sorted(enumerate(observations), key=lambda entry: _is_incidental(*entry[1]))
    for place, (case, symptom) in numbered:
        # A crash has a cause of its own, but belongs with any fault that its case was aimed at.
        kinds = (symptom.cause, symptom.severity), (case.aim, symptom.severity)
        owner = next((g for g in groups if (g.symptom.cause, g.symptom.severity) in kinds), None)
        probe = case.id.partition("/")[2]
        if symptom.severity == "fault":
            if case.mode in basic and (basic[case.mode][0] < place or symptom.is_slight):
                owner = basic[case.mode][1]
            owner = owner or by_probe.get(probe)
        if owner is None:
            groups.append(owner := Group(case, symptom))
        elif case.id not in (owner.case.id, *owner.others):
            owner.others.append(case.id)
        if symptom.severity == "fault":
            by_probe.setdefault(probe, owner)
            if symptom.cause.is_basic:
                basic.setdefault(case.mode, (place, owner))
    return sorted(groups, key=lambda entry: entry.symptom.severity != "fault")


def _is_incidental(case: Case, symptom: Symptom) -> bool:
    return symptom.is_slight and case.aim is not None
