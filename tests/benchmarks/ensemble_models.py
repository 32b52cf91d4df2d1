"""The models that the ensemble benchmark times, as arguments for `tests.support.model_text`."""

import random

BIRTH_DEATH = {"X": 0}, ("-> X", 10), ("X ->", 0.1)
SIR = {"S": 999, "I": 1, "R": 0}, ("S + I -> 2 I", 1e-4), ("I -> R", 0.01)

# Vilar, Kueh, Barkai and Leibler (2002), "Mechanisms of noise-resistance in genetic oscillators".
OSCILLATOR = (
    {"Da": 1, "Dr": 1, "Dpa": 0, "Dpr": 0, "Ma": 0, "Mr": 0, "A": 0, "R": 0, "C": 0},
    ("Da + A -> Dpa", 1),
    ("Dr + A -> Dpr", 1),
    ("Dpa -> Da + A", 50),
    ("Dpr -> Dr + A", 100),
    ("Da -> Da + Ma", 50),
    ("Dr -> Dr + Mr", 0.01),
    ("Dpa -> Dpa + Ma", 500),
    ("Dpr -> Dpr + Mr", 50),
    ("Ma -> Ma + A", 50),
    ("Mr -> Mr + R", 5),
    ("A + R -> C", 2),
    ("C -> R", 1),
    ("Ma ->", 10),
    ("Mr ->", 0.5),
    ("A ->", 1),
    ("R ->", 0.2),
)

REPRESSILATOR = (
    {"A": 20, "B": 0, "C": 0},
    *((f"-> {x}", f"100 / (1 + ({y} / 10)^3)") for x, y in ("AC", "BA", "CB")),
    *((f"{x} ->", 1) for x in "ABC"),
)

TOGGLE = (
    {"U": 10, "V": 10},
    ("-> U", "50 / (1 + (V / 10)^2.5)"),
    ("-> V", "50 * exp(0 - U / 15)"),
    ("U ->", 1),
    ("V ->", 1),
)

# Births cancel to exactly 0 at X = 30, where the path spends much of its time.
CROWDING = {"X": 5}, ("X -> 2 X", "3 * X - 0.1 * X * X"), ("X ->", 0.1)

# Two models with few states, in which each event changes what can happen next.
ION_CHANNEL = (
    {"Shut": 1, "Primed": 0, "Open": 0, "Inactive": 0},
    ("Shut -> Primed", 2),
    ("Primed -> Shut", 1),
    ("Primed -> Open", 3),
    ("Open -> Primed", 1),
    ("Open -> Inactive", 0.5),
    ("Inactive -> Shut", 0.7),
)
TELEGRAPH = (
    {"Off": 1, "On": 0, "M": 0},
    ("Off -> On", 1),
    ("On -> Off", 2),
    ("On -> On + M", 8),
    ("M ->", 1),
)


def ring(size):
    species = {f"X{index}": 1000 // size for index in range(size)}
    return species, *((f"X{index} -> X{(index + 1) % size}", 1) for index in range(size))


def network(channels):
    """Exchanges A + B → C + D and conversions A → B, wired at random, which keep the total."""
    choose = random.Random(channels).sample
    species = {f"X{index}": 20 for index in range(channels // 5)}
    forms = ("{} + {} -> {} + {}", 0.05), ("{} -> {}", 1)
    return species, *(
        (form.format(*choose(list(species), 4)), constant)
        for form, constant in forms * (channels // 2)
    )
