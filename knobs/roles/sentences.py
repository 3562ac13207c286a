"""The places in unlabelled speech where another person may have begun to talk."""

import re
from collections.abc import Iterator, Sequence

from knobs.roles.cues import ANSWER, ASKING, RECEIPT, SPEECH, UNFINISHED, tokens_of

_END = re.compile(r"[.?!…。？！][\"'”’)\]]*$")
_ABBREVIATION = re.compile(r"(?:dr|mr|mrs|ms|prof|st|vs|e\.g|i\.e)\.", re.IGNORECASE)
# A recogniser can stop punctuating midway, so a longer sentence is taken to have no marks.
_LONGEST_SENTENCE = 60


def _ends_sentence(word: str) -> bool:
    return bool(_END.search(word)) and not _ABBREVIATION.fullmatch(word)


def sentences(words: Sequence[str], lines: set[int]) -> Iterator[tuple[int, int, bool]]:
    """Each sentence's first word, its end, and whether a mark ends it.

    `lines` holds the first word of each line or timed segment.
    """
    # Lines of a word or two are word timings, and say nothing of where a sentence ends.
    lines = lines if len(words) >= 2 * len(lines) else set()
    start = 0
    for end in range(1, len(words) + 1):
        marked = _ends_sentence(words[end - 1])
        if marked or end == len(words) or (end in lines and _capital(words[end])):
            if end - start <= _LONGEST_SENTENCE and marked:
                yield start, end, True
            else:
                starts = list(_clause_starts(words, start, end, lines))
                yield from ((a, b, False) for a, b in zip(starts, [*starts[1:], end], strict=True))
            start = end


def _capital(word: str) -> bool:
    return word[0].isupper() and tokens_of(word)[:1] != ["i"]


def _clause_starts(words: Sequence[str], start: int, end: int, lines: set[int]) -> Iterator[int]:
    yield start
    tokens = [tokens_of(word) for word in words[start:end]]
    for index in range(1, len(tokens)):
        ahead = [token for word in tokens[index : index + 3] for token in word]
        before = tokens[index - 1][-1:]
        opens = any(phrases.at(ahead) for phrases in (ANSWER, RECEIPT, ASKING, SPEECH))
        if start + index in lines or (opens and not UNFINISHED.at(before)):
            yield start + index
