"""A judge's reply: its schema, and the checks that make it readable or not."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from engines.calls import UNSTORABLE
from evaluators.claims.types import Claim, Finding, Severity, Support
from evaluators.judges.review import TOP
from visits.errors import Unscored

MAX_REASON = 300
_OBJECT = re.compile(r'\{\s*"')
_MAX_OBJECTS = 2000


def _word(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return None if (word := value.strip().lower()) in ("", "none", "null", "n/a") else word


class _Part(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False,
        json_schema_extra={"additionalProperties": False},
        json_schema_serialization_defaults_required=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _small_keys(cls, data: Any) -> Any:
        return {k.lower(): v for k, v in data.items()} if isinstance(data, dict) else data


class Answer(_Part):
    claim: int
    evidence: list[int]
    reason: str | None = None
    support: Annotated[Support, BeforeValidator(_word)]
    severity: Annotated[Severity | None, BeforeValidator(_word)] = None
    numeric: bool
    misattributed: bool

    def finding(self, claim: Claim) -> Finding:
        """Where an answer is at odds with itself, its graver half counts."""
        support, severity = self.support, self.severity or Severity.MAJOR
        if support.holds and (self.numeric or self.misattributed):
            support, severity = Support.QUESTIONABLE, self.severity or Severity.MODERATE
        return Finding(
            claim,
            support,
            None if support.holds else severity,
            tuple(sorted(set(self.evidence))),
            self.numeric,
            self.misattributed,
            UNSTORABLE.sub("", self.reason or "")[:MAX_REASON],
        )


class Instruction(_Part):
    instruction: int
    spoken: bool
    kept: bool


class Reply(_Part):
    claims: list[Answer]
    omissions: list[str]
    follow_ups: list[Instruction] = []
    coverage: float = Field(ge=0, le=TOP)
    quality: float = Field(ge=0, le=TOP)


SCHEMA = Reply.model_json_schema(mode="serialization")


def read_reply(
    text: str, claims: Sequence[int], sentences: int, instructions: int
) -> Reply | Unscored:
    """`claims` are the numbers that were asked about. No reason quotes the reply."""
    found = json_objects(text, "claims")
    if not found:
        return Unscored("it held no JSON object with claims")
    if any(other != found[0] for other in found):
        return Unscored("it held two different answers")
    try:
        reply = Reply.model_validate(found[0])
    except ValidationError as error:
        place = ".".join(map(str, error.errors(include_input=False)[0]["loc"]))
        return Unscored(f"its `{place}` was missing or not as asked")
    if sorted(answer.claim for answer in reply.claims) != list(claims):
        return Unscored("it did not answer each claim once")
    if any(not 1 <= number <= sentences for answer in reply.claims for number in answer.evidence):
        return Unscored("it gave evidence that is no sentence of the transcript")
    if not instructions:
        reply.follow_ups.clear()
    reply.follow_ups.sort(key=lambda one: one.instruction)
    if [one.instruction for one in reply.follow_ups] != list(range(1, instructions + 1)):
        return Unscored("it did not answer each instruction once")
    return reply


def json_objects(text: str, key: str) -> list[dict[str, Any]]:
    """Those with this key, among whatever a model that is not held to the schema writes."""
    found, at, decoder = [], 0, json.JSONDecoder(strict=False)
    for _ in range(_MAX_OBJECTS):
        if not (opening := _OBJECT.search(text, at)):
            break
        try:
            value, at = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            at = opening.end()
            continue
        if key in map(str.lower, value):
            found.append(value)
    return found
