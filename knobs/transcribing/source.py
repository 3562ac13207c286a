"""What every `asr` value does about the visits that it has nothing for."""

from collections.abc import Awaitable, Callable
from typing import Literal

from knobs.desk import Desk
from knobs.kind import Context
from visits.errors import Unscored
from visits.listing import listed
from visits.schema import Section
from visits.types import Transcript, Visit

Hear = Callable[[Desk, Visit], Awaitable[Transcript | Unscored]]

EXPORTED = {"fallback": "human"}
"""An export meets visits that the search never saw, which may come as text alone."""


class Source(Section):
    name: str | None = None
    fallback: Literal["human"] | None = None


def look_up(find: Callable[[Visit], Transcript | Unscored | None], otherwise: str) -> Hear:
    async def hear(_: Desk, visit: Visit) -> Transcript | Unscored:
        if isinstance(found := find(visit), Unscored):
            return found
        return found if found and found.text.strip() else Unscored(otherwise)

    return hear


def covering(
    hear: Hear, covers: Callable[[Visit], bool], lack: str, source: Source, context: Context
) -> Hear:
    """Name the visits that `hear` does not cover; with a fallback, give them their own text."""
    left = [visit for visit in context.visits if not covers(visit)]
    given = dict.fromkeys(visit.id for visit in left if source.fallback and visit.transcript)
    if given:
        context.notify(f"{lack} for {listed(list(given))}; using the transcripts given")
    if missing := [visit.id for visit in left if visit.id not in given]:
        context.notify(f"{lack} for {listed(missing)}")

    async def hear_or_read(desk: Desk, visit: Visit) -> Transcript | Unscored:
        if source.fallback and visit.transcript and not covers(visit):
            return visit.transcript
        return await hear(desk, visit)

    return hear_or_read
