"""The translator refuses Python that it has no meaning for."""

import pytest

from tests.proofs.translation import Translation, UntranslatableError


@pytest.mark.parametrize(
    "body",
    [
        "return x % 2",
        "return 0 < x < 2",
        "return max(x, 1, key=abs)",
        "print(x)\n    return x",
        "while x:\n        return x\n    return x",
    ],
)
def test_unknown_python_is_refused(body):
    coq = Translation(read=str)
    coq.open(f"def f(x: int) -> int:\n    {body}")
    with pytest.raises(UntranslatableError):
        coq.functions("f")


def test_two_constants_of_one_name_are_refused():
    coq = Translation(read=str)
    coq.open("MARGIN = 2")
    coq.constants("MARGIN")
    coq.open("MARGIN = 1")
    with pytest.raises(UntranslatableError):
        coq.constants("MARGIN")
