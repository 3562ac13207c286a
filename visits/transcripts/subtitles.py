"""SRT and WebVTT."""

import html
import re
from pathlib import Path

from visits.errors import InputError
from visits.text import read_text
from visits.transcripts.segments import from_segments, is_span, speaker_name
from visits.types import Transcript, Turn

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?[ \t]([^<>]{1,80})>")
# Only the formats' own tags, since speech can hold "<5 mg" or "<unk>".
_STYLE = re.compile(
    r"</?(?:[ibucv]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:]{4,12}\.\d{3}>|\{\\an\d\}",
    re.IGNORECASE,
)
_TIMING = re.compile(r"^[ \t]*\d+:\d.{0,20}-> *\d", re.MULTILINE)


def read_srt(path: Path) -> Transcript:
    import srt

    text = _lines(path)
    try:
        cues = [
            (cue.content, cue.start.total_seconds(), cue.end.total_seconds())
            for cue in srt.parse(text)
        ]
    except srt.SRTParseError:
        raise InputError("is not SRT: it must begin with a cue's number and times", path) from None
    except (ValueError, OverflowError):
        raise InputError("a cue's number or time is out of range", path) from None
    return _transcript(cues, text, path)


def read_vtt(path: Path) -> Transcript:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    text = _lines(path)
    try:
        cues = [
            (cue.raw_text, _seconds(*cue.start_time.to_tuple()), _seconds(*cue.end_time.to_tuple()))
            for cue in webvtt.from_string(text).captions
        ]
    except MalformedFileError:
        raise InputError("is not WebVTT: the first line must be WEBVTT", path) from None
    except MalformedCaptionError:
        raise InputError("a cue's time is out of range", path) from None
    return _transcript(cues, text, path)


def _lines(path: Path) -> str:
    text = "\n".join(line.strip() for line in read_text(path).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", text).lstrip()  # srt's time is quadratic in empty lines


def _seconds(hours: int, minutes: int, seconds: int, milliseconds: int) -> float:
    return (((hours * 60 + minutes) * 60 + seconds) * 1000 + milliseconds) / 1000


def _transcript(cues: list[tuple[str, float, float]], text: str, path: Path) -> Transcript:
    # Both libraries pass over a cue that they cannot read, or take it for speech.
    if lost := max(0, len(_TIMING.findall(text)) - len(cues)):
        cause = f"{lost} of its cues have malformed times, or no empty line before them"
        raise InputError(cause, path)
    segments = []
    for number, (payload, start, end) in enumerate(cues, 1):
        if not is_span(start, end):
            raise InputError(f"cue {number} ends before it starts", path)
        parts = ["", *_VOICE.split(payload)]
        for voice, said in zip(parts[::2], parts[1::2], strict=True):
            words = html.unescape(_STYLE.sub("", said))
            segments.append(Turn(speaker_name(html.unescape(voice)), words, start, end))
    return from_segments(segments)
