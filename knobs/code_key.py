"""A key for code whose output is stored: a version number could be forgotten."""

from functools import cache
from pathlib import Path
from types import ModuleType

from visits.keys import content_key


@cache
def code_key(*modules: ModuleType) -> str:
    """A package stands for the modules and tables in its folder."""
    return content_key([file.read_text("utf-8") for module in modules for file in _files(module)])


def _files(module: ModuleType) -> list[Path]:
    assert module.__file__
    file = Path(module.__file__)
    if file.stem != "__init__":
        return [file]
    return sorted(path for path in file.parent.iterdir() if path.suffix in (".py", ".toml"))
