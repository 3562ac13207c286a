"""What makes two visits the same, for the purpose of reusing results."""

from functools import cache
from pathlib import Path

from visits.keys import content_key, file_digest
from visits.types import Visit


@cache
def _digest(path: Path, size: int, changed: int) -> str:
    return file_digest(path)


def file_key(path: Path) -> str | None:
    try:
        return _digest(path, (stat := path.stat()).st_size, stat.st_mtime_ns)
    except OSError:
        return None


def audio_key(visit: Visit) -> list[str | None]:
    """The digest of each of its recordings; None for one that cannot be read."""
    return [file_key(path) for path in visit.audio]


def visit_key(visit: Visit) -> str:
    """Covers all that a pipeline or a metric can see, so not the slice."""
    recorded, strata = dict(visit.recorded), dict(visit.strata)
    truth = [visit.note, visit.sheet.as_text()] if visit.sheet else visit.note
    return content_key(visit.id, visit.transcript, truth, strata, recorded, audio_key(visit))


def talk_key(visit: Visit) -> str:
    """The same for one consultation, whatever id, note, letter case or spacing it is given."""
    if visit.transcript:
        return content_key(" ".join(visit.transcript.text.casefold().split()))
    return content_key(audio_key(visit) if all(audio_key(visit)) else visit.id)
