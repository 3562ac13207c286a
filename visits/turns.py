"""A transcript's text, as turns of speech."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from visits.speakers import could_be_name, is_role
from visits.types import Turn

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIME = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,3}}s?|\d{{1,6}}s)"
_SPAN = rf"{_TIME}(?: {{0,2}}(?:-->|->|-|–) {{0,2}}{_TIME})?"
_STAMP = rf"(?:\[ ?{_SPAN} ?\]|\( ?{_SPAN} ?\)|{_SPAN}(?!\w))"
_GAP = r"[ \t\xa0]{0,8}"
_NAME = r"[^\W\d_](?:[\w .'’-]{0,39}?)(?: ?\([^\W\d_][\w .'’-]{0,29}\))?"
_BOLD = r"(?:\*\*|__|\*)?"
_CLOSE = r"(?:\*\*|__|\*(?!\w))?"
_BEFORE = rf"(?:[-*>•] |>> ?)?{_BOLD}(?:(?P<before>{_STAMP}){_BOLD}{_GAP}(?:[-–|] )?)?"
_AFTER = rf"(?:{_GAP}(?P<after>{_STAMP}))"
_LABELS = [
    re.compile(_BEFORE + form)
    for form in (
        rf"{_BOLD}\[(?P<name>{_NAME})\]{_BOLD}(?:{_GAP}(?=[\[(])(?P<after>{_STAMP}))?:?{_CLOSE}",
        rf"{_BOLD}(?P<name>{_NAME}){_BOLD}{_AFTER}?{_BOLD}{_GAP}(?:：|:(?!//|(?<=\d:)\d))"
        rf"{_CLOSE}(?:{_GAP}(?=[\[(])(?P<late>{_STAMP}))?",
        rf"{_BOLD}(?P<name>{_NAME}){_BOLD}{_AFTER}?{_BOLD}$",
        rf"(?P<name>(?i:speaker)_\d{{1,3}})\b(?:{_GAP}(?=[\[(])(?P<after>{_STAMP}))?",
    )
]
_ALONE = _LABELS[2]
# Without a speaker after it, a bare `10:30` is a time of day.
_LONE_STAMP = re.compile(rf"(?=[\[(]|\d+:\d\d:|{_SPAN}$){_STAMP}")
_RUN_ON = re.compile(
    r" (?=\[(?:doctor|patient)\w{0,12}\])|(?<=[.?!]) (?=(?:Doctor|Patient|SPEAKER_\d{1,3}): )"
)


@dataclass(frozen=True, slots=True)
class _Label:
    name: str
    stamp: str
    speech: str


def parse_turns(text: str) -> list[Turn]:
    """One turn a label, with the lines that follow it. Unlabelled lines have no speaker."""
    lines = [line for raw in _RUN_ON.sub("\n", text).splitlines() if (line := raw.strip())]
    labels = [_label(line) for line in lines]
    speakers = _speakers(labels)
    turns: list[tuple[Turn, list[str]]] = []
    for line, label in zip(lines, labels, strict=True):
        last = turns[-1][0].speaker if turns else None
        if label and label.name in speakers:
            stamp = label.stamp
            if turns and not any(turns[-1][1]) and not stamp and turns[-1][0].text:
                stamp = turns.pop()[0].text  # the time stood on a line of its own
            turns.append((Turn(label.name, "", *_times(stamp)), [label.speech]))
        elif lone := _LONE_STAMP.match(line):
            turns.append((Turn(last, lone[0], *_times(lone[0])), [line[lone.end() :].strip()]))
        elif turns and (last or not any(turns[-1][1])):
            turns[-1][1].append(line)
        else:
            turns.append((Turn(None, ""), [line]))
    return [replace(turn, text="\n".join(said).strip()) for turn, said in turns if any(said)]


def _label(line: str) -> _Label | None:
    for pattern in _LABELS:
        if match := pattern.match(line):
            parts = match.groupdict()
            stamp = parts["before"] or parts["after"] or parts.get("late") or ""
            name = parts["name"].strip()
            if pattern is not _ALONE or _heads_a_turn(name, stamp):
                return _Label(name, stamp, line[match.end() :].strip())
    return None


def _heads_a_turn(name: str, stamp: str) -> bool:
    """Whether words on a line of their own, with no colon, are a label and not a short reply."""
    return not name.endswith(".") and (is_role(name) or (bool(stamp) and " " in name))


def _speakers(labels: list[_Label | None]) -> set[str]:
    """Roles, and the names that recur, have a time, or stand in a text labelled throughout."""
    found = [label for label in labels if label]
    counts = Counter(label.name for label in found)
    throughout = len(found) == len(labels) > 1
    likely = {
        label.name
        for label in found
        if not label.speech[:1].isdigit() and (counts[label.name] > 1 or label.stamp or throughout)
    }
    return {name for name in counts if is_role(name) or (name in likely and could_be_name(name))}


def _times(stamp: str) -> list[float]:
    """The start and end that a stamp gives, in seconds."""
    clocks = (time.rstrip("s").replace(",", ".").split(":") for time in re.findall(_TIME, stamp))
    return [sum(float(part) * 60**i for i, part in enumerate(reversed(c))) for c in clocks]
