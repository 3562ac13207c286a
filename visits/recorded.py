"""A folder of transcripts, matched to visits by file name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from visits.errors import InputError
from visits.folders import list_files
from visits.text import read_document
from visits.types import Transcript


def _plain(path: Path) -> Transcript:
    return Transcript(read_document(path))


READERS: dict[str, Callable[[Path], Transcript]] = {".txt": _plain, ".md": _plain}

# A suffix starts with a word: `visit-1-2` and `visit-1.5` are other visits, not `visit-1`.
_SUFFIX = re.compile(r"(?<![-_. ])[-_. ]+(?=[^\W\d_])")


@dataclass(frozen=True, slots=True)
class Recorded:
    """What a folder holds for a set of visits."""

    transcripts: dict[str, Transcript]
    stray: list[str]
    """Names of the files that match no visit, or are in no format that is read."""
    missing: list[str]
    """Ids of the visits that have no file."""


def read_folder(folder: Path | str, ids: Iterable[str]) -> Recorded:
    """A file is named for its visit, with or without a suffix. The longest id that fits wins."""
    folder, wanted = Path(folder), dict.fromkeys(ids)
    spellings = defaultdict(list)
    for id in wanted:
        spellings[_loose(id)].append(id)
    files: dict[str, Path] = {}
    stray = []
    for file in list_files(folder):
        owner = _owner(file.stem, spellings) if file.suffix.lower() in READERS else None
        if owner is None:
            stray.append(file.name)
        elif files.setdefault(owner, file) != file:
            cause = f"{files[owner].name} and {file.name} both match visit '{owner}'; keep one"
            raise InputError(cause, folder)
    transcripts = {id: READERS[files[id].suffix.lower()](files[id]) for id in wanted if id in files}
    return Recorded(transcripts, stray, [id for id in wanted if id not in files])


def _owner(stem: str, spellings: Mapping[str, list[str]]) -> str | None:
    for end in [len(stem), *reversed([match.start() for match in _SUFFIX.finditer(stem)])]:
        ids = spellings.get(_loose(stem[:end]), [])
        if stem[:end] in ids:
            return stem[:end]
        if len(ids) == 1:
            return ids[0]
    return None


def _loose(name: str) -> str:
    """File systems change the letter case of names, and how their accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()
