"""Faulty replay simulators, each with the cause that the kit must name first."""

import math

from ssaref.conformance import causes
from tests.replay.simulators import FUNCTIONS, Direct, compiled, single


def waits(formula):
    return Direct(wait=lambda s, e, u, rates, total: formula(e, total))


def rates_changed(change):
    return Direct(rates=lambda s, x: change(Direct.rates(s, x)))


def statuses(**renamed):
    return Direct(status=lambda s, stop: renamed.get(stop.partition("-")[0], stop))


def stale(self, x):
    self.memory = self.memory or Direct.rates(self, x)
    return self.memory


def by_reactants(self, x):
    """Recomputes a rate only if one of its channel's reactants has changed."""
    fresh = Direct.rates(self, x)
    if self.memory:
        changed = [index for index, _ in self.changes[self.fired]]
        for j, channel in enumerate(self.model.channels):
            if not any(channel.reactants[index] for index in changed):
                fresh[j] = self.memory[j]
    self.memory = fresh
    return fresh


def running_total(resum_below):
    def total(self, rates):
        old_rates, old = self.memory or (rates, sum(rates))
        new = old
        for before, after in zip(old_rates, rates, strict=True):
            new += after - before
        if new < old * resum_below:
            new = sum(rates)
        self.memory = rates, new
        return new

    return Direct(total=total, fallback=lambda s, r: Direct.fallback(s, r) if any(r) else 0)


def rewritten(self, channel, names):
    for name, amount in zip(self.model.species, channel.reactants, strict=True):
        if amount == 2 and channel.propensity.endswith(f"{name} * {name}"):
            return eval(channel.propensity[: -len(name)] + f"({name} - 1)", FUNCTIONS, names)
    return Direct.formula(self, channel, names)


def floor_division(self, channel, names):
    return eval(compiled(channel.propensity.replace("X / 2", "X // 2")), FUNCTIONS, names)


def reverse_scan(self, u, rates, total):
    return len(rates) - 1 - Direct.pick(self, u, rates[::-1], total)


def skips_pairs(self, draws):
    if self.n:
        next(draws)
    return next(draws)


def u_changed(change):
    return Direct(pick=lambda s, u, rates, total: Direct.pick(s, change(u), rates, total))


def drops_rare(position):
    def pick(self, u, rates, total):
        kept = list(rates)
        if kept[position(len(rates))] < 1e-10 * total:
            kept[position(len(rates))] = 0
        return Direct.pick(self, u, kept, total)

    return Direct(pick=pick)


def wrapped(bits):
    return lambda s, value: (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def event_cap(events):
    return Direct(is_late=lambda s, arrival: arrival >= s.horizon or s.n >= events)


# fmt: off
FAULTY = {
    "clock 1e-9 fast": (waits(lambda e, total: e / total * (1 - 1e-9)), causes.CLOCK),
    "clock 1e-13 slow": (waits(lambda e, total: e / total * (1 + 1e-13)), causes.CLOCK),
    "mean wait": (waits(lambda e, total: 1 / total), causes.WAIT_LAW),
    "fixed step": (waits(lambda e, total: 0.3), causes.CLOCK),
    "rate as mean": (waits(lambda e, total: e * total / 64), causes.CLOCK),
    "E as a uniform": (waits(lambda e, total: abs(math.log(e or 1)) / total), causes.WRONG_DRAW),
    "chosen channel's rate": (
        Direct(wait=lambda s, e, u, r, total: e / r[s.pick(u, r, total)]), causes.CLOCK),
    "one draw for the wait": (
        Direct(wait=lambda s, e, u, r, total: -math.log(u or 1) / total), causes.ONE_DRAW),
    "skipped pairs": (Direct(draw=skips_pairs), causes.WRONG_DRAW),
    "event after T": (Direct(is_late=lambda s, arrival: s.t >= s.horizon), causes.PAST_HORIZON),
    "no horizon": (Direct(is_late=lambda s, arrival: False), causes.PAST_HORIZON),
    "rates as probabilities": (Direct(is_within=lambda s, u, part, total: u < part), causes.SCAN),
    "reverse scan": (Direct(pick=reverse_scan), causes.SCAN),
    "stale rates": (Direct(rates=stale), causes.STALE_RATES),
    "stale modifiers": (Direct(rates=by_reactants), causes.STALE_RATES),
    "float32 clock": (Direct(advance=lambda s, wait: single(s.t + wait)), causes.IMPRECISE),
    "float32 E": (waits(lambda e, total: single(e) / total), causes.IMPRECISE),
    "float32 rates": (rates_changed(lambda rates: list(map(single, rates))), causes.IMPRECISE),
    "float32 total": (Direct(total=lambda s, rates: single(sum(rates))), causes.IMPRECISE),
    "float32 formulas": (
        Direct(formula=lambda s, c, names: single(Direct.formula(s, c, names))), causes.IMPRECISE),
    "float32 U": (u_changed(single), causes.BLURRED_BOUNDARY),
    "float32 counts": (Direct(stored=lambda s, n: single(n)), causes.WRAPPED_COUNTS),
    "12 digits": (Direct(row=lambda s, t, j, x: (float(f"{t:.12g}"), j, x)), causes.IMPRECISE),
    "lattice clock": (Direct(advance=lambda s, w: round(s.t + w, 12)), causes.IMPRECISE),
    "32-bit U": (u_changed(lambda u: math.floor(u * 2**32) / 2**32), causes.RARE_CHANNEL),
    "epsilon up": (
        Direct(is_within=lambda s, u, p, total: u * total < p + 1e-14), causes.BLURRED_BOUNDARY),
    "epsilon down": (
        Direct(is_within=lambda s, u, p, total: u < p / total - 1e-15), causes.BLURRED_BOUNDARY),
    "<= on an empty channel": (
        Direct(is_within=lambda s, u, part, total: u * total <= part), causes.ZERO_RATE),
    "falls to the last channel": (Direct(fallback=lambda s, r: len(r) - 1), causes.ZERO_RATE),
    "falls to the first channel": (Direct(fallback=lambda s, rates: 0), causes.END_OF_SCAN),
    "loses the event": (Direct(fallback=lambda s, rates: None), causes.END_OF_SCAN),
    "stops short of T": (
        Direct(is_late=lambda s, arrival: arrival >= s.horizon - 1e-12), causes.NEAR_HORIZON),
    "runs just past T": (
        Direct(is_late=lambda s, arrival: arrival > s.horizon * (1 + 1e-12)), causes.NEAR_HORIZON),
    "budget + 1": (Direct(is_spent=lambda s: s.n > s.budget), causes.BUDGET),
    "budget - 1": (Direct(is_spent=lambda s: s.n >= s.budget - 1), causes.FALSE_BUDGET),
    "0 for no budget": (Direct(is_spent=lambda s: s.n >= s.budget > 0), causes.BUDGET),
    "16-bit budget": (Direct(is_spent=lambda s: s.n >= s.budget % 2**16), causes.FALSE_BUDGET),
    "budget as horizon": (statuses(budget="horizon"), causes.BUDGET_AS_HORIZON),
    "horizon as absorbed": (statuses(horizon="absorbed"), causes.FALSE_ABSORBED),
    "least wait": (waits(lambda e, total: max(e / total, 1e-30)), causes.SHORT_WAITS),
    "least E": (waits(lambda e, total: e and max(e, 1e-20) / total), causes.SHORT_WAITS),
    "greatest E": (waits(lambda e, total: min(e, 745) / total), causes.WAIT_TAIL),
    "power for ways": (
        Direct(ways=lambda s, n, k: n**k / math.factorial(k)), causes.MASS_ACTION),
    "lost half": (Direct(ways=lambda s, n, k: math.perm(n, k)), causes.MASS_ACTION),
    "orders up to 4": (Direct(ways=lambda s, n, k: math.comb(n, min(k, 4))), causes.MASS_ACTION),
    "64-bit ways": (
        Direct(ways=lambda s, n, k: math.perm(n, k) % 2**64 / math.factorial(k)),
        causes.MASS_ACTION),
    "rewritten square": (Direct(formula=rewritten), causes.REWRITTEN),
    "integer division": (Direct(formula=floor_division), causes.INTEGER_ARITHMETIC),
    "negative zero": (
        Direct(is_absorbed=lambda s, total: total <= 0, total=lambda s, rates:
               0 if any(math.copysign(1, rate) < 0 for rate in rates) else sum(rates)),
        causes.NEGATIVE_ZERO),
    "32-bit counts": (Direct(stored=wrapped(32)), causes.WRAPPED_COUNTS),
    "48-bit counts": (Direct(stored=wrapped(48)), causes.WRAPPED_COUNTS),
    "8-bit changes": (Direct(amount=wrapped(8)), causes.CHANGE_VECTOR),
    "32-bit changes": (Direct(amount=wrapped(32)), causes.WRAPPED_COUNTS),
    "fractional counts": (Direct(amount=lambda s, amount: amount * 0.9), causes.FRACTIONAL),
    "channels from 0": (Direct(row=lambda s, t, j, x: (t, j - 1, x)), causes.ILLEGAL_JUMP),
    "waits for times": (Direct(advance=lambda s, wait: wait), causes.TIME_ORDER),
    "tiny total absorbs": (Direct(is_absorbed=lambda s, total: total < 1e-15), causes.TINY_RATES),
    "tiniest total absorbs": (Direct(is_absorbed=lambda s, t: t < 1e-250), causes.TINY_RATES),
    "capped rates": (rates_changed(lambda r: [min(a, 1e250) for a in r]), causes.HUGE_RATES),
    "drops a rare first": (drops_rare(lambda count: 0), causes.RARE_CHANNEL),
    "drops a rare middle": (drops_rare(lambda count: count // 2), causes.RARE_CHANNEL),
    "drops a rare last": (drops_rare(lambda count: -1), causes.RARE_CHANNEL),
    "running total": (running_total(0), causes.DRIFT),
    "guarded running total": (running_total(1e-6), causes.DRIFT),
    "256 channels": (rates_changed(lambda rates: rates[:256]), causes.WIDE),
    "10-bit channel": (
        Direct(pick=lambda s, u, r, total: Direct.pick(s, u, r, total) % 1024), causes.WIDE),
}
# fmt: on
