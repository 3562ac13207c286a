"""A judge's answer to the rubric: its schema, and the checks that make it readable or not."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from engines.calls import UNSTORABLE
from evaluators.judges.reply import MAX_REASON
from evaluators.rubric.scorecard import HIGHEST, LOWEST, Criterion, Hallucination, Scorecard
from visits.errors import Unscored

FALL = "the note fell into the case's trap"
_NOTHING = ("", "none", "n/a")


def _no_boolean(value: Any) -> Any:
    return None if isinstance(value, bool) else value


Rating = Annotated[float, Field(ge=LOWEST, le=HIGHEST), BeforeValidator(_no_boolean)]


class Reply(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    hallucinations: list[str]
    missed_facts: list[str]
    fell_into_trap: bool
    completeness: Rating
    groundedness: Rating
    structure: Rating
    coding: Rating
    conciseness: Rating


SCHEMA = Reply.model_json_schema()


def read_reply(text: str, judge: str) -> Scorecard | Unscored:
    """No reason quotes the reply."""
    try:
        found = json.loads(
            text[text.index("{") : text.rindex("}") + 1], strict=False, object_pairs_hook=_fields
        )
        reply = Reply.model_validate(found)
    except ValidationError as error:
        field = error.errors(include_input=False)[0]["loc"][0]
        return Unscored(f"its `{field}` was missing or not as asked")
    except (ValueError, RecursionError):
        return Unscored("it was not one JSON object")
    claims = _listed(reply.hallucinations) or (FALL,) * reply.fell_into_trap
    return Scorecard(
        {name: getattr(reply, name) for name in Criterion},
        tuple(Hallucination(claim, judge) for claim in claims),
        _listed(reply.missed_facts),
        reply.fell_into_trap,
    )


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A field given twice could take back a hallucination."""
    fields = {key.lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError
    return fields


def _listed(texts: list[str]) -> tuple[str, ...]:
    tidy = (UNSTORABLE.sub("", text).strip()[:MAX_REASON] for text in texts)
    return tuple(dict.fromkeys(text for text in tidy if text.lower().rstrip(".") not in _NOTHING))
