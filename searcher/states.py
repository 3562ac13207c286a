"""The states of a trial and of a search."""

from enum import StrEnum


class Outcome(StrEnum):
    QUEUED = "queued"
    """Opened, and waiting for the search to be resumed."""
    RUNNING = "running"
    ACCEPTED = "accepted"
    """Its config became the incumbent."""
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    FAILED = "failed"
    """It could not be run or scored; its reason says what."""


class Reason(StrEnum):
    """Why a trial was rejected or left inconclusive."""

    NO_GAIN = "no_gain"
    TEST_REGRESSED = "test_regressed"
    GUARDRAIL = "guardrail"
    TOO_FEW_VISITS = "too_few_visits"
    """All of validation could not tell a gain from noise."""
    BUDGET = "budget"
    SUPERSEDED = "superseded"
    """Another trial changed the incumbent first."""

    @property
    def outcome(self) -> Outcome:
        rejects = self in (Reason.NO_GAIN, Reason.TEST_REGRESSED, Reason.GUARDRAIL)
        return Outcome.REJECTED if rejects else Outcome.INCONCLUSIVE


class Purpose(StrEnum):
    """Why an evaluation is part of a search."""

    TRIAL = "trial"
    SCOUT = "scout"
    """To learn what is worth a trial. A scout is never accepted."""
    CARRIED = "carried"
    """Another search had paid for it."""


class State(StrEnum):
    NOT_STARTED = "not_started"
    RUNNING = "running"
    STOPPED = "stopped"
    """By the user, a signal or a crash. `run` resumes it."""
    FAILED = "failed"
    """By a fault that its message names. `run` resumes it."""
    FINISHED = "finished"
    """Its budget is spent, or nothing is left worth trying."""


class Verdict(StrEnum):
    """What the audit says of the final config against the baseline."""

    IMPROVED = "improved"
    """The objective's interval is above zero, and no guardrail's shows harm."""
    WORSE = "worse"
    """The objective's interval or a guardrail's shows harm."""
    NOT_SHOWN = "not_shown"
    UNCHANGED = "unchanged"
    """Nothing was accepted."""
    UNAUDITED = "unaudited"
    """Something was accepted, and no audit has looked at it."""
