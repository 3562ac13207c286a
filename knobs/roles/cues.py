"""How much a stretch of speech sounds like a doctor's, or like a patient's."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

Phrase = tuple[str, ...]

_TABLE = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
_GRADES = {"strong": 2.0, "plain": 1.0, "faint": 0.3}
_QUESTION = 1.5
_TOKEN = re.compile(r"n't\b|'\w+|\w+?(?=n't\b)|\w+")
_WRITTEN_OUT = {
    "n't": "not",
    "'m": "am",
    "'ve": "have",
    "'re": "are",
    "'ll": "will",
    "'d": "would",
    "'s": "is",
    "ca": "can",
    "wo": "will",
    "gon": "going",
    "na": "to",
    "ok": "okay",
}
_SHORTENED = re.compile(r"\b(?:gonna|let ?'s|cannot)\b")
_IN_FULL = {"g": "going to", "l": "let us", "c": "can not"}
_FILLERS = frozenset({"um", "uh", "er", "erm", "ah"})
_PERSON = {"he": 1, "she": 1, "his": 1, "her": 1, "him": 1, "i": -1, "my": -1, "me": -1}


class Phrases:
    """A list of the cue table, searched for its longest phrase at a place."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = {
            phrase: weight
            for listed, weight in weights.items()
            for entry in listed.split(",")
            for phrase in product(*(word.split("|") for word in entry.split()))
        }
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(self.weights, key=len)}

    def at(self, tokens: Sequence[str], start: int = 0) -> Phrase:
        longest = self._longest.get(tokens[start], 0) if start < len(tokens) else 0
        for length in range(longest, 0, -1):
            if (phrase := tuple(tokens[start : start + length])) in self.weights:
                return phrase
        return ()

    def find(self, tokens: Sequence[str]) -> Iterator[Phrase]:
        start = 0
        while start < len(tokens):
            if phrase := self.at(tokens, start):
                yield phrase
            start += len(phrase) or 1


ASKING = Phrases({_TABLE["asking"]["phrases"]: _QUESTION})
ANSWER, RECEIPT, SPEECH, UNFINISHED = (
    Phrases({_TABLE["opening"][name]: 0}) for name in ("answer", "receipt", "speech", "unfinished")
)
_CUES = Phrases(
    {_TABLE["neither"]["phrases"]: 0, _TABLE["asking"]["phrases"]: _QUESTION}
    | {listed: _GRADES[grade] for grade, listed in _TABLE["doctor"].items()}
    | {listed: -_GRADES[grade] for grade, listed in _TABLE["patient"].items()}
)


@dataclass(frozen=True, slots=True)
class Cues:
    lean: float
    """Above zero for a doctor, below for a patient: roughly the log of the odds."""
    asks: bool
    answers: bool
    """It opens as an answer does: "yes", "well"."""
    acknowledges: bool
    """It opens as a listener does who takes the floor back: "okay", "so"."""
    of_others: int
    """How much more often it says "he" or "she" than "I", as a relative does."""


def tokens_of(text: str) -> list[str]:
    text = _SHORTENED.sub(lambda found: _IN_FULL[found[0][0]], text.lower().replace("’", "'"))
    return [_WRITTEN_OUT.get(token, token) for token in _TOKEN.findall(text)]


def cues_of(text: str, punctuated: bool) -> Cues:
    spoken = tokens_of(text)
    tokens = [token for token in spoken if token not in _FILLERS]
    found = list(_CUES.find(tokens))
    marks = sum(map(text.count, "?？"))
    # Patients ask too, but seldom about "you".
    mark = _GRADES["faint" if {"you", "your"}.isdisjoint(tokens) else "plain"]
    return Cues(
        lean=sum(_CUES.weights[phrase] for phrase in found) + marks * mark,
        asks=bool(marks) if punctuated else any(p in ASKING.weights or "any" in p for p in found),
        answers=bool(ANSWER.at(spoken)),
        acknowledges=bool(RECEIPT.at(tokens)),
        of_others=sum(_PERSON.get(token, 0) for token in tokens),
    )
