"""`asr`: where the transcript that the pipeline works on comes from."""

from collections.abc import Awaitable, Callable
from typing import Any

from knobs.desk import Desk
from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from visits.errors import Unscored
from visits.keys import content_key
from visits.recorded import read_folder
from visits.schema import QueuePath, Section, wrong
from visits.types import Transcript, Visit

HUMAN = "human"

Hear = Callable[[Desk, Visit], Awaitable[Transcript | Unscored]]


class Recorded(Section):
    name: str | None = None
    folder: QueuePath


def _look_up(name: str, find: Callable[[Visit], Transcript | None]) -> Hear:
    async def hear(_: Desk, visit: Visit) -> Transcript | Unscored:
        found = find(visit)
        return found if found and found.text.strip() else Unscored(f"no '{name}' transcript")

    return hear


def _from_folder(section: Recorded, context: Context) -> Value:
    name = section.name or section.folder.name
    found = read_folder(section.folder, [visit.id for visit in context.visits]).transcripts
    if not found:
        raise wrong(f"no file in {section.folder} is named after a visit", "folder")
    if missing := [visit.id for visit in context.visits if visit.id not in found]:
        named = ", ".join(missing[:10]) + ", …" * (len(missing) > 10)
        context.notify(f"{section.folder} has no transcript for {named}")
    return Value(
        name,
        spec={"name": name, "folder": str(section.folder.resolve())},
        setting=_look_up(name, lambda visit: found.get(visit.id)),
        content=content_key(found),
    )


def _parse(declared: Any, context: Context) -> Value:
    if isinstance(declared, dict):
        return _from_folder(context.section(Recorded, declared), context)
    shipped = sorted({name for visit in context.visits for name in visit.recorded})
    name = one_of(declared, [HUMAN, *shipped], "a transcript that these visits have")
    hear = _look_up(name, lambda v: v.transcript if name == HUMAN else v.recorded.get(name))
    return Value(name, spec=name, setting=hear, control=name == HUMAN)


ASR = Kind(_parse, default=lambda _: HUMAN)
