"""Roles from a model, which returns labels for numbered lines and never any speech."""

import asyncio
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from engines.calls import Sampling
from knobs.desk import TEMPLATES, Desk
from knobs.roles.pieces import Piece
from visits.errors import Unscored
from visits.turns import Role

_LINES_A_CALL = 40
_EARLIER_LINES = 6
_WORDS_A_LINE = 80
_SAMPLING = Sampling()
_REPLY = TypeAdapter(dict[str, Role])


async def ask_roles(desk: Desk, alias: str, pieces: Sequence[Piece]) -> list[Role] | Unscored:
    lines = [_line(piece) for piece in pieces]
    replies = await asyncio.gather(
        *(
            _ask(desk, alias, lines[max(i - _EARLIER_LINES, 0) : i], lines[i : i + _LINES_A_CALL])
            for i in range(0, len(lines), _LINES_A_CALL)
        )
    )
    roles: list[Role] = []
    for reply in replies:
        if isinstance(reply, Unscored):
            return reply
        roles += reply
    return roles


def _line(piece: Piece) -> str:
    words = piece.text.split()
    shown = words[:_WORDS_A_LINE] + ["…"] * (len(words) > _WORDS_A_LINE)
    return " ".join([f"[{piece.speaker}]", *shown] if piece.speaker else shown)


async def _ask(
    desk: Desk, alias: str, before: Sequence[str], lines: Sequence[str]
) -> list[Role] | Unscored:
    numbers = [str(number) for number in range(1, len(lines) + 1)]
    role = {"type": "string", "enum": [role.value for role in Role]}
    schema = {
        "type": "object",
        "properties": dict.fromkeys(numbers, role),
        "required": numbers,
        "additionalProperties": False,
    }

    def check(reply: str) -> str | None:
        roles = _read(reply, numbers)
        return roles.reason if isinstance(roles, Unscored) else None

    request = TEMPLATES.render("roles", before=before, lines=lines)
    reply = await desk.ask(alias, request, _SAMPLING, "role_mapping", schema, check)
    return reply if isinstance(reply, Unscored) else _read(reply, numbers)


def _read(reply: str, numbers: Sequence[str]) -> list[Role] | Unscored:
    # A model that is not held to the schema may put a fence or a sentence around its JSON.
    try:
        roles = _REPLY.validate_json(reply[reply.find("{") : reply.rfind("}") + 1].lower())
    except ValidationError:
        return Unscored("the reply was not a JSON object of doctor, patient or other")
    if roles.keys() != set(numbers):
        return Unscored("the reply did not give one role for each numbered line")
    return [roles[number] for number in numbers]
