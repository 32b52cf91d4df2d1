"""A correct Gillespie direct method that speaks ssaref's protocol. It needs only Python.

Check it:  ssaref check -- python adapter.py
Then break a line of it and check again, or make `answer` call a simulator of your own.
"""

import json
import math
import random
import sys
from bisect import bisect_left
from operator import add, sub


def direct_method(model, horizon, budget, draws, record):
    """Call record(time, channel, state) at each event of one path, and return its status."""
    time, state, events = 0.0, model.initial, 0
    while True:
        rates = model.rates(*state)
        total = sum(rates)
        if total == 0:
            return "absorbed"
        if events == budget:
            return "budget-exhausted"
        exponential, uniform = next(draws)
        time += exponential / total
        if time >= horizon:
            return "horizon"
        channel = pick_channel(rates, uniform * total)
        state = list(map(add, state, model.changes[channel - 1]))
        events += 1
        record(time, channel, state)


def pick_channel(rates, threshold):
    """The first channel, from 1, at which the rates add up to more than the threshold."""
    partial_sum = 0.0
    for channel, rate in enumerate(rates, start=1):
        partial_sum += rate
        if threshold < partial_sum:
            return channel
    # A draw of 1, or rounding, ran off the end. Take the last channel that can fire.
    return max(channel for channel, rate in enumerate(rates, start=1) if rate > 0)


def seeded_draws(seed):
    """Endless pairs of an exponential and a uniform number."""
    uniform = random.Random(seed).random  # It can give 0, so 1 - uniform() cannot.
    while True:
        yield -math.log(1 - uniform()), uniform()


class Model:
    """The model of a request, with its counts as doubles."""

    def __init__(self, message):
        channels = message["channels"]
        self.initial = [float(count) for count in message["initial"]]
        self.changes = [list(map(sub, each["products"], each["reactants"])) for each in channels]
        # ssaref writes each formula itself, from species, numbers, + - * /, pow, min and max.
        species = ", ".join(message["species"])
        # A rate of 0 can round to just below 0, as 0.3 - 0.1 * 3 does.
        formulas = ", ".join(f"max({each['propensity']}, 0.0)" for each in channels)
        self.rates = eval(f"lambda {species}: [{formulas}]", {"pow": math.pow})


def path(model, horizon, budget, draws):
    """One run, as its events and its status."""
    events = []
    status = direct_method(model, horizon, budget, draws, lambda *event: events.append(event))
    return {"events": events, "status": status}


def sample(model, times, draws):
    """One run, as its state at each of the times."""
    state, latest = model.initial, {}

    def record(time, channel, new_state):
        latest[bisect_left(times, time)] = new_state  # The first of the times that sees this event.

    direct_method(model, times[-1], None, draws, record)
    return [state := latest.get(index, state) for index in range(len(times))]


def answer(request):
    """The reply to one request."""
    op = request["op"]
    if op == "hello":
        return {"name": "Python starter", "modes": ["samples", "events", "replay"], "budget": True}
    if op not in ("samples", "events", "replay"):
        return {"unsupported": f"unknown op: {op}"}
    if any(channel["propensity"] is None for channel in request["model"]["channels"]):
        return {"unsupported": "a rate is given only as SBML"}

    model = Model(request["model"])
    if op == "replay":
        return path(model, request["horizon"], request["budget"], iter(request["draws"]))
    draws, runs = seeded_draws(request["seed"]), range(request["runs"])
    if op == "events":
        return {"paths": [path(model, request["horizon"], request["budget"], draws) for _ in runs]}
    return {"samples": [sample(model, request["times"], draws) for _ in runs]}


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            reply = answer(json.loads(line))
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply), flush=True)
