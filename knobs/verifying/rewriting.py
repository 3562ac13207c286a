"""Have a model write unsupported claims again, from their evidence alone."""

import asyncio
import re
from collections.abc import Sequence

from engines.calls import Sampling
from evaluators.claims.sentences import number_sentences
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Claim, Finding, Sentence, Verifier
from evaluators.judges.quoting import quoted
from knobs.desk import TEMPLATES, Desk
from knobs.verifying.editing import edited, label_of
from visits.errors import Unscored

MAX_EVIDENCE = 12
_SAMPLING = Sampling(max_tokens=1024)
_DECLINED = re.compile(r"none\W*$|(?-i:NONE)\b", re.IGNORECASE)
_SPARE = 80
"""Characters that a rewrite may have beyond twice its claim's."""


async def rewrites(
    desk: Desk,
    alias: str,
    verifier: Verifier,
    note: str,
    transcript: str,
    findings: Sequence[Finding],
) -> dict[Claim, str] | Unscored:
    """New text for the unsupported claims that could be mended, each checked in its place."""
    sentences = {sentence.number: sentence for sentence in number_sentences(transcript)}
    faulty = [finding for finding in findings if not finding.support.holds]
    replies = await asyncio.gather(*(_ask(desk, alias, one, sentences) for one in faulty))
    said = {finding.claim.text for finding in findings}
    drafts: dict[Claim, str] = {}
    expected: dict[Claim, set[str]] = {}
    for finding, reply in zip(faulty, replies, strict=True):
        if isinstance(reply, Unscored):
            return reply
        claim = finding.claim
        draft = _fitted(reply, claim, note)
        texts = {new.text for new in split_claims(label_of(note, claim) + draft)}
        bare = {new.text for new in split_claims(draft)}
        if texts and bare and said.isdisjoint(texts | bare):
            drafts[claim], expected[claim] = draft, texts
            said |= texts | bare
    if not drafts:
        return {}
    dropped = {finding.claim: "" for finding in faulty}
    again = await verifier.verify(edited(note, dropped | drafts), transcript)
    if isinstance(again, Unscored):
        return again
    holding = {finding.claim.text for finding in again if finding.support.holds}
    return {claim: draft for claim, draft in drafts.items() if expected[claim] <= holding}


async def _ask(
    desk: Desk, alias: str, finding: Finding, sentences: dict[int, Sentence]
) -> str | Unscored:
    """Empty if there is no evidence, or the model's reply is of no use."""
    numbers = [n for n in dict.fromkeys(finding.evidence + finding.claim.cites) if n in sentences]
    if not numbers:
        return ""
    evidence = [sentences[number] for number in sorted(numbers[:MAX_EVIDENCE])]
    request = TEMPLATES.render(
        "rewrite",
        evidence=[quoted({"speaker": one.speaker, "text": one.text}) for one in evidence],
        claim=quoted({"statement": finding.claim.text, "fault": finding.reason}),
    )
    reply = await desk.ask(alias, request, _SAMPLING, "rewrite")
    # A request that failed says nothing of the claim, so it must not be stored as a drop.
    return "" if isinstance(reply, Unscored) and reply.reason.startswith("the reply") else reply


def _fitted(reply: str, claim: Claim, note: str) -> str:
    """The reply with the claim's citations in place of its own. Empty if it is no statement."""
    if len(reply.splitlines()) != 1 or len(reply) > 2 * len(claim.text) + _SPARE:
        return ""
    reply = reply.strip('"“”` ')
    parts = split_claims(reply)
    text = " ".join(part.text for part in parts)
    if parts and label_of(note, claim) and label_of(reply, parts[0]):
        text = re.split("[:：]", text, maxsplit=1)[1].strip()
    if not text or _DECLINED.match(text) or "?" in text or text.startswith("{"):
        return ""
    cites = f" [{', '.join(map(str, claim.cites))}]" if claim.cites else ""
    return f"{text.removesuffix('.')}{cites}{'.' * claim.text.endswith(('.', '!', '?'))}"
