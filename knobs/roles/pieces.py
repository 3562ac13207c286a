"""A transcript cut into pieces of one speaker each, and put together again under their roles."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from knobs.roles.sentences import sentences
from visits.speakers import is_role
from visits.turns import Role, parse_turns, role_of
from visits.types import Transcript, Turn

_WORD = re.compile(r"[^\s。？！]+[。？！]*|[。？！]+")
_LONGEST_TITLE = 30


@dataclass(frozen=True, slots=True)
class _Span:
    turn: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Piece:
    """A labelled turn, or a sentence of unlabelled speech."""

    speaker: str | None
    text: str
    punctuated: bool
    spans: tuple[_Span, ...]


class Pieces:
    """Only labels come in from outside, so whatever chooses them cannot change a word."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._turns = transcript.timed or tuple(parse_turns(transcript.text))
        self.pieces = list(self._cut())

    def _cut(self) -> Iterator[Piece]:
        labels = {turn.speaker for turn in self._turns if turn.speaker}
        # One anonymous label throughout says no more than none.
        told_apart = len(labels) > 1 or any(map(role_of, labels))
        # Beside two sure speakers, `Aspirin:` may be speech, and relabelling would drop the word.
        sure = {label for label in labels if is_role(label) or role_of(label)}
        leads = sum(role_of(label) is not Role.OTHER for label in sure)
        speakers = sure if leads > 1 and not self._transcript.timed else labels
        numbered = enumerate(self._turns)
        for labelled, group in groupby(numbered, lambda one: told_apart and bool(one[1].speaker)):
            run = list(group)
            if labelled:
                yield from (
                    Piece(turn.speaker, turn.text, True, (_Span(index, 0, len(turn.text)),))
                    for index, turn in run
                    if turn.speaker in speakers
                )
            elif not (told_apart and _is_title(run)):
                yield from self._sentences(run)

    def _sentences(self, run: Sequence[tuple[int, Turn]]) -> Iterator[Piece]:
        spans = [_Span(i, *word.span()) for i, turn in run for word in _WORD.finditer(turn.text)]
        words = [self._turns[span.turn].text[span.start : span.end] for span in spans]
        lines = {i for i in range(1, len(spans)) if spans[i].turn != spans[i - 1].turn}
        for start, end, punctuated in sentences(words, lines):
            parts = [list(part) for _, part in groupby(spans[start:end], lambda span: span.turn)]
            joined = tuple(replace(part[0], end=part[-1].end) for part in parts)
            yield Piece(None, " ".join(words[start:end]), punctuated, joined)

    def under(self, roles: Sequence[Role]) -> Transcript:
        """The transcript with one role for each piece: itself, if its labels say as much."""
        pairs = list(zip(self.pieces, roles, strict=True))
        if all(role_of(piece.speaker) is role for piece, role in pairs):
            return self._transcript
        cuts: dict[int, list[tuple[_Span, Role]]] = defaultdict(list)
        for piece, role in pairs:
            for span in piece.spans:
                cuts[span.turn].append((span, role))
        renamed = [
            (turn.speaker, part)
            for index, turn in enumerate(self._turns)
            for part in (_parts(turn, cuts[index]) if index in cuts else [turn])
        ]
        turns = tuple(turn for _, turn in renamed)
        timed = turns if self._transcript.timed else ()
        text = Transcript.from_turns(timed or map(_stamped, turns)).text
        speakers = _renamed_speakers(self._transcript.speakers, renamed)
        return replace(self._transcript, text=text, timed=timed, speakers=speakers)


def _is_title(run: Sequence[tuple[int, Turn]]) -> bool:
    """Whether these unlabelled lines are a heading above a labelled transcript."""
    untimed = all(turn.start is None for _, turn in run)
    return untimed and sum(len(turn.text.split()) for _, turn in run) <= _LONGEST_TITLE


def _parts(turn: Turn, cuts: Sequence[tuple[_Span, Role]]) -> Iterator[Turn]:
    """A turn, parted where the role changes. Its time is shared out by length of text."""
    runs = [(role, next(run)[0].start) for role, run in groupby(cuts, lambda cut: cut[1])]
    edges = [0, *(start for _, start in runs[1:]), len(turn.text)]
    inner = [
        None
        if turn.start is None or turn.end is None
        else turn.start + (turn.end - turn.start) * edge / len(turn.text)
        for edge in edges[1:-1]
    ]
    times = [turn.start, *inner, turn.end]
    for i, (role, _) in enumerate(runs):
        yield Turn(role.title(), turn.text[edges[i] : edges[i + 1]].strip(), *times[i : i + 2])


def _stamped(turn: Turn) -> Turn:
    """Times that were written in the text stay in the text."""
    clocks = [
        f"{time // 3600:02.0f}:{time // 60 % 60:02.0f}:{time % 60:06.3f}".removesuffix(".000")
        for time in (round(time, 3) for time in (turn.start, turn.end) if time is not None)
    ]
    return replace(turn, text=f"[{' - '.join(clocks)}] {turn.text}") if clocks else turn


def _renamed_speakers(
    stretches: Sequence[Turn], renamed: Sequence[tuple[str | None, Turn]]
) -> tuple[Turn, ...]:
    """Each of a diarizer's stretches takes the role of its label's nearest turn."""
    by_label: dict[str | None, list[Turn]] = defaultdict(list)
    for label, turn in sorted(renamed, key=lambda pair: pair[1].start or 0):
        by_label[label].append(turn)
    usual = {
        label: Counter(turn.speaker for turn in turns).most_common(1)[0][0]
        for label, turns in by_label.items()
    }

    def name(stretch: Turn) -> str | None:
        turns = by_label.get(stretch.speaker) or by_label.get(None)
        if not turns or turns[0].start is None:
            return usual.get(stretch.speaker, stretch.speaker)
        middle = ((stretch.start or 0) + (stretch.end or 0)) / 2
        after = bisect_right(turns, middle, key=lambda turn: turn.start or 0)
        return min(
            turns[max(after - 1, 0) : after + 1],
            key=lambda turn: max((turn.start or 0) - middle, middle - (turn.end or middle)),
        ).speaker

    return tuple(replace(stretch, speaker=name(stretch)) for stretch in stretches)
