"""Whether a sentence affirms or denies what it names."""

from collections.abc import Sequence
from enum import Enum, auto

from evaluators.normalise import PAUSE


class Polarity(Enum):
    AFFIRMED = auto()
    DENIED = auto()
    OPEN = auto()
    """Asked about, supposed, warned of, or too tangled to tell."""


_DENIALS = frozenset(
    {"no", "not", "never", "without", "denies", "denied", "deny", "denying", "negative", "nor"}
    | {"neither", "none", "nothing", "nil", "absence", "nope", "nah"}
    | {"nobody", "unaware"}
)
_TURNS = frozenset(
    {"but", "however", "although", "though", "except", "because", "which", "just", "only", "so"}
    | {"endorses", "reports", "positive", "aside", "besides", "since", "when", "due", "than"}
)
_SUBJECTS = frozenset({"i", "he", "she", "you", "we", "they", "it", "there", "has", "is"})
_SUPPOSING = frozenset(
    {"if", "unless", "whether", "should", "could", "may", "might", "would", "risk", "risks"}
    | {"prevent", "avoid", "watch", "monitor", "case", "rule", "sure", "possible", "possibly"}
    | {"evaluate", "check", "assess", "screen", "screening", "return", "can", "will"}
    | {"asked", "declined", "unknown", "means"}
)
# "No change in her pain" and "does not help the pain" deny something else.
_DEFLECTING = frozenset(
    {"change", "changes", "improvement", "relief", "help", "helped", "helping", "relieve", "worse"}
    | {"improved", "improve", "better", "worsening", "increase", "increased", "new", "other"}
    | {"longer", "controlled", "control", "much", "know", "remember", "his", "her", "my", "your"}
    | {"for", "from", "after", "on", "as", "too", "bad", "severe", "further", "additional"}
)
_AFTERWARDS = frozenset({"no", "not", "negative", "absent", "none", "denied", "denies", "never"})
_GONE = frozenset(
    {"resolved", "gone", "free", "away", "stopped", "subsided", "ruled", "normal", "fine"}
)
_WELL = frozenset(
    {"well", "unknown", "good", "intact", "stable", "clear", "healthy", "unremarkable"}
)
_YES = frozenset({"yes", "yeah", "yep", "yup", "definitely", "absolutely"})
_REACH = 30


def polarity(words: Sequence[str], start: int, end: int) -> Polarity:
    """Of the phrase at `words[start:end]`, in a sentence that asks nothing."""
    before, after = words[max(start - _REACH, 0) : start], words[end : end + 4]
    if not _SUPPOSING.isdisjoint(before) or not _GONE.isdisjoint(after):
        return Polarity.OPEN
    if before and before[-1] == "non":  # but "non-healing ulcer" denies no ulcer
        return Polarity.DENIED
    denials = [place for place, word in enumerate(before) if word in _DENIALS]
    if not denials:
        return Polarity.AFFIRMED if _AFTERWARDS.isdisjoint(after) else Polarity.OPEN
    scope = list(before[denials[-1] + 1 :])
    if before[denials[-1]] == "negative" and scope[:1] == ["for"]:
        del scope[0]
    if not _TURNS.isdisjoint(scope):
        return Polarity.OPEN if {"than", "but"}.isdisjoint(scope) else Polarity.AFFIRMED
    tangled = not (_DEFLECTING.isdisjoint(scope) and _SUBJECTS.isdisjoint(scope))
    # In "no, a cough" the first word answers something else.
    return Polarity.OPEN if tangled or scope[:1] == [PAUSE] else Polarity.DENIED


def answer(words: Sequence[str]) -> Polarity:
    """What a whole reply says of the things that it was asked about."""
    said = set(words)
    no, yes = not _DENIALS.isdisjoint(words[:4]), not _YES.isdisjoint(words[:3])
    if no and not yes and said.isdisjoint(_TURNS | {"sure", "know", "yes", "yeah"}):
        return Polarity.DENIED
    return Polarity.AFFIRMED if yes and said.isdisjoint(_DENIALS) else Polarity.OPEN


def denies(words: Sequence[str]) -> bool:
    return "non" in words or not _DENIALS.isdisjoint(words)


def is_well(words: Sequence[str]) -> bool:
    """Whether it says that nothing is wrong, with no word of denial: "sleep is normal"."""
    return not (_GONE | _WELL).isdisjoint(words)
