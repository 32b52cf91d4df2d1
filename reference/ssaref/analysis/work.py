"""A limit on work. Work is counted and not timed, so a result is the same on any machine."""

from dataclasses import dataclass

from ssaref.core.errors import LimitError


@dataclass
class WorkMeter:
    """How many operations a job may use, and how many it has used."""

    limit: float
    job: str = "the job"
    spent: float = 0

    def affords(self, operations: float) -> bool:
        return self.spent + operations <= self.limit

    def spend(self, operations: float) -> None:
        """Count some work, and refuse to go on if that passes the limit. [implements EXACT-5]"""
        self.spent += operations
        if self.spent > self.limit:
            raise LimitError(f"{self.job} takes more than the limit of {self.limit} operations")
