"""Evaluations that could not be scored: try them again, and tell when the set-up is at fault."""

from collections import Counter
from collections.abc import Callable

from knobs.space import Config
from searcher.evaluating import Evaluation
from searcher.figures import counted
from searcher.journal import Journal
from searcher.session import Session
from visits.errors import InputError, RunError, SetUpError

HOPELESS = 10
"""After this many failures and no success, the fault lies with the set-up and not with a move."""


def cause_of(error: Exception) -> str:
    """Only our own errors are written to hold no patient text."""
    if isinstance(error, InputError | RunError):
        return str(error)
    return f"an internal error ({type(error).__name__})"


async def retry_failures(
    session: Session, journal: Journal, notify: Callable[[str], None]
) -> dict[tuple[Config, int], Evaluation]:
    """A failure is never cached. Returns those now mended that a decision rests on, or may yet."""
    night = journal.night
    settled = {t.config for t in night.history() if t.position and not t.held_back}
    settled -= {night.space.baseline, night.incumbent}
    cells = [cell for cell in journal.failed if cell[0] not in settled]
    if not cells or (night.room <= 0 and journal.scored):
        return {}
    notify(f"Trying again {counted(len(cells), 'evaluation')} that could not be scored.")
    async with session.conveyor() as conveyor:
        conveyor.add(session.job(*cell) for cell in cells)
        retried = {cell: await conveyor.next() for cell in cells}
    return {cell: one for cell, one in retried.items() if not one.result.failure}


def check_set_up(journal: Journal, enough: int = HOPELESS) -> None:
    night = journal.night
    baseline = night.evidence.of(night.space.baseline).values()
    enough = min(enough, len(night.cohort.validation))
    if len(baseline) >= enough and all(result.failure for result in baseline):
        what, causes = "The baseline could not", [result.failure for result in baseline]
    elif not journal.scored and len(journal.failed) >= 3 * HOPELESS:
        what = "No config could"
        causes = [night.evidence.of(config)[visit].failure for config, visit in journal.failed]
    else:
        return
    cause = Counter(causes).most_common(1)[0][0]
    raise SetUpError(f"{what} be scored in {counted(len(causes), 'attempt')}: {cause}")
