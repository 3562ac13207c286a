"""A condition that the note denies and the visit affirms, or the reverse."""

from collections.abc import Iterator

from evaluators.claims.content import stems
from evaluators.claims.polarity import Polarity, answer, denies, is_well, polarity
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Severity, Support
from evaluators.lexicon import Mention
from evaluators.term_list import Kind

_SHORT = 8
"""Words. With no punctuation, a sentence this short may be a question in any form."""
_NOT_YES_OR_NO = frozenset({"how", "where", "what", "why", "which", "still", "else"})
_MOST = 0.6
_REPLY = 3
"""How many sentences after a question its answer may begin."""


def check_negation(statement: Statement, speech: Speech) -> Iterator[Fault]:
    yield from _conditions(statement, speech)
    yield from _refused(statement, speech)


def _refused(statement: Statement, speech: Speech) -> Iterator[Fault]:
    """An affirmation made of the words of a question that was answered with a no."""
    words = statement.words[statement.label :]
    if not statement.scores or polarity(words, len(words), len(words)) is not Polarity.AFFIRMED:
        return
    if denies(words) or is_well(words):
        return
    content, best = stems(words), max(statement.scores.values())
    fitting = [index for index, score in statement.scores.items() if score > _MOST * best]
    if all(_turned_down(speech, index) for index in fitting) and any(
        len(content & speech.keys[index]) > _MOST * len(content) for index in fitting
    ):
        yield Fault(Support.QUESTIONABLE, Severity.MODERATE, "it was denied", sentence=fitting[0])


def _turned_down(speech: Speech, index: int) -> bool:
    alone = speech.sentences[index].text[-1] == "?" or len(speech.words[index]) <= _SHORT
    alone &= "other" not in speech.words[index]
    return alone and speech.asks(index) and _reply(speech, index) is Polarity.DENIED


def _conditions(statement: Statement, speech: Speech) -> Iterator[Fault]:
    for mention in statement.mentions:
        term = mention.term
        if term.kind is not Kind.CONDITION or term not in speech.named:
            continue
        written = polarity(statement.words, mention.start, mention.end)
        if written is Polarity.OPEN:
            continue
        said = speech.named[term][:MAX_PLACES]
        stances = [(heard(speech, index, one), index) for index, one in said]
        against = [index for stance, index in stances if stance not in (written, Polarity.OPEN)]
        if not against or any(stance is written for stance, _ in stances):
            continue
        # "No calf pain" stands beside "knee pain", so what surrounds the term must match too.
        around = _around(statement.words, mention)
        if written is Polarity.DENIED:
            against = [index for index in against if around <= speech.keys[index]]
        else:
            denied = {index: _around(speech.words[index], one) for index, one in said}
            against = [index for index in against if _same_place(denied[index], around, statement)]
        fit = statement.scores
        others = [index for stance, index in stances if stance is Polarity.OPEN]
        others += speech.said_loosely(term)
        if not against:
            continue
        best = max(against, key=lambda index: fit.get(index, 0))
        if any(fit.get(index, 0) > fit.get(best, 0) for index in others):
            continue
        verb = "affirmed" if written is Polarity.DENIED else "denied"
        yield Fault(
            Support.CONTRADICTED,
            Severity.MODERATE,
            f"{term.name} was {verb}",
            sentence=best,
        )


def _same_place(denied: set[str], written: set[str], statement: Statement) -> bool:
    """A wrist that is not tender says nothing of the elbow."""
    return not (denied and written) or not denied.isdisjoint(statement.keys)


def _around(words: list[str], mention: Mention) -> set[str]:
    before = words[max(mention.start - 1, 0) : mention.start]
    after = words[mention.end : mention.end + 4]
    qualified = after[:1] and after[0] not in (".", "or", "and")
    return stems(before + after if qualified else before)


def heard(speech: Speech, index: int, mention: Mention) -> Polarity:
    words = speech.words[index]
    stated = polarity(words, mention.start, mention.end)
    if not speech.asks(index):
        unmarked = speech.sentences[index].text[-1].isalnum() and len(words) - mention.end <= _SHORT
        return Polarity.OPEN if unmarked and _reply(speech, index) is Polarity.DENIED else stated
    if speech.sentences[index].text[-1].isalnum() and not any(
        word in ("any", "you") for word in words[max(mention.start - _SHORT, 0) : mention.start]
    ):
        return Polarity.OPEN
    if denies(words[: mention.start]):  # "No fever?" "Yeah." may mean either
        agreed = stated is Polarity.DENIED and _reply(speech, index) is not Polarity.AFFIRMED
        return Polarity.DENIED if agreed else Polarity.OPEN
    reply = _reply(speech, index)
    # "Fever or cough?" "Yes, a cough" affirms only one of them.
    several = len(speech.mentions[index]) > 1 or "or" in words
    return Polarity.OPEN if reply is Polarity.AFFIRMED and several else reply


def _reply(speech: Speech, index: int) -> Polarity:
    if not _NOT_YES_OR_NO.isdisjoint(speech.words[index]) and "about" not in speech.words[index]:
        return Polarity.OPEN
    asker = speech.sentences[index].speaker
    for later in range(index + 1, min(index + 1 + _REPLY, len(speech.words))):
        if asker is None or speech.sentences[later].speaker != asker:
            return answer(speech.words[later])
    return Polarity.OPEN
