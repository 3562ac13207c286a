"""Replace or remove claims of a note, and leave every other character as it is."""

import re
from collections.abc import Mapping

from evaluators.claims.headings import is_heading
from evaluators.claims.types import Claim

_LABEL = re.compile(r"([^:：\n]{1,60})[:：](?:\*\*|__)?[ \t]*")
_GAP = "\0"
"""Stands where a claim was. No reply holds one, as a database would refuse it."""
_EMPTIED = re.compile(r"[\W_]*(?:\d{1,2}[.)][\W_]*)?")
_GAPS = re.compile(r"([ \t]*)\0[\0 \t]*")
_BOLD = "**"


def label_of(note: str, claim: Claim) -> str:
    """The heading that opens a claim, as in `Plan: rest`. It belongs to the layout."""
    label = _LABEL.match(note, claim.start, claim.end)
    return label[0] if label and is_heading(label[1]) else ""


def edited(note: str, changes: Mapping[Claim, str]) -> str:
    """Each claim gives way to its new text. A line that is left with no words goes too."""
    pieces, done = [], 0
    for claim in sorted(changes, key=lambda claim: claim.start):
        start = claim.start + len(label_of(note, claim))
        old, new = note[start : claim.end], changes[claim] or _GAP
        if old.count(_BOLD) % 2:  # Its other half lies outside the claim.
            new = new + _BOLD if old.endswith(_BOLD) else _BOLD + new
        pieces += [note[done:start], new]
        done = claim.end
    lines: list[str] = []
    removed = False
    for line in "".join([*pieces, note[done:]]).splitlines(keepends=True):
        if _GAP in line and _EMPTIED.fullmatch(line):
            removed = True
        elif line.strip() or not removed or (lines and lines[-1].strip()):
            lines.append(_GAPS.sub(_closed, line))
            removed = False
    return "".join(lines).rstrip() if changes else note


def _closed(gap: re.Match[str]) -> str:
    ends_line = gap.string[gap.end() :].strip() in ("", _BOLD)
    return "" if ends_line else gap[1]
