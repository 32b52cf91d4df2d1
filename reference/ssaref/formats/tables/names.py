"""What one column's name may stand for: a role, a species or a variable, and one of many runs."""

import re
from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from ssaref.core.model import Model

_RUN_WORDS = (
    *("run", "trajectory", "traj", "replicate", "replication", "replica", "rep"),
    *("realization", "realisation", "simulation", "sim", "trial", "node"),
)
# The names that a column may have for each role, best first, in the form that `bare` gives.
ROLES = {
    "time": ("time", "t", "times", "timepoint", "simtime", "modeltime", "eventtime"),
    "run": tuple(word + end for word in _RUN_WORDS for end in ("", "id", "number", "no", "index")),
    "channel": ("channel", "firedreaction", "reaction", "rxn"),
    "status": ("status",),
}
_ROLE_OF = {alias: role for role, aliases in ROLES.items() for alias in aliases}

# A longer name counts only as it stands, since the patterns below would be slow on it.
_LONGEST = 2000
_UNIT = re.compile(r"(?<=\S)\s*(?:\(.*\)|\[.*\])$")
# [X] is RoadRunner's and COPASI's, and X.X. is R's reading of it. The other two are COPASI's.
_CONCENTRATION = re.compile(r"\[(.+)\]|X\.(.+)\.")
_COUNT = re.compile(r"(.+)\.ParticleNumber")
_VALUE = re.compile(r"Values\[(.+)\]")

_RUN = rf"(?:(?:{'|'.join(_RUN_WORDS)})[ ._#-]*)"
_NUMBERED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<base>.+?)(?P<mark>[ ._#:/(\[-]+{_RUN}?)(?P<run>\d{{1,15}})[)\]]?",
        rf"(?P<base>.+?)(?P<mark>{_RUN}?)(?P<run>\d{{1,15}})",
        rf"{_RUN}?(?P<run>\d{{1,15}})(?P<mark>[ ._:/-]+)(?P<base>.+)",
    )
]
_RUN_ALONE = re.compile(rf"(?:{_RUN}|V|Var|Column ?)?(\d{{1,15}})", re.IGNORECASE)

# What a name says that its column holds, if it says.
Unit = Literal["count", "concentration", ""]


class Match(NamedTuple):
    """A quantity that a name stands for. The species come first, then the variables."""

    quantity: int
    distance: int = 0  # 0 for its very name, and more the further the spelling is from that
    unit: Unit = ""


class RunNumber(NamedTuple):
    """A name such as X_3, taken apart."""

    base: str
    mark: str  # what stands between the two
    run: int


class Vocabulary:
    """A model's species and variables, with the species known by their ids or by their labels."""

    def __init__(self, model: Model, by_label: bool) -> None:
        names = [(by_label and _plain(each.label)) or each.name for each in model.species]
        uses = Counter(names)
        self._exact = {name: len(names) + n for n, (name, _) in enumerate(model.variables)}
        for index, (name, species) in enumerate(zip(names, model.species, strict=True)):
            # COPASI adds the compartment to a name that several species have.
            self._exact[f"{name}{{{_plain(species.compartment)}}}"] = index
            if uses[name] == 1:
                self._exact[name] = index
        self._folded = defaultdict(list)
        for name, quantity in self._exact.items():
            self._folded[name.casefold()].append(quantity)

    def match(self, name: str) -> Match | None:
        name = _plain(name)
        unit: Unit = ""
        if name in self._exact:
            return Match(self._exact[name])
        if len(name) > _LONGEST:
            return None
        if found := _COUNT.fullmatch(name):
            unit, name = "count", found[1]
        elif found := _CONCENTRATION.fullmatch(name):
            unit, name = "concentration", found[1] or found[2]
        elif found := _VALUE.fullmatch(name):
            name = found[1]
        else:
            name = _UNIT.sub("", name)
        distance = 1 if unit == "count" else 2
        if name in self._exact:
            return Match(self._exact[name], distance, unit)
        alike = self._folded.get(name.casefold(), [])
        return Match(alike[0], distance + 2, unit) if len(alike) == 1 else None


def role_of(name: str) -> str | None:
    return _ROLE_OF.get(bare(name)) if len(name) <= _LONGEST else None


def bare(name: str) -> str:
    """`Time (s)` is time, and `Run_ID` is runid."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name)).casefold()


def run_numbers(name: str) -> list[RunNumber]:
    """The ways in which a name may be another name with the number of a run."""
    found = (pattern.fullmatch(name) for pattern in _NUMBERED if len(name) <= _LONGEST)
    return [RunNumber(each["base"], each["mark"], int(each["run"])) for each in found if each]


def lone_run_number(name: str) -> int | None:
    """The number in a name such as `run 3`, `V3` or `3`."""
    found = _RUN_ALONE.fullmatch(name)
    return int(found[1]) if found else None


def _plain(name: str) -> str:
    """COPASI quotes and escapes parts of a name, and a header loses the marks around one."""
    return re.sub(r'["\\]', "", name).lstrip("#% ").strip("' ")
