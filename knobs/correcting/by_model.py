"""Asks a model to copy a transcript with its terms mended, and takes only small edits from it."""

import asyncio
import re
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from engines.calls import Sampling
from evaluators.normalise import normalise
from knobs.correcting.edits import WORD, Corrected, Edit, speech_of
from knobs.correcting.guard import guarded
from knobs.correcting.sound import likeness, sound_of
from knobs.correcting.vocabulary import Vocabulary
from knobs.desk import TEMPLATES, Desk
from visits.errors import Unscored
from visits.types import Transcript

CHUNK = 2000
"""Characters in one request, so that it and its reply fit a context of 2,048 tokens."""

_SAMPLING = Sampling(max_tokens=1024)
_MAX_WORDS = 5
_COPIED = 0.5
"""The share of a chunk's words that a reply must keep to be read as a copy of it."""
_ALIKE = 0.55
_PLAIN_WORDS = re.compile(r"[\w'’]+(?:[ -][\w'’]+)*")


async def correct(
    desk: Desk, alias: str, transcript: Transcript, vocabulary: Vocabulary
) -> Corrected | Unscored:
    text, speech = transcript.text, speech_of(transcript)
    chunks = [(start, end) for start, end in _chunks(text) if WORD.search(speech, start, end)]
    requests = [TEMPLATES.render("correction", transcript=text[a:b].strip()) for a, b in chunks]
    replies = await asyncio.gather(
        *(desk.ask(alias, request, _SAMPLING, "correction") for request in requests)
    )
    edits, discarded = [], 0
    for (start, end), reply in zip(chunks, replies, strict=True):
        if isinstance(reply, Unscored):
            return reply
        for edit in _differences(list(WORD.finditer(text, start, end)), reply):
            if edit and _mends_a_term(text[edit.start : edit.end], edit.text, vocabulary):
                edits.append(edit)
            else:
                discarded += 1
    corrected = guarded(transcript, speech, edits, vocabulary)
    return corrected._replace(discarded=corrected.discarded + discarded)


def _chunks(text: str) -> Iterator[tuple[int, int]]:
    """Cut after a line where that can be, else after a sentence, else after a word."""
    start = 0
    while len(text) - start > CHUNK:
        cuts = (text.rfind(gap, start + CHUNK // 2, start + CHUNK) for gap in ("\n", ". ", " "))
        end = next((cut + 1 for cut in cuts if cut >= 0), start + CHUNK)
        yield start, end
        start = end
    yield start, len(text)


def _differences(heard: list[re.Match[str]], reply: str) -> Iterator[Edit | None]:
    """Each run of changed words. None stands for a change that is no replacement."""
    written = list(WORD.finditer(reply))
    old, new = ([word[0].lower() for word in words] for words in (heard, written))
    same = Levenshtein.opcodes(old, new).as_matching_blocks()
    if sum(block.size for block in same) < _COPIED * len(old):
        yield None
        return
    a = b = 0
    for block in same:
        if a < block.a and b < block.b:
            words = reply[written[b].start() : written[block.b - 1].end()]
            yield Edit(heard[a].start(), heard[block.a - 1].end(), words)
        elif a < block.a or (b < block.b and 0 < a < len(old)):  # a preamble or sign-off is no edit
            yield None
        a, b = block.a + block.size, block.b + block.size


def _mends_a_term(heard: str, written: str, vocabulary: Vocabulary) -> bool:
    """Whether a few words give way to medical ones that could have been misheard as them."""
    for words in heard, written:
        if not _PLAIN_WORDS.fullmatch(words) or len(words.split()) > _MAX_WORDS:
            return False
    old, new = normalise(heard), normalise(written)
    return (
        bool(vocabulary.terms(new) - vocabulary.terms(old))
        and likeness(sound_of(heard), sound_of(written)) >= _ALIKE
    )
