"""The queue file's `harness` section, and the values of a harness's knobs."""

import glob
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from knobs.kind import Context, Kind
from knobs.space import Value
from knobs.yaml_file import Bare, literal
from visits.keys import file_digest
from visits.schema import Section, wrong

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".R", ".pl")
# Running a search changes these, so watching them would never let it resume.
_UNWATCHED = re.compile(r"(^|/)(__pycache__/|\.git/|\.?trials\.db[^/]*$)")
_MAX_SOURCE_BYTES = 1_000_000


Command = Annotated[
    list[str],
    BeforeValidator(lambda typed: shlex.split(typed) if isinstance(typed, str) else typed),
    Field(min_length=1),
]
"""A program and its arguments, started without a shell."""


class HarnessSection(Section):
    command: Command
    workers: int = Field(1, ge=1, le=256)
    concurrency: int = Field(1, ge=1, le=1024)
    timeout: float = Field(600, gt=0, le=86_400)
    """Seconds to wait for one reply."""
    watch: Annotated[
        list[str], BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed)
    ] = []
    version: str | None = None

    def check(self, folder: Path) -> None:
        """Refuse a command that is sure not to start."""
        program, script = [*self.command, ""][:2]
        if not shutil.which(folder.resolve() / program if os.sep in program else program):
            cause = f"there is no program '{program}' that can be run"
            hint = "no shell is used, so start a script as [python, name.py] or ./name"
            raise wrong(f"{cause}; {hint}", "harness", "command")
        is_script = re.fullmatch(r"[\w./][\w./-]*", script) and script.endswith(_SCRIPTS)
        if is_script and not (folder / script).exists():
            raise wrong(f"there is no file {folder / script}", "harness", "command")

    def digests(self, folder: Path) -> dict[str, str]:
        """Of each of its files, by name."""
        return _digests(self._named(folder), folder)

    def source(self, folder: Path) -> str:
        """The command and the text of its scripts."""
        texts = list(self.command)
        for path in {folder / name for name in self._named(folder) if name.endswith(_SCRIPTS)}:
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= _MAX_SOURCE_BYTES:
                    texts.append(path.read_text("utf-8", errors="replace"))
        return "\n".join(texts)

    def _named(self, folder: Path) -> list[str]:
        """All that may be the name of one of its files, also within `sh -c "…"`."""
        words = [*self.command, *" ".join(self.command).split()]
        named = [*words, *(word.rpartition("=")[2] for word in words)]
        for flag, name in pairwise(words):
            if flag == "-m" and all(part.isidentifier() for part in name.split(".")):
                module = name.replace(".", "/")
                named += [f"{module}.py", *_matches(f"{module}/**/*.py", folder)]
        for index, pattern in enumerate(self.watch):
            if not (found := _matches(pattern, folder)):
                raise wrong(f"'{pattern}' matches no file", "harness", "watch", index)
            named += found
        return named


def _matches(pattern: str, folder: Path) -> list[str]:
    # Path.glob refuses absolute patterns.
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    below = [
        str(Path(name, file.relative_to(folder / name)))
        for name in found
        for file in (folder / name).rglob("*")
    ]
    return [name for name in found + below if not _UNWATCHED.search(name)]


def _digests(names: list[str], folder: Path) -> dict[str, str]:
    digests = {}
    for name in set(names):
        try:
            if (folder / name).is_file():  # Reading a pipe or a device may never end.
                digests[name] = file_digest(folder / name)
        except (OSError, ValueError):
            continue  # Most words of a command name no file.
    return digests


def _as_json(declared: Any) -> Any:
    """Unquoted numbers, `true` and `false` become JSON's; all other scalars stay text."""
    if isinstance(declared, dict):
        return {key: _as_json(item) for key, item in declared.items()}
    if isinstance(declared, list):
        return [_as_json(item) for item in declared]
    if isinstance(declared, Bare):
        return literal(declared)
    return declared


def _texts(setting: Any) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for item in setting.values() if isinstance(setting, dict) else setting:
            yield from _texts(item)


def _parse(declared: Any, context: Context) -> Value:
    setting = _as_json(declared)
    name = str(declared) if isinstance(declared, str) else json.dumps(setting, ensure_ascii=False)
    if isinstance(declared, dict) and isinstance(declared.get("name"), str):
        name = str(declared["name"])
        if declared.keys() == {"name", "value"}:
            setting = setting["value"]
    # A value may name a file, such as a prompt: editing that must not reuse old scores.
    content = [setting, _digests(list(_texts(setting)), context.folder)]
    return Value(name, spec={"name": name, "value": setting}, setting=setting, content=content)


ANY_KNOB = Kind(_parse, default=lambda _: None, numeric=True)
