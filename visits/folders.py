"""The files of a folder that holds one file a visit."""

from pathlib import Path

from visits.errors import InputError
from visits.limits import MAX_VISITS

_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def list_files(folder: Path) -> list[Path]:
    """In order of name, without the hidden files that systems and editors leave."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    except OSError as error:
        raise InputError(f"cannot be read as a folder: {error.strerror}", folder) from None
    if len(paths) > MAX_VISITS:
        raise InputError(f"has more than the limit of {MAX_VISITS:,} files", folder)
    files = (path for path in paths if path.name.lower() not in _SYSTEM_FILES and not path.is_dir())
    return sorted(files, key=lambda path: path.name)
