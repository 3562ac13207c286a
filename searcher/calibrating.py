"""`judges`: gather the notes to calibrate on, and keep the report for the pages."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluators.calibration.examining import Examiner
from evaluators.calibration.labelled import read_labelled
from evaluators.calibration.report import calibration_report
from evaluators.claims.splitting import split_claims
from evaluators.metric import Sample
from searcher.bench import open_bench
from searcher.figures import counted
from searcher.plan import load_plan
from searcher.store.reports import Report, keep_report
from searcher.watching import Watcher
from visits.errors import InputError
from visits.listing import listed
from visits.notes import read_notes
from visits.slicing import limited
from visits.types import Slice, Visit

JUDGED_VISITS = 40
"""The default limit where there are judges, as a visit costs each of them about ten calls."""


def calibrate(
    queue: Path | None,
    table: Path | None,
    notes: Sequence[Path],
    limit: int | None,
    watcher: Watcher,
) -> dict[str, Any]:
    """With no queue, `table` is all that there is to go on."""
    plan = load_plan(queue, watcher.notify) if queue else None
    known = plan.visits if plan else []
    visits = [visit for visit in known if visit.transcript and visit.transcript.text.strip()]
    seed, judged = (plan.queue.seed, bool(plan.queue.judges)) if plan else (0, False)
    most = limit or (JUDGED_VISITS if judged else None)

    def some(cohort: Sequence[Visit]) -> Sequence[Visit]:
        return limited(cohort, most, seed) if most else cohort

    referenced = [v for v in visits if v.slice is Slice.VALIDATION and split_claims(v.note or "")]
    clean, others = [Sample(visit, visit.note) for visit in some(referenced)], []
    for path in notes:
        written = read_notes(path)
        matched = [visit for visit in visits if split_claims(written.get(visit.id, ""))]
        if not matched:
            raise InputError("none of its notes has the id of a visit with a transcript", path)
        if stray := sorted(written.keys() - {visit.id for visit in matched}):
            what = f"{counted(len(stray), 'note')} that are empty or have no transcript"
            watcher.notify(f"{path}: left out {what}: {listed(stray)}")
        others += [Sample(visit, written[visit.id]) for visit in some(matched)]
    labelled = read_labelled(table, known) if table else None
    if labelled and limit:
        labelled = labelled.limited(limit, seed)
    if not (clean or labelled or (others and judged)):
        cause = "no validation visit has both a transcript and a reference note to put errors in"
        raise InputError(f"{cause}; add a `note` column, or give --labelled", queue)

    async def work() -> dict[str, Any]:
        async with open_bench(plan, watcher) as bench:
            examiner = Examiner(bench.panel, bench.lexicon)
            report = await calibration_report(
                examiner, clean, others, labelled, seed, bench.batches()
            )
            if plan and bench.database:
                keep_report(bench.database, plan.queue.name, Report.JUDGES, report)
            return report

    return asyncio.run(work())
