"""The part of a reference note that a judge may see: what is to happen after the visit."""

import re

from evaluators.claims.splitting import split_claims

_SECTION = re.compile(r"plan|instruction|follow|disposition|recommend|^a?[/&]?p$", re.IGNORECASE)
_CUE = re.compile(r"\b(?:follow[ -]?up|come back|return (?:in|if|to|for))\b", re.IGNORECASE)
MAX_INSTRUCTIONS = 100


def instructions_in(reference: str) -> list[str]:
    """Spoken or not: the judge says which, as it can tell a paraphrase."""
    claims = split_claims(reference)
    planned = (c.text for c in claims if _SECTION.search(c.heading or "") or _CUE.search(c.text))
    return list(dict.fromkeys(planned))[:MAX_INSTRUCTIONS]
