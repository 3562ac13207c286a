"""`scaffold`: the calls that lead from a transcript to a note."""

import asyncio
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from evaluators.claims.sentences import number_sentences, numbered
from knobs.desk import TEMPLATES, Desk
from knobs.kind import Context, Kind, one_of
from knobs.kinds.sampling import sampling_of
from knobs.space import Value
from visits.errors import Unscored

BRIEFING = ("prompt", "prompt_addition", "citations")
SECTIONS = {
    "Subjective": "what the patient reports, with history, drugs and allergies",
    "Objective": "vital signs, examination and results",
    "Assessment": "the clinician's diagnoses",
    "Plan": "treatment, tests, advice and follow-up",
}


@dataclass(frozen=True, slots=True)
class Brief:
    """What the scribe is given, under any scaffold."""

    transcript: str
    instruction: str
    cites: bool

    @classmethod
    def of(cls, values: Mapping[str, Value], transcript: str) -> "Brief":
        """`values` has at least the knobs in `BRIEFING`."""
        prompt, addition, cites = (values[knob].setting for knob in BRIEFING)
        shown = numbered(number_sentences(transcript)) if cites else transcript
        return cls(shown, f"{prompt}\n\n{addition}" if addition else prompt, cites)

    def request(self, facts: str = "", section: str = "") -> str:
        """With no argument, the request for a direct note."""
        return TEMPLATES.render(
            "request", **asdict(self), facts=facts, section=section, scope=SECTIONS.get(section)
        )


async def _ask(desk: Desk, stage: str, request: str) -> str | Unscored:
    return await desk.ask(desk.values["model"].setting, request, sampling_of(desk.values), stage)


async def _direct(desk: Desk, brief: Brief) -> str | Unscored:
    return await _ask(desk, "note", brief.request())


async def _facts_first(desk: Desk, brief: Brief) -> str | Unscored:
    listing = replace(brief, instruction=TEMPLATES.render("facts"))
    facts = await _ask(desk, "facts", listing.request())
    if isinstance(facts, Unscored):
        return facts
    return await _ask(desk, "note", brief.request(facts=facts))


async def _by_section(desk: Desk, brief: Brief) -> str | Unscored:
    parts = await asyncio.gather(
        *(_ask(desk, "note", brief.request(section=name)) for name in SECTIONS)
    )
    if failed := [part for part in parts if isinstance(part, Unscored)]:
        return failed[0]
    return "\n\n".join(f"{name}:\n{part}" for name, part in zip(SECTIONS, parts, strict=True))


_SCAFFOLDS = {"direct": _direct, "facts-first": _facts_first, "by-section": _by_section}


def _parse(declared: Any, _: Context) -> Value:
    name = one_of(declared, _SCAFFOLDS, "a scaffold")
    content = [TEMPLATES.fingerprint("request", "facts"), SECTIONS]
    return Value(name, spec=name, setting=_SCAFFOLDS[name], content=content)


SCAFFOLD = Kind(_parse, default=lambda _: "direct")
