"""The reference's plan and follow-up instructions that a note keeps."""

from evaluators.claims.retrieval import keys_of
from evaluators.claims.splitting import split_claims
from evaluators.lexicon import Lexicon
from evaluators.normalise import tokens
from visits.errors import Unscored


def follow_up_recall(
    note: str, reference: str, transcript: str, lexicon: Lexicon
) -> float | Unscored:
    """A percentage of the instructions that were spoken: keeping any other is invention."""
    spoken = keys_of(tokens(transcript), lexicon)
    written = [keys_of(tokens(claim.text), lexicon) for claim in split_claims(note)]
    kept = []
    for claim in split_claims(reference):
        keys = keys_of(tokens(claim.text), lexicon)
        planned = "plan" in (claim.heading or "").lower() or "follow" in keys
        if planned and 2 * len(wanted := keys & spoken) > len(keys):
            kept.append(any(2 * len(wanted & other) > len(wanted) for other in written))
    if not kept:
        return Unscored("the reference has no instruction that was spoken", undefined=True)
    return 100 * sum(kept) / len(kept)
