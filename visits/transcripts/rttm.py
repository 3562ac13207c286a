"""RTTM: who spoke when, and giving those speakers to a transcript's segments."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from visits.errors import InputError
from visits.limits import MAX_SPEAKERS
from visits.text import read_lines
from visits.transcripts.segments import is_span, speaker_name
from visits.turns import parse_turns
from visits.types import Transcript, Turn

_OTHER_RECORDS = (
    "SPKR-INFO SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P"
).split()


def read_rttm(path: Path | str) -> list[Turn]:
    """The turns of one recording, in order of time and with no text."""
    turns, recordings = [], set()
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if not fields or fields[0].startswith((";", "#")) or fields[0].upper() in _OTHER_RECORDS:
            continue
        if not (turn := _turn(fields)):
            cause = "expected SPEAKER, file, channel, start, duration, <NA>, <NA> and a speaker"
            raise InputError(f"{cause}, with times in seconds such as 1.5", path, number)
        turns.append(turn)
        recordings.add(fields[1])
        if len(recordings) > 1:
            raise InputError("names a second recording; give each visit its own file", path, number)
    if len({turn.speaker for turn in turns}) > MAX_SPEAKERS:
        raise InputError(f"has more than the limit of {MAX_SPEAKERS} speakers", path)
    return sorted(turns, key=lambda turn: (turn.start, turn.end))


def _turn(fields: list[str]) -> Turn | None:
    if len(fields) < 8 or fields[0].upper() != "SPEAKER" or fields[7] == "<NA>":
        return None
    try:
        start, duration = float(fields[3]), float(fields[4])
    except ValueError:
        return None
    # The last two fields follow the name, which people do write with a space in it.
    name = " ".join(fields[7 : max(8, len(fields) - 2)]).partition(" <NA>")[0]
    end = start + duration
    return Turn(speaker_name(name), "", start, end) if is_span(start, end) else None


def with_speakers(transcript: Transcript, rttm_turns: Iterable[Turn]) -> Transcript:
    """Each timed segment goes to whoever speaks longest in it, or else nearest to it.

    The turns are kept as `speakers`. Words without times stay as they are.
    """
    speakers = tuple(rttm_turns)
    spans = defaultdict(list)
    for turn in speakers:
        spans[turn.speaker].append(_span(turn))
    segments = transcript.timed or Transcript.from_turns(parse_turns(transcript.text)).timed
    if spans and segments:
        speech = {name: _Speech(own) for name, own in spans.items()}
        transcript = Transcript.from_turns(
            replace(turn, speaker=max(speech, key=lambda name: speech[name].claim(*_span(turn))))
            for turn in segments
        )
    return replace(transcript, speakers=speakers)


def _span(turn: Turn) -> tuple[float, float]:
    if turn.start is None or turn.end is None:
        raise ValueError("a turn has no times")
    return turn.start, turn.end


class _Speech:
    """When one speaker speaks, as spans that do not overlap."""

    def __init__(self, spans: list[tuple[float, float]]) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []
        for start, end in sorted(spans):
            if self.ends and start <= self.ends[-1]:
                self.ends[-1] = max(self.ends[-1], end)
            else:
                self.starts.append(start)
                self.ends.append(end)
        lengths = (end - start for start, end in zip(self.starts, self.ends, strict=True))
        self.totals = [0.0, *accumulate(lengths)]

    def claim(self, start: float, end: float) -> float:
        """The seconds spoken within the span; if none, minus the seconds to the nearest speech."""
        first, last = bisect_right(self.ends, start), bisect_right(self.starts, end)
        if first >= last:
            before = [self.ends[first - 1] - start] if first else []
            return max(before + [end - later for later in self.starts[last : last + 1]])
        outside = max(0, start - self.starts[first]) + max(0, self.ends[last - 1] - end)
        return self.totals[last] - self.totals[first] - outside
