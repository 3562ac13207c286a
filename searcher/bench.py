"""What `compare` and `judges` work with: the queue's judges and its store, where there is one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

from engines.calls import Cache, MemoryCache
from engines.models import Models
from evaluators.comparing.batches import Batches
from evaluators.judges.independence import Identity
from evaluators.judges.panel import Panel
from evaluators.lexicon import Lexicon, load_lexicon
from knobs.locating import located_in
from knobs.space import Space
from searcher.judges import open_judges
from searcher.plan import Plan
from searcher.store.calls import StoredCalls
from searcher.store.database import Database
from searcher.watching import Progress, Watcher


@dataclass(frozen=True)
class Bench:
    lexicon: Lexicon
    watcher: Watcher
    cache: Cache
    seed: int = 0
    database: Database | None = None
    panel: Panel | None = None
    judges: tuple[tuple[str, Identity], ...] = ()

    def batches(self, slots: int | None = None) -> Batches:
        """By default, as wide as keeps the judges busy."""
        return Batches(
            slots or (self.panel.slots if self.panel else 1),
            lambda done, total, doing: self.watcher.progress(Progress(done, total, None, doing)),
        )


@asynccontextmanager
async def open_bench(plan: Plan | None, watcher: Watcher) -> AsyncIterator[Bench]:
    if plan is None:
        yield Bench(load_lexicon(), watcher, MemoryCache())
        return
    queue = plan.queue
    with closing(Database(plan.address.database)) as database:
        with database.writing():  # Only a write creates the file, and creates it private.
            cache = StoredCalls(database)
        async with Models(queue.models, cache, watcher.notify) as models:
            # With no space, the queue's scribes are not reached: their servers may be down.
            with located_in(plan.file):
                panel = await open_judges(queue, Space([]), models)
            judges = tuple(
                (judge.alias, Identity.opened(queue.models[judge.alias], judge.model))
                for judge in (panel.judges if panel else ())
            )
            lexicon = load_lexicon(queue.scoring.terms)
            yield Bench(lexicon, watcher, cache, queue.seed, database, panel, judges)
