"""Praat's TextGrid: a tier for each speaker, in one file or in a file each."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from visits.errors import InputError
from visits.text import read_text
from visits.types import Transcript, Turn

# Transcribers wrap doubtful words in a tag, and put an empty one for what they cannot make out.
_TAG = re.compile(r"</?[A-Z_]+ ?/?>")


def read_speakers(files: Mapping[str, Path]) -> Transcript:
    """Speaker → that speaker's file, merged by time."""
    return _merged([replace(t, speaker=name) for name, file in files.items() for t in _turns(file)])


def _merged(turns: list[Turn]) -> Transcript:
    turns.sort(key=lambda turn: (turn.start, turn.end))
    said = Transcript.from_turns(turn for turn in turns if turn.text)
    return replace(said, speakers=tuple(replace(turn, text="") for turn in turns if turn.speaker))


def _turns(path: Path) -> list[Turn]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        return [
            Turn(tier["name"], " ".join(_TAG.sub("", text).split()), float(start), float(end))
            for tier in parseTextgridStr(read_text(path).strip() + "\n")["tiers"]
            if tier["class"] == "IntervalTier"
            for start, end, text in tier["entries"]
        ]
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise InputError("is not a whole TextGrid in Praat's text format", path) from None
