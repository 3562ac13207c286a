"""The queue file's `proposer` section."""

import math
from typing import Any

from pydantic import Field, model_validator

from visits.schema import Section


class ProposerSection(Section):
    model: str
    proposals: int = Field(6, ge=1, le=100)
    """The most prompts that it may add to one search."""
    per_round: int = Field(2, ge=1, le=10)
    max_characters: int = Field(1500, ge=20, le=20_000)
    notes: int = Field(4, ge=1, le=20)
    """How many of the worst notes it reads in a round."""

    @model_validator(mode="before")
    @classmethod
    def _from_alias(cls, data: Any) -> Any:
        return {"model": data} if isinstance(data, str) else data

    @property
    def rounds(self) -> int:
        return math.ceil(self.proposals / self.per_round)
