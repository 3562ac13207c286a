"""The queue file's `harness` section, and the values of a harness's knobs."""

import glob
import hashlib
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from knobs.kind import Context, Kind
from knobs.space import Value
from knobs.yaml_file import JSON_LITERAL, Bare
from visits.keys import content_key
from visits.schema import Section, wrong


class HarnessSection(Section):
    command: Annotated[
        list[str],
        BeforeValidator(lambda typed: shlex.split(typed) if isinstance(typed, str) else typed),
        Field(min_length=1),
    ]
    workers: int = Field(1, ge=1, le=256)
    concurrency: int = Field(1, ge=1, le=1024)
    timeout: float = Field(600, gt=0)
    """Seconds to wait for one reply."""
    watch: Annotated[
        list[str], BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed)
    ] = []
    version: str | None = None

    def fingerprint(self, folder: Path) -> str:
        named = [word.rpartition("=")[2] for word in self.command]
        if "-m" in self.command[:-1]:
            module = self.command[self.command.index("-m") + 1].replace(".", "/")
            named += [f"{module}.py", *_matches(f"{module}/**/*.py", folder)]
        for index, pattern in enumerate(self.watch):
            if not (found := _matches(pattern, folder)):
                raise wrong(f"'{pattern}' matches no file", "harness", "watch", index)
            named += found
        return content_key(self.command, self.version, _digests(named, folder))


def _matches(pattern: str, folder: Path) -> list[str]:
    # Path.glob refuses absolute patterns.
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    below = [
        str(Path(name, file.relative_to(folder / name)))
        for name in found
        for file in (folder / name).rglob("*")
    ]
    return [name for name in found + below if "__pycache__" not in name]


def _digests(names: list[str], folder: Path) -> dict[str, str]:
    digests = {}
    for name in set(names):
        try:
            with (folder / name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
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
        return json.loads(declared) if JSON_LITERAL.fullmatch(declared) else str(declared)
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
