"""The formats of `export`."""

from enum import StrEnum
from pathlib import Path


class Format(StrEnum):
    YAML = "yaml"
    """The config with its prompts and evidence, for `apply`."""
    JSON = "json"
    """The same document."""
    CSV = "csv"
    """The log, one row a trial."""
    JSONL = "jsonl"
    """The log, one line a trial."""
    NOTES = "notes"
    """The config's note for each visit that is not sealed."""
    OPTUNA = "optuna"
    """The log as a study in a SQLite file."""
    TRAINING = "training"
    """The config's verified notes, as pairs to fine-tune on."""

    @property
    def is_log(self) -> bool:
        return self in (Format.CSV, Format.JSONL, Format.OPTUNA)


_BY_ENDING = {
    ".json": Format.JSON,
    ".csv": Format.CSV,
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".db": Format.OPTUNA,
    ".sqlite": Format.OPTUNA,
    ".sqlite3": Format.OPTUNA,
}


def format_of(out: Path | None) -> Format:
    """No ending chooses a format that holds patient text."""
    return _BY_ENDING.get(out.suffix.lower() if out else "", Format.YAML)
