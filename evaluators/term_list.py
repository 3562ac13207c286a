"""The text format of medical terms: ours in `terms.txt`, and the user's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from evaluators.normalise import normalise
from visits.errors import InputError
from visits.schema import nearest

MAX_WORDS = 12


class Kind(StrEnum):
    """What a term names. The values are the headings of a term list."""

    DRUG = "drugs"
    """A drug, or a class of drugs."""
    CONDITION = "conditions"
    """A diagnosis, symptom or sign."""
    CUSTOM = "custom"
    """A term that the user listed under no heading."""
    OTHER = "other"
    """Anatomy, tests, procedures, descriptions. The only kind that never counts as invented."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One line, normalised: `name + name: spelling, spelling | hint, hint`."""

    kind: Kind
    names: list[str]
    """One name, or the ingredients of a combination."""
    spellings: list[str]
    hints: list[str]
    """Words that show that the term was spoken of, but that do not name it in a note."""


def read_entries(text: str, path: Path) -> Iterator[Entry]:
    kind = Kind.CUSTOM
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].strip()
        if line.startswith("[") and line.endswith("]"):
            heading = line[1:-1].strip().lower()
            if heading not in list(Kind):
                raise InputError(f"unknown heading; {nearest(heading, Kind)}", path, number)
            kind = Kind(heading)
            continue
        line, _, hints = line.partition("|")
        heads, _, rest = line.partition(":")
        spellings = _phrases(rest)
        groups = [names for head in _items(heads) if (names := _phrases(head.replace("+", ",")))]
        if line and not groups and spellings:
            raise InputError("there is no term before the colon", path, number)
        for names in groups:
            if any(len(phrase.split()) > MAX_WORDS for phrase in names + spellings):
                raise InputError(f"a term has more than {MAX_WORDS} words", path, number)
            yield Entry(kind, names, spellings, _phrases(hints))


def plural(phrase: str) -> str:
    """The phrase itself where it has none, or is so short that adding a letter makes a new word."""
    if len(phrase) < 4 or not phrase[-1].isalpha() or phrase.endswith(("s", "ed")):
        return phrase
    if phrase.endswith("y") and phrase[-2] not in "aeou":
        return phrase[:-1] + "ies"
    return phrase + ("es" if phrase.endswith(("ch", "sh", "x")) else "s")


def _items(text: str) -> list[str]:
    return re.split("[,;\t]", text)


def _phrases(text: str) -> list[str]:
    return [" ".join(words) for item in _items(text) if (words := normalise(item))]
