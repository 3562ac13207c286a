"""One round of proposals: ask the model, screen what it wrote, and add the rest to the space."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engines.calls import Message, Sampling
from engines.served import PROBE
from engines.templates import Templates
from evaluators.judges.quoting import quoted
from evaluators.judges.reply import json_objects
from searcher.estimate import Estimate
from searcher.night import Night
from searcher.proposing.briefing import tried_prompts, worst_notes
from searcher.proposing.screening import refusal
from searcher.session import Session
from visits.errors import Unscored
from visits.storable import storable

TEMPLATES = Templates(Path(__file__).with_name("templates"))
ATTEMPTS = 2
_TEXTS = "transcript", "note", "reference_note", "claim", "reason"
_SCHEMA = {
    "type": "object",
    "properties": {"prompts": {"type": "array", "items": {"type": "string"}}},
    "required": ["prompts"],
    "additionalProperties": False,
}


def _prompts(reply: str) -> list[str]:
    for found in json_objects(reply, "prompts"):
        prompts = found.get("prompts")
        if isinstance(prompts, list) and all(isinstance(one, str) for one in prompts):
            return [storable(one).strip() for one in prompts]
    return []


async def try_key(session: Session, alias: str) -> None:
    """Its first real call may be hours away, and a server may list its models to anyone."""
    if session.plan.queue.models[alias].urls:
        model = await session.started.models.open(alias)
        uncached = replace(PROBE.sampling, seed=secrets.randbits(31))
        await model.complete(PROBE.messages, uncached, stage="proposer")


async def _ask(
    session: Session, alias: str, request: str, tokens: int, turn: int
) -> list[str] | Unscored:
    model = await session.started.models.open(alias)
    for attempt in range(ATTEMPTS):
        call = await model.complete(
            [Message(role="user", content=request)],
            Sampling(temperature=0.7, max_tokens=tokens, seed=turn * ATTEMPTS + attempt),
            stage="proposer",
            schema=_SCHEMA,
            check=lambda reply: None if _prompts(reply) else "the reply holds no list of prompts",
        )
        if not isinstance(call, Unscored):
            return _prompts(call.text)
    assert isinstance(call, Unscored)
    return call


async def propose(
    session: Session,
    night: Night,
    estimates: Sequence[Estimate],
    rounds: Sequence[dict[str, Any]],
    notify: Callable[[str], None],
) -> dict[str, Any]:
    """The record of the next round. A refused prompt's text is no part of it."""
    plan, section = session.plan, session.plan.queue.proposer
    assert section is not None
    index = [knob.name for knob in night.space.knobs].index("prompt")
    knob, made = night.space.knobs[index], sum(len(one["prompts"]) for one in rounds)
    count, worst = (
        min(section.per_round, section.proposals - made),
        worst_notes(session, night, section.notes),
    )
    request = TEMPLATES.render(
        "propose",
        objective=quoted(dict(night.goal.objective)),
        current=quoted(knob.values[night.incumbent[index]].setting),
        tried=map(quoted, tried_prompts(night, index, estimates)),
        worst=map(quoted, worst),
        count=count,
        limit=section.max_characters,
    )
    tokens = 200 + count * section.max_characters // 2
    written = await _ask(session, section.model, request, tokens, len(rounds))
    if isinstance(written, Unscored):
        notify(f"The proposer gave nothing: {written.reason}.")
        return {"prompts": [], "refused": [], "failure": written.reason}
    parts = [*worst, *(fault for case in worst for fault in case["unsupported"])]
    shown = [part[key] for part in parts for key in _TEXTS if part.get(key)]
    earlier, kept, refused = [value.setting for value in knob.values], list[dict[str, str]](), []
    for text in written[: 5 * count]:
        if cause := refusal(text, section.max_characters, earlier, plan.visits, shown):
            refused.append(cause)
            notify(f"A proposed prompt was refused: it {cause}.")
        elif len(kept) < count:
            name = f"proposed-{made + len(kept) + 1}"
            while knob.find(name) is not None:
                name += "b"
            kept.append({"name": name, "text": text})
            earlier.append(text)
            notify(f"The proposer added the prompt {name}.")
    return {"prompts": kept, "refused": refused, "failure": None}
