"""The queue file that `init` writes."""

from pathlib import Path

from visits.errors import InputError

STARTER = Path(__file__).with_name("starter.yaml")


def write_starter(folder: Path) -> Path:
    path = folder / "queue.yaml"
    if path.exists():
        raise InputError("already exists, and was left as it is", path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(STARTER.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
    return path
