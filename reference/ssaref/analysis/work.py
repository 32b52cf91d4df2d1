"""A limit on effort that is counted and not timed, so a result is the same on any machine."""

from dataclasses import dataclass

from ssaref.core.errors import LimitError


@dataclass
class Work:
    """The operations that a job may use, and those that it has."""

    limit: int
    job: str
    spent: int = 0

    def spend(self, operations: int) -> None:
        """[implements EXACT-5]"""
        self.spent += operations
        if self.spent > self.limit:
            raise LimitError(f"{self.job} takes more than the limit of {self.limit} operations")
