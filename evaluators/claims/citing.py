"""Whether a note's citations lead a reader to what was said."""

from collections.abc import Sequence

from evaluators.claims.retrieval import text_keys
from evaluators.claims.types import Finding, Sentence
from evaluators.lexicon import Lexicon
from visits.errors import Unscored

MAX_USEFUL = 5
"""Citations of one claim. Any more are no help to a reader, so they never count as support."""
_ENOUGH, _PLENTY = 1 / 3, 3
"""A citation must lead to this share of the claim's spoken words, or to this many of them."""


def cited(findings: Sequence[Finding], sentences: Sequence[Sentence]) -> float | Unscored:
    """The percentage of claims that cite a sentence that exists, and no more than a few."""
    if not findings:
        return Unscored("the note makes no claim", undefined=True)
    citing = sum(
        len(finding.claim.cites) <= MAX_USEFUL
        and any(1 <= number <= len(sentences) for number in finding.claim.cites)
        for finding in findings
    )
    return 100 * citing / len(findings)


def citation_support(
    findings: Sequence[Finding], sentences: Sequence[Sentence], lexicon: Lexicon
) -> float | Unscored:
    """The percentage of citations whose sentence, give or take one, supports the claim."""
    total = sum(len(finding.claim.cites) for finding in findings)
    if not total:
        return Unscored("the note cites nothing", undefined=True)
    keys = {sentence.number: text_keys(sentence.text, lexicon) for sentence in sentences}
    spoken = set[str]().union(*keys.values())
    good = 0
    for finding in findings:
        if finding.support.holds and finding.claim.cites:
            wanted = text_keys(finding.claim.text, lexicon)
            spoken_part = wanted & spoken
            cites = [number for number in finding.claim.cites if number in keys]
            supporting = sum(
                _supports(number, spoken_part, keys)
                or (not spoken_part and number in finding.evidence)
                for number in cites
            )
            good += min(supporting, MAX_USEFUL)
    return 100 * good / total


def _supports(number: int, wanted: set[str], keys: dict[int, set[str]]) -> bool:
    near = (keys.get(other, set()) for other in (number - 1, number, number + 1))
    shared = set[str]().union(*(wanted & some for some in near))
    return len(shared) >= max(1, min(_PLENTY, _ENOUGH * len(wanted)))
