"""Run unmodified Python on z3 terms, down every branch that some input can reach."""

import operator

import z3

# A limit on the solver's work and not on time, so a result does not depend on the machine's load.
EFFORT = 200_000_000
# A scan that stops at its first hit has a few branches for each channel; one that goes on, 2^n.
MOST_BRANCHES = 200


class UndecidedError(Exception):
    """z3 answered `unknown`, or branches were left unexplored. Neither proves anything."""


def solve(*conditions, effort=EFFORT):
    """Values that meet all the conditions, or None if it is proved that there are none."""
    solver = z3.Solver()
    solver.set(rlimit=effort)
    solver.add(*conditions)
    answer = solver.check()
    if answer == z3.unknown:
        raise UndecidedError(solver.reason_unknown())
    return solver.model() if answer == z3.sat else None


class Branch:
    """One run of the code: the turns it is told to take, then a free choice at each later fork."""

    def __init__(self, assumptions, turns):
        self.conditions = list(assumptions)
        self.planned = iter(turns)
        self.taken = []
        self.untried = []

    def decide(self, condition):
        turn = next(self.planned, None)
        if turn is None:
            turn = solve(*self.conditions, condition) is not None
            if turn and solve(*self.conditions, z3.Not(condition)) is not None:
                self.untried.append([*self.taken, False])
        self.taken.append(turn)
        self.conditions.append(condition if turn else z3.Not(condition))
        return turn


def term(value):
    """The z3 term of a number. Floats are refused, because z3 would not round as they do."""
    if isinstance(value, Number):
        return value.term
    if isinstance(value, int):
        return z3.RealVal(value)
    raise TypeError(f"{value!r} has no exact symbolic meaning")


def arithmetic(operation):
    return lambda self, other: Number(self.branch, operation(self.term, term(other)))


def comparison(operation):
    return lambda self, other: self.branch.decide(operation(self.term, term(other)))


class Number:
    """A number whose comparisons fork. Any operation that is not defined here is a TypeError.

    A bare z3 term will not do: `if term == 0` compares its syntax, and silently takes one branch.
    """

    def __init__(self, branch, term):
        self.branch, self.term = branch, term

    __add__ = __radd__ = arithmetic(operator.add)
    __mul__ = __rmul__ = arithmetic(operator.mul)
    __sub__ = arithmetic(operator.sub)
    __lt__, __le__ = comparison(operator.lt), comparison(operator.le)
    __gt__, __ge__ = comparison(operator.gt), comparison(operator.ge)

    def __truediv__(self, other):
        if other == 0:
            raise ZeroDivisionError
        return Number(self.branch, self.term / term(other))

    def __eq__(self, other):
        return other is not None and self.branch.decide(self.term == term(other))

    def __bool__(self):
        return self != 0


def counterexample(assumptions, claim):
    """Inputs that meet the assumptions and break the claim, or None if it holds for all of them.

    `claim(wrap)` runs the code on wrapped terms, and returns the formula that its result must meet.
    """
    assert solve(*assumptions) is not None, "the assumptions contradict each other"
    pending = [[]]
    for _ in range(MOST_BRANCHES):
        branch = Branch(assumptions, pending.pop())
        holds = claim(lambda value, branch=branch: Number(branch, value))
        if (inputs := solve(*branch.conditions, z3.Not(holds))) is not None:
            return inputs
        pending += branch.untried
        if not pending:
            return None
    raise UndecidedError(f"the code has more than {MOST_BRANCHES} reachable branches")
