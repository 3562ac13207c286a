"""A dose that was spoken, but of another drug."""

from collections.abc import Iterator, Sequence

from evaluators.claims.amounts import Amount
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Severity, Support
from evaluators.lexicon import Mention, Term
from evaluators.quantities import DOSE_UNITS
from evaluators.term_list import Kind

_BESIDE = 5
"""Words between a drug and a dose that is plainly its own."""
_LATER = range(-1, 4)
"""The sentences, counted from a drug's, in which its dose may come."""


def check_doses(statement: Statement, speech: Speech) -> Iterator[Fault]:
    for dose in statement.amounts:
        if dose.unit not in DOSE_UNITS or not dose.quantity:
            continue
        for drug in _owners(dose, statement.words, statement.mentions)[:1]:
            if fault := _check(drug, dose, speech):
                yield fault


def _check(drug: Term, dose: Amount, speech: Speech) -> Fault | None:
    own: tuple[int, Amount] | None = None
    named = dict.fromkeys(index for index, _ in speech.named.get(drug, [])[:MAX_PLACES])
    near = {at + step for at in named for step in _LATER if 0 <= at + step < len(speech.words)}
    for index in sorted(near):
        for said in speech.amounts[index]:
            owners = _owners(said, speech.words[index], speech.mentions[index])
            same = not dose.keys.isdisjoint(said.keys) or (said.value, said.unit) == (
                dose.value,
                "",
            )
            if same and (drug in owners or not owners):
                return None
            if drug in owners and said.unit in DOSE_UNITS:
                own = index, said
    other = next(
        (
            (index, owners[0])
            for index, said in speech.doses.get(dose.value, [])[:MAX_PLACES]
            if (owners := _owners(said, speech.words[index], speech.mentions[index]))
        ),
        None,
    )
    if own:
        reason = f"{drug.name} was said to be {own[1]}, not {dose}"
        severity = Severity.MAJOR if other else Severity.MODERATE
        return Fault(Support.CONTRADICTED, severity, reason, bool(other), True, sentence=own[0])
    if other and named:
        reason = f"{dose} was said of {other[1].name}, not of {drug.name}"
        return Fault(
            Support.QUESTIONABLE, Severity.MODERATE, reason, False, True, sentence=other[0]
        )
    return None


def _owners(dose: Amount, words: Sequence[str], mentions: list[Mention]) -> list[Term]:
    """The drug of "20 mg of X" or "X 20 mg", with the rest of its combination."""
    place = dose.place
    drugs = [one for one in mentions if one.term.kind is Kind.DRUG]
    following = [one for one in drugs if 0 < one.start - place <= 3]
    if following and "of" in words[place : following[0].start]:
        return [one.term for one in following if one.start == following[0].start]
    before = [one for one in drugs if 0 <= place - one.end <= _BESIDE]
    if before:
        return [one.term for one in before if one.start == before[-1].start]
    return [one.term for one in following if one.start - place <= 2]
