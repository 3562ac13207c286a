"""Removes what a transcriber or recogniser adds to speech: `[Silence]`, `(laughs)`, `<unk>`."""

import re

from evaluators.normalise import normalise

_BRACKETED = re.compile(
    r"""
      <(?:[/|]?[^\W\d]|\|?\d+[:.]\d[\d:.]*\|?(?=>))[^<>.,;?!\n]{0,60}>
    | [\[{【](?P<square>[^\[\]{}【】\n]{0,120})[\]}】]
    | [(（](?P<round>[^()（）\n]{1,60})[)）]
    | \*(?P<starred>[^*\n]{1,60})\*
    """,
    re.VERBOSE,
)
_CLOCK = re.compile(r"\d+(?::\d\d){1,2}(?:[.,]\d+)?")
_DOSE = re.compile(r"^[\d. ]+$|\d (?:over|percent|degrees|m?c?g|ml|unit|puff|tablet)s?\b")
_SOUND = re.compile(
    r"\b(?:laugh\w*|chuckl\w+|giggl\w+|cough(?:s|ing)?|sigh(?:s|ing)?|sneez\w+|sniff\w*|gasp\w*"
    r"|groan\w*|yawn\w*|cries|crying|sob(?:s|bing)|clear(?:s|ing)|(?:in|ex)hales|breath(?:es|ing)"
    r"|whisper\w*|mumbl\w+|nods|nodding|pauses?|silence|inaudible|unintelligible|indistinct\w*"
    r"|unclear|cross ?talk|overlap\w*|noises?|sounds?|music|applause|static|beep\w*|rings|ringing"
    r"|typing|rustling|knock(?:s|ing)|(?:door|phone) \w+|blank audio|no (?:speech|audio)"
    r"|(?:speak\w+ (?:in )?(?:a )?)?foreign language|phonetic|sic"
    r"|risas?|rires?|lacht|m[uú]sica|musique|musik|смех|музыка|笑声?|音[乐楽])\b"
)
_MANNER = re.compile(
    r"\b(?:and|both|all|the|a|his|her|their|doctor|patient|baby|child|throat|background|long|short"
    r"|brief|loud|soft|deep|heavy|gentle|upbeat|nervous|play(?:s|ing)|speech|chatter|\w+ly"
    r"|s|sec|seconds?)\b|[\W\d_]"
)


def strip_marks(text: str) -> str:
    """Words between tags stay, and so does speech in brackets: `lisinopril (10 mg)`."""
    return _BRACKETED.sub(lambda found: " " if _is_mark(found) else found[0], text)


def _is_mark(found: re.Match[str]) -> bool:
    if found.lastgroup is None:
        return True
    inside, times = _CLOCK.subn(" ", found[found.lastgroup].lower())
    if found.lastgroup == "square":
        return "-->" in inside or not _DOSE.search(" ".join(normalise(inside)))
    # Round brackets also hold asides, so "(dry cough at night)" is speech and "(coughs)" is not.
    rest, sounds = _SOUND.subn(" ", inside)
    return bool(sounds or times) and not _MANNER.sub("", rest)
