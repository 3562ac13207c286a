"""Where sentences end, in a note or in speech."""

import re
from collections.abc import Iterator

from evaluators.citations import CITATION
from evaluators.numbers import DETACHED_POINT

_CITED = rf"(?: ?{CITATION.pattern},?){{0,99}}"
_STOP = re.compile(
    rf"[.!?…؟۔।][\"'”’)*_]{{0,4}}{_CITED}(?=\s|$)|[。！？][」』”）]?{_CITED}", CITATION.flags
)
_LAST_WORD = re.compile(r"[\w.]*$")
_NEXT = re.compile(r"\s*(\S?)")
_TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof", "st", "vs", "e.g", "i.e", "approx", "cf"})
_SHORTENED = frozenset(
    {"mg", "mcg", "ml", "tab", "tabs", "cap", "caps", "hr", "hrs", "min", "wk", "wks", "mo", "yr"}
    | {"yrs", "lb", "lbs", "oz", "ft", "pt", "etc", "temp", "resp", "wt", "ht", "vit", "jr", "sr"}
    | {"jan", "feb", "aug", "sep", "sept", "oct", "nov", "dec"}
)
_LOOK_BACK = 12
# From the best place to cut to the worst. None parts a number from its neighbours.
_CUTS = [
    re.compile(cut, re.IGNORECASE)
    for cut in (
        r"[;，、；]|,(?=\s)|\s(?=(?:okay|ok|alright|all right|so|now|but|do you|have you)\s)",
        r"(?<!hundred)\s(?=(?:and|um|uh|i|we|you)\s(?!a half))",
        r"(?<=[^\W\d]{2})\s(?=(?:the|that|with|for|in|is|it)\s)",
        r"(?<!\d)\s(?!\d)",
    )
]


def sentence_spans(line: str, longest: int) -> Iterator[tuple[int, int]]:
    """Each sentence's start and end. A citation after a full stop stays with its sentence."""
    start = 0
    points = {found.end() for found in DETACHED_POINT.finditer(line)} if " . " in line else ()
    for found in _STOP.finditer(line):
        if found.end() + 1 in points:  # "two . five", as some recognisers write it
            continue
        if found[0] != "." or _ends(line, found.start()):
            yield from _pieces(line, start, found.end(), longest)
            start = found.end()
    yield from _pieces(line, start, len(line), longest)


def _pieces(line: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    while end - start > longest:
        low, high = start + longest // 3, start + longest * 3 // 4
        cuts = (found.end() for cut in _CUTS if (found := cut.search(line, low, high)))
        middle = next(cuts, high)
        yield from _trimmed(line, start, middle)
        start = middle
    yield from _trimmed(line, start, end)


def _trimmed(line: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span without the space around it, if it holds a letter or a digit."""
    text = line[start:end]
    if any(map(str.isalnum, text)):
        yield end - len(text.lstrip()), start + len(text.rstrip())


def _ends(line: str, dot: int) -> bool:
    before = line[max(dot - _LOOK_BACK, 0) : dot]
    last, following = _LAST_WORD.search(before), _NEXT.match(line, dot + 1)
    assert last and following
    word, after = last[0], following[1]
    if not word:
        return True
    if word.lower() in _TITLES and not (word.isupper() and after.isupper()):  # MS. is an illness
        return False
    initials = word.replace(".", "").isalpha() and (len(word) == 1 or word[-2] == ".")
    if initials or word.lower() in _SHORTENED:
        return after.isupper()
    return True
