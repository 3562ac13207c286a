"""A transcript as the words that were spoken, each with its speaker's role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from evaluators.lexicon import Lexicon
from evaluators.marks import strip_marks
from evaluators.normalise import PAUSE, tokens
from visits.turns import Role, parse_turns, role_of
from visits.types import Transcript, Turn

# Thai, Lao, Burmese, Khmer, kana and Chinese characters: scripts that put no space between words.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_ANONYMOUS = re.compile(r"\d|speaker|spk|unknown|^.$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Speech:
    words: list[str]
    """Normalised, without speaker labels, times or marks."""
    roles: list[Role | None]
    """One a word. None where the speaker is anonymous or not given."""
    tokens: list[str]
    """The words with the pauses between them, across which no medical term runs."""


def read_speech(transcript: Transcript, lexicon: Lexicon) -> Speech:
    speech, talk = Speech([], [], []), _turns(transcript)
    roles = _roles({turn.speaker for turn in talk})
    for speaker, turns in groupby(talk, lambda turn: turn.speaker):
        # Subtitles and wrapped text break lines anywhere, even inside "twenty five".
        said = strip_marks(" ".join(turn.text for turn in turns).replace("\n", " "))
        found = _closed_up(tokens(said), lexicon)
        if not said.isascii():
            found = _by_character(found)
        words = [token for token in found if token != PAUSE]
        speech.words.extend(words)
        speech.roles.extend([roles[speaker]] * len(words))
        speech.tokens.extend([*found, PAUSE])
    return speech


def _roles(speakers: set[str | None]) -> dict[str | None, Role | None]:
    """The one named person who talks with a doctor is the patient: `Dr. Lee` and `Ms. Roe`."""
    roles = {speaker: role_of(speaker) for speaker in speakers}
    others = [speaker for speaker in speakers if speaker and roles[speaker] is not Role.DOCTOR]
    if len(others) == 1 and Role.DOCTOR in roles.values() and not _ANONYMOUS.search(others[0]):
        roles[others[0]] = roles[others[0]] or Role.PATIENT
    return roles


def _turns(transcript: Transcript) -> Sequence[Turn]:
    """The text is what gets scored. If it was written from turns, its labels need no guessing."""
    if Transcript.from_turns(transcript.timed).text == transcript.text:
        return transcript.timed
    return parse_turns(transcript.text)


def _closed_up(words: list[str], lexicon: Lexicon) -> list[str]:
    """One spelling for a term that is rightly written either way: "hay fever", "hayfever"."""
    spans = {(start, end) for _, start, end in lexicon.find(words) if end - start > 1}
    for start, end in sorted(spans, reverse=True):
        closed = "".join(words[start:end])
        if lexicon.lookup(closed) == lexicon.lookup(" ".join(words[start:end])):
            words[start:end] = [closed]
    return words


def _by_character(words: list[str]) -> list[str]:
    if all(map(str.isascii, words)):
        return words
    return re.findall(f"[{_UNSPACED}]|[^ {_UNSPACED}]+", " ".join(words))
