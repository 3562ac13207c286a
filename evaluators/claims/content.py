"""The words that carry a statement's meaning, cut to their stems."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from evaluators.claims.headings import is_heading
from evaluators.normalise import PAUSE

_GRAMMAR = """
    a about after again all also am an and another any anything are around as at be because been
    before being both but by can could did do does doing done down due during each either else even
    ever for from get gets getting go goes going gonna got had has have having he her here hers
    herself him himself his how however i if in into is it its just kind know let lets like little
    may me might more most much must my myself neither never no non none nor not now of off oh ok
    okay on only onto or other otherwise our out over own per please quite rather really said
    say says shall she should since so some something still such than that the their them then there
    these they thing things think this those though although through to too um under until up upon
    us very want wanna was we well were what when where whether which while who whom whose why will
    with within without would yeah yes yet you your yourself mr mrs ms miss dr
    """
# How notes frame what was said, which nobody says aloud.
_FRAMING = """
    patient patients pt report reports reported reporting reportedly states stated stating notes
    noted noting denies denied deny denying endorses endorsed admits complains complained
    complaining complaint complaints describes described presents presented present presenting
    mentions mentioned indicates indicated experiences experienced experiencing reveals revealed
    demonstrates demonstrated shows showed significant current currently recently recent today
    approximately regard regards additionally additional regarding including includes include negative positive
    advised recommended recommend discussed discussion encouraged instructed provided performed
    obtained time old male female man woman gentleman lady pleasant clinic office visit evidence
    known unknown unremarkable remarkable noncontributory contributory na applicable documented
    specified available recorded history past medical review reviewed reviewing systems exam
    examination physical findings assessment plan treatment symptoms issues problems concerns
    seen given above apparently initially subsequently actually primarily essentially generally
    somewhat unfortunately underwent undergo comes came received found occurred developed noticed
    seems appears appear according addition related secondary post presentation evaluated aspect
    area region note several multiple included o y s h x
    evaluation clinical status chief illness associated general management reasoning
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
    found = set()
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
