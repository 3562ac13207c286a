"""PriMock57 (Papadopoulos Korfiatis, Moramarco, Sarac and Savkov, 2022; CC BY 4.0)."""

import json
from pathlib import Path

from visits.errors import InputError
from visits.text import read_text
from visits.transcripts.textgrid import read_speakers
from visits.types import Slice, Visit

_SPEAKERS = ("Doctor", "Patient")
_DAYS = {
    "day1": Slice.VALIDATION,
    "day2": Slice.VALIDATION,
    "day3": Slice.TEST,
    "day4": Slice.TEST,
    "day5": Slice.AUDIT,
}
_TRANSCRIPTS = "transcripts/day[1-5]_consultation[0-9][0-9]_*.TextGrid"
_LFS_POINTER = b"version https://git-lfs"


def find(path: Path) -> Path | None:
    root = path.parent if path.name == "transcripts" and (path.parent / "notes").is_dir() else path
    return root if any(root.glob(_TRANSCRIPTS)) else None


def read(folder: Path) -> list[Visit]:
    ids = {"_".join(file.stem.split("_")[:2]) for file in folder.glob(_TRANSCRIPTS)}
    return [_visit(folder, id) for id in sorted(ids)]


def _visit(folder: Path, id: str) -> Visit:
    stems = {speaker: f"{id}_{speaker.lower()}" for speaker in _SPEAKERS}
    grids = {name: folder / "transcripts" / f"{stem}.TextGrid" for name, stem in stems.items()}
    audio = tuple((folder / "audio" / f"{stem}.wav").absolute() for stem in stems.values())
    return Visit(
        id,
        _DAYS[id.partition("_")[0]],
        read_speakers(grids),
        _note(folder / "notes" / f"{id}.json"),
        # With one side absent both are named, so that half a visit is never taken for the whole.
        audio=audio if any(map(_is_recording, audio)) else (),
    )


def _note(path: Path) -> str | None:
    try:
        return str(json.loads(read_text(path))["note"].strip()) or None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("is not a JSON object with a `note`", path) from None


def _is_recording(path: Path) -> bool:
    """A clone made without Git LFS has a few lines of text in each recording's place."""
    try:
        with path.open("rb") as file:
            return file.read(len(_LFS_POINTER)) != _LFS_POINTER
    except OSError:
        return False
