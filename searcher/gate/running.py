"""Run, or resume, the gate that a queue file declares."""

import asyncio
import json
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from evaluators.comparing.batches import Batches
from evaluators.lexicon import load_lexicon
from evaluators.rubric.grader import Grader
from knobs.locating import located_in
from searcher.gate.climbing import Graded, grade_scribe
from searcher.gate.documents import REPORT, documents_of, leaderboard_of
from searcher.gate.folder import check_folder, clear_folder, fill_folder
from searcher.gate.plan import GatePlan, load_gate_plan
from searcher.gate.rounds import Rounds
from searcher.judges import open_judges
from searcher.locking import sole_run
from searcher.store.calls import StoredCalls
from searcher.store.database import Database
from searcher.store.reports import Report, keep_report
from searcher.watching import Progress, Watcher

DEFAULT_OUT = "gate"


def run_gate(path: Path, out: Path | None, watcher: Watcher) -> tuple[Path, dict[str, Any]]:
    """The output folder, and its validation report."""
    plan = load_gate_plan(path, watcher.notify)
    folder = out or plan.queue.gate.out or plan.file.path.parent / DEFAULT_OUT
    check_folder(folder)
    with sole_run(replace(plan.address, name=f"{plan.address.name} (gate)")) as database:
        clear_folder(folder)
        graded = asyncio.run(_grade(plan, database, watcher))
        keep_report(database, plan.address.name, Report.GATE, leaderboard_of(plan, graded))
        fill_folder(folder, files := documents_of(plan, graded))
    return folder, json.loads(files[REPORT])


async def _grade(plan: GatePlan, database: Database, watcher: Watcher) -> list[Graded]:
    unseen = 2 * len(plan.held_out) or len(plan.cases)
    most = len(plan.scribes) * (plan.queue.gate.rounds * len(plan.cases) + unseen)
    played = count(1)

    def done() -> None:
        watcher.progress(Progress(next(played), most, None, "writing and grading notes"))

    async with plan.blueprint.start(StoredCalls(database)) as started:
        with located_in(plan.file):
            panel = await open_judges(plan.queue, plan.blueprint.space, started.models)
        assert panel
        grader = Grader(panel, load_lexicon(plan.queue.scoring.terms))
        rounds = Rounds(plan, database, started, grader, done)
        batches = Batches(started.pipeline.slots + panel.slots, lambda *_: None)
        scribes = replace(batches, slots=len(plan.scribes))
        return await scribes.map(lambda s: grade_scribe(rounds, s, batches), plan.scribes, "")
