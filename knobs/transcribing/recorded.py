"""Transcripts that some system wrote earlier: a folder of them, or a data set's own."""

from knobs.kind import Context
from knobs.space import Value
from knobs.transcribing.source import EXPORTED, Source, covering, look_up
from visits.errors import Unscored
from visits.keys import content_key
from visits.listing import listed
from visits.recorded import read_folder
from visits.schema import QueuePath, wrong
from visits.types import Transcript, Visit


class Folder(Source):
    folder: QueuePath


class Shipped(Source):
    recorded: str


def from_folder(section: Folder, context: Context) -> Value:
    name, folder = section.name or section.folder.name, section.folder
    found: dict[str, Transcript | Unscored] = {}
    if folder.exists() or not section.fallback:
        recorded = read_folder(folder, [visit.id for visit in context.visits])
        found |= recorded.transcripts
        for id, cause in recorded.unreadable.items():
            found[id] = Unscored(cause)
            context.notify(cause)
        if not (found or section.fallback):
            raise wrong(f"no file in {folder} is named after a visit", "folder")
        if found and recorded.stray:
            context.notify(
                f"{folder}: left out, as no visit's transcript: {listed(recorded.stray)}"
            )
    declared = {visit.id for visit in context.visits}

    def find(visit: Visit) -> Transcript | Unscored | None:
        if visit.id in declared:
            return found.get(visit.id)
        return read_folder(folder, [visit.id]).transcripts.get(visit.id)  # Fresh, for an audit.

    hear = look_up(find, f"no '{name}' transcript")
    lack = f"{folder} has no transcript"
    return Value(
        name,
        spec={"name": name, "folder": str(folder.resolve()), **EXPORTED},
        setting=covering(hear, lambda visit: visit.id in found, lack, section, context),
        content=content_key(found),
    )


def from_data_set(section: Shipped, context: Context) -> Value:
    kind, name = section.recorded, section.name or section.recorded
    if not (section.fallback or any(kind in visit.recorded for visit in context.visits)):
        raise wrong(f"no visit has a '{kind}' transcript", "recorded")
    lack = f"no '{kind}' transcript"
    hear = look_up(lambda visit: visit.recorded.get(kind), lack)
    return Value(
        name,
        spec={"name": name, "recorded": kind, **EXPORTED},
        setting=covering(hear, lambda visit: kind in visit.recorded, lack, section, context),
        content=kind,
    )
