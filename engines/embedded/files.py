"""Finds an embedded model's files, downloading and converting them the first time."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from visits.errors import InputError, RunError
from visits.keys import content_key, file_digest

CONVERSION = 1
"""Raise this when a change to the conversion changes its output."""

T = TypeVar("T")
Notify = Callable[[str], None]


@dataclass(frozen=True)
class Family:
    """What differs between the kinds of model that CTranslate2 runs."""

    convert: Callable[[Path, Path, str], None]
    """Takes the source, the target and the model's name."""
    needed: tuple[str, ...]
    beside: tuple[str, ...]
    """The files that are kept beside the converted weights."""
    folder_as: str
    """How the queue file names a folder."""

    @property
    def patterns(self) -> tuple[str, ...]:
        return (*self.beside, "config.json", "model*.safetensors", "model.bin", "vocabulary.*")


async def loading(load: Callable[[Notify], T], alias: str, name: str, notify: Notify) -> T:
    """Run `load` off the event loop, and put what goes wrong in the user's terms."""
    loop = asyncio.get_running_loop()

    def relay(line: str) -> None:
        loop.call_soon_threadsafe(notify, line)

    try:
        return await asyncio.to_thread(load, relay)
    except (InputError, RunError):
        raise
    except OSError as error:
        raise RunError(f"model {alias}: cannot prepare its files ({error})") from None
    except Exception as error:  # the libraries that read weights raise bare Exceptions
        cause = f"the model's files are damaged or incomplete ({type(error).__name__})"
        raise InputError(cause, name) from None


def prepare(name: str, family: Family, notify: Notify) -> tuple[Path, str]:
    """The CTranslate2 folder for a hub name or an absolute folder, and what identifies it."""
    local = Path(name) if Path(name).is_absolute() else None
    digest = _digest(local, family) if local else None
    if local and digest and (local / "model.bin").exists():
        return local, digest
    label = digest or name.replace("/", "--")
    folder = user_cache_path("scribe-search") / "models" / f"{label}-{CONVERSION}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                from engines.embedded.download import download

                source = local or download(name, family.patterns, family.folder_as, notify)
                notify(f"converting {name}, once, into {folder}")
                _build(source, folder, name, family, digest or _digest(source, family))
    return folder, (folder / "source").read_text()


def _digest(folder: Path, family: Family) -> str:
    for needed in family.needed:
        if not (folder / needed).is_file():
            raise InputError(f"an embedded model needs its {needed}", folder)
    paths = (path for pattern in family.patterns for path in folder.glob(pattern))
    return content_key({path.name: file_digest(path) for path in paths})


def _build(source: Path, folder: Path, name: str, family: Family, digest: str) -> None:
    """The folder appears whole or not at all."""
    draft = Path(f"{folder}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        converted = (source / "model.bin").exists()
        for pattern in family.patterns if converted else family.beside:
            for path in source.glob(pattern):
                shutil.copyfile(path, draft / path.name)
        if not converted:
            family.convert(source, draft, name)
        (draft / "source").write_text(f"{digest}-{CONVERSION}")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
