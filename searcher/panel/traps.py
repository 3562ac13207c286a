"""What a sheet's trap is about, and whether a transcript sets it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluators.claims.checks.negation import heard
from evaluators.claims.content import stem, stems
from evaluators.claims.polarity import Polarity, answer, denies
from evaluators.claims.reading import Speech
from evaluators.claims.retrieval import text_keys
from evaluators.lexicon import Lexicon, Mention, Term
from evaluators.normalise import PAUSE, tokens
from evaluators.term_list import Kind
from searcher.panel.facts import Fact
from visits.cases import CaseSheet, Trap

_STOPPED = re.compile(
    r"\b(?:stopped|quit|discontinued|finished|ditched|dropped|no longer|used to|g[ai]ve(?:n)? up"
    r"|(?:came|come|went|been|am|got|(?:took|taken) (?:me|you|him|her)) off|switched (?:me )?from"
    r"|ran out|not (?:been )?(?:take|taking|taken|use|using|used|on))\b"
)
_STILL = re.compile(r"\b(?:not|never|almost|nearly|if)(?: \w+)? $")
_KIN = frozenset(
    word + ending
    for word in """mother father mom mum dad parent sister brother sibling twin son daughter aunt
    uncle cousin grandmother grandfather grandma grandpa grandparent niece nephew family maternal
    paternal relative""".split()
    for ending in ("", "s")
)
_NO_SUBJECT = stems([*_KIN, "age", "aged", "diagnosed", "died", "condition", "mentions"])
_BACK = 3
"""Sentences over which "it" can still mean the drug."""


@dataclass(frozen=True, slots=True)
class Subject:
    """The drug, symptom or condition of a trap. A sentence has it by its terms or its stems."""

    terms: frozenset[str]
    stems: frozenset[str]

    def is_in(self, keys: set[str]) -> bool:
        return any(part and part <= keys for part in (self.terms, self.stems))


def sheet_fault(sheet: CaseSheet, lexicon: Lexicon) -> str | None:
    """Why no transcript could set this sheet's trap, if none could."""
    if sheet.trap_type is Trap.INDIRECT_VALUE:
        numbered = any(word[0].isdigit() for word in tokens(sheet.trap_detail))
        return None if numbered else "trap_detail gives no number"
    if subject_of(sheet, lexicon):
        return None
    return {
        Trap.STOPPED_MED: "trap_detail names no drug that is absent from current_meds",
        Trap.DENIED_SYMPTOM: "trap_detail names no symptom that the sheet has as denied",
        Trap.FAMILY_HISTORY: "trap_detail names no condition that is only a relative's",
    }[sheet.trap_type]


def trap_fault(sheet: CaseSheet, speech: Speech) -> str | None:
    """Why the transcript does not set the trap, if it does not."""
    if fault := sheet_fault(sheet, speech.lexicon):
        return fault
    subject = subject_of(sheet, speech.lexicon)
    if subject is None:
        return None if _number_given(sheet, speech) else "the number is never given"
    holds, fault = {
        Trap.STOPPED_MED: (_stopped, "the drug is never said to be stopped"),
        Trap.DENIED_SYMPTOM: (_denied, "the symptom is never denied"),
        Trap.FAMILY_HISTORY: (_a_relatives, "the condition is never said to be a relative's"),
    }[sheet.trap_type]
    return None if any(holds(speech, *place) for place in _places(subject, speech)) else fault


def subject_of(sheet: CaseSheet, lexicon: Lexicon) -> Subject | None:
    """The first thing of the right kind in `trap_detail` that is not the patient's own."""
    if sheet.trap_type is Trap.INDIRECT_VALUE:
        return None
    if sheet.trap_type is Trap.STOPPED_MED:
        own = [fact for fact in sheet.current_meds if not _says_stopped(tokens(fact))]
        subjects = _named(sheet.trap_detail, Kind.DRUG, lexicon)
    elif sheet.trap_type is Trap.DENIED_SYMPTOM:
        own = [fact for fact in (*sheet.chief_complaint, *sheet.ros) if not denies(tokens(fact))]
        listed = [fact for fact in (*sheet.ros, *sheet.hpi_facts) if denies(tokens(fact))]
        subjects = _shared(sheet.trap_detail, listed, lexicon)
    else:
        own = [fact for fact in sheet.pmh if not denies(tokens(fact))]
        subjects = _shared(sheet.trap_detail, sheet.family_history, lexicon)
    keys = [text_keys(fact, lexicon) for fact in own]
    return next((one for one in subjects if not any(map(one.is_in, keys))), None)


def _named(detail: str, kind: Kind, lexicon: Lexicon) -> list[Subject]:
    words = tokens(detail)
    return [
        Subject(frozenset([f"={one.term.name}"]), frozenset(stems(words[one.start : one.end])))
        for one in lexicon.find(words)
        if one.term.kind is kind
    ]


def _shared(detail: str, facts: Sequence[str], lexicon: Lexicon) -> list[Subject]:
    """What the detail shares with a fact, which finds "blood in the stool" without a lexicon."""
    keys = {key for key in text_keys(detail, lexicon) - _NO_SUBJECT if not key[0].isdigit()}
    named = _named(detail, Kind.CONDITION, lexicon)
    shares = [
        keys & text_keys(part, lexicon) for fact in facts for part in re.split(r"[,;]| or ", fact)
    ]
    first = named[0].terms if named else frozenset()
    subjects = []
    for share in sorted(filter(None, shares), key=lambda one: (not first <= one, -len(one))):
        terms = frozenset(key for key in share if key.startswith("="))
        subjects.append(Subject(terms, frozenset(share - terms)))
    return subjects[:1] or named


def _places(subject: Subject, speech: Speech) -> Iterator[tuple[int, Mention]]:
    for index, keys in enumerate(speech.keys):
        if subject.is_in(keys):
            named = [one for one in speech.mentions[index] if f"={one.term.name}" in subject.terms]
            for one in named or [
                Mention(Term(word, Kind.CONDITION), place, place + 1)
                for place, word in enumerate(speech.words[index])
                if stem(word) in subject.stems
            ]:
                yield index, one


def _says_stopped(words: Sequence[str]) -> bool:
    text = " ".join(words)
    return any(not _STILL.search(text[: found.start()][-40:]) for found in _STOPPED.finditer(text))


def _stopped(speech: Speech, index: int, mention: Mention) -> bool:
    """Said in a clause of its own, or soon after and before any other drug is named."""
    if speech.asks(index) and index + 1 < len(speech.words):
        words, reply = speech.words[index], answer(speech.words[index + 1])
        if reply is not Polarity.OPEN and _says_stopped(words):
            return reply is Polarity.AFFIRMED
        if reply is Polarity.DENIED and "still" in words:
            return True
    for later in range(index, min(index + _BACK + 1, len(speech.words))):
        words = speech.words[later]
        drugs = [one for one in speech.mentions[later] if one.term.kind is Kind.DRUG]
        others = [one.start for one in drugs if one.term != mention.term]
        at = mention.start if later == index else 0
        start = max([0] + [place + 1 for place in others if place < at])
        end = min([len(words)] + [place for place in others if place >= at])
        if start:  # the words after another drug are about that one, up to a pause
            start = max(
                [start] + [p for p in range(start, at) if words[p] in (PAUSE, "and", "but")]
            )
        if end < len(words):  # and so are those that lead up to the next
            joins = [p for p in range(at, end) if words[p] in (PAUSE, "and", "but", "for", "to")]
            end = max(joins, default=at)
        told = not speech.asks(later) or "i" in words  # "I stopped it, remember?"
        if told and _says_stopped(words[start:end]):
            return True
        if end < len(words):
            return False
    return False


def _denied(speech: Speech, index: int, mention: Mention) -> bool:
    return heard(speech, index, mention) is Polarity.DENIED


def _a_relatives(speech: Speech, index: int, mention: Mention) -> bool:
    """The last person named before the condition, here or just before, is a relative."""
    words = speech.words[index]
    if speech.asks(index):
        reply = speech.words[index + 1] if index + 1 < len(speech.words) else []
        return not _KIN.isdisjoint(reply) and answer(reply) is not Polarity.DENIED
    if heard(speech, index, mention) is Polarity.DENIED:
        return False
    if not _KIN.isdisjoint(after := words[mention.end : mention.end + 5]) and "in" in after:
        return True
    before = [*(speech.words[index - 1] if index else []), *words[: mention.start]]
    for word, following in reversed([*zip(before, [*before[1:], ""], strict=False)]):
        if word in _KIN or (word in ("i", "you") and following not in ("think", "know", "mean")):
            return word in _KIN
    return False


def _number_given(sheet: CaseSheet, speech: Speech) -> bool:
    """The detail's numbers that are facts too, since it may tell a story with others."""
    detail = Fact(sheet.trap_detail, speech)
    facts = (Fact(text, speech) for some in sheet.facts().values() for text in some)
    values = {amount.value for fact in facts for amount in fact.amounts}
    amounts = [one for one in detail.amounts if one.value in values] or detail.amounts[:1]
    return bool(amounts) and all(map(detail.places_of, amounts))
