"""The reference's plan and follow-up instructions that a note keeps."""

import re
from collections.abc import Sequence
from itertools import pairwise

from evaluators.claims.checks.numbers import check_numbers
from evaluators.claims.checks.overlap import unspoken_words
from evaluators.claims.checks.terms import check_terms
from evaluators.claims.content import stem, stems
from evaluators.claims.polarity import Polarity, polarity
from evaluators.claims.reading import Speech, Statement, read_speech
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Claim
from evaluators.lexicon import Lexicon
from evaluators.term_list import Kind
from visits.errors import Unscored

_PLAN = re.compile(
    r"plan|instruction|recommend|disposition|follow|management|orders|^p$|steps", re.I
)
_ASSESSMENT = re.compile(r"assessment|impression|^a\b", re.I)
_DIRECTS = re.compile(
    r"\b(?:will|should|continue|start|stop|increase|decrease|reduce|order(?:ed)?|prescri\w+|"
    r"refer(?:ral|red)?|recommend\w*|advis\w+|encourag\w+|instruct\w+|follow[ -]?up|f/u|return|"
    r"schedul\w+|refill\w*|repeat|recheck|avoid|take|use|obtain|initiate|discontinue|call)\b",
    re.I,
)
_FOLLOWS_UP = re.compile(
    r"\b(?:(?:will|should|to) (?:follow[ -]?up|return)|(?:follow[ -]?up|f/u|return|review) "
    r"(?:in|if|with|as needed))\b",
    re.I,
)
_STOPS = frozenset({"stop", "discontinue", "discontinued", "hold", "avoid", "cease"})
_VERBS = stems(["continue", "start", "order", "prescribe", "prescription", "take", "use", "needed"])
_SAME = {"return": "follow", "followup": "follow", "referral": "refer", "discontinue": "stop"}
_HALF = 0.5


def follow_up_recall(
    note: str, reference: str, transcript: str, lexicon: Lexicon
) -> float | Unscored:
    """A percentage of the instructions that were spoken: keeping any other is invention."""
    speech = read_speech(transcript, lexicon)
    instructions = spoken_instructions(reference, speech)
    if not instructions:
        return Unscored("the reference has no instruction that was spoken", undefined=True)
    claims = [Statement(claim, speech) for claim in split_claims(note)]
    # "Takes lisinopril" in the history does not keep "continue lisinopril".
    planned = [one for one in claims if _in_plan(one.claim) or _DIRECTS.search(one.claim.text)]
    written = [*map(_keys, planned), set()]
    # One instruction may be written as two claims.
    kept = sum(
        any(
            len(keys & (first | second)) >= _HALF * len(keys)
            and _keeps(planned[index : index + 2], wanted, keys)
            for index, (first, second) in enumerate(pairwise(written))
            if not keys.isdisjoint(first)
        )
        for wanted, keys in instructions
    )
    return 100 * kept / len(instructions)


def spoken_instructions(reference: str, speech: Speech) -> list[tuple[Statement, set[str]]]:
    """Each with the keys of its spoken words. A repeated instruction counts once."""
    found: dict[frozenset[str], tuple[Statement, set[str]]] = {}
    for claim in filter(_instructs, split_claims(reference)):
        statement = Statement(claim, speech)
        if any(check_terms(statement, speech)) or any(check_numbers(statement, speech)):
            continue
        unspoken = stems(unspoken_words(statement, speech))
        keys = _keys(statement) - unspoken - _VERBS
        if len(keys) > len(unspoken) and statement.scores:
            found.setdefault(frozenset(keys), (statement, keys))
    return list(found.values())


def _in_plan(claim: Claim) -> bool:
    return bool(_PLAN.search(claim.heading or ""))


def _instructs(claim: Claim) -> bool:
    heading = claim.heading or ""
    if _in_plan(claim) and not _ASSESSMENT.search(heading):
        return True
    directing = not heading or _in_plan(claim) or _ASSESSMENT.search(heading)
    return bool((_DIRECTS if directing else _FOLLOWS_UP).search(claim.text))


def _keys(statement: Statement) -> set[str]:
    """A term goes by its name alone, so that any spelling of it matches in full."""
    named = {place for _, start, end in statement.mentions for place in range(start, end)}
    for amount in statement.amounts:  # compared apart, in any unit
        named.update(range(amount.place, amount.place + 1 + bool(amount.unit)))
    words = enumerate(statement.words)
    return {f"={mention.term.name}" for mention in statement.mentions} | stems(
        _SAME.get(word, word)
        for place, word in words
        if place >= statement.label and place not in named
    )


def _keeps(claims: Sequence[Statement], wanted: Statement, keys: set[str]) -> bool:
    """All its drugs, and none of its numbers or its sense changed."""
    amounts = [amount for claim in claims for amount in claim.amounts]
    for amount in wanted.amounts:
        alike = [other for other in amounts if other.unit == amount.unit]
        lost = amount.unit and not any(amount.keys & other.keys for other in amounts)
        if lost and (alike or stem("follow") in keys):
            return False
    stances = {stance for claim in claims for stance in _drugs(claim)}
    return _drugs(wanted) <= stances


def _drugs(statement: Statement) -> set[tuple[str, bool]]:
    """Each drug, and whether it is to be left off."""
    words = statement.words
    return {
        (
            term.name,
            not _STOPS.isdisjoint(words[max(start - 3, 0) : start])
            or polarity(words[max(start - 3, 0) : end], min(start, 3), end) is Polarity.DENIED,
        )
        for term, start, end in statement.mentions
        if term.kind is Kind.DRUG
    }
