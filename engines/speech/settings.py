"""What, besides the audio and the weights, shapes a transcript."""

from dataclasses import dataclass
from enum import StrEnum


class Channels(StrEnum):
    """What the channels of one recording are."""

    AUTO = "auto"
    """Speakers if they take turns at being the loud one, and else one sound."""
    SPEAKERS = "speakers"
    """Each is a speaker."""
    MIX = "mix"
    """They are one sound."""


@dataclass(frozen=True, slots=True)
class Settings:
    channels: Channels = Channels.AUTO
    language: str | None = None
    vocabulary: tuple[str, ...] = ()
    beam: int = 5
    vad: bool = True
    compute_type: str | None = None
    device: str | None = None

    @property
    def hint(self) -> str | None:
        return ", ".join(self.vocabulary) + "." if self.vocabulary else None
