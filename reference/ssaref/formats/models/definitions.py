"""Named formulas that use one another, in whatever order a file gives them."""

from collections.abc import Callable, Iterable, Iterator

from ssaref.core.errors import InputError, SsarefError
from ssaref.core.model.expressions import Expression


class Definitions:
    """Evaluates each name once, when it is first asked for, so an unused one may lack a value.

    The names that `needs` lists are evaluated before `define` is called. That is done without
    recursion, so a chain of definitions may be of any length.
    """

    def __init__(
        self, needs: Callable[[str], Iterable[str]], define: Callable[[str], Expression]
    ) -> None:
        self._needs, self._define = needs, define
        self._known: dict[str, Expression] = {}
        self._waiting: dict[str, Iterator[str]] = {}  # A stack: each name needs the next.

    def look_up(self, name: str) -> Expression:
        if name in self._known:
            return self._known[name]
        try:
            return self._evaluated(name)
        except SsarefError:
            self._waiting.clear()  # The caller may go on without this name.
            raise

    def _evaluated(self, name: str) -> Expression:
        self._begin(name)
        while name not in self._known:
            latest, needs = next(reversed(self._waiting.items()))
            need = next((need for need in needs if need not in self._known), None)
            if need is None:
                self._known[latest] = self._define(latest)
                self._waiting.popitem()
            else:
                self._begin(need)
        return self._known[name]

    def _begin(self, name: str) -> None:
        if name in self._waiting:
            chain = [*self._waiting, name]
            raise InputError(f"definitions form a cycle: {' -> '.join(chain[chain.index(name) :])}")
        self._waiting[name] = iter(self._needs(name))
