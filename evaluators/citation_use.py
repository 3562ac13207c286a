"""The metrics of a note's citations."""

from collections.abc import Collection
from dataclasses import replace

from evaluators.claims.sentences import number_sentences
from evaluators.lexicon import load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.schema import ScoringSection
from visits.errors import Unscored

_NEEDS = frozenset({Need.NOTE, Need.TRANSCRIPT, Need.FINDINGS})
_SUMMARIES = {
    "cited": "claims that cite a sentence",
    "citation_support": "citations whose sentence, give or take one, supports the claim",
    "traceable": "claims whose first citation supports them",
}


class CitationUse(Family):
    metrics = tuple(
        Metric(name, "%", Better.HIGHER, _NEEDS, 1, summary) for name, summary in _SUMMARIES.items()
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._lexicon = load_lexicon(settings.terms)
        self.fingerprint = self._lexicon.version

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        from evaluators.claims.citing import MAX_USEFUL, citation_support, cited

        assert sample.spoken and sample.findings
        findings, heard = sample.findings, (sample.transcript or sample.spoken).text
        if heard != sample.spoken.text:  # The evidence is numbered on the truth; citations are not.
            findings = [replace(finding, evidence=()) for finding in findings]
        citing = [finding for finding in findings if finding.claim.cites]
        sentences = number_sentences(heard) if citing else []
        firsts = [
            replace(finding, claim=replace(finding.claim, cites=finding.claim.cites[:1]))
            for finding in citing
            if len(finding.claim.cites) <= MAX_USEFUL
        ]
        good = citation_support(firsts, sentences, self._lexicon)
        return {
            "cited": cited(findings, sentences),
            "citation_support": citation_support(findings, sentences, self._lexicon),
            "traceable": 0.0 if isinstance(good, Unscored) else good * len(firsts) / len(findings),
        }
