"""How likely a note is to hold something that was never said."""

from collections.abc import Sequence

from evaluators.claims.content import stems
from evaluators.claims.types import Finding
from evaluators.lexicon import Lexicon
from evaluators.normalise import tokens


def hallucination_risk(
    note: str, transcript: str, findings: Sequence[Finding], lexicon: Lexicon
) -> float:
    """0 to 100, for ranking notes. It is no probability."""
    written = stems(word for finding in findings for word in tokens(finding.claim.text))
    doubt = len(written - stems(tokens(transcript)))
    doubt += 3 * sum(not finding.support.holds for finding in findings)
    return 100 * doubt / (doubt + 10)
