"""The medical terms that the metrics know, and where a text mentions them."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from evaluators import normalise
from evaluators.derived import derived_once
from evaluators.term_list import Entry, Kind, plural, read_entries
from visits.errors import RunError
from visits.keys import content_key

VERSION = 1
"""Raise this with any change to `lexicon_source`. Edits to `terms.txt` are noticed without it."""

OWN_TERMS = Path(__file__).with_name("terms.txt")
_PACKAGES = ("drug-named-entity-recognition", "simple-icd-10-cm", "wordfreq")


class Term(NamedTuple):
    """One thing, however it is spelt. A drug goes by its generic name."""

    name: str
    kind: Kind


class Mention(NamedTuple):
    """A term at `words[start:end]`. A combination drug gives one mention per ingredient."""

    term: Term
    start: int
    end: int


class Lexicon:
    """Looks up normalised words. Get one from `load_lexicon`."""

    def __init__(self, version: str, tables: dict[str, Any], extra: Iterable[Entry] = ()) -> None:
        self.version = version
        self.everyday = frozenset[str](tables["everyday"])
        """Ordinary English words, which are never taken for a misspelt term."""
        self._meanings: dict[str, str] = dict(tables["spellings"])
        self._hints: dict[str, list[str]] = dict(tables["hints"])
        for entry in extra:
            self._add(entry)
        self._longest = dict.fromkeys(self._meanings, 1)
        for phrase in [spelling for spelling in self._meanings if " " in spelling]:
            first, length = phrase.partition(" ")[0], phrase.count(" ") + 1
            if length > self._longest.get(first, 0):
                self._longest[first] = length

    def lookup(self, spelling: str) -> list[Term]:
        """What a normalised word or phrase names: nothing, one term, or a drug's ingredients."""
        if spelling not in self._meanings:
            return []
        kind, _, names = self._meanings[spelling].partition(":")
        return [Term(name, Kind(kind)) for name in names.split("+")]

    def find(self, words: Sequence[str]) -> Iterator[Mention]:
        """The mentions in the output of `tokens` or `normalise`. The longest phrase wins."""
        done = 0
        for start in [index for index, word in enumerate(words) if word in self._longest]:
            if start < done:
                continue
            for end in range(min(start + self._longest[words[start]], len(words)), start, -1):
                if (spelling := " ".join(words[start:end])) in self._meanings:
                    yield from (Mention(term, start, end) for term in self.lookup(spelling))
                    done = end
                    break

    def spellings(self, name: str) -> list[str]:
        """Every way to write a term: brands, abbreviations, lay words and inflections."""
        return self._by_name.get(name) or [name]

    def vocabulary(self, kind: Kind) -> list[str]:
        """Every spelling of every term of one kind."""
        prefix = f"{kind}:"
        return [word for word, meaning in self._meanings.items() if meaning.startswith(prefix)]

    def hints(self, name: str) -> list[str]:
        """Looser words which, in a transcript, show that a term was spoken of."""
        return self._hints.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for spelling, meaning in self._meanings.items():
            for name in meaning.partition(":")[2].split("+"):
                spellings[name].append(spelling)
        return spellings

    def _add(self, entry: Entry) -> None:
        """A name that is known already keeps its meaning, and lends it to the rest of its line."""
        spellings = entry.spellings + entry.names * (len(entry.names) == 1)
        terms = [
            term for name in entry.names for term in self.lookup(name) or [Term(name, entry.kind)]
        ]
        if len(entry.names) == 1 and not self.lookup(entry.names[0]):
            terms = next(filter(None, map(self.lookup, entry.spellings)), terms)
        kind = terms[0].kind
        if entry.kind is not Kind.CUSTOM or kind is Kind.OTHER:
            kind = entry.kind
        meaning = f"{kind}:{'+'.join(term.name for term in terms)}"
        for spelling in spellings:
            self._meanings[spelling] = meaning
            self._meanings.setdefault(plural(spelling), meaning)
        self._hints[terms[0].name] = self.hints(terms[0].name) + entry.hints


def load_lexicon(terms: Path | None = None) -> Lexicon:
    """The shipped lexicon with the user's terms. A machine's first call takes some seconds."""
    from visits.text import read_text

    return _lexicon(terms, read_text(terms) if terms else "")


@lru_cache(maxsize=2)
def _lexicon(path: Path | None, text: str) -> Lexicon:
    extra = list(read_entries(text, path)) if path else []
    return Lexicon(content_key(_version(), extra), _tables(), extra)


@cache
def _version() -> str:
    from importlib.metadata import version

    packages = [version(package) for package in _PACKAGES]
    return content_key(VERSION, normalise.VERSION, OWN_TERMS.read_text("utf-8"), packages)


def _tables() -> dict[str, Any]:
    return derived_once(f"lexicon-{_version()}", _derive)


def _derive() -> dict[str, Any]:
    # -P keeps the working folder off the path: it may well hold a `visits` of its own.
    command = [sys.executable, "-P", "-m", "evaluators.lexicon_source"]
    derived = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if derived.returncode:
        lines = derived.stderr.decode(errors="replace").splitlines()
        cause = lines[-1] if lines else f"status {derived.returncode}"
        raise RunError(f"the list of medical terms could not be built: {cause}")
    return dict(json.loads(derived.stdout))
