"""Finds an embedded model's files, downloading and converting them the first time."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from visits.errors import InputError, RunError
from visits.keys import content_key

CONVERSION = 1
"""Raise this when a change to the conversion changes its output."""

_BESIDE = (
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
    "chat_template.jinja",
)
_PATTERNS = (*_BESIDE, "config.json", "model*.safetensors", "model.bin", "vocabulary.*")


def prepare(name: str, notify: Callable[[str], None]) -> tuple[Path, str]:
    """The CTranslate2 folder for a hub name or an absolute folder, and what identifies it."""
    local = Path(name) if Path(name).is_absolute() else None
    digest = _digest(local) if local else None
    if local and digest and (local / "model.bin").exists():
        return local, digest
    label = digest or name.replace("/", "--")
    folder = user_cache_path("scribe-search") / "models" / f"{label}-{CONVERSION}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                source = local or _download(name, notify)
                notify(f"converting {name}, once, into {folder}")
                _build(source, folder, name, digest or _digest(source))
    return folder, (folder / "source").read_text()


def _digest(folder: Path) -> str:
    for needed in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        if not (folder / needed).is_file():
            raise InputError(f"an embedded model needs its {needed}", folder)
    digests = {}
    for path in (path for pattern in _PATTERNS for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return content_key(digests)


def _download(name: str, notify: Callable[[str], None]) -> Path:
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    notify(f"downloading {name} from Hugging Face, once")
    try:
        return Path(snapshot_download(name, allow_patterns=list(_PATTERNS), token=False))
    except Exception as error:
        raise RunError(
            f"cannot download {name} ({type(error).__name__}). Check the name, the network and "
            f"the disk; or run `hf download {name} --local-dir FOLDER` where that works (signed "
            "in, for a gated model), and write embedded/FOLDER"
        ) from None


def _build(source: Path, folder: Path, name: str, digest: str) -> None:
    """The folder appears whole or not at all."""
    from engines.embedded.convert import convert

    draft = Path(f"{folder}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        converted = (source / "model.bin").exists()
        for pattern in _PATTERNS if converted else _BESIDE:
            for path in source.glob(pattern):
                shutil.copyfile(path, draft / path.name)
        if not converted:
            settings = draft / "tokenizer_config.json"
            context = {"model_max_length": convert(source, draft, name)}
            settings.write_text(json.dumps(json.loads(settings.read_bytes()) | context))
        (draft / "source").write_text(f"{digest}-{CONVERSION}")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
