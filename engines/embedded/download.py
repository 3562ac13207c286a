"""Downloads a model from Hugging Face, showing progress and saying what to do if it fails."""

import errno
import io
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from visits.errors import RunError

LOG_SECONDS = 10


def download(
    name: str, patterns: Sequence[str], folder_as: str, notify: Callable[[str], None]
) -> Path:
    notify(f"downloading {name} from Hugging Face, once")
    bar = None if sys.stderr.isatty() else _as_lines(name, notify)
    try:
        return _snapshot(name, patterns, tqdm_class=bar)
    except Exception as error:
        raise RunError(
            f"cannot download {name}: {_advice(error)}. Or run `hf download {shlex.quote(name)} "
            f"--local-dir FOLDER` where that works, and write {folder_as}"
        ) from None


def downloaded(name: str, patterns: Sequence[str]) -> Path | None:
    """The copy that is already here, which may be incomplete. The hub is not asked."""
    try:
        return _snapshot(name, patterns, local_files_only=True)
    except (OSError, errors.HFValidationError):
        return None


def _snapshot(name: str, patterns: Sequence[str], **options: Any) -> Path:
    """Without subfolders, which hold the same weights in other formats."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    return Path(
        hub.snapshot_download(
            name, allow_patterns=list(patterns), ignore_patterns="*/*", token=False, **options
        )
    )


def _advice(error: Exception) -> str:
    match error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error:
        case errors.GatedRepoError():
            return "it is gated, and no token is sent. Choose an open model"
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return "Hugging Face has no public model of that name. Check its spelling"
        case errors.OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set. Unset it"
        case errors.HfHubHTTPError(response=response):
            return f"the hub answered {response.status_code}. Check the name, or try again later"
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EACCES | errno.EROFS) as fault:
            return f"{constants.HF_HUB_CACHE}: {fault.strerror}. Set HF_HOME to another folder"
        case other:
            kind = type(other or error).__name__
            return f"the transfer failed ({kind}). Check the network and any proxy, and run again"


def _as_lines(name: str, notify: Callable[[str], None]) -> type[Any]:
    """The hub draws its bars on a terminal only. A log gets a line now and then instead."""
    told_at, told = time.monotonic(), 0

    class Lines(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            nonlocal told_at, told
            super().update(n)
            if self.unit == "B" and self.n > told and time.monotonic() >= told_at + LOG_SECONDS:
                told_at, told = time.monotonic(), self.n
                notify(f"downloading {name}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    return Lines
