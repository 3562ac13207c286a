"""What the timed formats share: segments of speech, as a transcript."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from visits.turns import parse_turns
from visits.types import Transcript, Turn

_LABEL = re.compile(r"(?:- ?|>> ?)?(?:\[([^\]]{1,70})\] ?:?|([^:]{1,70}):)")


def speaker_name(label: str) -> str | None:
    """A bare number or letter gets a word before it, or it would be read back as speech."""
    label = " ".join(label.split())
    return f"Speaker {label}" if label.isdigit() or len(label) == 1 else label or None


def is_span(start: float, end: float) -> bool:
    return 0 <= start <= end < math.inf


def from_segments(segments: Sequence[Turn]) -> Transcript:
    """In the order given. Where no segment has a speaker, labels in the text name them."""
    turns = segments if any(segment.speaker for segment in segments) else _labelled(segments)
    return Transcript.from_turns(
        replace(turn, text=text) for turn in turns if (text := " ".join(turn.text.split()))
    )


def merged(turns: Iterable[Turn]) -> Transcript:
    """Several speakers' timed turns in order of time. One with no words still counts as speech."""
    turns = sorted(turns, key=lambda turn: (turn.start, turn.end))
    said = Transcript.from_turns(turn for turn in turns if turn.text)
    return replace(said, speakers=tuple(replace(turn, text="") for turn in turns))


def _labelled(segments: Sequence[Turn]) -> Iterator[Turn]:
    """A label holds until the next one, as in subtitles."""
    names = {turn.speaker for turn in parse_turns("\n".join(s.text for s in segments))}
    speaker = None
    for segment in segments:
        said: list[str] = []
        for line in map(str.strip, segment.text.splitlines()):
            label = _LABEL.match(line)
            if label and (name := (label[1] or label[2]).strip()) in names:
                yield replace(segment, speaker=speaker, text=" ".join(said))
                speaker, said = name, [line[label.end() :]]
            else:
                said.append(line)
        yield replace(segment, speaker=speaker, text=" ".join(said))
