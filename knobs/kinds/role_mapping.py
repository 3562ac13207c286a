"""`role_mapping`: say who is speaking."""

from functools import partial
from typing import Any

from knobs import roles
from knobs.code_key import code_key
from knobs.desk import TEMPLATES, Desk
from knobs.kind import Context, Kind, one_of
from knobs.kinds.model import MODEL
from knobs.locating import under
from knobs.roles.by_model import ask_roles
from knobs.roles.heuristic import assign_roles
from knobs.roles.pieces import Pieces
from knobs.space import Value
from visits import speakers, turns
from visits.errors import Unscored
from visits.schema import Section
from visits.types import Transcript

_RULES = roles, speakers, turns


class OwnRoleMapping(Section):
    name: str | None = None
    model: str


async def _none(_: Desk, transcript: Transcript) -> Transcript:
    return transcript


async def _by_heuristic(_: Desk, transcript: Transcript) -> Transcript:
    cut = Pieces(transcript)
    return cut.under(assign_roles(cut.pieces))


async def _by_model(
    alias: str, follows_note: bool, desk: Desk, transcript: Transcript
) -> Transcript | Unscored:
    if follows_note and "model" in desk.values:
        alias = desk.values["model"].setting
    cut = Pieces(transcript)
    found = await ask_roles(desk, alias, cut.pieces)
    return found if isinstance(found, Unscored) else cut.under(found)


def _model_value(name: str, spec: Any, alias: str, follows_note: bool) -> Value:
    return Value(
        name,
        spec=spec,
        setting=partial(_by_model, alias, follows_note),
        content=[code_key(*_RULES), TEMPLATES.fingerprint("roles"), follows_note],
        models=(alias,),
    )


def _parse(declared: Any, context: Context) -> Value:
    if isinstance(declared, dict):
        own = context.section(OwnRoleMapping, declared)
        with under("model"):
            alias = MODEL.parse(own.model, context).name
        name = own.name or alias
        return _model_value(name, {"name": name, "model": alias}, alias, follows_note=False)
    name = one_of(declared, ["none", "heuristic", "model"], "a role mapping")
    if name == "model":
        alias = MODEL.parse(context.scribe, context).name
        return _model_value(name, name, alias, follows_note=True)
    if name == "heuristic":
        return Value(name, spec=name, setting=_by_heuristic, content=code_key(*_RULES))
    return Value(name, spec=name, setting=_none)


ROLE_MAPPING = Kind(_parse, default=lambda _: "none")
