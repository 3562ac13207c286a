"""What the public data sets' readers share."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from visits.slicing import wording
from visits.types import Slice, Visit


def folder_with(path: Path, below: str, files: Iterable[str]) -> Path | None:
    """The folder that holds one of `files`, given a clone's root or any folder on the way down."""
    parts, files = Path(below).parts, list(files)
    folders = (path.joinpath(*parts[skipped:]) for skipped in range(len(parts) + 1))
    return next((f for f in folders if any((f / name).is_file() for name in files)), None)


def without_leaks(visits: Sequence[Visit]) -> list[Visit]:
    """A transcript published in several slices stays only in the most held-out of them."""
    keys = [wording(visit.transcript.text) if visit.transcript else visit.id for visit in visits]
    pairs = list(zip(keys, visits, strict=True))
    home = {key: name for name in Slice for key, visit in pairs if visit.slice is name}
    return [visit for key, visit in pairs if visit.slice is home[key]]
