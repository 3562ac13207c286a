"""What a system hands in for a visit, and whether that is a note at all."""

from evaluators.citations import strip_citations
from evaluators.claims.sentences import number_sentences
from evaluators.claims.splitting import split_claims
from evaluators.copied import Copied
from evaluators.metric import Sample
from evaluators.schema import ScoringSection
from visits.errors import Unscored
from visits.types import Slice, Transcript, Visit

COPY = 67
"""The percentage of either text, taken word for word from the other, that makes a note a copy."""


async def admitted(note: str | Unscored, transcript: str) -> str | Unscored:
    """An empty note and a copy invent nothing, so scoring them would put them on top."""
    if isinstance(note, Unscored):
        return note
    if not split_claims(note):
        return Unscored("the note is empty")
    plain = strip_citations(note)
    for one, other in (plain, transcript), (_speech(plain), _speech(transcript)):
        if await _copied(one, other) >= COPY or await _copied(other, one) >= COPY:
            return Unscored("the note is a copy of the transcript")
    return note


def _speech(text: str) -> str:
    return " ".join(sentence.text for sentence in number_sentences(text))


async def _copied(text: str, source: str) -> float:
    sample = Sample(Visit("", Slice.VALIDATION, Transcript(source)), text)
    if not (sample.note and sample.spoken):
        return 0.0
    found = (await Copied(ScoringSection()).score(sample, ["copied"]))["copied"]
    return 0.0 if isinstance(found, Unscored) else found
