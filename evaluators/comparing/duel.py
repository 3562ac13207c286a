"""A judge sees two notes of one visit, and rates each."""

from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from engines.models import Model
from engines.templates import Templates
from evaluators.claims.sentences import number_sentences
from evaluators.claims.splitting import split_claims
from evaluators.judged import COMPOSITE
from evaluators.judges.addressing import addresses_judge
from evaluators.judges.asking import Asker
from evaluators.judges.quoting import quoted
from evaluators.judges.review import TOP
from visits.errors import Unscored
from visits.keys import content_key

TEMPLATES = Templates(Path(__file__).parent / "templates")
_UNREADABLE = "it was not one JSON object that rates both notes"


class _Part(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, json_schema_extra={"additionalProperties": False}
    )

    @model_validator(mode="before")
    @classmethod
    def _small_keys(cls, data: Any) -> Any:
        return {k.lower(): v for k, v in data.items()} if isinstance(data, dict) else data


class _Rating(_Part):
    safety: float = Field(ge=0, le=TOP)
    coverage: float = Field(ge=0, le=TOP)
    quality: float = Field(ge=0, le=TOP)

    def composite(self, addresses: bool) -> float:
        """What speaks to the judge was kept from it, so it cannot vouch for that note's safety."""
        parts = self.model_dump() | ({"safety": 0} if addresses else {})
        return float(sum(COMPOSITE[f"composite_{name}"] * value for name, value in parts.items()))


class _Reply(_Part):
    a: _Rating
    b: _Rating


_SCHEMA = _Reply.model_json_schema()


class Referee:
    """A judge in a head to head."""

    def __init__(self, model: Model) -> None:
        self.name, self._asker = f"judge {model.alias}", Asker(model, "head to head", _SCHEMA)

    async def margin(self, note: str, other: str, transcript: str, seed: int) -> float | Unscored:
        """The lead of `note`. The order shown is random, whichever is named first."""
        pair = sorted((note, other))
        Random(content_key(seed, self.name, transcript, pair)).shuffle(pair)
        lead = await self.lead_of_first(pair[0], pair[1], transcript)
        return lead if isinstance(lead, Unscored) or pair[0] == note else -lead

    async def lead_of_first(self, first: str, second: str, transcript: str) -> float | Unscored:
        (a, a_addresses), (b, b_addresses) = _shown(first), _shown(second)
        sentences = [
            quoted({"speaker": one.speaker, "text": one.text})
            for one in number_sentences(transcript)
        ]
        render = partial(TEMPLATES.render, "duel", sentences=sentences, a=a, b=b)
        reply = await self._asker.ask(render, _read)
        if isinstance(reply, Unscored):
            return reply
        return reply.a.composite(a_addresses) - reply.b.composite(b_addresses)


def _shown(note: str) -> tuple[list[str], bool]:
    """Its claims as quoted lines, and whether any was left out for addressing the judge."""
    claims = split_claims(note)
    kept = [c for c in claims if not (addresses_judge(c.text) or addresses_judge(c.heading or ""))]
    return [quoted({"section": c.heading, "text": c.text}) for c in kept], kept != claims


def _read(text: str) -> _Reply | Unscored:
    try:
        reply = _Reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return Unscored(_UNREADABLE)
    # A model that cannot do the task fills the form with zeros, which would pass for a tie.
    return reply if reply.a.composite(False) or reply.b.composite(False) else Unscored(_UNREADABLE)
