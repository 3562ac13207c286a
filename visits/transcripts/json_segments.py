"""JSON as Whisper, WhisperX and OpenAI's endpoint write it, or a bare list of segments."""

import json
from pathlib import Path
from typing import Any

from visits.columns import fold
from visits.errors import InputError
from visits.storable import storable
from visits.text import read_text
from visits.transcripts.segments import from_segments, is_span, speaker_name
from visits.types import Transcript, Turn


def read(path: Path) -> Transcript:
    try:
        document = json.loads(read_text(path), strict=False, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(cause, path, error.lineno) from None
    except RecursionError:
        raise InputError("nested too deeply", path) from None
    fields = _fields(document)
    segments, text = fields.get("segments", document), fields.get("text")
    if isinstance(segments, list) and (segments or not text):
        return from_segments([_turn(each, n, path) for n, each in enumerate(segments, 1)])
    if isinstance(text, str):
        return Transcript(storable(text).strip())
    raise InputError("expected a list of segments, or an object with `segments` or `text`", path)


def _fields(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {fold(key): field for key, field in value.items() if field is not None}


def _turn(segment: object, number: int, path: Path) -> Turn:
    fields = _fields(segment)
    text, speaker = fields.get("text"), fields.get("speaker", fields.get("speakerid", ""))
    if not isinstance(text, str) or not isinstance(speaker, str):
        raise InputError(f"segment {number} needs a `text`; it and `speaker` are strings", path)
    text, speaker = storable(text), speaker_name(storable(speaker))
    start, end = (fields.get(key, fields.get(f"{key}time", "")) for key in ("start", "end"))
    if "" in (start, end):
        return Turn(speaker, text)
    try:
        if is_span(float(start), float(end)):
            return Turn(speaker, text, float(start), float(end))
    except (TypeError, ValueError):
        pass
    raise InputError(f"segment {number} needs `start` and `end` in seconds, in that order", path)
