"""Random small models with every kind of intervention. Each count stays within 0 to 4."""

import random

from tests.support import model_of

CHANNELS = [
    ("-> X", "piecewise(k, X < 4, 0)"),
    ("X ->", "X * piecewise(1, remainder(time, 0.8) < 0.3, 0.25)"),
    ("X -> Y", "piecewise(X, Y < 4, 0)"),
    ("Y ->", "Y * k / 2"),
    ("-> Y", "piecewise(1, and(Y < 4, time > X / 3), 0)"),
]
TIMED = ["at = 0", "at = 0.5", "at = 1", "at = 2", 'when = "remainder(time, 0.7) > 0.5"']
TIMED += ['when = "and(time == 1, X > 1)"']
ON_STATE = ['when = "X > 2"', 'when = "Y == 1"', 'when = "X + Y > 3"', 'when = "time > X / 2"']
ON_STATE += ['when = "and(time >= 1, Y < 2)"', 'when = "k > 2"', 'when = "X < 1"']
SETS = ["X = 1", "Y = 3", "k = 3", "k = 0.5", 'X = "Y", Y = "X"', 'X = "floor(X / 2)"']
SETS += ['k = "1 + Y"', 'Y = "min(4, Y + X)"', "X = 4, Y = 0", 'X = "4 - X"']


def random_model(seed):
    """Only an intervention that no event can trigger has a delay. A cascade may be endless."""
    choose, entries = random.Random(seed), []
    for _ in range(choose.randint(1, 4)):
        is_timed = choose.random() < 0.5
        keys = [choose.choice(TIMED if is_timed else ON_STATE), f"set = {{{choose.choice(SETS)}}}"]
        options = ["persistent = false", "values_from_trigger_time = false"]
        options += ["initial_value = false", choose.choice(["priority = 1", 'priority = "X"'])]
        options += [choose.choice(["delay = 0.5", 'delay = "Y / 4"'])] * is_timed
        entries.append("; ".join(keys + [each for each in options if choose.random() < 0.45]))
    channels = CHANNELS[:1] + choose.sample(CHANNELS[1:], 2)
    species = {"X": choose.randint(0, 4), "Y": choose.randint(0, 2)}
    return model_of(*entries, channels=channels, species=species, k=2)
