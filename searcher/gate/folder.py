"""The output folder. The gate lists the files that it writes, and never touches any other."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from visits.errors import InputError

LISTING = ".gate-files"
_OURS = re.compile(
    r"(scribes/\w[\w.-]*/)?((notes|scorecards|unseen)/encounter_\d+\.(md|json)"
    r"|(leaderboard|summary|scribe_prompt_final)\.md|validation_report\.json)"
)
"""Every path that the gate may write."""


def check_folder(folder: Path) -> None:
    """Before any call is paid for."""
    with _explaining(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        listed = set(_listed(folder))
        places = "*", "notes/*", "scorecards/*", "unseen/*", "scribes/*/*", "scribes/*/*/*"
        for path in (path for place in places for path in folder.glob(place)):
            name = path.relative_to(folder).as_posix()
            if _OURS.fullmatch(name) and name not in listed:
                raise InputError("the gate did not write this file; name another --out", path)


def clear_folder(folder: Path) -> None:
    """Remove the last run's files, so that its pass cannot be read as this run's."""
    with _explaining(folder):
        for name in _listed(folder):
            (folder / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
        (folder / LISTING).unlink(missing_ok=True)


def fill_folder(folder: Path, files: Mapping[str, str]) -> None:
    """The listing goes first, so that it covers whatever a crash leaves."""
    with _explaining(folder):
        for name, text in {LISTING: "\n".join(files), **files}.items():
            for parent in reversed(Path(name).parents):
                (folder / parent).mkdir(0o700, exist_ok=True)
            (folder / name).touch(0o600, exist_ok=False)
            (folder / name).write_text(text, "utf-8")


def _listed(folder: Path) -> list[str]:
    listing = folder / LISTING
    names = listing.read_text("utf-8", "replace").splitlines() if listing.exists() else []
    return list(filter(_OURS.fullmatch, names))


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", error.filename or folder) from None
