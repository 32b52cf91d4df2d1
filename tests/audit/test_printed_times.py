from fractions import Fraction

import numpy as np
import pytest

from ssaref.conformance.audit.grids import possible_grids
from ssaref.core.errors import InputError
from ssaref.formats.tables.printed_times import rounding_errors


def spreadsheet(time):
    """Eleven characters, as in the General format: the digits kept depend on the size."""
    return f"{time:.5E}" if time < 1e-4 else f"{time:.{max(10 - len(str(int(time))), 0)}f}"


FORMATS = {
    **{spec: ("{:" + spec + "}").format for spec in (".0f", ".1f", ".3f", "f", ".12f")},
    **{spec: ("{:" + spec + "}").format for spec in (".1g", ".3g", "g", ".8e", ".15g", ".16g")},
    "full": repr,
    "rounded, then padded": lambda time: f"{round(time, 2):.18e}",
    "float32 in full": lambda time: repr(float(np.float32(time))),
    "float32, shortest": lambda time: str(np.float32(time)),
    "float32 to 12 places": lambda time: f"{np.float32(time):.12f}",
    "spreadsheet": spreadsheet,
}


def errors_of(printed):
    return rounding_errors(np.array(printed), np.zeros(len(printed), np.int64))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("count", [1, 3, 2000])
def test_the_bound_holds_for_every_format(name, count):
    generator = np.random.default_rng(count)
    for low, high in [(-9, 9), (-4, 0), (-0.01, 0.01), (2, 3)] * (1 if count > 10 else 20):
        times = 10 ** generator.uniform(low, high, count)
        printed = [float(FORMATS[name](time)) for time in times.tolist()]
        assert (np.abs(times - printed) <= errors_of(printed)).all()


@pytest.mark.parametrize(("name", "most"), [("full", 1e-14), (".3f", 5.1e-4), ("g", 6e-6)])
def test_the_bound_is_tight(name, most):
    times = np.random.default_rng(0).uniform(0, 10, 5000).tolist()
    assert errors_of([0, *(float(FORMATS[name](time)) for time in times), 10])[:-1].max() < most


def test_a_horizon_in_full_does_not_hide_rounding():
    assert errors_of([0.12, 1.34, 2.25, 7 / 3])[:3].min() >= 0.005


def test_each_file_has_its_own_digits():
    times = np.array([0.123456789012, 0.223456789012, 0.12, 0.22])
    errors = rounding_errors(times, np.array([4, 4, 5, 5]))
    assert errors[:2].max() < 1e-12
    assert errors[2:].min() >= 0.005


@pytest.mark.parametrize("name", [".3f", "g", "full", "float32, shortest"])
@pytest.mark.parametrize(
    ("end", "steps"), [("1", 3), ("7/3", 7), ("10", 30), ("1.25", 6), ("50", 50), ("0.7", 7)]
)
def test_a_rounded_grid_is_put_back(name, end, steps):
    grid = np.linspace(0, float(Fraction(end)), steps + 1)
    printed = np.array([float(FORMATS[name](time)) for time in grid.tolist()])
    assert possible_grids(printed, None, False)[0].times == pytest.approx(grid, rel=1e-14)
    late = possible_grids(printed[1:], Fraction(end), False)[0]
    assert late.times == pytest.approx(grid, rel=1e-14)


def test_a_grid_built_by_adding_is_put_back():
    [grid] = possible_grids(np.cumsum([0] + [0.1] * 1000), None, False)
    assert grid.times == pytest.approx(np.arange(1001) / 10, rel=1e-15)


@pytest.mark.parametrize("times", ["0 1 2 5 10", "0 0.7 1.4", "0 0.333 0.666", "0 0.001 0.01 0.1"])
def test_other_times_are_taken_as_printed(times):
    printed = np.array(times.split(), float)
    assert possible_grids(printed, None, False)[0].times == pytest.approx(printed, rel=1e-14)


def test_few_digits_may_stand_for_two_grids():
    printed = np.array([0, 0.3, 0.7, 1])
    for horizon in (None, Fraction(1)):
        grids = possible_grids(printed, horizon, False)
        assert [grid.times[1] for grid in grids[:2]] == [0.3, 1 / 3]
    assert [grid.times[1] for grid in possible_grids(printed, None, True)] == [0.3]
    with pytest.raises(InputError, match="the last time is 1, but the horizon is 2"):
        possible_grids(printed, Fraction(2), False)


@pytest.mark.parametrize("times", [np.linspace(1, 5, 13), np.geomspace(0.1, 10, 6)])
def test_a_rounded_grid_may_start_late_or_have_equal_ratios(times):
    grids = possible_grids(np.round(times, 1), None, False)
    assert any(np.allclose(grid.times[1:], times) for grid in grids)


@pytest.mark.parametrize("times", [np.arange(4.0), np.linspace(0, 1, 7), np.geomspace(1, 9, 6)])
def test_times_that_were_not_rounded_stand_for_one_grid(times):
    assert len(possible_grids(times, None, False)) == 1


@pytest.mark.parametrize("times", ["0 1", "0 7", "0 1 2 3 5 10", "100 100.1 100.2", "0 24 48"])
def test_round_times_have_no_slack(times):
    slack = possible_grids(np.array(times.split(), float), None, False)[0].slack
    assert not slack.times.any()
    assert not slack.steps.any()


@pytest.mark.parametrize("cut", [np.round, np.floor])
@pytest.mark.parametrize("seed", range(20))
def test_the_slack_holds_the_true_times(seed, cut):
    generator = np.random.default_rng(seed)
    steps = generator.uniform(0.1, 1, generator.choice([1, 40]))
    true = np.append(0, np.broadcast_to(steps, 40)[: generator.integers(2, 40)].cumsum())
    grid = possible_grids(cut(true * 1000) / 1000, None, False)[0]
    assert (np.abs(grid.times - true) <= grid.slack.times).all()
    assert (np.abs(np.diff(grid.times - true)) <= grid.slack.steps).all()
