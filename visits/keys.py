"""Content keys: equal inputs give equal keys on every machine and in every release."""

import hashlib
import json
from pathlib import Path


def content_key(*parts: object) -> str:
    """A 128-bit digest of JSON-like values."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
