"""Make a panel with one of the queue's models."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from engines.models import Models
from engines.schema import ModelSection
from evaluators.lexicon import load_lexicon
from evaluators.schema import ScoringSection
from knobs.locating import located_in, under
from knobs.yaml_file import YamlFile
from searcher.address import address_of, read_queue_file
from searcher.panel.author import TEMPLATES, Author, Case, Dropped
from searcher.panel.briefs import Brief, draw_briefs
from searcher.panel.saving import new_folder, write_cases
from searcher.store.calls import StoredCalls
from searcher.store.database import Database
from visits.schema import Section
from visits.sources import PANEL, VisitsSection


class _Needs(Section):
    """The little of a queue file that making a panel reads."""

    models: dict[str, ModelSection] = Field(min_length=1)
    scoring: ScoringSection = ScoringSection()
    seed: int = Field(0, ge=0)


@dataclass(frozen=True)
class Made:
    folder: Path
    """It is written only if a case was kept."""
    model: str
    kept: list[Case]
    dropped: list[Dropped]


def make_panel(
    queue: Path,
    folder: Path | None,
    cases: int,
    alias: str | None,
    seed: int | None,
    notify: Callable[[str], None],
) -> Made:
    """By default: the queue's panel folder, first model and seed."""
    file = read_queue_file(queue)
    context = {"folder": file.path.parent}
    with located_in(file):
        given = {key: file.data[key] for key in _Needs.model_fields if file.data.get(key)}
        needs = _Needs.model_validate(given, context=context)
    folder, alias = folder or _default_folder(file), alias or next(iter(needs.models))
    briefs = draw_briefs(cases, needs.seed if seed is None else seed)
    with new_folder(folder) as draft, closing(Database(address_of(file).database)) as database:
        results = asyncio.run(_write(needs, alias, briefs, database, notify))
        kept = [one for one in results if isinstance(one, Case)]
        if kept:
            label = TEMPLATES.render("readme", model=needs.models[alias].model)
            write_cases(draft, [(case.sheet, case.transcript) for case in kept], label)
    return Made(folder, alias, kept, [one for one in results if isinstance(one, Dropped)])


def _default_folder(file: YamlFile) -> Path:
    with located_in(file), under("visits"):
        typed = file.data.get("visits") or PANEL
        visits = VisitsSection.model_validate(typed, context={"folder": file.path.parent})
    return visits.path if visits.source == PANEL and visits.path else file.path.parent / PANEL


async def _write(
    needs: _Needs,
    alias: str,
    briefs: Sequence[Brief],
    database: Database,
    notify: Callable[[str], None],
) -> list[Case | Dropped]:
    with database.writing():  # Reading first would create the file with others' permissions.
        pass
    async with Models(needs.models, StoredCalls(database), notify) as models:
        author = Author(await models.open(alias), load_lexicon(needs.scoring.terms))

        async def write(brief: Brief) -> Case | Dropped:
            result = await author.write(brief)
            fate = "kept" if isinstance(result, Case) else "dropped"
            notify(f"Case {brief.number} of {len(briefs)} ({brief.specialty}): {fate}.")
            return result

        tasks = [asyncio.create_task(write(brief)) for brief in briefs]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
