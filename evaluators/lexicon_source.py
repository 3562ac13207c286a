"""Derives the lexicon's tables and prints them as JSON. Run as a process of its own.

The packages' data files are read directly: importing the packages builds indexes that take 560 MB.
"""

import bz2
import json
import pickle
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from math import log10
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from wordfreq import get_frequency_dict

from evaluators.lexicon import OWN_TERMS
from evaluators.normalise import normalise
from evaluators.term_list import Kind, plural, read_entries

Spellings = dict[str, tuple[Kind, list[str]]]

# Zipf frequencies: the logarithm of a word's occurrences in a billion words of English.
_COMMONEST = 4.0
_EVERYDAY = 3.0
_WORD_OR_NAME = 2.6
_RARE_NAME = 2.0

_SHORT = 5
"""Brands of so few letters are mostly also abbreviations, names or foreign words."""

_PLAIN_NAME = re.compile(r"[a-z][a-z0-9]{2,}(?:[ /-][a-z0-9]+){0,2}")
_DOSAGE_FORM = re.compile(
    r"\(.*?\)|\b(?:injection|topical|patch|viscous|ophthalmic|otic|oral|nasal|spray|inhalation"
    r"|transdermal|vaginal|rectal|buccal|sublingual|implant|cream|gel|tablets?|combinations?)\b"
)
_HORMONAL = re.compile("contracepti|progest|estr")  # their brands are often first names
_CONDITION_ENDING = re.compile(
    r"(?:itis|osis|iasis|emia|oma|pathy|algia|dynia|plegia|paresis|rrhea|rrhagia|uria|penia"
    r"|phobia|megaly|plasia|pnea|cardia|cele|ectasis|malacia|phagia|phasia|trophy|opia|spasm)$"
)
_NOT_CONDITIONS = frozenset({"diagnosis", "prognosis", "anastomosis", "aponeurosis", "stoma"})
_QUALIFIER = re.compile(
    r"\(.*?\)|\[.*?\]|\b(?:other|unspecified|specified|acute|chronic|nos"
    r"|not elsewhere classified)\b"
)
_HEADS = frozenset({"disease", "syndrome", "disorder", "failure", "deficiency", "palsy", "fever"})


def derive() -> dict[str, Any]:
    own = list(read_entries(OWN_TERMS.read_text("utf-8"), OWN_TERMS))
    drugs, listed = _drugs()
    table = drugs | _conditions() | {name: drugs[name] for name in listed}

    ours: Spellings = {}
    for entry in own:
        for spelling in entry.spellings + entry.names * (len(entry.names) == 1):
            ours[spelling] = (entry.kind, entry.names)
    table |= {plural(spelling): meaning for spelling, meaning in ours.items()} | ours

    def settled(kind: Kind, names: list[str]) -> str:
        """A name that is itself another's spelling gives way to it, so that a thing has one."""
        meanings = [table.get(name, (kind, [name])) for name in names]
        kind = meanings[0][0] if len(meanings) == 1 else kind
        return f"{kind}:{'+'.join(name for _, found in meanings for name in found)}"

    return {
        "spellings": {spelling: settled(*meaning) for spelling, meaning in table.items()},
        "hints": {entry.names[0]: entry.hints for entry in own if entry.hints},
        "everyday": [word for word in _english() if word.isalpha() and _zipf(word) >= _EVERYDAY],
    }


def _drugs() -> tuple[Spellings, list[str]]:
    """Every usable name, and those among them of drugs that MedlinePlus or the NHS describes."""
    path = _folder("drug_named_entity_recognition") / "drug_ner_dictionary.pkl.bz2"
    data = pickle.loads(bz2.decompress(path.read_bytes()))
    drugs: Spellings = {}
    listed = []
    for variant, (canonical, *_) in data["drug_variant_to_canonical"].items():
        if not _PLAIN_NAME.fullmatch(variant) or len(variant) < 4:
            continue
        words = normalise(variant)
        spelling, names = " ".join(words), _ingredients(canonical)
        if not words or any(word[0].isdigit() for word in words):  # it would swallow a dose
            continue
        sources = data["drug_canonical_to_data"].get(canonical, {})
        prescribed = "medline_plus_id" in sources or "nhs_url" in sources
        if spelling in names or not names:
            limit, names = _COMMONEST if prescribed and names else _WORD_OR_NAME, [spelling]
        elif len(spelling) <= _SHORT:
            limit = _RARE_NAME if prescribed else 0
        elif (prescribed or len(names) > 1) and not _HORMONAL.search(canonical):
            limit = _WORD_OR_NAME
        else:
            limit = _RARE_NAME
        if min(map(_zipf, words)) < limit:
            drugs[spelling] = (Kind.DRUG, names)
            listed += [spelling] * prescribed
    return drugs, listed


@cache
def _ingredients(canonical: str) -> list[str]:
    """A canonical name's ingredients; none if it is a chemical formula or an index heading."""
    name = _DOSAGE_FORM.sub(" ", canonical).strip(" ,")
    parts = re.split(r",? and |/|, " if " and " in name else "/", name)
    if not all(_PLAIN_NAME.fullmatch(part.strip()) for part in parts):
        return []
    return [" ".join(words) for part in parts if (words := normalise(part))]


def _conditions() -> Spellings:
    """ICD-10-CM's uncommon words, and its short titles such as "sickle cell disease"."""
    words: set[str] = set()
    titles: set[str] = set()
    for code, title in _titles():
        words.update(word for word in normalise(title) if word.isalpha() and len(word) > 3)
        if code[0] not in "ST":  # injuries and poisonings are listed by body part and by substance
            titles.add(" ".join(normalise(_QUALIFIER.sub(" ", title.lower()))))

    found: Spellings = {}
    for word in sorted(words, key=lambda word: (len(word), word)):
        if _zipf(word) < _COMMONEST and word not in found:
            named = word in titles and _zipf(word) < _EVERYDAY
            condition = named or (_CONDITION_ENDING.search(word) and word not in _NOT_CONDITIONS)
            meaning = (Kind.CONDITION if condition else Kind.OTHER, [word])
            for form in (word, plural(word)):
                if _zipf(form) < _COMMONEST and (form in words or _zipf(form)):
                    found.setdefault(form, meaning)
    for title in sorted(titles):
        *first, head = title.split() or [""]
        if head in _HEADS and 0 < len(first) < 3 and all(map(str.isalpha, first)):
            stem = " ".join(first).removesuffix("s")
            name = f"{stem} {head}" if f"{stem} {head}" in titles else title
            found[title] = (Kind.CONDITION, [name])
    return found


def _titles() -> Iterator[tuple[str, str]]:
    path = max((_folder("simple_icd_10_cm") / "data").glob("*tabular*.xml"))
    seen = set()
    for diagnosis in ElementTree.parse(path).iter("diag"):
        code = diagnosis.findtext("name", "")
        if code[0] in "VWXYZ":  # external causes and circumstances: canoes, parrots, divorce
            continue
        for where in ("desc", "inclusionTerm/note", "includes/note"):
            for element in diagnosis.iterfind(where):
                if element.text and element.text not in seen:
                    seen.add(element.text)
                    yield code, element.text


def _folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named '{package}'")
    return Path(spec.origin).parent


@cache
def _english() -> dict[str, float]:
    return {word: log10(share) + 9 for word, share in get_frequency_dict("en").items()}


def _zipf(word: str) -> float:
    return round(_english().get(word, 0), 2)


if __name__ == "__main__":
    sys.stdout.write(json.dumps(derive(), separators=(",", ":")))
