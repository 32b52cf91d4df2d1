"""How an error describes a channel whose rate cannot be used at a state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssaref.core.model.expressions import Count, read_by, species_in

if TYPE_CHECKING:
    from ssaref.core.model.system import Model, State

CONVERSION_ADVICE = "; if the model was written for ODEs, use `ssaref convert`"
MAX_SETTERS_IN_MESSAGE = 3


@dataclass(frozen=True, repr=False)
class ChannelProblem:
    """What is wrong with a channel at a state. It is the argument of the error that reports it."""

    model: Model
    state: State
    number: int
    kind: str
    text: str  # The words after the channel's name.

    def __str__(self) -> str:
        model, channel = self.model, self.model.channels[self.number - 1]
        relevant = species_in(channel.propensity).union(dict(channel.change))
        cause = f"{model.source}: {model.channel_text(self.number)} {self.text}"
        setters = self._setters(model.origin) if model.origin else ""
        advice = "" if self.kind == "too-large" else CONVERSION_ADVICE
        return f"{cause}; the state is {model.state_text(self.state, relevant)}{setters}{advice}"

    def __repr__(self) -> str:
        return repr(str(self))

    def _setters(self, whole: Model) -> str:
        """The interventions that assign what the channel depends on, and so may be the cause."""
        channel = whole.channels[self.number - 1]
        needed = read_by(channel.propensity)
        if self.kind == "leaves-bounds":
            needed |= {Count(index) for index, _ in channel.change}
        texts = [
            f"{whole.intervention_text(number)} sets "
            + (whole.names[target.index] if isinstance(target, Count) else target.name)
            for number, intervention in enumerate(whole.interventions, start=1)
            for each in intervention.assignments
            if (target := each.target) in needed
        ]
        if texts[MAX_SETTERS_IN_MESSAGE:]:
            texts[MAX_SETTERS_IN_MESSAGE:] = ["..."]
        return f"; {', '.join(texts)}" if texts else ""
