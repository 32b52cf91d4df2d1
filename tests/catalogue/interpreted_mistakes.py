"""Faulty parts for the interpreted simulator. Each function gives keywords for `Direct`."""

from tests.catalogue.interpreted import Direct


def waits(formula):
    """The wait is a formula of E and the total rate."""
    return {"wait": lambda s, e, u, rates, total: formula(e, total)}


def rates_changed(change):
    return {"rates": lambda s, x: change(Direct.rates(s, x))}


def u_changed(change):
    return {"pick": lambda s, u, rates, total: Direct.pick(s, change(u), rates, total)}


def running_total(resum_below):
    """The total is updated by differences, and summed afresh only if it falls by this factor."""

    def total(self, rates):
        old_rates, old = self.memory or (rates, sum(rates))
        new = old
        for before, after in zip(old_rates, rates, strict=True):
            new += after - before
        if new < old * resum_below:
            new = sum(rates)
        self.memory = rates, new
        return new

    return {"total": total, "fallback": lambda s, r: Direct.fallback(s, r) if any(r) else 0}


def skipped_pairs():
    def draw(self, draws):
        if self.n:
            next(draws)
        return next(draws)

    return {"draw": draw}


def drops_rare(position):
    """The scan skips one channel if it is rare. `position` picks it from the number of channels."""

    def pick(self, u, rates, total):
        kept = list(rates)
        if kept[position(len(rates))] < 1e-10 * total:
            kept[position(len(rates))] = 0
        return Direct.pick(self, u, kept, total)

    return {"pick": pick}


def wrapped(part, bits):
    """A count (`stored`) or a change (`amount`) is kept in a signed integer."""
    return {part: lambda s, value: (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)}


def event_cap(events):
    return {"is_late": lambda s, arrival: arrival >= s.horizon or s.n >= events}
