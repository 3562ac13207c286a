"""The few sentences of a transcript that are most likely to bear on a claim."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import log

from evaluators.claims.content import stems
from evaluators.claims.types import Sentence
from evaluators.lexicon import Lexicon
from evaluators.normalise import tokens

_MAX_PLACES = 64
"""A word in more sentences than this points to none of them."""
_NEIGHBOUR = 0.3
_ASKING = frozenset({"any", "do", "does", "did", "are", "have", "how", "what", "when", "where"})


class Retriever:
    """Build one for a transcript, and ask it about each claim."""

    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon) -> None:
        self.sentences = sentences
        self._lexicon = lexicon
        self.words = [tokens(sentence.text) for sentence in sentences]
        self.keys = [keys_of(words, lexicon) for words in self.words]
        self.places: dict[str, list[int]] = defaultdict(list)
        """For each key, the indices of the sentences that have it."""
        for index, keys in enumerate(self.keys):
            for key in keys:
                self.places[key].append(index)

    def retrieve(self, claim: str, limit: int = 3) -> list[Sentence]:
        """The best `limit` sentences and their questions or answers, in the order spoken."""
        found = {one.number: one for passage in self.passages(claim, limit) for one in passage}
        return [found[number] for number in sorted(found)]

    def passages(self, claim: str, limit: int = 3) -> list[list[Sentence]]:
        """The best first. Each is a sentence alone, or a question with its answer."""
        ranked = self.rank(keys_of(tokens(claim), self._lexicon), limit)
        exchanges = dict.fromkeys(map(self.exchange, ranked))
        return [[self.sentences[index] for index in exchange] for exchange in exchanges]

    def rank(self, keys: Iterable[str], limit: int) -> list[int]:
        """Indices of sentences, by the rarity of the keys that they and their neighbours hold."""
        own: dict[int, float] = defaultdict(float)
        for key in sorted(keys):
            places = self.places.get(key, ())
            if 0 < len(places) <= _MAX_PLACES:
                weight = log(1 + len(self.sentences) / len(places))
                for index in places:
                    own[index] += weight
        scores = {
            index: score + _NEIGHBOUR * max(own.get(index - 1, 0), own.get(index + 1, 0))
            for index, score in own.items()
        }
        return nlargest(limit, scores, key=scores.__getitem__)

    def exchange(self, index: int) -> range:
        """The sentence at `index`, with the answer that it gets or the question that it answers."""
        start = index - (index > 0 and self.asks(index - 1))
        return range(start, min(index + 1 + self.asks(index), len(self.sentences)))

    def asks(self, index: int) -> bool:
        text = self.sentences[index].text
        unpunctuated = text[-1].isalnum()
        return text[-1] in "?？؟" or (unpunctuated and not _ASKING.isdisjoint(self.words[index]))


def keys_of(words: Sequence[str], lexicon: Lexicon) -> set[str]:
    """Stems, and the names of terms, so that "Tylenol" finds "paracetamol"."""
    return stems(words) | {f"={mention.term.name}" for mention in lexicon.find(words)}
