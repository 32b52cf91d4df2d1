"""An intervention as a model states it: when it is executed, and what it assigns."""

from dataclasses import dataclass

from ssaref.core.model.expressions import TIME, Count, Expression, Symbol, apply, symbols_in


@dataclass(frozen=True)
class Assignment:
    """A new value for a count or a parameter: `formula` times `scale`."""

    target: Count | Symbol
    formula: Expression
    scale: Expression = 1  # It is always read at the execution, as a compartment's size is.

    @property
    def value(self) -> Expression:
        return self.formula if self.scale == 1 else apply("multiply", self.formula, self.scale)


@dataclass(frozen=True)
class Intervention:
    """What SBML calls an event. [implements INT-1]"""

    name: str
    trigger: Expression
    assignments: tuple[Assignment, ...]
    delay: Expression = 0
    priority: Expression | None = None
    is_persistent: bool = True
    was_true: bool = True  # The trigger's value before the time 0.
    uses_trigger_values: bool = True

    @property
    def formulas(self) -> list[Expression]:
        assigned = [part for each in self.assignments for part in (each.formula, each.scale)]
        return [self.trigger, self.delay, self.priority or 0, *assigned]

    @property
    def targets(self) -> set[Count | Symbol]:
        return {each.target for each in self.assignments}

    @property
    def reads_time(self) -> bool:
        """Whether a formula other than its trigger reads the time."""
        return any(TIME in symbols_in(formula) for formula in self.formulas[1:])
