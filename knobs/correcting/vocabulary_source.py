"""Derives the names that the corrector may write, and the words that it must respect."""

from math import log10
from typing import Any

from wordfreq import get_frequency_dict

from evaluators.lexicon import OWN_TERMS, Lexicon
from evaluators.lexicon_source import _drugs
from evaluators.term_list import Kind
from knobs.correcting.sound import sound_of
from knobs.correcting.vocabulary import as_typed

_IN_USE = 1.5
"""The Zipf frequency from which a drug that no patient guide describes is still talked about."""
_FAMILIAR = 2.0
_EVERYDAY = 3.5


def derive(lexicon: Lexicon) -> dict[str, Any]:
    """Most of the drug package is reagents and foreign brands, one of which resembles any noise."""
    zipf = {
        word: round(log10(share) + 9, 1)
        for word, share in get_frequency_dict("en").items()
        if word.isascii() and word.isalpha()
    }
    own = as_typed(OWN_TERMS.read_text("utf-8"))
    described = set(_drugs()[1])
    targets = {}
    for spelling in lexicon.vocabulary(Kind.DRUG) + lexicon.vocabulary(Kind.CONDITION):
        term, frequency = lexicon.lookup(spelling)[0], zipf.get(spelling, 0)
        guide = spelling in described and (spelling == term.name or frequency > 0)
        # A brand may owe its frequency to a namesake.
        generic = spelling == term.name or term.kind is Kind.CONDITION
        if spelling in own or (generic and frequency >= _FAMILIAR):
            targets[spelling] = True
        elif frequency >= _IN_USE or guide or (term.kind is Kind.CONDITION and frequency):
            targets[spelling] = False
    known = [word for kind in Kind for word in lexicon.vocabulary(kind) if word.isalpha()]
    rivals = {word for word in zipf if zipf[word] >= _FAMILIAR}.union(known).difference(targets)
    everyday = sorted(word for word in rivals if zipf.get(word, 0) >= _EVERYDAY and len(word) > 4)
    return {
        "targets": [
            [own.get(spelling, spelling), familiar, *sound_of(spelling)]
            for spelling, familiar in sorted(targets.items())
            if spelling.replace(" ", "").isalpha()
        ],
        "rivals": " ".join(sorted(rivals)),
        "everyday": {sound_of(word).rough: word for word in sorted(everyday, key=zipf.__getitem__)},
        "english": {
            str(level): " ".join(word for word in zipf if int(zipf[word] * 2) == level)
            for level in range(2, 16)
        },
    }
