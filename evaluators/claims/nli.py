"""The verifier that adds a local natural-language-inference model to the exact checks."""

import asyncio
from dataclasses import dataclass, replace

from engines import encoders
from evaluators.claims import nli_wording as wording
from evaluators.claims.exact import ExactChecks
from evaluators.claims.retrieval import Retriever, text_keys
from evaluators.claims.sentences import number_sentences
from evaluators.claims.types import Finding, Severity, Support
from evaluators.lexicon import Lexicon
from visits.errors import InputError, Unscored
from visits.keys import content_key

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
VERSION = 1
"""Raise this with any change to what is found, here or in `nli_wording`."""

_PASSAGES = 3
_ENTAILED = 0.5
_CONTRADICTED = 0.8
_ON_TOPIC = 0.7
"""The share of a claim's keys that a passage must hold to contradict it."""


def is_at_hand(model_name: str = DEFAULT_MODEL) -> bool:
    """Whether the extra that runs such a model is installed. The weights come on first use."""
    return encoders.is_installed()


@dataclass(frozen=True, slots=True)
class _Doubt:
    """A claim whose best passage is negated where it is not, or the reverse."""

    pairs: list[tuple[str, str]]
    """Premise and hypothesis, the best passage first."""
    evidence: tuple[int, ...]


class NliVerifier:
    """A small model entails under half of the true claims about a dialogue. So it settles only
    doubts of negation, and it never clears what the exact checks flag."""

    def __init__(self, lexicon: Lexicon, model_name: str = DEFAULT_MODEL) -> None:
        self._lexicon, self._exact = lexicon, ExactChecks(lexicon)
        self._encoder = encoders.Encoder(model_name)
        labels = {str(label).lower() for label in self._encoder.config.get("id2label", {}).values()}
        if not {"entailment", "contradiction"} <= labels:
            cause = "an NLI model's config.json has `entailment` and `contradiction` in `id2label`"
            raise InputError(cause, model_name)
        self.name = f"{model_name} with {self._exact.name}"
        self.fingerprint = content_key(
            "nli", VERSION, self._encoder.fingerprint, self._exact.fingerprint
        )

    async def verify(self, note: str, transcript: str) -> list[Finding] | Unscored:
        findings = await self._exact.verify(note, transcript)
        doubts = await asyncio.to_thread(self._doubts, findings, transcript)
        pairs = list(dict.fromkeys(pair for doubt in doubts.values() for pair in doubt.pairs))
        answers = dict(zip(pairs, await self._encoder.classify(pairs), strict=True))
        for index, doubt in doubts.items():
            read = [shares for pair in doubt.pairs if (shares := answers[pair])]
            if len(read) < len(doubt.pairs):
                return Unscored(f"claim {index + 1} or its evidence is too long for the NLI model")
            entailed = any(shares["entailment"] >= _ENTAILED for shares in read)
            if read[0]["contradiction"] >= _CONTRADICTED and not entailed:
                findings[index] = replace(
                    findings[index],
                    support=Support.CONTRADICTED,
                    severity=Severity.MODERATE,
                    evidence=doubt.evidence,
                    reason="the NLI model reads the opposite in the transcript",
                )
        return findings

    def _doubts(self, findings: list[Finding], transcript: str) -> dict[int, _Doubt]:
        retriever = Retriever(number_sentences(transcript), self._lexicon)
        return {
            index: doubt
            for index, finding in enumerate(findings)
            if finding.support.holds and (doubt := self._doubt(finding.claim.text, retriever))
        }

    def _doubt(self, claim: str, retriever: Retriever) -> _Doubt | None:
        hypothesis = wording.hypothesis(claim)
        keys, passages = text_keys(hypothesis, self._lexicon), retriever.passages(claim, _PASSAGES)
        if not (keys and passages):
            return None

        def shared(text: str) -> set[str]:
            return text_keys(text, self._lexicon) & keys

        premises = (wording.premise(" ".join(s.text for s in one), shared) for one in passages)
        best = next(premises)
        opposed = wording.negates(best) != wording.negates(hypothesis)
        if not opposed or len(shared(best)) < _ON_TOPIC * len(keys):
            return None
        pairs = [(premise, hypothesis) for premise in (best, *premises)]
        return _Doubt(pairs, tuple(sentence.number for sentence in passages[0]))
