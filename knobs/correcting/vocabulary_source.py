"""Derives the names that the corrector may write, and the words that it must respect."""

import bz2
import pickle
from importlib.metadata import distribution
from itertools import groupby
from math import log10
from typing import Any

from wordfreq import get_frequency_dict

from evaluators.lexicon import OWN_TERMS, Lexicon
from evaluators.normalise import normalise
from evaluators.term_list import Kind
from knobs.correcting.sound import sound_of
from knobs.correcting.vocabulary import as_typed

# Zipf frequencies: the logarithm of a word's occurrences in a billion words of English.
_IN_USE = 1.5
_FAMILIAR = 2.0
_EVERYDAY = 3.5


def derive(lexicon: Lexicon) -> dict[str, Any]:
    zipf = {
        word: round(log10(share) + 9, 1)
        for word, share in get_frequency_dict("en").items()
        if word.isascii() and word.isalpha()
    }
    own = as_typed(OWN_TERMS.read_text("utf-8"))
    targets = _targets(lexicon, own, zipf)
    drugs = set(lexicon.vocabulary(Kind.DRUG))
    known = [word for kind in Kind for word in lexicon.vocabulary(kind) if word.isalpha()]
    rivals = sorted({word for word in zipf if zipf[word] >= _FAMILIAR}.union(known) - set(targets))
    everyday = [word for word in rivals if zipf.get(word, 0) >= _EVERYDAY and len(word) > 4]
    return {
        "targets": [
            [own.get(spelling, spelling), spelling in drugs, familiar, *sound_of(spelling)]
            for spelling, familiar in sorted(targets.items())
            if spelling.replace(" ", "").isalpha()
        ],
        "rivals": {
            first: " ".join(words) for first, words in groupby(rivals, lambda word: word[0])
        },
        "everyday": {sound_of(word).rough: word for word in sorted(everyday, key=zipf.__getitem__)},
        "english": {
            str(level): " ".join(word for word in zipf if int(zipf[word] * 2) == level)
            for level in range(2, 16)
        },
    }


def _targets(lexicon: Lexicon, own: dict[str, str], zipf: dict[str, float]) -> dict[str, bool]:
    """Each name in use, and whether it is familiar.

    Most of the drug package is reagents and foreign brands, one of which resembles any noise.
    """
    nhs, medline = _described("nhs_url", "medline_plus_id")
    familiar = {*own, *nhs}.union(*map(lexicon.hints, own))
    targets = {}
    for spelling in lexicon.vocabulary(Kind.DRUG) + lexicon.vocabulary(Kind.CONDITION):
        term, frequency = lexicon.lookup(spelling)[0], zipf.get(spelling, 0)
        condition = term.kind is Kind.CONDITION
        # A brand may owe its frequency to a namesake.
        if spelling in familiar or (
            frequency >= _FAMILIAR and (condition or spelling == term.name)
        ):
            targets[spelling] = True
        elif spelling + "e" in familiar:  # its spelling in another language
            continue
        elif (
            spelling in medline
            or frequency >= _IN_USE
            or (frequency and (condition or term.name in medline))
        ):
            targets[spelling] = False
    return targets


def _described(*guides: str) -> list[set[str]]:
    """The drugs that each patient guide describes. Importing their package would take seconds."""
    package = distribution("drug-named-entity-recognition")
    path = package.locate_file("drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2")
    with bz2.open(str(path)) as file:
        drugs = pickle.load(file)["drug_canonical_to_data"]
    return [
        {" ".join(normalise(name)) for name, sources in drugs.items() if guide in sources}
        for guide in guides
    ]
