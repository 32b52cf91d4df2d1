"""Changes of state as lists of the counts that move, since a large model's events move very few."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.statistics.independence import Fingerprints, mixed
from ssaref.core.model import Amounts


@dataclass(frozen=True)
class Jumps:
    """Jump k has the entries from `starts[k]` up to `starts[k + 1]`, in order of species."""

    starts: Integers
    species: Integers
    amounts: Floats
    width: int  # the number of species in the model

    @staticmethod
    def of(changes: Sequence[Amounts], width: int) -> "Jumps":
        species = np.array([index for change in changes for index, _ in change], np.int64)
        amounts = np.array([amount for change in changes for _, amount in change], np.float64)
        return Jumps(np.cumsum([0, *map(len, changes)]), species, amounts, width)

    @staticmethod
    def between(before: Floats, after: Floats) -> "Jumps":
        """One for each row of `after`. `before` has as many rows, or is a single state."""
        count, width = after.shape
        rows, species = np.divmod(np.flatnonzero(after != before), max(width, 1))
        with np.errstate(invalid="ignore"):  # A count may be infinite.
            amounts = after[rows, species] - np.broadcast_to(before, after.shape)[rows, species]
        starts = np.append(0, np.bincount(rows, minlength=count).cumsum())
        return Jumps(starts, species, amounts, width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Integers:
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> Integers:
        """The jump that each entry is part of."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def hashes(self) -> Fingerprints:
        words = mixed(mixed(self.amounts.view(np.uint64)) + self.species.astype(np.uint64))
        return np.diff(np.append(np.uint64(0), words.cumsum())[self.starts])

    def vector(self, row: int) -> Floats:
        """One jump, with an amount for every species."""
        entries, vector = slice(self.starts[row], self.starts[row + 1]), np.zeros(self.width)
        vector[self.species[entries]] = self.amounts[entries]
        return vector

    def equal(self, rows: Integers, others: "Jumps") -> Flags:
        """Whether each of the others is the jump in the row that is given for it."""
        is_equal: Flags = self.sizes[rows] == others.sizes
        theirs = np.flatnonzero(is_equal[others.rows])
        ours = theirs + (self.starts[rows] - others.starts[:-1])[others.rows[theirs]]
        is_wrong = self.species[ours] != others.species[theirs]
        is_wrong |= self.amounts[ours] != others.amounts[theirs]
        is_equal[others.rows[theirs[is_wrong]]] = False
        return is_equal

    def find(self, others: "Jumps") -> Integers:
        """For each of the others, the row of an equal jump, or −1 if there is none."""
        if not len(self):
            return np.full(len(others), -1)
        order, hashes = self._by_hash
        rows = order[np.searchsorted(hashes[:-1], others.hashes)]
        return np.where(self.equal(rows, others), rows, -1)

    @cached_property
    def _by_hash(self) -> tuple[Integers, Fingerprints]:
        order = np.argsort(self.hashes)
        return order, self.hashes[order]
