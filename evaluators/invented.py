"""Drugs, conditions, doses and vital signs that a note has and its transcript lacks."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from evaluators.foreign_numbers import with_digits
from evaluators.lexicon import Lexicon, Mention, Term, load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.normalise import PAUSE, tokens
from evaluators.quantities import DOSE_UNITS, Measure, Quantity, find_quantities
from evaluators.schema import ScoringSection
from evaluators.term_list import Kind

_NEAR = 6
"""How many words apart the parts of a phrase or of a blood pressure may be spoken."""
_NEAR_DRUG = 20
"""The same for a drug and a bare number, which may answer a question about it."""
_MAX_LETTERS = 6
_MIN_SIMILARITY = 0.78
_MIN_MISSPELT = 5
_DOSING = DOSE_UNITS | {"dose", "doses", "dosage", "daily", "twice", "strength"}
_GENERIC = frozenset({"disease", "syndrome", "disorder"})
_ENDING = re.compile(r"(?<=.{4})(?:iness|ness|ies|ing|ive|ion|ous|ed|es|ic|ia|s|e|y|a)$")
_GREEK_ENDING = re.compile(r"(?<=.{3})(it|o)(?:is|ic|sis|tic)$")


class Invention(NamedTuple):
    kind: Kind | Measure
    text: str
    """Normalised: a generic name, `20 mg`, `blood pressure 140/90`."""


class Invented(Family):
    metrics = (
        Metric(
            "invented_terms",
            "per note",
            Better.LOWER,
            frozenset({Need.NOTE, Need.TRANSCRIPT}),
            2,
            "drugs, conditions, doses and vital signs that the transcript never mentions",
        ),
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._lexicon = load_lexicon(settings.terms)
        self.fingerprint = self._lexicon.version

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.spoken
        found = find_invented(sample.note, sample.spoken.text, self._lexicon)
        return {"invented_terms": float(len(found))}


def find_invented(note: str, transcript: str, lexicon: Lexicon) -> list[Invention]:
    """Each distinct invention once: terms first, then numbers. These are patient text."""
    words, spoken = tokens(note), Spoken(transcript, lexicon)
    terms = dict.fromkeys(mention.term for mention in lexicon.find(words))
    quantities = {
        quantity.key: quantity
        for quantity in find_quantities(words)
        if quantity.measure in (Measure.DOSE, Measure.VITAL_SIGN)
    }
    return [
        Invention(term.kind, term.name)
        for term in terms
        if term.kind is not Kind.OTHER and not spoken.has_term(term)
    ] + [
        Invention(quantity.measure, str(quantity))
        for quantity in quantities.values()
        if not spoken.has_quantity(quantity)
    ]


class Spoken:
    """What a transcript mentions, in any spelling or spoken form, whether affirmed or denied."""

    def __init__(self, transcript: str, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._words = tokens(with_digits(transcript))
        self._mentions = [*lexicon.find(self._words), *self._spelt_out()]
        self._names = {mention.term.name for mention in self._mentions}

    def has_term(self, term: Term) -> bool:
        if term.name in self._names or any(map(self._has_phrase, self._lexicon.hints(term.name))):
            return True
        spellings = self._lexicon.spellings(term.name)
        if term.kind is Kind.DRUG:
            # Drugs' names differ by their endings, so roots prove nothing. Lantus is an insulin.
            said = any(term.name in name.split() for name in self._names)
        else:
            said = any(map(self._has_phrase, spellings))
        return said or self._has_misspelt(spellings)

    def has_quantity(self, quantity: Quantity) -> bool:
        if quantity.key in self._keys:
            return True
        if quantity.measure is Measure.DOSE:
            return quantity.value in self._bare_doses
        return quantity.value in self._readings

    def _spelt_out(self) -> Iterator[Mention]:
        """Abbreviations written letter by letter: "a U T I"."""
        for start in [index for index, word in enumerate(self._words) if len(word) == 1]:
            letters = self._words[start]
            for letter in self._words[start + 1 : start + _MAX_LETTERS]:
                if len(letter) > 1 or letter == PAUSE:
                    break
                letters += letter
                for term in self._lexicon.lookup(letters):
                    yield Mention(term, start, start + len(letters))

    def _has_phrase(self, phrase: str) -> bool:
        """Whether its words come close together, in any order: "your pressure has been high"."""
        words = phrase.split()
        if len(words) > 1 and words[-1] in _GENERIC and words[0] not in self._lexicon.everyday:
            words.pop()
        first, *others = sorted((self._places.get(_root(word), set()) for word in words), key=len)
        return any(
            all(not other.isdisjoint(range(place - _NEAR, place + _NEAR + 1)) for other in others)
            for place in first
        )

    def _has_misspelt(self, spellings: list[str]) -> bool:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import extractOne

        return any(
            spelling in self._joined
            or extractOne(
                spelling,
                self._unknown,
                scorer=Levenshtein.normalized_similarity,
                score_cutoff=_MIN_SIMILARITY,
            )
            for spelling in (spelling.replace(" ", "") for spelling in spellings)
            if len(spelling) >= _MIN_MISSPELT
        )

    @cached_property
    def _places(self) -> dict[str, set[int]]:
        places = defaultdict(set)
        for index, root in enumerate(map(_root, self._words)):
            places[root].add(index)
        for term, start, _ in self._mentions:
            for word in term.name.split():
                places[_root(word)].add(start)
        return places

    @cached_property
    def _joined(self) -> set[str]:
        """Neighbouring words run together, since recognisers break up long names."""
        return {first + second for first, second in pairwise(self._words)}

    @cached_property
    def _unknown(self) -> list[str]:
        """What could be a misspelling. One real term is never a misspelling of another."""
        odd = {
            word
            for word in set(self._words) - self._lexicon.everyday
            if len(word) > 2 and word.isalpha() and not self._lexicon.lookup(word)
        }
        pairs = (pair for pair in pairwise(self._words) if pair[0] in odd or pair[1] in odd)
        return [*odd, *map("".join, pairs)]

    @cached_property
    def _quantities(self) -> list[Quantity]:
        return list(find_quantities(self._words))

    @cached_property
    def _keys(self) -> set[tuple[str, str]]:
        return {quantity.key for quantity in self._quantities}

    @cached_property
    def _bare_doses(self) -> set[str]:
        """Numbers with no unit near talk of drugs: "lisinopril, twenty a day"."""
        dosing = {
            start for term, start, _ in self._mentions if term.kind in (Kind.DRUG, Kind.CUSTOM)
        }
        dosing.update(index for index, word in enumerate(self._words) if word in _DOSING)
        doses = set()
        for measure, value, unit, place in self._quantities:
            # "One" and "two" turn up in any sentence, so they must stand beside the drug.
            before, after = (2, 2) if value in ("1", "2") else (_NEAR_DRUG, _NEAR)
            near = not dosing.isdisjoint(range(place - before, place + after + 1))
            if measure is Measure.UNKNOWN and not unit and near:
                doses.add(value)
        return doses

    @cached_property
    def _readings(self) -> set[str]:
        """Values that could be any vital sign, because the speaker did not say which."""
        readings = set()
        for quantity in self._quantities:
            if quantity.measure is Measure.UNKNOWN or quantity.unit == "blood pressure":
                readings.update([quantity.value, *quantity.value.split("/")])
        for first, second in pairwise(self._quantities):
            if second.place - first.place <= _NEAR:
                readings.add(f"{first.value}/{second.value}")
            if second.place - first.place == 1:  # "ninety eight six"
                readings.add(f"{first.value}.{second.value}")
        return readings


@lru_cache(maxsize=50_000)
def _root(word: str) -> str:
    """What "arthritis" shares with "arthritic", and "dizziness" with "dizzy"."""
    root, changed = _GREEK_ENDING.subn(r"\1", word)
    return root if changed else _ENDING.sub("", word)
