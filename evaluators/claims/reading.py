"""A transcript and a claim, each read once for all the checks."""

from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from evaluators.claims.amounts import Amount, spoken_amounts, written_amounts
from evaluators.claims.content import paraphrases, stem, stems, without_label
from evaluators.claims.retrieval import Retriever, keys_of
from evaluators.claims.sentences import number_sentences
from evaluators.claims.types import Claim, Severity, Support
from evaluators.invented import Spoken
from evaluators.lexicon import Lexicon, Mention, Term
from evaluators.normalise import PAUSE, tokens
from evaluators.quantities import DOSE_UNITS

_MIN_MISSPELT = 6
_MIN_SIMILARITY = 0.75


class Fault(NamedTuple):
    """What one check holds against a claim. The fields are those of `Finding`."""

    support: Support
    severity: Severity
    reason: str
    certain: bool = False
    numeric: bool = False
    misattributed: bool = False
    sentence: int | None = None
    """The index of the sentence that shows it."""


class Speech(Retriever):
    """Get one from `read_speech`. Sentences go by their index."""

    def __init__(self, transcript: str, lexicon: Lexicon) -> None:
        super().__init__(number_sentences(transcript), lexicon)
        self.spoken = Spoken(transcript, lexicon)
        self.amounts = [spoken_amounts(words) for words in self.words]
        self.amount_keys = {key for some in self.amounts for one in some for key in one.keys}
        self.named: dict[Term, list[tuple[int, Mention]]] = defaultdict(list)
        for index, mentions in enumerate(self.mentions):
            for mention in mentions:
                self.named[mention.term].append((index, mention))
        self.doses: dict[str, list[tuple[int, Amount]]] = defaultdict(list)
        for index, amounts in enumerate(self.amounts):
            for amount in amounts:
                if amount.unit in DOSE_UNITS:
                    self.doses[amount.value].append((index, amount))
        self._has: dict[Term, bool] = {}

    def has_term(self, term: Term) -> bool:
        if term not in self._has:
            self._has[term] = self.spoken.has_term(term)
        return self._has[term]

    def has_word(self, word: str) -> bool:
        """Whether it was spoken in another form: reworded, in pieces, spelt out or misspelt."""
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import extractOne

        if word in self._joined or self.has_paraphrase(word):
            return True
        return len(word) >= _MIN_MISSPELT and bool(
            extractOne(
                word,
                self._by_initial.get(word[0], []),
                scorer=Levenshtein.normalized_similarity,
                score_cutoff=_MIN_SIMILARITY,
            )
        )

    def has_paraphrase(self, word: str) -> bool:
        return not self.places.keys().isdisjoint(paraphrases(stem(word)))

    @cached_property
    def _joined(self) -> set[str]:
        joined = {first + second for words in self.words for first, second in pairwise(words)}
        for words in self.words:
            runs = groupby(words, key=lambda word: len(word) == 1 and word != PAUSE)
            for letters in ("".join(run) for single, run in runs if single):
                joined.update((letters, letters[1:]))  # the first may be the word "a"
        return joined

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        spoken = sorted({word for words in self.words for word in words})
        return {initial: list(words) for initial, words in groupby(spoken, key=itemgetter(0))}

    def said_loosely(self, term: Term) -> set[int]:
        """The sentences that may speak of a term in other words than its names."""
        found: set[int] = set()
        for phrase in self.lexicon.hints(term.name) + self.lexicon.spellings(term.name):
            found |= set.intersection(
                *(set(self.places.get(key, ())) for key in stems(phrase.split()) or {""})
            )
        return found - {index for index, _ in self.named.get(term, ())}


@lru_cache(maxsize=128)
def read_speech(transcript: str, lexicon: Lexicon) -> Speech:
    """A search checks many notes against each transcript."""
    return Speech(transcript, lexicon)


class Statement:
    """A claim, in the forms that the checks compare."""

    def __init__(self, claim: Claim, speech: Speech) -> None:
        self.claim = claim
        self.words = tokens(claim.text)
        self.mentions = list(speech.lexicon.find(self.words))
        self.amounts: list[Amount] = written_amounts(self.words)
        self.label = (
            len(self.words) - len(tokens(without_label(claim.text))) if ":" in claim.text else 0
        )
        """How many of its words only say where in the note it stands."""
        self.keys = keys_of(self.words, self.mentions)
        self.scores = speech.scores(key for key in self.keys if not key[0].isdigit())
        """How much each sentence has in common with it, numbers apart."""
