"""A visit and its transcripts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from visits.cases import CaseSheet


class Slice(StrEnum):
    """What a visit may be used for."""

    VALIDATION = "validation"
    """Anything: choosing what to try, and showing that a candidate gains."""
    TEST = "test"
    """Only refusing a candidate."""
    AUDIT = "audit"
    """One look when the search ends."""


@dataclass(frozen=True, slots=True)
class Turn:
    """One stretch of speech. Times are seconds from the start of the recording."""

    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, slots=True)
class Transcript:
    """What was said: `text` is what a model or harness reads, exactly as its source gave it."""

    text: str
    timed: tuple[Turn, ...] = ()
    """The same speech as turns with times, where the source has them."""
    speakers: tuple[Turn, ...] = ()
    """Who spoke when, if that is known apart from the words, as from an RTTM. They hold no text."""

    @classmethod
    def from_turns(cls, turns: Iterable[Turn]) -> "Transcript":
        turns = tuple(turns)
        lines = (f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text for turn in turns)
        timed = all(turn.start is not None and turn.end is not None for turn in turns)
        return cls("\n".join(lines), turns if timed else ())


@dataclass(frozen=True, slots=True)
class Visit:
    """One consultation. It has a transcript, audio, or both."""

    id: str
    slice: Slice
    transcript: Transcript | None = None
    """The human transcript: the truth that notes and recognisers are scored against."""
    note: str | None = None
    """The reference note. A pipeline never sees it."""
    patient: str | None = None
    strata: Mapping[str, str] = field(default_factory=dict)
    audio: tuple[Path, ...] = ()
    """One recording, or one file per speaker."""
    recorded: Mapping[str, Transcript] = field(default_factory=dict)
    """Other transcripts that the source ships, by the name that the `asr` knob uses."""
    sheet: CaseSheet | None = None
    """A panel visit's ground truth. A pipeline never sees it."""
