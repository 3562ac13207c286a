"""Aligns what was heard with what was said, and counts the errors."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from evaluators.lexicon import Lexicon
from evaluators.normalise import PAUSE
from evaluators.rate import Rate, Rates
from evaluators.speech import Speech, read_speech
from evaluators.term_list import Kind
from visits.errors import Unscored
from visits.types import Transcript

NAMES = ("wer", "medical_term_miss", "drug_miss", "wrong_speaker")


@dataclass(frozen=True, slots=True)
class Aligned:
    rates: Rates
    missed: Counter[str] = field(default_factory=Counter)
    """How often each medical term, as it was said, lost a word."""
    missed_drugs: Counter[str] = field(default_factory=Counter)
    has_roles: bool = False
    """Whether any word that was heard is given to a role."""


class Reference:
    """A human transcript, read once for any number of systems."""

    def __init__(self, transcript: Transcript, lexicon: Lexicon) -> None:
        self._truth, self._said = transcript, read_speech(transcript, lexicon)
        self._lexicon = lexicon
        self._terms: set[range] = set()
        self._drugs: set[range] = set()
        before = [0, *accumulate(map(PAUSE.__ne__, self._said.tokens))]
        for term, start, end in lexicon.find(self._said.tokens):
            span = range(before[start], before[end])
            self._terms.add(span)
            if term.kind is Kind.DRUG:
                self._drugs.add(span)

    def align(self, transcript: Transcript) -> Aligned:
        said = self._said
        if not said.words:
            return _unscored(Unscored("the visit's transcript has no words", undefined=True))
        heard = said if transcript == self._truth else read_speech(transcript, self._lexicon)
        if not heard.words:
            return _unscored(Unscored("the transcript is empty"))

        # The hint makes the time grow with the errors, not with the square of the length.
        edits = Levenshtein.editops(said.words, heard.words, score_hint=len(said.words) // 8)
        changes = [(edit.tag, edit.src_pos, edit.dest_pos) for edit in edits]
        lost = {at for tag, at, _ in changes if tag != "insert"}
        added = {at for tag, _, at in changes if tag == "insert"}
        deleted = {at for tag, at, _ in changes if tag == "delete"}
        rates = {
            "wer": Rate(len(changes), len(said.words)),
            "medical_term_miss": _miss(self._terms, lost, "medical term"),
            "drug_miss": _miss(self._drugs, lost, "drug"),
            "wrong_speaker": _wrong_speaker(said, heard, deleted, added),
        }
        missed = self._missed(self._terms, lost), self._missed(self._drugs, lost)
        return Aligned(rates, *missed, has_roles=any(heard.roles))

    def _missed(self, spans: set[range], lost: set[int]) -> Counter[str]:
        missed = (span for span in spans if not lost.isdisjoint(span))
        return Counter(" ".join(self._said.words[span.start : span.stop]) for span in missed)


def _unscored(why: Unscored) -> Aligned:
    return Aligned(dict.fromkeys(NAMES, why))


def _miss(spans: set[range], lost: set[int], what: str) -> Rate | Unscored:
    if not spans:
        return Unscored(f"the visit's transcript has no {what}", undefined=True)
    words = [at for span in spans for at in span]
    return Rate(len(lost.intersection(words)), len(words))


def _wrong_speaker(
    said: Speech, heard: Speech, deleted: set[int], added: set[int]
) -> Rate | Unscored:
    if not any(said.roles):
        return Unscored("the visit's transcript gives no roles", undefined=True)
    true = [role for at, role in enumerate(said.roles) if at not in deleted]
    given = [role for at, role in enumerate(heard.roles) if at not in added]
    wrong = [role is not other for role, other in zip(true, given, strict=True) if role]
    return Rate(sum(wrong), len(wrong)) if wrong else Unscored("no word with a role was heard")
