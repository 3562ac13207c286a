"""What every section of the queue file shares.

The file's scalars all arrive as text, so that YAML's `no`, `22:00` and `1.10` stay as typed; each
schema converts them. Validate with `context={"folder": ...}`, the queue file's folder.
"""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError


def nearest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the closest valid spelling, or else all of them."""
    choices = list(choices)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"


def wrong(cause: str, *below: str | int) -> PydanticCustomError:
    """An error for a validator to raise; `below` leads from its own key to the one at fault."""
    return PydanticCustomError("queue", "{cause}", {"cause": cause, "below": below})


def queue_folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."))


def _beside_queue(path: Path, info: ValidationInfo) -> Path:
    return queue_folder(info) / os.path.expanduser(path)  # noqa: PTH111 (never raises)


QueuePath = Annotated[Path, AfterValidator(_beside_queue)]


class Section(BaseModel):
    """A mapping in the queue file. An unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=()
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise wrong(f"unknown key; {nearest(str(key), known)}", key)
        return data
