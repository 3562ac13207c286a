"""The few sentences of a transcript that are most likely to bear on a claim."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import log

from evaluators.claims.content import paraphrases, stems
from evaluators.claims.types import Sentence
from evaluators.lexicon import Lexicon, Mention
from evaluators.normalise import tokens

MAX_PLACES = 100
"""How many sentences are looked at for one word, which keeps the time linear."""
_NEIGHBOUR = 0.3
_PARAPHRASE = 0.5
_ASKING = re.compile(
    r"\b(?:any|anything|(?:do|did|are|have|were|can) you|(?:does|is|has) (?:it|that|he|she)|"
    r"(?:how|what) about|how (?:is|are|long|often|much|many))\b",
    re.IGNORECASE,
)
_QUESTION = 100
"""Without a question mark, only the last characters of a sentence can be what gets answered."""


class Retriever:
    """Build one for a transcript, and ask it about each claim."""

    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon) -> None:
        self.sentences = sentences
        self.lexicon = lexicon
        self.words = [tokens(sentence.text) for sentence in sentences]
        self.mentions = [list(lexicon.find(words)) for words in self.words]
        self.keys = list(map(keys_of, self.words, self.mentions))
        self._weighed: dict[str, dict[int, float]] = {}
        self._asks = [_is_question(sentence.text) for sentence in sentences]
        self.places: dict[str, list[int]] = defaultdict(list)
        """For each key, the indices of the sentences that have it."""
        for index, keys in enumerate(self.keys):
            for key in keys:
                self.places[key].append(index)

    def passages(self, claim: str, limit: int = 3) -> list[list[Sentence]]:
        """The best first. Each is a sentence alone, or a question with its answer."""
        ranked = self.rank(text_keys(claim, self.lexicon), limit)
        exchanges = dict.fromkeys(map(self.exchange, ranked))
        return [[self.sentences[index] for index in exchange] for exchange in exchanges]

    def rank(self, keys: Iterable[str], limit: int) -> list[int]:
        """Indices of sentences, by what they and their neighbours share with `keys`."""
        own = self.scores(keys)
        scores = {
            index: score + _NEIGHBOUR * max(own.get(index - 1, 0), own.get(index + 1, 0))
            for index, score in own.items()
        }
        return nlargest(limit, scores, key=scores.__getitem__)

    def scores(self, keys: Iterable[str]) -> dict[int, float]:
        """For each sentence that has any of the keys, the sum of their rarities."""
        scores: dict[int, float] = {}
        for key in sorted(keys):
            for index, weight in self._weights(key).items():
                scores[index] = scores.get(index, 0) + weight
        return scores

    def _weights(self, key: str) -> dict[int, float]:
        if key not in self._weighed:
            weights: dict[int, float] = {}
            for form, share in [*((other, _PARAPHRASE) for other in paraphrases(key)), (key, 1)]:
                if places := self.places.get(form):
                    weight = share * log(1 + len(self.sentences) / len(places))
                    for index in places[:MAX_PLACES]:
                        weights[index] = max(weights.get(index, 0), weight)
            if not weights:  # so that what is kept cannot outgrow the transcript
                return weights
            self._weighed[key] = weights
        return self._weighed[key]

    def exchange(self, index: int) -> range:
        """The sentence at `index`, with the answer that it gets or the question that it answers."""
        start = index - (index > 0 and self.asks(index - 1))
        return range(start, min(index + 1 + self.asks(index), len(self.sentences)))

    def asks(self, index: int) -> bool:
        return self._asks[index]


def _is_question(text: str) -> bool:
    unpunctuated = text[-1].isalnum()
    return text[-1] in "?？؟" or (unpunctuated and bool(_ASKING.search(text[-_QUESTION:])))


def keys_of(words: Sequence[str], mentions: Iterable[Mention]) -> set[str]:
    """Stems, and the names of terms, so that "Tylenol" finds "paracetamol"."""
    return stems(words) | {f"={mention.term.name}" for mention in mentions}


def text_keys(text: str, lexicon: Lexicon) -> set[str]:
    words = tokens(text)
    return keys_of(words, lexicon.find(words))
