"""Edits to a transcript's speech, which leave its labels, times and layout as they are."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from visits.turns import parse_turns
from visits.types import Transcript, Turn

HIDDEN = "\0"
"""Stands in `speech_of` for each character that nobody spoke."""

WORD = re.compile(r"\w+(?:['’]\w+|(?<=\d)[.,/:]\d\w*)*")
_MARK = re.compile(r"\[[^\[\]\n]{1,40}\]|<[^<>\n]{1,40}>")


class Edit(NamedTuple):
    """Write `text` in place of `transcript.text[start:end]`."""

    start: int
    end: int
    text: str


class Corrected(NamedTuple):
    transcript: Transcript
    edits: list[Edit]
    """Those that were made, at their places in the text as it was heard."""
    discarded: int


def speech_of(transcript: Transcript) -> str:
    """The text, at the same offsets, with all but the spoken words hidden."""
    text, parts, done = transcript.text, [], 0
    for _, _, start, end in _lines(text, transcript.timed or parse_turns(text)):
        parts += [HIDDEN * (start - done), text[start:end]]
        done = end
    speech = "".join(parts).ljust(len(text), HIDDEN)
    return _MARK.sub(lambda mark: HIDDEN * len(mark[0]), speech)


def apply(transcript: Transcript, edits: Sequence[Edit]) -> Transcript:
    """`edits` are in order, and each lies within one line of speech."""
    if not edits:
        return transcript
    within: list[list[Edit]] = [[] for _ in transcript.timed]
    for turn, offset, start, end in _lines(transcript.text, transcript.timed):
        shift = offset - start
        for edit in edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]:
            within[turn].append(Edit(edit.start + shift, edit.end + shift, edit.text))
    timed = tuple(
        replace(turn, text=_edited(turn.text, own))
        for turn, own in zip(transcript.timed, within, strict=True)
    )
    return replace(transcript, text=_edited(transcript.text, edits), timed=timed)


def _edited(text: str, edits: Sequence[Edit]) -> str:
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(parts) + text[done:]


def _lines(text: str, turns: Sequence[Turn]) -> Iterator[tuple[int, int, int, int]]:
    """For each line of speech: its turn, its offset in that turn, and its span in the text."""
    done = 0
    for index, turn in enumerate(turns):
        if turn.speaker and not turn.text.strip():
            at = text.find(f"{turn.speaker}:", done)
            if at >= 0 and not text[done:at].strip():
                done = at + len(turn.speaker) + 1
        for line in re.finditer(r"\S(?:.*\S)?", turn.text):
            start = text.find(line[0], done)
            if turn.speaker and not line.start() and start >= 0:
                # A short turn may also be spelt out within its own label.
                label = text.find(turn.speaker, done, start + len(turn.speaker))
                if label >= 0:
                    start = max(start, text.find(line[0], label + len(turn.speaker)))
            if start >= 0:
                done = start + len(line[0])
                yield index, line.start(), start, done
