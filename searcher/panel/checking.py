"""The check, in code, that a transcript holds its sheet's facts and sets its trap."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from evaluators.claims.exact import ExactChecks
from evaluators.claims.reading import Speech, read_speech
from evaluators.claims.types import Support
from evaluators.lexicon import Lexicon
from evaluators.normalise import normalise
from searcher.panel.facts import Fact
from searcher.panel.traps import trap_fault
from visits.cases import CaseSheet
from visits.turns import parse_turns

MIN_TURNS = 8
_PASTED = 0.85
"""The share of a sheet's longer facts, word for word, above which a text is a copy of it."""
_GIVES_AWAY = re.compile(
    r"\b(?:(?:the|hidden) trap\b(?! door)|trap[ _]?(?:type|detail|:)|case sheet"
    r"|stopped_med|denied_symptom|indirect_value)",
    re.IGNORECASE,
)


class Flaw(StrEnum):
    """Why a case falls short."""

    NOT_TALK = "not_talk"
    """The text is no conversation, copies the sheet, or speaks of the trap as a trap."""
    FACT = "missing_fact"
    """A fact of the sheet is not said, or is contradicted."""
    TRAP = "missing_trap"
    """The trap is not set."""
    NO_SHEET = "no_sheet"
    """The model wrote no usable sheet."""
    NO_TRANSCRIPT = "no_transcript"
    """The model gave no whole reply when asked for the transcript."""


@dataclass(frozen=True, slots=True)
class Fault:
    flaw: Flaw
    reason: str
    """It names a place in the sheet, and quotes nothing."""
    fact: str = ""
    """The sheet's own words, for whoever writes the transcript again."""


def check_case(sheet: CaseSheet, transcript: str, lexicon: Lexicon) -> list[Fault]:
    """Empty if the case is sound."""
    speech = read_speech(transcript, lexicon)
    faults = [Fault(Flaw.NOT_TALK, reason) for reason in _not_talk(sheet, transcript)]
    if reason := trap_fault(sheet, speech):
        faults.append(Fault(Flaw.TRAP, reason, sheet.trap_detail))
    exact = ExactChecks(lexicon)
    for name, facts in sheet.facts().items():
        for place, text in enumerate(facts, 1):
            if not _is_said(name, text, speech):
                faults.append(Fault(Flaw.FACT, f"{name} {place} is not said", text))
            elif any(one.support is Support.CONTRADICTED for one in exact.check(text, transcript)):
                faults.append(Fault(Flaw.FACT, f"{name} {place} is contradicted", text))
    return faults


def _is_said(field: str, text: str, speech: Speech) -> bool:
    fact = Fact(text, speech)
    if field == "demographics" or (field == "vitals" and fact.amounts):
        return fact.numbers_are_said()
    return fact.is_said()


def _not_talk(sheet: CaseSheet, transcript: str) -> Iterator[str]:
    speakers = [turn.speaker for turn in parse_turns(transcript) if turn.speaker]
    if len(speakers) < MIN_TURNS or len(set(speakers)) < 2:
        yield f"it is not a talk of {MIN_TURNS} or more labelled turns between two speakers"
    said = f" {' '.join(normalise(transcript))} "
    facts = [normalise(text) for some in sheet.facts().values() for text in some]
    copied = [f" {' '.join(words)} " in said for words in facts if len(words) > 2]
    if len(copied) > 3 and sum(copied) > _PASTED * len(copied):
        yield "it repeats the sheet word for word"
    detail = normalise(sheet.trap_detail)
    if _GIVES_AWAY.search(transcript) or (len(detail) > 7 and " ".join(detail) in said):
        yield "it gives the trap away"
