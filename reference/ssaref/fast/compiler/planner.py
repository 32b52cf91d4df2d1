"""Deciding when a job needs a new plan. No result depends on when it gets one.

In a large network most species are absent most of the time. They are put to sleep, and the channels
that need them are left out. Waking one takes a new plan, so if that is frequent, all stay awake.
"""

from functools import cache, partial

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.fast.compiler.kernel_tables import SMALL_MODEL, CompiledJob
from ssaref.fast.compiler.layouts import Layout, lay_out
from ssaref.fast.compiler.pools import common_units
from ssaref.fast.compiler.shapes import MAX_BUNDLE
from ssaref.fast.kernel.margins import MAX_WHOLE

ROOM_FOR_EVENTS = 2**19  # A new plan's pools stay exact for at least this many.
# Rough costs in nanoseconds: of a plan, and more for each channel of the model and of the plan.
PLAN_COST, MODEL_COST, CHANNEL_COST = 1_000_000, 15, 400
ALLOWANCE = 1500  # For each channel of the model, what plans may cost before any step is taken.
FEWEST_PLANS = 10  # It is no use putting species to sleep, if fewer could be made to wake them.
FORGETTING = 0.25  # What is kept of the earlier firings, each time that a plan adapts to them.
PATIENCE = 32  # Species go back to sleep once the steps have cost so many times what plans did.


class Planner:
    """The plans of one job, in one thread."""

    def __init__(self, compiled: CompiledJob) -> None:
        self.compiled, self.plans_made = compiled, 0
        self._is_large = len(compiled.scale) > SMALL_MODEL
        self._units = cache(partial(common_units, compiled.scales))
        self._may_sleep = np.zeros(len(compiled.bases), bool)
        self._may_sleep[compiled.needs.species] = self._is_large
        self._awake: Flags = ~self._may_sleep
        self._firings = np.zeros(len(compiled.scale))
        self._layout: Layout | None = None
        self._lanes = 0
        # By the cost of all the steps so far: when species last went to sleep, and when to adapt.
        self._elapsed = self._slept = self._adapt_at = 0.0
        self._planning_cost = 0.0  # Since species last went to sleep.

    def layout(self, sizes: Floats, lanes: int, steps_taken: int) -> Layout:
        """A plan with room to go on, given the largest size of each count in any lane or start."""
        layout, largest = self._layout, int(sizes.max(initial=0))
        self._elapsed += steps_taken * layout.step_cost if layout else 0
        awake = self._awake_species(sizes > 0) if self._is_large else self._awake
        if layout and 2 * largest <= layout.max_count and (awake == self._awake).all():
            is_apt = self._elapsed < self._adapt_at and lanes == self._lanes
            if is_apt or layout.plan.is_small:
                return layout
        if layout:
            self._firings *= FORGETTING ** (self._elapsed >= self._adapt_at)
            self._firings[layout.channels] += layout.firings

        reach = 4 * largest + ROOM_FOR_EVENTS * self.compiled.largest_change
        units = self._units((MAX_WHOLE // MAX_BUNDLE >> reach.bit_length()) * self._is_large)
        self._layout = layout = lay_out(self.compiled, awake, self._firings, lanes, units)
        self._awake, self._lanes, self.plans_made = awake, lanes, self.plans_made + 1
        cost = PLAN_COST + MODEL_COST * len(self._firings) + CHANNEL_COST * len(layout.channels)
        self._planning_cost += cost
        self._adapt_at = self._elapsed + min(2 * (cost + self._elapsed), 2 * PATIENCE * cost)
        return layout

    def _awake_species(self, present: Flags) -> Flags:
        awake = present | ~self._may_sleep
        if self._elapsed - self._slept > PATIENCE * self._planning_cost:
            self._slept, self._planning_cost = self._elapsed, PLAN_COST
        else:
            awake |= self._awake
        is_kept = (awake == self._awake).all() or self._is_worth_leaving_out(awake)
        return awake if is_kept else np.ones_like(awake)

    def _is_worth_leaving_out(self, awake: Flags) -> bool:
        channels = len(self.compiled.scale)
        allowance = max(ALLOWANCE * channels, self._slept / PATIENCE)
        is_affordable = self._planning_cost < allowance + (self._elapsed - self._slept) / 2
        is_affordable &= allowance > FEWEST_PLANS * PLAN_COST
        return is_affordable and 2 * int(self.compiled.can_fire(awake).sum()) < channels
