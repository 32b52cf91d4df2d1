"""An adapter for a user's Python functions. The names of the parameters decide each one's mode."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import msgspec
import numpy as np

from ssaref.core.errors import InputError
from ssaref.protocol import messages
from ssaref.protocol.marker_rows import without_markers
from ssaref.protocol.messages import PathReply, Reply, Request, UnsupportedError
from ssaref.protocol.serving import refusing

# The arguments that a function may ask for in each mode.
_GIVEN = {
    "samples": {"times", "horizon", "seed", "rng", "runs"},
    "events": {"horizon", "budget", "seed", "rng", "runs"},
    "replay": {"horizon", "budget", "draws"},
}
_FORMS = "f(model, times, seed), f(model, horizon, seed) or f(model, horizon, draws)"


class PlainModel:
    """The protocol's model, readable by attribute or by key, with helpers for a simulator."""

    def __init__(self, message: messages.ModelMessage) -> None:
        self._message, self._is_plain = message, message.is_plain
        self._functions: dict[str, Callable[..., Any]] = {}
        self.species, self.channels, self.sbml = message.species, message.channels, message.sbml
        self.switches = message.switches
        self.changes = [
            [made - used for used, made in zip(channel.reactants, channel.products, strict=True)]
            for channel in message.channels
        ]

    @property
    def initial(self) -> list[int]:
        """A new list each time, which a simulator is free to change."""
        return list(self._message.initial)

    @property
    def parameters(self) -> dict[str, float]:
        """Those that interventions assign, as a new dictionary each time."""
        return dict(self._message.parameters)

    @property
    def interventions(self) -> list[messages.InterventionMessage]:
        if self._message.interventions is None:
            raise UnsupportedError("an intervention needs more than the protocol's formulas")
        return self._message.interventions

    def __getitem__(self, key: str) -> Any:
        return self.initial if key == "initial" else self._as_dictionary[key]

    def propensities(
        self, state: Sequence[int], parameters: Mapping[str, float] | None = None, time: float = 0
    ) -> list[float]:
        """Each channel's rate at a state, in floating point. One that rounds below 0 is 0."""
        if self._is_plain:
            return self._rates(*map(float, state))  # type: ignore[no-any-return]
        return self._rates(*self._arguments(state, parameters, time))  # type: ignore[no-any-return]

    def value(
        self,
        formula: str,
        state: Sequence[int],
        parameters: Mapping[str, float] | None = None,
        time: float = 0,
    ) -> Any:
        """The value of one of an intervention's formulas."""
        if formula not in self._functions:
            self._functions[formula] = self._function(formula)
        return self._functions[formula](*self._arguments(state, parameters, time))

    def _arguments(
        self, state: Sequence[int], parameters: Mapping[str, float] | None, time: float
    ) -> list[float]:
        values = {**self._message.parameters, **(parameters or {})}
        return [*map(float, state), *values.values(), time]

    @cached_property
    def _as_dictionary(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self._message))

    @cached_property
    def _rates(self) -> Callable[..., Any]:
        formulas = [channel.propensity or "" for channel in self.channels]
        if not all(formulas):
            raise UnsupportedError("a rate needs more than the protocol's formulas")
        return self._function(f"[{', '.join(f'max({formula}, 0.0)' for formula in formulas)}]")

    def _function(self, formula: str) -> Callable[..., Any]:
        # The kit wrote this text from a parsed formula, with names that it has vetted.
        names = [*self.species, *(() if self._is_plain else (*self._message.parameters, "time"))]
        functions = {"pow": math.pow, "min": min, "max": max, "floor": math.floor}
        scope = {"__builtins__": {}, **functions, "piecewise": _piecewise}
        return eval(f"lambda {', '.join(names)}: {formula}", scope)  # type: ignore[no-any-return]


def _piecewise(*parts: float) -> float:
    pieces = zip(parts[::2], [*parts[1::2], True], strict=False)
    return next(value for value, condition in pieces if condition)


def function_name(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


class FunctionAdapter:
    def __init__(self, functions: list[Callable[..., Any]]) -> None:
        self.name = " + ".join(map(function_name, functions))
        self.modes: dict[str, tuple[Callable[..., Any], set[str]]] = {}
        for function in functions:
            parameters = list(inspect.signature(function).parameters.values())[1:]
            names = {parameter.name for parameter in parameters}
            mode = "replay" if "draws" in names else "samples" if "times" in names else "events"
            named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
            needed = {p.name for p in named if p.default is p.empty}
            if needed - _GIVEN[mode] or not names & {"times", "horizon"} or mode in self.modes:
                raise InputError(
                    f"{function_name(function)}: the parameters of a function to check must be "
                    f"named as in {_FORMS}, with one function for each form"
                )
            self.modes[mode] = function, names & _GIVEN[mode]

    @refusing(NotImplementedError)
    def answer(self, request: Request) -> Reply:
        match request:
            case messages.SamplesRequest(model, times, runs, seed):
                results = self._runs("samples", model, runs, seed, times=times, horizon=times[-1])
                return messages.SamplesReply([_states(run) for run in results])
            case messages.EventsRequest(model, horizon, budget, runs, seed):
                results = self._runs("events", model, runs, seed, horizon=horizon, budget=budget)
                return messages.EventsReply([_path(run, model, horizon) for run in results])
            case messages.ReplayRequest(model, horizon, budget, draws):
                values = {"horizon": horizon, "budget": budget, "draws": draws}
                result = self._call("replay", PlainModel(model), values)
                return _path(result, model, horizon)
        assert isinstance(request, messages.HelloRequest)
        logs = [names for mode, (_, names) in self.modes.items() if mode != "samples"]
        has_budget = bool(logs) and all("budget" in names for names in logs)
        return messages.HelloReply(modes=list(self.modes), name=self.name, budget=has_budget)

    def _runs(
        self, mode: str, message: messages.ModelMessage, runs: int, seed: int, **values: Any
    ) -> Iterable[Any]:
        model = PlainModel(message)
        values |= {"runs": runs, "seed": seed, "rng": np.random.default_rng(seed)}
        if "runs" in self.modes[mode][1]:
            yield from self._call(mode, model, values)
        else:
            for run in range(runs):
                yield self._call(mode, model, values | {"seed": seed + run})

    def _call(self, mode: str, model: PlainModel, values: Mapping[str, Any]) -> Any:
        function, names = self.modes[mode]
        return function(model, **{name: values[name] for name in names})


def _copy(state: Any) -> Any:
    """A generator may yield the same list or array each time, changed in place."""
    return state.tolist() if isinstance(state, np.ndarray) else list(state)


def _states(result: Any) -> Any:
    if isinstance(result, np.ndarray):
        return result.tolist()
    is_table = isinstance(result, Mapping) or hasattr(result, "columns")
    if is_table or not isinstance(result, Iterable):
        raise TypeError("a run's samples must be a list or an array, with a state for each time")
    return [_copy(state) for state in result]


def _event(row: Any) -> Any:
    if isinstance(row[-1], Real):
        return row[0], None, _copy(row[1:])
    return row[0], row[1] if len(row) == 3 else None, _copy(row[-1])


def _path(result: Any, model: messages.ModelMessage, horizon: float) -> PathReply:
    """A path that a function returned, in any of the forms that docs/check.md lists."""
    status = None
    if isinstance(result, Mapping):
        result, status = result["events"], result.get("status")
    if not isinstance(result, Iterable):
        raise TypeError("a path must be a list of (time, state) or of (time, channel, state)")
    if isinstance(result, tuple) and result and all(isinstance(t, Real) for t in result[0]):
        result = zip(*result, strict=True)  # It is given as columns.
    rows = [_event(row) for row in result]
    # With interventions, a row that changes nothing can still show a fault.
    return PathReply(
        without_markers(rows, model.initial, horizon) if model.is_plain else rows, status
    )
