"""Any design of the catalogue as a simulator that declines some kinds of channel."""

from dataclasses import dataclass
from functools import wraps
from types import SimpleNamespace

from tests.catalogue.simulator import MODES

# Written from the protocol's fields, apart from the kit's own account of these limits.
_IS_DECLINED = {
    "formulas": lambda channel: channel.constant is None,
    "orders": lambda channel: sum(channel.reactants) > 2,
    "catalysts": lambda channel: any(map(min, channel.reactants, channel.products)),
}
KINDS = [
    *("formulas", "orders", "catalysts"),
    *("formulas orders", "formulas catalysts", "orders catalysts", "formulas orders catalysts"),
]


@dataclass(frozen=True)
class Limited:
    design: object
    declined: str  # one of KINDS

    def build(self, most_events):
        simulator = self.design.build(most_events)
        modes = [mode for mode in MODES if hasattr(simulator, mode)]
        return SimpleNamespace(**{mode: self._guarded(getattr(simulator, mode)) for mode in modes})

    def _guarded(self, function):
        @wraps(function)
        def guarded(model, **request):
            for kind in self.declined.split():
                if any(map(_IS_DECLINED[kind], model.channels)):
                    raise NotImplementedError(kind)
            return function(model, **request)

        return guarded
