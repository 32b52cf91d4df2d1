"""Print proofs/bound/ShippedWindow.v: the Poisson window and its cost, traced from shipped code."""

import inspect
from types import SimpleNamespace

from ssaref.master import uniformisation
from tests.proofs.tracing import NUMPY, Term, coq_file, definition, symbolic


def generate(source=inspect.getsource):
    mean, tail, unit = Term("mean"), Term("tail"), Term("unit")
    # The unit stands for every rounding error, so that it is 0 in real arithmetic.
    numpy = SimpleNamespace(**vars(NUMPY), finfo=lambda _: SimpleNamespace(epsneg=unit))
    module = symbolic(uniformisation, source, np=numpy, UNIT=unit, RELATIVE_ERROR=unit)
    first, last = module._window(mean, tail)
    module._window = lambda *_: (Term("(first_term mean tail)"), Term("(last_term mean tail)"))
    rounding = module._rounding(mean, Term("roundings"), 1, None, tail)
    parts = [
        ("TAIL", "most_tail", module.TAIL),
        ("_window", "first_term (mean tail : R)", first),
        ("_window", "last_term (mean tail : R)", last),
        ("_rounding", "step_rounding (unit roundings mean tail : R)", rounding),
    ]
    definitions = (definition(f"uniformisation.{name}", *rest) for name, *rest in parts)
    return coq_file("shipped_window", definitions)


if __name__ == "__main__":
    print(generate(), end="")
