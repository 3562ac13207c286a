"""The reference's plan and follow-up instructions that a note keeps."""

from evaluators.claims.retrieval import text_keys
from evaluators.claims.splitting import split_claims
from evaluators.lexicon import Lexicon
from visits.errors import Unscored


def follow_up_recall(
    note: str, reference: str, transcript: str, lexicon: Lexicon
) -> float | Unscored:
    """A percentage of the instructions that were spoken: keeping any other is invention."""
    spoken = text_keys(transcript, lexicon)
    written = [text_keys(claim.text, lexicon) for claim in split_claims(note)]
    kept = []
    for claim in split_claims(reference):
        keys = text_keys(claim.text, lexicon)
        planned = "plan" in (claim.heading or "").lower() or "follow" in keys
        if planned and 2 * len(wanted := keys & spoken) > len(keys):
            kept.append(any(2 * len(wanted & other) > len(wanted) for other in written))
    if not kept:
        return Unscored("the reference has no instruction that was spoken", undefined=True)
    return 100 * sum(kept) / len(kept)
