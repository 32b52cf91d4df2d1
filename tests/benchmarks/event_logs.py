"""Long event logs of large networks, from a plain direct method in doubles."""

from math import factorial, prod

import numba
import numpy as np


@numba.njit
def _events(counts, constants, first, second, changed, amounts, length, seed):
    np.random.seed(seed)
    times, channels, time = np.empty(length), np.empty(length, np.int64), 0.0
    sums = np.empty(len(constants))
    for event in range(length):
        total = 0.0
        for j in range(len(constants)):
            other = counts[second[j]] - (first[j] == second[j] != len(counts) - 1)
            total += constants[j] * counts[first[j]] * other
            sums[j] = total
        time += np.random.exponential(1 / total)
        chosen = np.searchsorted(sums, np.random.random() * total, side="right")
        for k in range(changed.shape[1]):
            counts[changed[chosen, k]] += amounts[chosen, k]
        times[event], channels[event] = time, chosen
    return times, channels


def write_log(model, file, length, has_channels=True, seed=1):
    """One run of a model of mass action, up to order 2, as CSV. Returns its horizon."""
    one = len(model.species)  # The index of a count that is always 1.
    pairs = [[i for i, n in each.reactants for _ in range(n)] for each in model.channels]
    first, second = np.array([[*pair, one, one][:2] for pair in pairs]).T.copy()
    constants = [c.constant / prod(factorial(n) for _, n in c.reactants) for c in model.channels]
    changes = np.array([[*each.change, *[(one, 0)] * 6][:6] for each in model.channels])
    arrays = np.array([*model.initial, 1.0]), np.array(constants, float), first, second
    times, channels = _events(*arrays, *changes.transpose(2, 0, 1).copy(), length + 1, seed)

    counts, cells = list(model.initial), list(map(str, model.initial))
    file.write(f"time,{'channel,' * has_channels}{','.join(model.names)}\n")
    file.write(f"0,{',' * has_channels}{','.join(cells)}\n")
    for time, channel in zip(times[:-1].tolist(), channels.tolist(), strict=False):
        for index, amount in model.channels[channel].change:
            counts[index] += amount
            cells[index] = str(counts[index])
        file.write(f"{time},{f'{channel + 1},' * has_channels}{','.join(cells)}\n")
    return float(times[-2:].mean())
