"""Drugs and conditions that were never spoken of."""

from collections.abc import Iterator

from evaluators.claims.polarity import Polarity, polarity
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.types import Severity, Support
from evaluators.term_list import Kind


def check_terms(statement: Statement, speech: Speech) -> Iterator[Fault]:
    for term, start, end in statement.mentions:
        if term.kind is Kind.OTHER or speech.has_term(term):
            continue
        reason = f"{term.name} was never mentioned"
        stance = polarity(statement.words, start, end)
        if stance is Polarity.DENIED:
            if term.kind is Kind.DRUG or not speech.has_paraphrase(term.name):
                yield Fault(Support.UNMENTIONED, Severity.MINIMAL, reason)
        elif term.kind is Kind.DRUG:
            yield Fault(Support.UNMENTIONED, Severity.MAJOR, reason, certain=True)
        else:
            # A condition may have been described in words that the lexicon lacks, which a model
            # can tell. With nothing else of the claim spoken either, it is an invention.
            alone = stance is Polarity.AFFIRMED and not statement.scores
            yield Fault(Support.UNMENTIONED, Severity.MAJOR if alone else Severity.MODERATE, reason)
