"""Asks a model to copy a transcript with its terms mended, and takes only small edits from it."""

import asyncio
import re
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from engines.calls import Sampling
from evaluators.normalise import normalise
from knobs.correcting.edits import WORD, Corrected, Edit, speech_of
from knobs.correcting.guard import guarded
from knobs.correcting.sound import likeness, needs_every_word, sound_of
from knobs.correcting.vocabulary import A_WORD, Vocabulary
from knobs.desk import TEMPLATES, Desk
from visits.errors import Unscored
from visits.types import Transcript

CHUNK = 2000
"""Characters in one request, so that it and its reply fit a context of 2,048 tokens."""

_SAMPLING = Sampling(max_tokens=1024)
_MAX_WORDS = 5
_COPIED = 0.5
"""The share of a chunk's words that a reply must keep to be read as a copy of it."""
# The likeness that an edit needs. It is lower than the lexicon's, as a model reads the context.
_ODD_WORDS, _REAL_WORDS = 0.6, 0.75
_CLOSER = 0.08
_PLAIN = re.compile(r"[\w'’]+(?:[ -][\w'’]+)*")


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
        for edit in _differences(list(WORD.finditer(text, start, end)), reply, vocabulary):
            if edit:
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


def _differences(
    heard: list[re.Match[str]], reply: str, vocabulary: Vocabulary
) -> Iterator[Edit | None]:
    """An edit for each change that mends a term, and None for any other change."""
    written = list(WORD.finditer(reply))
    old, new = ([word[0].lower() for word in words] for words in (heard, written))
    same = Levenshtein.opcodes(old, new).as_matching_blocks()
    if sum(block.size for block in same) < _COPIED * len(old):
        yield None
        return
    a = b = 0
    for block in same:
        was, now = heard[a : block.a], written[b : block.b]
        if was and now:
            edit = _mending(was, now, vocabulary)
            if edit is None and len(was) == len(now):  # a drug and its dose are two changes
                yield from (_mending([x], [y], vocabulary) for x, y in zip(was, now, strict=True))
            else:
                yield edit
        elif was or (now and 0 < a < len(old)):  # a preamble or a sign-off is no change
            yield None
        a, b = block.a + block.size, block.b + block.size


def _mending(
    was: list[re.Match[str]], now: list[re.Match[str]], vocabulary: Vocabulary
) -> Edit | None:
    """The edit, if a few words give way to terms that could have been misheard as them."""
    heard, written = (run[0].string[run[0].start() : run[-1].end()] for run in (was, now))
    if max(len(was), len(now)) > _MAX_WORDS or not all(map(_PLAIN.fullmatch, (heard, written))):
        return None
    old, new, sound = normalise(heard), normalise(written), sound_of(written)
    if not vocabulary.is_all_terms(new) or vocabulary.terms(new) <= vocabulary.terms(old):
        return None
    ordinary = all(vocabulary.zipf(word) >= A_WORD for word in old)
    alike = likeness(sound_of(heard), sound)
    if alike < (_REAL_WORDS if ordinary else _ODD_WORDS):
        return None
    # One misspelt drug must no more become another than one that is spelt right.
    if any(
        vocabulary.meaning(target.spelling) != vocabulary.meaning(written)
        for target in vocabulary.targets
        if target.drug and likeness(sound_of(heard), target.sound) > alike + _CLOSER
    ):
        return None
    return Edit(was[0].start(), was[-1].end(), written) if needs_every_word(heard, sound) else None
