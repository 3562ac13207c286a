"""Recorded transcripts from any system: one file, or a folder matched to visits by file name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from visits.errors import InputError
from visits.folders import list_files
from visits.speakers import is_role
from visits.text import check_length, read_document
from visits.transcripts import json_segments, subtitles, textgrid
from visits.transcripts.rttm import read_rttm, with_speakers
from visits.types import Transcript

__all__ = ["Recorded", "ids_in", "read_folder", "read_rttm", "read_transcript", "with_speakers"]


def _plain(path: Path) -> Transcript:
    return Transcript(read_document(path))


READERS: dict[str, Callable[[Path], Transcript]] = {
    ".txt": _plain,
    ".md": _plain,
    ".json": json_segments.read,
    ".srt": subtitles.read_srt,
    ".vtt": subtitles.read_vtt,
    ".textgrid": textgrid.read,
}
_RTTM = ".rttm"

# A suffix starts with a word: `visit-1-2` and `visit-1.5` are other visits, not `visit-1`.
_SUFFIX = re.compile(r"(?<![-_. ])[-_. ]+(?=[^\W\d_])")
_KIND_SUFFIX = re.compile(
    r"(?<=.)(?:[-_. ](?:conversation|transcript|reference|ref|gold|human))+$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Recorded:
    """What a folder holds for a set of visits."""

    transcripts: dict[str, Transcript]
    stray: list[str]
    """Names of the files that match no visit, or are in no format that is read."""
    missing: list[str]
    """Ids of the visits that have no file."""
    unreadable: dict[str, str]
    """Id → the file, the place and the cause, for each visit whose file could not be read."""


def read_transcript(path: Path | str) -> Transcript:
    """One file, in the format that its extension names."""
    path = Path(path)
    if path.suffix.lower() not in READERS:
        raise InputError(f"a transcript's name ends in one of {', '.join(READERS)}", path)
    transcript = READERS[path.suffix.lower()](path)
    check_length(transcript.text, path)
    return transcript


def read_folder(folder: Path | str, ids: Iterable[str]) -> Recorded:
    """A file is named for its visit, with or without a suffix. The longest id that fits wins."""
    folder, wanted = Path(folder), dict.fromkeys(ids)
    spellings = defaultdict(list)
    for id in wanted:
        spellings[_loose(id)].append(id)
    words: dict[str, list[Path]] = {}
    rttms: dict[str, list[Path]] = {}
    stray = []
    for file in list_files(folder):
        suffix, owner = file.suffix.lower(), _owner(file.stem, spellings)
        if owner is None or suffix not in (*READERS, _RTTM):
            stray.append(file.name)
        else:
            (rttms if suffix == _RTTM else words).setdefault(owner, []).append(file)
    stray += [file.name for id, files in rttms.items() if id not in words for file in files]
    for id, files in [*words.items(), *rttms.items()]:
        if len(files) > 1 and not _one_a_speaker(files):
            cause = f"{files[0].name} and {files[1].name} both match visit '{id}'; keep one"
            raise InputError(f"{cause}, or give each format or system its own folder", folder)
    by_speaker = any(len(files) > 1 for files in words.values())
    transcripts, unreadable = {}, {}
    for id in filter(words.__contains__, wanted):
        try:
            transcript = _read_visit(id, words[id], by_speaker)
            for rttm in rttms.get(id, []):
                transcript = with_speakers(transcript, read_rttm(rttm))
            transcripts[id] = transcript
        except InputError as error:
            unreadable[id] = str(error)
    missing = [id for id in wanted if id not in words]
    return Recorded(transcripts, sorted(stray), missing, unreadable)


def ids_in(folder: Path) -> list[str]:
    """The visits that a folder's transcripts are named for."""
    files = [file for file in list_files(folder) if file.suffix.lower() in READERS]
    stems = (_KIND_SUFFIX.sub("", _split_speaker(file)[0]) for file in files)
    ids = dict.fromkeys(unicodedata.normalize("NFC", stem) for stem in stems)
    return [id for id in ids if id.lower() not in ("readme", "license")]


def _split_speaker(file: Path) -> tuple[str, str]:
    """The two parts of a name like `visit-1_doctor.TextGrid`; of any other, the stem and ""."""
    if file.suffix.lower() == ".textgrid":
        for match in _SUFFIX.finditer(file.stem):
            if is_role(name := file.stem[match.end() :]):
                return file.stem[: match.start()], name.capitalize()
    return file.stem, ""


def _one_a_speaker(files: Sequence[Path]) -> bool:
    return len({_split_speaker(file)[1] for file in files} - {""}) == len(files)


def _read_visit(id: str, files: Sequence[Path], by_speaker: bool) -> Transcript:
    if len(files) > 1:
        return textgrid.read_speakers({_split_speaker(file)[1]: file for file in files})
    if by_speaker and _one_a_speaker(files) and _loose(files[0].stem) != _loose(id):
        raise InputError("holds one speaker, and the other speaker's file is missing", files[0])
    return read_transcript(files[0])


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
