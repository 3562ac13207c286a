"""`compare`: choose the visits, get each system's notes, and rank the systems."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluators.comparing.contest import Contest
from evaluators.comparing.intervals import patient_of
from searcher.bench import open_bench
from searcher.contenders import Scribe, contender
from searcher.figures import counted
from searcher.plan import Plan, load_plan
from searcher.watching import Watcher
from visits.errors import InputError, Unscored
from visits.identity import talk_key
from visits.listing import listed
from visits.notes import read_references
from visits.sources import read_visits
from visits.types import Slice, Visit

MAX_SYSTEMS = 20
"""Every pair meets on every visit."""
Json = dict[str, Any]


def compare_systems(
    names: Sequence[str],
    queue: Path | None,
    source: Path | None,
    slices: Collection[Slice],
    watcher: Watcher,
) -> Json:
    """The visits are those of `source`, or else the queue's. The first system is the reference."""
    if not 2 <= len(names) <= MAX_SYSTEMS:
        raise InputError(f"name from 2 to {MAX_SYSTEMS} systems to compare")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"'{twice[0]}' is named twice")
    plan = load_plan(queue, watcher.notify) if queue else None
    systems = {name: contender(name, plan, watcher.notify) for name in names}
    scribes = {name: one for name, one in systems.items() if isinstance(one, Scribe)}
    given = {name: one for name, one in systems.items() if not isinstance(one, Scribe)}
    if source:
        known = read_visits(source) if scribes else read_references(source)
    else:
        assert plan
        known = plan.visits
    unmatched = _unmatched(given, known)
    usable = _open_to_configs(known, slices, plan) if scribes else known
    visits, left_out = _chosen(known, usable, slices, given)
    for reason, ids in left_out.items():
        watcher.notify(f"Left out {counted(len(ids), 'visit')} {reason}: {listed(ids)}")
    if not visits:
        remedy = "configs run on validation visits, or on test visits with --slice test"
        raise InputError("no visit is left to compare on" + f"; {remedy}" * bool(scribes), source)

    async def work() -> Json:
        async with open_bench(plan, watcher) as bench:
            allow_family = bool(plan and plan.queue.scoring.same_family_judges)
            for scribe in scribes.values():
                await scribe.check(visits, bench, allow_family)
            notes = {name: await one.write(visits, bench) for name, one in scribes.items()}
            for name, written in given.items():
                notes[name] = [written.get(v.id, Unscored("there is no note")) for v in visits]
            entries = [{name: notes[name][at] for name in names} for at in range(len(visits))]
            contest = Contest(bench.panel, bench.lexicon, bench.seed)
            return await contest.run(visits, entries, bench.batches())

    found = asyncio.run(work())
    for row in found["systems"]:
        notes = given.get(row["name"])
        row["notes_without_visit"] = unmatched.get(row["name"], [])
        row["visits_without_note"] = [v.id for v in visits if notes and v.id not in notes]
    return {"sentence": _sentence(found), **found, "left_out": left_out}


def _unmatched(
    given: Mapping[str, Mapping[str, str]], visits: Sequence[Visit]
) -> dict[str, list[str]]:
    ids = {visit.id for visit in visits}
    for name, notes in given.items():
        if ids.isdisjoint(notes):
            cause = f"none of its ids is the id of a visit, such as '{visits[0].id}'"
            raise InputError(f"{cause}; name the visits with --visits", name)
    return {name: [id for id in notes if id not in ids] for name, notes in given.items()}


def _open_to_configs(
    visits: Sequence[Visit], slices: Collection[Slice], plan: Plan | None
) -> list[Visit]:
    """The queue's audit visits stay sealed, whatever id or slice another table gives them."""
    if Slice.AUDIT in slices:
        raise InputError("configs never run on audit visits here; those are for `audit` alone")
    audit = plan.visits_in(Slice.AUDIT) if plan else []
    sealed = {key(visit) for visit in audit for key in (talk_key, patient_of)}
    return [
        visit
        for visit in visits
        if visit.slice in (slices or [Slice.VALIDATION])
        and sealed.isdisjoint((talk_key(visit), patient_of(visit)))
    ]


def _chosen(
    known: Sequence[Visit],
    usable: Sequence[Visit],
    slices: Collection[Slice],
    given: Mapping[str, Mapping[str, str]],
) -> tuple[list[Visit], dict[str, list[str]]]:
    """A visit that only some systems have a note for stays in: a missing note must not help."""
    allowed = {visit.id for visit in usable if not slices or visit.slice in slices}
    chosen, left_out = [], dict[str, list[str]]()
    for visit in known:
        if given and not any(visit.id in notes for notes in given.values()):
            left_out.setdefault("that no folder or table has a note for", []).append(visit.id)
        elif visit.id not in allowed:
            left_out.setdefault("of another slice", []).append(visit.id)
        elif not (visit.transcript and any(map(str.isalnum, visit.transcript.text))):
            left_out.setdefault("with no transcript to check against", []).append(visit.id)
        else:
            chosen.append(visit)
    return chosen, left_out


def _sentence(found: Json) -> str:
    rows, leader = found["systems"], found["leader"]
    if not any(row["scored"] for row in rows):
        return "No note could be scored, so no system is ranked."
    if not (first := [row["name"] for row in rows if row["rank"] == 1]):
        return "No system can lead."
    if not leader:
        return f"No system leads: {' and '.join(first)} are level."
    sentence = f"By {found['verifier']}, {leader} ranks first."
    if safer := found["shown_safer_than"]:
        sentence += f" It has fewer notes with a major claim than {', '.join(safer)}."
    if unsure := [row["name"] for row in rows[1:] if row["name"] not in safer]:
        sentence += f" These visits do not show that it is safer than {', '.join(unsure)}."
    return sentence
