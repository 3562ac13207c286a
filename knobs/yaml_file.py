"""Read a YAML file with every scalar as typed, remembering the line of each key."""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from visits.errors import InputError
from visits.text import read_bytes

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_NODES = 100_000

_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_JSON_ONLY = re.compile(
    r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|[\x7f-\x9f\u2028\u2029\ufffe\uffff]", re.IGNORECASE
)
_HASH_IN_TEXT = re.compile(r" #\S")
_TEXT_TAG = "tag:yaml.org,2002:str"

Keys = tuple[str | int, ...]


class Bare(str):
    """A scalar that was typed without quotes, and so may be meant as a number."""


def literal(typed: str) -> bool | int | float | str:
    """What an unquoted scalar means where no schema says: `no`, `007` and `22:00` stay text."""
    if typed.lower() in ("true", "false"):
        return typed.lower() == "true"
    if not _NUMBER.fullmatch(typed) or not math.isfinite(float(typed)):
        return str(typed)
    return int(typed) if typed.lstrip("+-").isdigit() else float(typed)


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
    file, text = YamlFile(path), _json_as_yaml(_unicode(path))
    parsed = _uncut(yaml.parse(text, Loader=yaml.CBaseLoader), text.split("\n"), path)
    events = _without_aliases(parsed, path)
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
        hint = _hint(text, line or 0, error.problem or "")
        cause = f"this is not valid YAML: {error.problem}{context}{hint}"
        raise InputError(cause, path, line) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError("this is not valid YAML: a control character", path, line) from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        cause = "expected one mapping of keys to values" if documents else "the file is empty"
        raise InputError(cause, path, 1)
    file.data = documents[0]
    return file


def _unicode(path: Path) -> str:
    """YAML allows the encodings that JSON does and no others, so nothing is guessed."""
    data = read_bytes(path, MAX_BYTES)
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("YAML must be Unicode; save the file as UTF-8", path, line) from None


def _uncut(events: Iterable[Any], lines: list[str], path: Path) -> Iterator[Any]:
    """YAML would cut `Use bed #4` down to `Use bed` without a word."""
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and not event.style and " " in event.value:
            end: Any = event.end_mark
            if end.line < len(lines) and _HASH_IN_TEXT.match(lines[end.line], end.column):
                cause = "quote text that holds a #, or put a space after the # of a comment"
                raise InputError(cause, path, end.line + 1)
        yield event


def _hint(text: str, number: int, problem: str) -> str:
    lines = text.split("\n")[number - 1 : number]
    if any(re.match(r" *\t", line) for line in lines):
        return "; indent with spaces, not tabs"
    if any(line.startswith("```") for line in lines):
        return "; remove the ``` around the file"
    if "\xa0" in text:
        return "; the file holds no-break spaces, as text copied from a page does"
    if "escape" in problem or "hexdecimal" in problem:
        return "; put text with backslashes in single quotes"
    if "mapping values" in problem:
        return "; check the indentation, and quote text that holds a colon"
    return ""


def _json_as_yaml(text: str) -> str:
    """JSON is YAML, but for its surrogate pairs and a few characters that YAML must escape."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _JSON_ONLY.sub(lambda m: "\\U" + format(ord(json.loads(f'"{m[0]}"')), "08x"), text)


def _without_aliases(events: Iterable[Any], path: Path) -> Iterator[Any]:
    """The events, with those of the anchored node in place of each alias."""
    seen: list[Any] = []
    anchors: dict[str | None, slice] = {}
    begun: list[tuple[str | None, int]] = []
    size = 0
    for event in events:
        line, replay = event.start_mark.line + 1, [event]
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = "this alias has no anchor above it; quote text that starts with *"
                raise InputError(cause, path, line)
            replay = seen[anchors[event.anchor]]
        elif getattr(event, "tag", None) not in (None, _TEXT_TAG):
            raise InputError("tags are not supported; quote text that starts with !", path, line)
        elif isinstance(event, yaml.ScalarEvent):
            if "\0" in event.value:
                raise InputError("put text with backslashes in single quotes", path, line)
            anchors[event.anchor] = slice(len(seen), len(seen) + 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            begun.append((event.anchor, len(seen)))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = begun.pop()
            anchors[anchor] = slice(start, len(seen) + 1)
        size += sum(len(getattr(one, "value", "")) for one in replay)
        if size > MAX_BYTES:
            raise InputError(
                f"aliases take the file past the limit of {MAX_BYTES:,} bytes", path, line
            )
        seen += replay
        yield from replay


def _node(event: Any, events: Any, keys: Keys, file: YamlFile) -> Any:
    line = event.start_mark.line + 1
    file.lines.setdefault(keys, line)
    if len(keys) > MAX_DEPTH or len(file.lines) > MAX_NODES:
        limits = f"{MAX_DEPTH} levels of nesting or {MAX_NODES:,} entries"
        raise InputError(f"the file is beyond the limit of {limits}", file.path, line)
    if isinstance(event, yaml.ScalarEvent):
        if event.style or event.tag:
            return event.value
        return None if event.value in ("", "~", "null", "Null", "NULL") else Bare(event.value)
    if isinstance(event, yaml.SequenceStartEvent):
        items: list[Any] = []
        while not isinstance(item := next(events), yaml.SequenceEndEvent):
            items.append(_node(item, events, (*keys, len(items)), file))
        return items
    mapping: dict[str, Any] = {}
    merging = False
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
        merging |= key.value == "<<" and not key.style
    return _merged(mapping, keys, file) if merging else mapping


def _merged(mapping: dict[str, Any], keys: Keys, file: YamlFile) -> dict[str, Any]:
    """`<<: *name` adds the keys that the mapping lacks."""
    sources = mapping.pop("<<")
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise file.error("expected a mapping to merge, such as *name", (*keys, "<<"))
        for key, value in source.items():
            mapping.setdefault(key, value)
            file.lines.setdefault((*keys, key), file.lines[*keys, "<<"])
    return mapping
