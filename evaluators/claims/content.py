"""The words that carry a statement's meaning, cut to their stems."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from evaluators.claims.headings import is_heading
from evaluators.normalise import PAUSE

_GRAMMAR = """
    a about after again all also although am an and another any anything are around as at be
    because been before being both but by can could did do does doing done down dr due during each
    either else even ever for from get gets getting go goes going gonna got had has have having he
    her here hers herself him himself his how however i if in into is it its just kind know let
    lets like little may me might miss more most mr mrs ms much must my myself neither never no non
    none nor not now of off oh ok okay on only onto or other otherwise our out over own per please
    quite rather really said say says shall she should since so some something still such than that
    the their them then there these they thing things think this those though through to too um
    under until up upon us very wanna want was we well were what when where whether which while who
    whom whose why will with within without would yeah yes yet you your yourself
    """
# How notes frame what was said, which nobody says aloud.
_FRAMING = """
    above according actually addition additional additionally admits advised apparently appear
    appears applicable approximately area aspect assessment associated available came chief clinic
    clinical comes complained complaining complains complaint complaints concerns contributory
    current currently demonstrated demonstrates denied denies deny denying described describes
    developed discussed discussion documented encouraged endorsed endorses essentially evaluated
    evaluation evidence exam examination experienced experiences experiencing female findings found
    general generally gentleman given h history illness include included includes including
    indicated indicates initially instructed issues known lady male man management medical
    mentioned mentions multiple na negative noncontributory note noted notes noticed noting o
    obtained occurred office old past patient patients performed physical plan pleasant positive
    post present presentation presented presenting presents primarily problems provided pt
    reasoning received recent recently recommend recommended recorded regard regarding regards
    region related remarkable report reported reportedly reporting reports revealed reveals review
    reviewed reviewing s secondary seems seen several showed shows significant somewhat specified
    stated states stating status subsequently symptoms systems time today treatment undergo
    underwent unfortunately unknown unremarkable visit woman x y
    """
EMPTY = frozenset([PAUSE, *_GRAMMAR.split(), *_FRAMING.split()])
_ENDING = re.compile(
    r"(?<=.{3})(?:ations?|ically|iness|ments?|ness|ings?|ions?|ies|ied|ity|ive|ous|ers?|ed|es|al|ly|"
    r"ic|ia|(?<!s)s|e|y|a)$"
)
_STEM_LETTERS = 7


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not word.isalpha():
        return word
    root = _ENDING.sub("", word)
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[:_STEM_LETTERS]


def stems(words: Iterable[str]) -> set[str]:
    """Of the content words among `words`. Scripts without spaces give pairs of characters."""
    found = set[str]()
    for word in set(words) - EMPTY:
        if _unspaced(word):
            found.update(word[index : index + 2] for index in range(max(len(word) - 1, 1)))
        else:
            found.add(stem(word))
    return found


def paraphrases(key: str) -> frozenset[str]:
    """The stems that speech may have in the place of a note's: "walk" for "ambulate"."""
    return _paraphrases().get(key, frozenset())


@cache
def _paraphrases() -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for line in Path(__file__).with_name("paraphrases.txt").read_text("utf-8").splitlines():
        written, _, spoken = line.partition("#")[0].partition(":")
        for key in stems(written.split()):
            table[key] = table.get(key, frozenset()) | stems(spoken.split())
    return table


def without_label(text: str) -> str:
    """`Cardiovascular: no murmur` says no more than `no murmur`."""
    label, _, rest = text.partition(":")
    return rest if rest and is_heading(label) else text


def _unspaced(word: str) -> bool:
    last = word[-1]
    return "\u0e00" <= last <= "\u109f" or "\u3040" <= last <= "\u9fff"
