"""`scaffold`: the calls that lead from a transcript to a note."""

import asyncio
from typing import Any

from knobs.desk import TEMPLATES, Desk
from knobs.kind import Context, Kind, one_of
from knobs.kinds.sampling import sampling_of
from knobs.space import Value
from visits.errors import Unscored

SECTIONS = {
    "Subjective": "what the patient reports, with history, drugs and allergies",
    "Objective": "vital signs, examination and results",
    "Assessment": "the clinician's diagnoses",
    "Plan": "treatment, tests, advice and follow-up",
}


async def _ask(
    desk: Desk, stage: str, transcript: str, instruction: str, facts: str = "", section: str = ""
) -> str | Unscored:
    request = TEMPLATES.render(
        "request",
        transcript=transcript,
        instruction=instruction,
        facts=facts,
        section=section,
        scope=SECTIONS.get(section),
    )
    return await desk.ask(desk.values["model"].setting, request, sampling_of(desk.values), stage)


async def _direct(desk: Desk, transcript: str, instruction: str) -> str | Unscored:
    return await _ask(desk, "note", transcript, instruction)


async def _facts_first(desk: Desk, transcript: str, instruction: str) -> str | Unscored:
    facts = await _ask(desk, "facts", transcript, TEMPLATES.render("facts"))
    if isinstance(facts, Unscored):
        return facts
    return await _ask(desk, "note", transcript, instruction, facts=facts)


async def _by_section(desk: Desk, transcript: str, instruction: str) -> str | Unscored:
    parts = await asyncio.gather(
        *(_ask(desk, "note", transcript, instruction, section=name) for name in SECTIONS)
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
