"""Word lists that are slow to derive, kept in the user's cache."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def derived_once(name: str, derive: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """`name` must change with whatever shapes the result."""
    from platformdirs import user_cache_path

    path = user_cache_path("scribe-search") / f"{name}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    tables = derive()
    with suppress(OSError):  # a read-only home costs time, and nothing else
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(json.dumps(tables), "utf-8")
            draft.replace(path)
    return tables
