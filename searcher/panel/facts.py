"""Whether a transcript says one fact of its case sheet."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evaluators.claims.amounts import Amount, spoken_amounts
from evaluators.claims.content import paraphrases, stems
from evaluators.claims.polarity import denies, is_well
from evaluators.claims.reading import Speech
from evaluators.lexicon import Mention
from evaluators.normalise import tokens
from evaluators.quantities import DOSE_UNITS, Measure
from evaluators.term_list import Kind

_PASSAGE = 5
"""Sentences. One fact may be spread over a question, a wrong answer and its correction."""
# Keys of a sheet's mappings, as in `name: metformin, dose: 500 mg`.
_KEYS = re.compile(
    r"\b(?:name|drug|dos(?:e|age)|frequency|route|status|relati(?:on|onship|ve)|condition|reaction"
    r"|allergen|substance|agent|diagnosis|item|value|details?|finding|(?:posi|nega)tives?): ",
    re.IGNORECASE,
)
_SHORTHAND = {
    "nkda": "no allergies",
    "nka": "no allergies",
    "prn": "needed",
    "qhs": "night",
    "qd": "daily",
    "po": "",
    "orally": "",
}


class Fact:
    """A line of a sheet, as the things that speech must have."""

    def __init__(self, text: str, speech: Speech) -> None:
        self._speech = speech
        written = tokens(_KEYS.sub("", text))
        self.words = [new for word in written for new in _SHORTHAND.get(word, word).split()]
        self.mentions = list(speech.lexicon.find(self.words))
        self.amounts = [one for one in spoken_amounts(self.words) if _is_stated(one)]
        used = {place for one in self.mentions for place in range(one.start, one.end)}
        used |= {one.place for one in self.amounts}
        units = DOSE_UNITS | {"daily", "once", "times"}
        self._stems = stems(
            word
            for place, word in enumerate(self.words)
            if place not in used and word not in units and not word[0].isdigit()
        )

    def is_said(self) -> bool:
        """Every medical term is named, and one passage has its numbers and most words."""
        grave = [one for one in self.mentions if one.term.kind in (Kind.DRUG, Kind.CONDITION)]
        if not all(self._speech.has_term(one.term) for one in grave):
            return False
        named = list(map(self._naming, self.mentions))
        if not all(
            places or one in grave for one, places in zip(self.mentions, named, strict=True)
        ):
            return False
        ideas = named + [self._having([stem, *paraphrases(stem)]) for stem in self._stems]
        needed = [self.places_of(amount) for amount in self.amounts] + [
            places
            for one, places in zip(self.mentions, named, strict=True)
            if one.term.kind is Kind.DRUG and places  # none, if it was misspelt
        ]
        if denies(self.words):
            spoken = enumerate(self._speech.words)
            needed.append({index for index, words in spoken if denies(words) or is_well(words)})
        # A number that is there already says much, so half of the words will do.
        enough = (len(ideas) + 1) // 2 if self.amounts else min(len(ideas) // 2 + 1, len(ideas))
        return any(
            sum(not places.isdisjoint(passage) for places in ideas) >= enough
            for passage in self._passages(needed)
        )

    def numbers_are_said(self) -> bool:
        """For a fact whose other words nobody need say: an age, or `T 37.2`."""
        return all(map(self.places_of, self.amounts))

    def places_of(self, amount: Amount) -> set[int]:
        return {
            index
            for index, amounts in enumerate(self._speech.amounts)
            if any(_same(amount, spoken) for spoken in amounts)
        }

    def _passages(self, needed: Sequence[set[int]]) -> Iterator[range]:
        for start in range(len(self._speech.sentences)):
            passage = range(start, start + _PASSAGE)
            if all(not places.isdisjoint(passage) for places in needed):
                yield passage

    def _having(self, keys: Iterable[str]) -> set[int]:
        return {index for key in keys for index in self._speech.places.get(key, ())}

    def _naming(self, mention: Mention) -> set[int]:
        words = stems(self.words[mention.start : mention.end])
        loose = [] if mention.term.kind is Kind.DRUG else [*words]
        loose += [other for word in loose for other in paraphrases(word)]
        found = self._having([f"={mention.term.name}", *loose])
        return found | self._speech.said_loosely(mention.term)


def _is_stated(amount: Amount) -> bool:
    """Of the implied ones, only how often a drug is taken: "twice", `tid`."""
    return not amount.implied or (amount.unit == "time" and amount.value != "1")


def _same(written: Amount, spoken: Amount) -> bool:
    if written.keys & spoken.keys:
        return True
    if written.value != spoken.value or spoken.implied:
        return False
    pair = written, spoken
    # A vital sign's unit is its name, which only one of the two may have given.
    vital = [one for one in pair if one.quantity and one.quantity.measure is Measure.VITAL_SIGN]
    units = {one.unit for one in pair}
    return "" in units or (len(vital) == 1 and bool(units & {"percent", "degrees", "lb", "kg"}))
