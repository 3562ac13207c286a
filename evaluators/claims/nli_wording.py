"""Dialogue and note shorthand, put closer to the short plain statements that NLI models learnt."""

import re
from collections.abc import Callable

from evaluators.claims.headings import is_heading, names_section

_SPAN = 16
"""Words in which a claim's keys are sought."""
_BEFORE, _AFTER = 7, 5
"""Words kept around them, to hold a negation or an answer."""

_NEGATION = re.compile(
    r"\b(?:no|not|nope|nah|never|none|nothing|neither|without|cannot|negative|uh-uh|mm-mm)\b"
    r"|n['’]t\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"([^:]{1,40}): +(?=\S+ \S)")
_SUBJECT = r"^(?:(?:the )?patient |s?he )?(?:also )?"
_AFFIRMS = r"(?:endorse[sd]|report(?:s|ed)|complains of|(?:is )?positive for)"
_THING = r"(?! (?:that|s?he|they|it|his|her|the|no)\b)(?: any)?(?: having| experiencing)?"
_SHORTHAND = {
    rf"{_SUBJECT}(?:denie[sd]|(?:is )?negative for){_THING}": "There is no",
    rf"{_SUBJECT}{_AFFIRMS}{_THING}": "There is",
    r"\bdenie[sd](?: any)?\b": "has no",
    r"\bendorse[sd]\b": "has",
}
_DENIED_QUESTION = re.compile(
    r"[^.?]*\b(?:any|do you have|have you had|are you having) (?!any)([^.?]+)\? "
    r"(?:(?:uh|um|oh)\W+)*(?:no|nope|none|nah|mm-mm|uh-uh)\b",
    re.IGNORECASE,
)


def negates(text: str) -> bool:
    return bool(_NEGATION.search(text))


def hypothesis(claim: str) -> str:
    """`Constitutional: Denies fever.` becomes `There is no fever.`"""
    label = _LABEL.match(claim)
    if label and (is_heading(label[0].strip()) or names_section(label[1])):
        claim = claim[label.end() :]
    for pattern, plain in _SHORTHAND.items():
        claim = re.sub(pattern, plain, claim, flags=re.IGNORECASE)
    return claim


def premise(passage: str, matched: Callable[[str], set[str]]) -> str:
    """The stretch that bears on a claim, since unpunctuated speech runs on for whole turns.

    `matched` gives the claim's keys that a word holds.
    """
    words = passage.replace(" n't", "n't").split()
    keys = [matched(word) for word in words]
    if hits := [index for index, found in enumerate(keys) if found]:
        first = max(hits, key=lambda index: len(set().union(*keys[index : index + _SPAN])))
        last = max(index for index in hits if index < first + _SPAN)
        if len(words) > _BEFORE + _SPAN + _AFTER:
            words = words[max(0, first - _BEFORE) : last + 1 + _AFTER]
    text = re.sub(r" (?=[,.?!])", "", " ".join(words[: _BEFORE + _SPAN + _AFTER]))
    return _DENIED_QUESTION.sub(r" There is no \1", text).strip()
