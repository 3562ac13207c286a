"""An estimate and an outcome for every value, whether or not it had a trial."""

from threadpoolctl import threadpool_limits

from evaluators.paired import Difference
from knobs.space import Move
from searcher.estimate import Estimate
from searcher.evidence import LIKELY
from searcher.night import Night
from searcher.policies.race.effects import Effects, measure
from searcher.policies.race.ledger import Ledger
from searcher.policies.race.terms import Terms
from searcher.states import Outcome, Reason
from searcher.trial import Trial


class Estimator:
    """Serves any policy, and never touches what a policy decides by."""

    def __init__(self) -> None:
        self._night: Night | None = None
        # The policies' matrices are small: more threads spin, and take three times the CPU.
        threadpool_limits(1, "blas")

    def estimates(self, night: Night) -> list[Estimate]:
        effects = self._measured(night)
        latest = {trial.move: trial for trial in night.trials}
        found = []
        for index, knob in enumerate(night.space.knobs):
            for value in range(1, len(knob.values)):
                move, held = Move(index, value), night.incumbent[index]
                effect = effects and effects.between(index, value, 0)
                lead = effects.between(index, value, held) if effects and value != held else None
                outcome, reason = _outcome(night, move, latest.get(move), lead)
                shown = effect.document() if effect else {}
                figures = shown.get("difference"), shown.get("low"), shown.get("high")
                visits = int(effects.visits[effects.terms.column(index, value)]) if effects else 0
                found.append(Estimate(move, *figures, visits, outcome, reason))
        return found

    def _measured(self, night: Night) -> Effects | None:
        if night is not self._night:
            self._night, self._ledger = night, Ledger(night)
            self._length, self._sizes = 0, list[int]()
        length = len(night.evidence.validation_log)
        sizes = [len(knob.values) for knob in night.space.knobs]
        if (length, sizes) != (self._length, self._sizes):
            self._length, self._sizes = length, sizes
            self._effects = measure(self._ledger.sample(length), Terms.of(sizes))
        return self._effects


def _outcome(
    night: Night, move: Move, trial: Trial | None, lead: Difference | None
) -> tuple[Outcome, str | None]:
    """`lead` is over the value that the incumbent holds."""
    if night.incumbent[move.knob] == move.value:
        return Outcome.ACCEPTED, None
    if trial and trial.outcome is Outcome.ACCEPTED:
        return Outcome.INCONCLUSIVE, Reason.SUPERSEDED
    if trial and trial.reason != Reason.SUPERSEDED:
        return trial.outcome, trial.reason
    if night.pending:
        return (Outcome.RUNNING if lead else Outcome.QUEUED), None
    if lead and lead.chance_above() <= 1 - LIKELY:
        return Outcome.REJECTED, Reason.NO_GAIN
    if not night.space.allows(move.on(night.incumbent)):
        return Outcome.INCONCLUSIVE, Reason.SUPERSEDED
    settled = night.memory.get("settled")
    return Outcome.INCONCLUSIVE, Reason.TOO_FEW_VISITS if settled else Reason.BUDGET
