"""The `scoring:` section of the queue file."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, ValidationInfo, field_validator

from visits.schema import QueuePath, Section, queue_folder, wrong


class VerifierName(StrEnum):
    """What checks a note's claims."""

    EXACT = "exact"
    """The exact checks alone."""
    NLI = "nli"
    """A local NLI model, with the exact checks."""
    JUDGES = "judges"
    """The judges, with the exact checks."""


class ScoringSection(Section):
    """Settings that change what the metrics count."""

    stemming: bool = False
    """Whether ROUGE compares Porter stems, as rouge-score does with `use_stemmer`."""
    terms: QueuePath | None = None
    """A text file of further medical terms, one a line."""
    verifier: VerifierName | None = None
    """By default the judges if there are any, and else the exact checks."""
    nli_model: str | None = None
    same_family_judges: bool = False
    """Whether a judge may be of the scribe's family."""
    bertscore_model: str = "distilbert/distilbert-base-uncased"
    bertscore_layer: PositiveInt | None = None

    @field_validator("verifier", mode="before")
    @classmethod
    def _any_case(cls, typed: Any) -> Any:
        return typed.lower() if isinstance(typed, str) else typed

    @field_validator("nli_model", "bertscore_model")
    @classmethod
    def _folder_or_hub_name(cls, name: str | None, info: ValidationInfo) -> str | None:
        folder = queue_folder(info) / os.path.expanduser(name or "")  # noqa: PTH111 (never raises)
        return str(folder.resolve()) if name and folder.is_dir() else name

    @field_validator("terms")
    @classmethod
    def _exists(cls, path: Path | None) -> Path | None:
        if path is not None and not path.is_file():
            raise wrong(f"there is no file {path}")
        return path
