"""Discards the edits that could change what a clinician would do."""

import re
from collections.abc import Iterable
from itertools import product

from evaluators.normalise import normalise
from evaluators.term_list import Kind
from knobs.correcting.edits import HIDDEN, Corrected, Edit, apply
from knobs.correcting.sound import likeness, sound_of
from knobs.correcting.vocabulary import Vocabulary
from visits.types import Transcript

_NEGATIONS = frozenset(
    "no not never none nor neither nothing nobody nope nah non without negative absent free deny "
    "denies denied denying dont doesnt didnt isnt wasnt arent werent havent hasnt hadnt cant "
    "couldnt wont wouldnt shouldnt".split()
)
_AMOUNTS = frozenset(
    "mg mcg g kg ml l unit meq mmol percent half quarter once twice thrice double first second "
    "third fourth fifth hourly daily nightly weekly monthly prn bd bid tds tid qds qid".split()
)
_NEGATING = ("a", "an", "non", "un", "in", "im", "ir", "dis", "anti")
_DIRECTIONS = ("hyper", "hypo", "tachy", "brady")
_REACH = 30
"""Characters on each side that are read with an edit, since a number may span several words."""


def guarded(
    transcript: Transcript, speech: str, edits: Iterable[Edit], vocabulary: Vocabulary
) -> Corrected:
    proposed = sorted(edits)
    safe = [edit for edit in proposed if _is_safe(edit, speech, vocabulary)]
    return Corrected(apply(transcript, safe), safe, len(proposed) - len(safe))


def _is_safe(edit: Edit, speech: str, vocabulary: Vocabulary) -> bool:
    heard = speech[edit.start : edit.end]
    if HIDDEN in heard:
        return False
    before = speech[max(edit.start - _REACH, 0) : edit.start].rpartition(HIDDEN)[2]
    after = speech[edit.end : edit.end + _REACH].partition(HIDDEN)[0]
    old, new = normalise(heard), normalise(edit.text)
    was, now = normalise(before + heard + after), normalise(before + edit.text + after)
    return (
        _fixed(old) == _fixed(new)
        and _fixed(was) == _fixed(now)
        and not _drops_a_joined_word(heard, edit.text)
        and not _reverses(old, new, vocabulary)
        and (
            (len(new) < len(old) and "".join(old) == "".join(new))
            or (
                _keeps_names(old, new, vocabulary)
                and vocabulary.drugs(was) <= vocabulary.drugs(now)
            )
        )
    )


def _fixed(words: list[str]) -> list[str]:
    """The numbers, units and negations, in order."""
    return [w for w in words if w in _NEGATIONS or w in _AMOUNTS or re.search(r"\d", w)]


def _reverses(old: list[str], new: list[str], vocabulary: Vocabulary) -> bool:
    """Whether a prefix may turn a word into its opposite, as in "afebrile" and "hypotension"."""
    for one, other in product(old, new):
        short, long = sorted((one, other), key=len)
        negated = long.endswith(short) and long.removesuffix(short) in _NEGATING
        if negated and (vocabulary.zipf(short) or vocabulary.meaning(short)):
            return True
    was, now = "".join(old), "".join(new)
    return any(prefix in now and prefix not in was for prefix in _DIRECTIONS)


def _drops_a_joined_word(heard: str, written: str) -> bool:
    """Whether a number or negation that was run into a name is lost, as in "nofever"."""
    letters, name = sound_of(heard).letters, sound_of(written)
    whole = likeness(sound_of(letters), name)
    halves = [(letters[:at], letters[at:]) for at in range(2, len(letters) - 1)]
    return any(
        _fixed(normalise(word)) and likeness(sound_of(rest), name) > whole
        for pair in halves
        for word, rest in (pair, pair[::-1])
    )


def _keeps_names(old: list[str], new: list[str], vocabulary: Vocabulary) -> bool:
    return all(term.kind is Kind.OTHER for term in vocabulary.terms(old) - vocabulary.terms(new))
