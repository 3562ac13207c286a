"""A drug of the visit, put where another was spoken of."""

from collections.abc import Iterator

from evaluators.claims.content import stems
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Severity, Support
from evaluators.lexicon import Term
from evaluators.term_list import Kind

_CLEARLY = 2.0
"""How many times better another drug must fit the claim before the claim's own is doubted."""
_LEAST = 6.0
"""About two rare words."""


def check_drugs(statement: Statement, speech: Speech) -> Iterator[Fault]:
    drugs = [mention for mention in statement.mentions if mention.term.kind is Kind.DRUG]
    if not drugs:
        return
    written = dict.fromkeys(mention.term for mention in drugs)
    names = stems(word for _, start, end in drugs for word in statement.words[start:end])
    scores = speech.scores(statement.keys - names - {f"={drug.name}" for drug in written})
    rivals = [
        (score, index, term)
        for index, score in scores.items()
        for term, _, _ in speech.mentions[index]
        if term.kind is Kind.DRUG and term not in written
    ]
    if not rivals:
        return
    score, index, rival = max(rivals)
    for drug in written:
        if drug in speech.named and score > max(_LEAST, _CLEARLY * _fit(drug, scores, speech)):
            reason = f"this was said of {rival.name}, not of {drug.name}"
            yield Fault(Support.QUESTIONABLE, Severity.MODERATE, reason, sentence=index)


def _fit(drug: Term, scores: dict[int, float], speech: Speech) -> float:
    places = {index for index, _ in speech.named[drug][:MAX_PLACES]} | speech.said_loosely(drug)
    beside = {index + step for index in places for step in (-1, 1)} & scores.keys()
    places |= {
        index
        for index in beside
        if all(mention.term.kind is not Kind.DRUG for mention in speech.mentions[index])
    }
    return max(scores.get(index, 0) for index in places)
