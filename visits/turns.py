"""A transcript's text, as turns of speech."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum

from visits.speakers import could_be_name, is_role
from visits.types import Turn

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIME = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,3}}s?|\d{{1,6}}s)"
_SPAN = rf"{_TIME}(?: {{0,2}}(?:-->|->|-|–) {{0,2}}{_TIME})?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4},?[ T]"
_WHEN = rf"(?:{_DATE})?{_SPAN}(?: ?[AP]M| ?[ap]m)?"
_STAMP = rf"(?:\[ ?{_WHEN} ?\]|\( ?{_WHEN} ?\)|{_WHEN}(?!\w))"
_GAP = r"[ \t\xa0]{0,8}"
_NAME = r"[^\W\d_](?:[\w .'’-]{0,39}?)(?: ?\([^\W\d_][\w .'’-]{0,29}\))?"
_PLAIN_ROLE = r"(?P<name>(?i:doctor|patient|clinician|speaker[ _]?\d{1,3}))"
_BOLD = r"(?:\*\*|__|\*)?"
_CLOSE = r"(?:\*\*|__|\*(?!\w))?"
_BEFORE = rf"(?:[-*>•] |>> ?|\d{{1,3}}\. )?{_BOLD}(?:(?P<before>{_STAMP}){_BOLD}{_GAP}(?:[-–|] )?)?"
_AFTER = rf"(?:{_GAP}(?P<after>{_STAMP}))"
_LABELS = [
    re.compile(_BEFORE + form)
    for form in (
        rf"{_BOLD}\[(?P<name>{_NAME})\]{_BOLD}(?:{_GAP}(?=[\[(])(?P<after>{_STAMP}))?:?{_CLOSE}",
        rf"{_BOLD}(?P<name>{_NAME}){_BOLD}{_AFTER}?{_BOLD}{_GAP}(?:：|:(?!//|(?<=\d:)\d))"
        rf"{_CLOSE}(?:{_GAP}(?=[\[(])(?P<late>{_STAMP}))?",
        rf"{_BOLD}(?P<name>{_NAME}){_BOLD}{_AFTER}?{_BOLD}$",
        rf"{_BOLD}{_PLAIN_ROLE}{_BOLD}{_AFTER}? [-–—] ",
        rf"(?P<name>(?i:speaker)_\d{{1,3}})\b(?:{_GAP}(?=[\[(])(?P<after>{_STAMP}))?",
        rf"[(<]{_PLAIN_ROLE}[)>]{_AFTER}?:?",
    )
]
_ALONE = _LABELS[2]
# Without a speaker after it, a bare `10:30` is a time of day.
_LONE_STAMP = re.compile(rf"(?=[\[(]|\d+:\d\d:|{_SPAN}$){_STAMP}")
_RUN_ON = re.compile(
    r" (?=\[(?:doctor|patient)\w{0,12}\])"
    r"|(?<=[.?!])(?<!^\d\.)(?<!^\d\d\.)(?<!^\d{3}\.) (?=(?:Doctor|Patient|SPEAKER_\d{1,3}): )",
    re.MULTILINE,
)


class Role(StrEnum):
    """A speaker's part in a visit."""

    DOCTOR = "doctor"
    """The clinician who leads the visit."""
    PATIENT = "patient"
    """The person whom the visit is about."""
    OTHER = "other"
    """Anyone else: a relative, a nurse, an interpreter."""


# In order of precedence: `patient_guest` and `Guest_clinician` are neither patient nor doctor.
_ROLE_WORDS = {
    Role.OTHER: "other guest family relative companion nurse assistant interpreter translator "
    "caregiver carer parent mother father mom mum dad wife husband spouse partner daughter son "
    "sister brother friend student scribe",
    Role.DOCTOR: "doctor doc dr physician clinician provider gp therapist surgeon "
    "médico medico doctora médecin docteur arzt ärztin 医生",
    Role.PATIENT: "patient pt client paciente patiente patientin 患者",
}
_INITIALS = {"d": Role.DOCTOR, "p": Role.PATIENT}


def role_of(speaker: str | None) -> Role | None:
    """The role that a label states. `SPEAKER_00` and a bare name state none."""
    words = re.findall(r"[^\W\d_]+", (speaker or "").casefold())
    if words[:1] == ["dr"] or "practitioner" in words:  # Dr. Son, Nurse Practitioner
        return Role.DOCTOR
    for role, names in _ROLE_WORDS.items():
        if not set(words).isdisjoint(names.split()):
            return role
    return _INITIALS.get(" ".join(words))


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
    known = {name for name in counts if is_role(name) or name == Role.OTHER.title()}
    return known | {name for name in likely if could_be_name(name)}


def _times(stamp: str) -> list[float]:
    """The start and end that a stamp gives, in seconds."""
    stamp = re.sub(_DATE, "", stamp)
    clocks = (time.rstrip("s").replace(",", ".").split(":") for time in re.findall(_TIME, stamp))
    return [sum(float(part) * 60**i for i, part in enumerate(reversed(c))) for c in clocks]
