"""One model as a judge: a single call yields all its counts for a note."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from engines.models import Model
from engines.templates import Templates
from evaluators.claims.exact import ExactChecks, overruling
from evaluators.claims.follow_up import spoken_instructions
from evaluators.claims.reading import read_speech
from evaluators.claims.sentences import number_sentences
from evaluators.claims.types import Claim, Finding, Sentence, Severity
from evaluators.judges.addressing import addresses_judge, as_address
from evaluators.judges.asking import Asker
from evaluators.judges.quoting import quoted
from evaluators.judges.reply import SCHEMA, read_reply
from evaluators.judges.review import FollowUp, Review
from evaluators.lexicon import Lexicon
from visits.errors import Unscored
from visits.keys import content_key

TEMPLATES = Templates(Path(__file__).parent / "templates")
VERSION = 1
MAX_CLAIMS = 400


class Judge:
    """Also a `Verifier`. `stage` is what its calls are logged under."""

    def __init__(self, model: Model, lexicon: Lexicon, stage: str = "judge") -> None:
        self.model, self.alias = model, model.alias
        self.name = f"judge {model.alias}"
        self._lexicon, self._exact = lexicon, ExactChecks(lexicon)
        self.fingerprint = content_key(
            VERSION, model.fingerprint, TEMPLATES.fingerprint("review"), self._exact.fingerprint
        )
        self._asker = Asker(model, stage, SCHEMA)

    async def verify(self, note: str, transcript: str) -> list[Finding] | Unscored:
        review = await self.review(note, transcript)
        return review if isinstance(review, Unscored) else list(review.findings)

    async def review(
        self, note: str, transcript: str, reference: str | None = None
    ) -> Review | Unscored:
        """Of `reference`, the judge sees only the plan and follow-up instructions."""
        exact, sentences = self._exact.check(note, transcript), number_sentences(transcript)
        claims = [finding.claim for finding in exact]
        if not claims:
            return Unscored("the note makes no claim")
        if len(claims) > MAX_CLAIMS:
            return Unscored(f"the note has more than {MAX_CLAIMS} claims")
        if not sentences:
            return Unscored("the visit has no transcript", undefined=True)
        speech = read_speech(transcript, self._lexicon)
        instructions = [one.claim.text for one, _ in spoken_instructions(reference or "", speech)]
        shown = [claim for claim in claims if not addresses_judge(claim.text)]
        numbers = [claim.number for claim in shown]
        reply = await self._asker.ask(
            partial(TEMPLATES.render, "review", **_data(shown, sentences, instructions)),
            lambda text: read_reply(text, numbers, len(sentences), len(instructions)),
            max_tokens=min(2048 + 80 * len(shown), 16_384),
        )
        if isinstance(reply, Unscored):
            return reply
        answers = {answer.claim: answer for answer in reply.claims}
        unaided = [
            answers[claim.number].finding(claim) if claim.number in answers else as_address(claim)
            for claim in claims
        ]
        findings = overruling(exact, unaided)
        return Review(
            findings=tuple(findings),
            unaided=tuple(unaided),
            omissions=len({text.strip().lower() for text in reply.omissions} - {"", "none"}),
            follow_ups=tuple(FollowUp(one.spoken, one.kept) for one in reply.follow_ups),
            coverage=reply.coverage,
            quality=reply.quality,
            found_major=any(finding.severity is Severity.MAJOR for finding in findings),
        )


def _data(
    claims: Sequence[Claim], sentences: Sequence[Sentence], instructions: Sequence[str]
) -> dict[str, list[str]]:
    def line(**fields: object) -> str:
        return quoted({key: value for key, value in fields.items() if value})

    def section(claim: Claim) -> str | None:
        return None if addresses_judge(claim.heading or "") else claim.heading

    return {
        "sentences": [line(sentence=s.number, speaker=s.speaker, text=s.text) for s in sentences],
        "instructions": [line(instruction=n, text=text) for n, text in enumerate(instructions, 1)],
        "claims": [line(claim=c.number, section=section(c), text=c.text) for c in claims],
    }
