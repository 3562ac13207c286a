"""Optional libraries, and the command that installs one into this environment."""

import importlib
import importlib.util
import json
import shlex
import sys
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from visits.errors import InputError

PROJECT = "scribe-search"


def has(module: str) -> bool:
    """Whether the module's top-level package is installed. Nothing is imported."""
    return importlib.util.find_spec(module.partition(".")[0]) is not None


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:  # OSError: a shared library that will not load
        state = f"cannot be imported ({error})" if has(module) else "is not installed"
        raise InputError(
            f"this needs the `{extra}` extra, and {module} {state}; run: {install_command(extra)}"
        ) from None


def install_command(extra: str) -> str:
    """It names the source that the project came from: the bare name on PyPI is not ours."""
    if has("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    if source := _source(_origin(), extra):
        return shlex.join([*installer, *source])
    return f"{shlex.join([*installer, f'.[{extra}]'])}  # in a clone of {PROJECT}"


def _origin() -> dict[str, Any]:
    """The installer's record, as PEP 610 defines it."""
    found = next(iter(metadata.distributions(name=PROJECT)), None)
    return dict(json.loads((found and found.read_text("direct_url.json")) or "{}"))


def _source(origin: dict[str, Any], extra: str) -> list[str]:
    from urllib.request import url2pathname

    if not (url := origin.get("url")):
        return []
    inside = origin.get("subdirectory", "")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif url.startswith("file:"):
        path = Path(url2pathname(urlsplit(url).path), inside)
        pins = path / "constraints.txt"
        arguments = ["--constraint", str(pins)] if pins.is_file() else []
        if origin.get("dir_info", {}).get("editable"):
            arguments.append("--editable")
        return [*arguments, f"{path}[{extra}]"] if path.exists() else []
    return [f"{PROJECT}[{extra}] @ {url}" + (f"#subdirectory={inside}" if inside else "")]
