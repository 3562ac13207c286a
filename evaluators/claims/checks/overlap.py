"""A claim with next to nothing in common with the visit."""

from collections.abc import Iterator

from evaluators.claims.amounts import AGE
from evaluators.claims.content import stems
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.types import Severity, Support
from evaluators.numbers import is_number

# What a note says of any consultation, which states nothing of the patient's health.
_ROUTINE_WORDS = """
    agreement agrees answered appropriate change conservative conservatively consistent contact
    continue counseling detail diagnosis education expectations explained further grossly
    healthcare importance intact invited length lengthy limits maintaining maintenance nature
    necessary needed next normal options point questions radiographic radiological satisfaction
    signs stable standpoint steps understanding understands verbalizes vital well within
    agreeable monitor observe treat encounters investigate
    """
_ROUTINE = stems(_ROUTINE_WORDS.split())
_LEAST = 0.2
"""The share of its content words that a claim must have in common with the visit."""


def check_overlap(statement: Statement, speech: Speech) -> Iterator[Fault]:
    spoken, unspoken = overlap(statement, speech)
    if spoken < _LEAST * (spoken + unspoken):
        yield Fault(Support.UNMENTIONED, Severity.MINIMAL, "next to nothing of it was said")


def overlap(statement: Statement, speech: Speech) -> tuple[int, int]:
    """How many of the claim's content words were spoken in some form, and how many were not."""
    unspoken = unspoken_words(statement, speech)
    content = stems(statement.words[statement.label :])
    return len(content - _ROUTINE) - len(stems(unspoken)), len(stems(unspoken))


def unspoken_words(statement: Statement, speech: Speech) -> list[str]:
    """Its content words, but for those that were spoken or that name a term which was."""
    covered = {
        place
        for term, start, end in statement.mentions
        if speech.has_term(term)
        for place in range(start, end)
    }
    # The check of numbers knows more of their forms than a match of words.
    covered.update(place for place, word in enumerate(statement.words) if is_number(word))
    covered.update(one.place + 1 for one in statement.amounts if one.unit == AGE)
    missing = {key for key in statement.keys - _ROUTINE if key not in speech.places}
    return [
        word
        for place, word in enumerate(statement.words if missing else ())
        if place >= statement.label
        and place not in covered
        and not missing.isdisjoint(stems([word]))
        and not speech.has_word(word)
    ]
