"""ROUGE F1, equal to rouge-score's on the a-z and 0-9 that it reads, and for other scripts too."""

import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cache, lru_cache
from itertools import chain, pairwise

from evaluators.lcs import union_hits
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.schema import ScoringSection
from visits.errors import Unscored

MAX_WORDS = 30_000
"""A subsequence table takes a bit for each pair of words: about 110 MB at this length."""

_SUMMARIES = {
    "rouge_1": "F1 of words shared with the reference note",
    "rouge_2": "F1 of word pairs shared with the reference note",
    "rouge_l": "F1 of the longest subsequence shared with the reference note",
    "rouge_lsum": "F1 of subsequences shared line by line, in any order of lines",
}
_ASCII_WORDS = bytes(
    byte if chr(byte) in string.ascii_lowercase + string.digits else ord(" ") for byte in range(256)
)


class Rouge(Family):
    metrics = tuple(
        Metric(name, "%", Better.HIGHER, frozenset({Need.NOTE, Need.REFERENCE_NOTE}), 1, summary)
        for name, summary in _SUMMARIES.items()
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self.fingerprint = {"stemming": settings.stemming}

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.visit.note
        return rouge(sample.visit.note, sample.note, names, stemming=self.settings.stemming)


def rouge(
    reference: str, note: str, names: Collection[str] = tuple(_SUMMARIES), *, stemming: bool = False
) -> Scores:
    from rapidfuzz.distance import LCSseq

    reference_lines, note_lines = _lines(reference, stemming), _lines(note, stemming)
    wanted, written = list(chain(*reference_lines)), list(chain(*note_lines))
    if max(len(wanted), len(written)) > MAX_WORDS:
        return dict.fromkeys(names, Unscored(f"a note has more than {MAX_WORDS:,} words"))

    total = len(wanted) + len(written)
    scores: Scores = {}
    if "rouge_1" in names:
        scores["rouge_1"] = _f1(_shared(wanted, written), total)
    if "rouge_2" in names:
        scores["rouge_2"] = _f1(_shared(pairwise(wanted), pairwise(written)), total - 2)
    if "rouge_l" in names:
        scores["rouge_l"] = _f1(LCSseq.similarity(wanted, written), total)
    if "rouge_lsum" in names:
        scores["rouge_lsum"] = _f1(union_hits(reference_lines, note_lines), total)
    return scores


def _f1(shared: int, total: int) -> float:
    return 200 * shared / total if shared else 0.0


def _shared(first: Iterable[Hashable], second: Iterable[Hashable]) -> int:
    left, right = Counter(first), Counter(second)
    return sum(min(left[gram], right[gram]) for gram in left.keys() & right.keys())


def _lines(text: str, stemming: bool) -> list[list[str]]:
    lines = [words for line in text.split("\n") if (words := split_words(line))]
    return [list(map(_stemmer(), words)) for words in lines] if stemming else lines


def split_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits."""
    if text.isascii():
        return text.lower().encode().translate(_ASCII_WORDS).decode().split()
    return _any_script()(unicodedata.normalize("NFC", text.lower()))


@cache
def _any_script() -> Callable[[str], list[str]]:
    import regex

    # In scripts written without spaces, each character stands for a word.
    unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    letter = r"[\p{L}\p{Nd}]"
    pattern = rf"(?V1)[{letter}&&{unspaced}]\p{{M}}*|(?:[{letter}--{unspaced}]+\p{{M}}*)+"
    find: Callable[[str], list[str]] = regex.compile(pattern).findall
    return find


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    porter = PorterStemmer()
    return lru_cache(maxsize=100_000)(lambda word: porter.stem(word) if len(word) > 3 else word)
