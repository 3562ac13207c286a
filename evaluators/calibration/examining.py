"""What each verifier finds of a note: every judge alone, the panel, and the exact checks."""

from dataclasses import replace

from evaluators.claims.exact import ExactChecks
from evaluators.claims.types import Finding
from evaluators.judges.panel import Panel
from evaluators.judges.voting import majority
from evaluators.lexicon import Lexicon
from evaluators.metric import Sample
from visits.errors import Unscored

PANEL = "panel"
Findings = tuple[Finding, ...] | Unscored
Examined = dict[str, Findings]
"""By the verifier's name. The exact checks are always there, and always scored."""


def count_claims(found: Examined) -> int:
    findings = found[ExactChecks.name]
    assert not isinstance(findings, Unscored)
    return len(findings)


class Examiner:
    def __init__(self, panel: Panel | None, lexicon: Lexicon) -> None:
        self.panel, self.lexicon, self._exact = panel, lexicon, ExactChecks(lexicon)
        self.judges = sorted(judge.name for judge in panel.judges) if panel else []
        self.names = [*self.judges, *[PANEL] * bool(panel), ExactChecks.name]

    async def examine(self, sample: Sample) -> Examined:
        """The panel is as a search uses it: the majority, which the exact checks may overrule."""
        assert sample.note and sample.spoken
        found: Examined = {
            ExactChecks.name: tuple(self._exact.check(sample.note, sample.spoken.text))
        }
        if self.panel:
            # The reference note's plan would show a judge what has been changed.
            reviews = await self.panel.reviews(
                replace(sample, visit=replace(sample.visit, note=None))
            )
            for judge in self.panel.judges:
                review = reviews[judge.alias]
                found[judge.name] = review if isinstance(review, Unscored) else review.unaided
            voted = majority([reviews[judge.alias] for judge in self.panel.judges])
            found[PANEL] = voted if isinstance(voted, Unscored) else voted.findings
        return found
