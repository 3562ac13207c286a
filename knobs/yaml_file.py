"""Read a YAML file with every scalar as typed, remembering the line of each key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from visits.errors import InputError
from visits.text import read_text

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_NODES = 100_000
JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d{1,2})?")

Keys = tuple[str | int, ...]


class Bare(str):
    """A scalar that was typed without quotes, and so may be meant as a number."""


@dataclass
class YamlFile:
    path: Path
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[Keys, int] = field(default_factory=dict)

    def error(self, cause: str, keys: Iterable[str | int]) -> InputError:
        """An error at the deepest of `keys` that the file has."""
        keys, found = tuple(keys), tuple[str | int, ...]()
        for key in keys:
            if (*found, key) in self.lines:
                found = (*found, key)
        place = ".".join(key for key in found if isinstance(key, str))
        return InputError(f"{place}: {cause}" if place else cause, self.path, self.lines.get(found))


def read_yaml(path: Path) -> YamlFile:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_BYTES:,} bytes", path)
    file = YamlFile(path)
    events = yaml.parse(read_text(path), Loader=yaml.CBaseLoader)
    try:
        documents = [
            _node(next(events), events, (), file)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else None
        begun = error.context_mark
        context = f" ({error.context} begun on line {begun.line + 1})" if begun else ""
        raise InputError(f"this is not valid YAML: {error.problem}{context}", path, line) from None
    except yaml.YAMLError:
        raise InputError("this is not valid YAML: it holds a control character", path) from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        cause = "expected one mapping of keys to values" if documents else "the file is empty"
        raise InputError(cause, path, 1)
    file.data = documents[0]
    return file


def _node(event: Any, events: Any, keys: Keys, file: YamlFile) -> Any:
    line = event.start_mark.line + 1
    file.lines.setdefault(keys, line)
    if len(keys) > MAX_DEPTH or len(file.lines) > MAX_NODES:
        limits = f"{MAX_DEPTH} levels of nesting or {MAX_NODES:,} entries"
        raise InputError(f"the file is beyond the limit of {limits}", file.path, line)
    if isinstance(event, yaml.AliasEvent):
        raise InputError("aliases (*name) are not supported; write it out", file.path, line)
    if isinstance(event, yaml.ScalarEvent):
        if event.style:
            return event.value
        return None if event.value in ("", "~", "null") else Bare(event.value)
    if isinstance(event, yaml.SequenceStartEvent):
        items: list[Any] = []
        while not isinstance(item := next(events), yaml.SequenceEndEvent):
            items.append(_node(item, events, (*keys, len(items)), file))
        return items
    mapping: dict[str, Any] = {}
    while not isinstance(key := next(events), yaml.MappingEndEvent):
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarEvent):
            raise InputError("a key must be plain text; quote text with braces", file.path, line)
        below = (*keys, key.value)
        if key.value in mapping:
            cause = f"the key '{key.value}' is repeated; it is also on line {file.lines[below]}"
            raise InputError(cause, file.path, line)
        file.lines[below] = line
        mapping[key.value] = _node(next(events), events, below, file)
    return mapping
