"""The queue file's `budget` section."""

import re
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from visits.schema import Section, wrong

_CLOCK = re.compile(r"(\d{1,2})(?:[:.h](\d\d))?(?::(\d\d))?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


class Budget(Section):
    evaluations: int | None = Field(None, ge=1)
    """On validation and test, over the whole search. The audit comes on top."""
    trials: int | None = Field(None, ge=1)
    cost: float | None = Field(None, gt=0)
    """Over the whole search, the audit included, in the currency of the models' prices."""
    hours: float | None = Field(None, gt=0)
    """Of running, for one night."""
    until: time | datetime | None = None
    timezone: ZoneInfo | None = None
    """Of `until`; by default the machine's."""

    @field_validator("until", mode="before")
    @classmethod
    def _as_typed(cls, typed: Any) -> Any:
        if not isinstance(typed, str):
            return typed
        try:
            if not (found := _CLOCK.fullmatch(typed.strip())):
                return datetime.fromisoformat(typed)
            hour, minute, second = (int(part or 0) for part in found.groups()[:3])
            if found[4] and 1 <= hour <= 12:
                hour = hour % 12 + 12 * (found[4].lower() == "p")
            elif found[4]:
                raise ValueError
            return time(0 if (hour, minute) == (24, 0) else hour, minute, second)
        except ValueError:
            raise wrong("expected a time such as 07:00, 7am or 2027-03-28 07:00") from None

    def deadline(self, now: float) -> float | None:
        """When the wall clock next shows `until`, whatever clock change lies between."""
        if isinstance(self.until, datetime):
            return self.until.replace(tzinfo=self.until.tzinfo or self.timezone).timestamp()
        if self.until is None:
            return None
        today = datetime.fromtimestamp(now, self.timezone).date()
        moments = (
            datetime.combine(today + timedelta(days), self.until.replace(fold=fold), self.timezone)
            for days in (0, 1)
            for fold in (0, 1)
        )
        return next(moment.timestamp() for moment in moments if moment.timestamp() > now)
