"""A note's claims: its sentences and list items, each with what it cites."""

import re
from collections.abc import Iterator

from evaluators.citations import CITATION
from evaluators.claims.boundaries import sentence_spans
from evaluators.claims.headings import is_heading, names_section
from evaluators.claims.types import Claim

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_MARKER = re.compile(
    r"\s*(?:#{1,6}\s|>\s)?\s*(?:(?P<bullet>[•◦▪●·]|[-–—*+](?=\s))\s*)?"
    r"(?:(?:\*\*)?\(?(?P<item>\d{1,2})[.)](?:\s+|$)(?!mg\b|mcg\b|ml\b))?"
)
_LABEL = re.compile(r"([^:：]{1,60})[:：]")
_CITED_RANGE = re.compile(r"(\d+)(?: ?[–-] ?S?(\d+))?", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*\*|__")
_LOOSE_STOP = re.compile(r"[ ,]{1,99}(?=[.;:!?。]$)| (?=[,;])")
_LONGEST = 1000
"""Characters. A note with no stops is still many claims."""
_WRAPPED = 50
"""A line this long that breaks off before a small letter goes on in the next."""
MAX_CITES = 500
"""For one claim. More are left out, since no reader would follow them."""


def split_claims(note: str) -> list[Claim]:
    """All of the note but its headings and list markers."""
    claims: list[Claim] = []
    heading = None
    for at, line in _lines(note):
        marker = _MARKER.match(line)
        assert marker
        at, line = at + marker.end(), line[marker.end() :]
        plain = _plain(line)
        if is_heading(plain) and not plain.endswith("."):
            if names_section(plain) or not names_section(heading or ""):
                heading = plain.strip("#*_=:： ")
            continue
        label = _LABEL.match(plain)
        if label and not marker["bullet"] and names_section(label[1]):
            heading = label[1].strip("#*_ ")
        item = int(marker["item"] or 0)
        for start, end in sentence_spans(line, _LONGEST):
            written = line[start:end]
            if written == f"{item + 1}." and line[end : end + 3].strip():  # a list on one line
                item += 1
                continue
            text, cites = _plain(written), _cites(written)
            if start and text[-1:].isalpha() and is_heading(text):
                continue
            if any(map(str.isalnum, text)):
                claims.append(Claim(len(claims) + 1, text, at + start, at + end, cites, heading))
            elif claims:  # citations on a line of their own
                last = claims.pop()
                cites = tuple(dict.fromkeys(last.cites + cites))[:MAX_CITES]
                claims.append(Claim(last.number, last.text, last.start, at + end, cites, heading))
    return claims


def _lines(note: str) -> Iterator[tuple[int, str]]:
    start = end = 0
    last = ""
    for found in _LINE.finditer(note):
        line = found[0].strip()
        goes_on = len(last) >= _WRAPPED and last[-1] not in ".!?:]" and line[:1].islower()
        if not (goes_on and note[end : found.start()] in ("\n", "\r\n")):
            yield start, note[start:end]
            start = found.start()
        end, last = found.end(), line
    yield start, note[start:end]


def _plain(written: str) -> str:
    text, cited = CITATION.subn(" ", written)
    text = " ".join(_EMPHASIS.sub("", text).split())
    return _LOOSE_STOP.sub("", text) if cited else text


def _cites(written: str) -> tuple[int, ...]:
    cites: dict[int, None] = {}
    for citation in CITATION.finditer(written):
        for first, last in _CITED_RANGE.findall(citation[0]):
            low, high = sorted((int(first), int(last or first)))
            room = MAX_CITES - len(cites)
            cites.update(dict.fromkeys(range(low, high + 1)[:room]))
    return tuple(cites)
