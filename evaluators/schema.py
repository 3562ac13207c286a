"""The `scoring:` section of the queue file."""

from pathlib import Path

from pydantic import field_validator

from visits.schema import QueuePath, Section, wrong


class ScoringSection(Section):
    """Settings that change what the metrics count."""

    stemming: bool = False
    """Whether ROUGE compares Porter stems, as rouge-score does with `use_stemmer`."""
    terms: QueuePath | None = None
    """A text file of further medical terms, one a line."""

    @field_validator("terms")
    @classmethod
    def _exists(cls, path: Path | None) -> Path | None:
        if path is not None and not path.is_file():
            raise wrong(f"there is no file {path}")
        return path
