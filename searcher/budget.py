"""The queue file's `budget` section."""

from pydantic import Field

from visits.schema import Section


class Budget(Section):
    evaluations: int | None = Field(None, ge=1)
    """On validation and test, over the whole search. The audit comes on top."""
    trials: int | None = Field(None, ge=1)
    hours: float | None = Field(None, gt=0)
