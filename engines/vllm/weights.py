"""Finds the files that vLLM will load, and identifies them without starting it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from visits.errors import InputError
from visits.keys import content_key, file_digest

DOWNLOADED = (".safetensors", ".json", ".jinja", ".model", ".tiktoken", ".txt", ".py")
LOADED = (*DOWNLOADED, ".bin", ".pt", ".pth", ".gguf")
LARGE = 2**24
"""Bytes from which a file's digest is remembered."""

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Weights:
    folder: Path
    digest: str


def find(name: str, notify: Notify) -> Weights:
    """`name` is an absolute folder or a hub name."""
    folder = Path(name) if Path(name).is_absolute() else _snapshot(name, notify)
    files = [path for path in folder.iterdir() if path.suffix in LOADED and path.is_file()]
    if not files:
        raise InputError("this folder holds no model's files", folder)
    return Weights(folder, content_key({path.name: digest(path, notify) for path in sorted(files)}))


def digest(path: Path, notify: Notify) -> str:
    stat = path.stat()
    if stat.st_size < LARGE:
        return file_digest(path)
    # A copy can keep a file's size and mtime, but not its ctime.
    state = content_key(str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    memo = user_cache_path("scribe-search") / "digests" / state
    with suppress(OSError):
        if known := memo.read_text():
            return known
    notify(f"reading {path}, once, to fingerprint it")
    found = file_digest(path)
    memo.parent.mkdir(parents=True, exist_ok=True)
    memo.write_text(found)
    return found


def lora_rank(folder: Path) -> int:
    try:
        config = json.loads((folder / "adapter_config.json").read_bytes())
        return max(map(int, [config["r"], *(config.get("rank_pattern") or {}).values()]))
    except (OSError, ValueError, KeyError, TypeError):
        cause = "a LoRA adapter needs an adapter_config.json that gives its rank, `r`"
        raise InputError(cause, folder) from None


def _snapshot(name: str, notify: Notify) -> Path:
    """A copy that is already here is kept, so that a new revision never arrives unasked."""
    from engines.embedded.download import download, downloaded

    patterns = [f"*{suffix}" for suffix in DOWNLOADED]
    if (folder := downloaded(name, patterns)) and _is_whole(folder):
        return folder
    return download(name, patterns, "FOLDER in place of its name", notify)


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    if not index.exists():
        return any(folder.glob("*model.safetensors")) or any(folder.glob("*model*.bin"))
    shards = set(json.loads(index.read_bytes())["weight_map"].values())
    return all((folder / shard).exists() for shard in shards)
