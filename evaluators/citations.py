"""Citations of transcript sentences in a note: `[3]`, `[3, 4]`, `[S3]`, `[S3-S5]`."""

import re

# A bracketed number before a unit is a filled-in template, and removing it would hide a dose.
CITATION = re.compile(
    r"\[ ?S?\d{1,4}(?: ?[,;–-] ?S?\d{1,4})* ?\](?! ?(?:mg|mcg|ml|units?)\b)", re.IGNORECASE
)


def strip_citations(note: str) -> str:
    return CITATION.sub(" ", note)
