"""Praat's TextGrid, with a tier for each speaker."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from visits.errors import InputError
from visits.speakers import is_role
from visits.text import read_text
from visits.transcripts.segments import from_segments, is_span, merged, speaker_name
from visits.types import Transcript, Turn

# Transcribers wrap doubtful words in a tag, and put an empty one for what they cannot make out.
_TAG = re.compile(r"</?[A-Z_]+>")
_WORD_BREAK = re.compile(rf"<[A-Z_]+ ?/>|(?<=\w\w){_TAG.pattern}(?=\w)")
_NO_SPEECH = re.compile(r"\b(?:phone|phoneme|syllable|comment|note|noise|event)s?$", re.IGNORECASE)
_DECLARED = re.compile(
    r'intervals: size = (\d{1,9})|"IntervalTier"\s+".*"\s+\S+\s+\S+\s+(\d{1,9})\s'
)


def read(path: Path) -> Transcript:
    turns = _turns(path)
    names = {turn.speaker for turn in turns if turn.speaker}
    # A lone tier holds everyone's speech, under a name such as `words` or `Speaker`.
    if len(names) > 1 or any(is_role(name) and name.lower() != "speaker" for name in names):
        return merged(turns)
    return from_segments([replace(turn, speaker=None) for turn in turns])


def read_speakers(files: Mapping[str, Path]) -> Transcript:
    """Speaker → that speaker's file, merged by time."""
    return merged(replace(t, speaker=name) for name, file in files.items() for t in _turns(file))


def _turns(path: Path) -> list[Turn]:
    """The labelled intervals, with their tier's name as the speaker."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    text = read_text(path).strip() + "\n"
    try:
        tiers = parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
        intervals = [
            (tier["name"], label, float(start), float(end))
            for tier in tiers
            if tier["class"] == "IntervalTier"
            for start, end, label in tier["entries"]
        ]
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise InputError("is not a whole TextGrid in Praat's text format", path) from None
    if not intervals or len(intervals) < sum(int(a or b) for a, b in _DECLARED.findall(text)):
        raise InputError("lacks intervals; the file may be cut short", path)
    if not all(is_span(start, end) for _, _, start, end in intervals):
        raise InputError("an interval ends before it starts", path)
    return [
        Turn(speaker_name(name), _words(label), start, end)
        for name, label, start, end in intervals
        if label and not _NO_SPEECH.search(name)
    ]


def _words(label: str) -> str:
    return " ".join(_TAG.sub("", _WORD_BREAK.sub(" ", label)).split())
