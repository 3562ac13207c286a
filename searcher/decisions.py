"""How a trial ends, under any policy: the test slice, the guardrails, and the record of why."""

from functools import partial

from knobs.space import Config
from searcher.evidence import Comparison
from searcher.figures import counted, figure, with_interval
from searcher.guarding import Check, check_guardrails
from searcher.night import Ask, Night
from searcher.states import Outcome, Reason
from searcher.trial import Trial
from visits.types import Slice


def on_validation(night: Night, trial: Trial) -> Comparison:
    return night.evidence.compare(trial.config, trial.incumbent, night.cohort.validation)


def _on_test(night: Night, trial: Trial) -> Comparison:
    return night.evidence.compare(trial.config, trial.incumbent, night.cohort.test)


def _visits_reached(night: Night, trial: Trial) -> list[int]:
    test = night.cohort.test if trial.reached is Slice.TEST else ()
    ran = night.evidence.of(trial.config)
    return [visit for visit in (*night.cohort.validation, *test) if visit in ran]


def _overall(night: Night, trial: Trial) -> Comparison:
    return night.evidence.compare(trial.config, trial.incumbent, _visits_reached(night, trial))


def guardrail_checks(night: Night, trial: Trial) -> list[Check]:
    """Against the incumbent; against the baseline, so that small losses cannot add up; and over
    all trials of this value, so that a new incumbent gives it no fresh roll of the dice."""
    rails, visits = night.goal.guardrails, _visits_reached(night, trial)
    if not rails:
        return []
    match = trial.config, trial.incumbent
    check = partial(check_guardrails, night.evidence, rails)
    scouted = trial.evidence.get("pooled", {}).get("harms", {})
    checks = check([match], visits, "incumbent", scouted.get("incumbent"))
    if trial.incumbent != night.space.baseline:
        first = trial.config, night.space.baseline
        checks += check([first], visits, "baseline", scouted.get("baseline"), backstop=True)
    matches = dict.fromkeys((t.config, t.incumbent) for t in night.trials if t.move == trial.move)
    if len(matches) > 1:
        test = night.cohort.test if trial.reached is Slice.TEST else ()
        everywhere = [*night.cohort.validation, *test]
        checks += check(
            matches, everywhere, "all its trials", scouted.get("incumbent"), backstop=True
        )
    return checks


def confirm(night: Night, trial: Trial) -> list[Ask]:
    """Carry on a trial whose candidate gained on validation. This is the only way to acceptance.

    Returns the evaluations that it still wants, and decides it once they are all in.
    """
    trial.reached = Slice.TEST
    arms = [trial.incumbent, trial.config]
    if not night.knows(arms, night.cohort.test):
        return night.wanted(arms, night.cohort.test)
    test = _on_test(night, trial)
    if test.gain is None or _overall(night, trial).unreliable:
        fail(night, trial)
    elif test.gain.mean < 0:
        end(night, trial, Reason.TEST_REGRESSED)
    elif not all(c.passed for c in guardrail_checks(night, trial) if c.against != "baseline"):
        end(night, trial, Reason.GUARDRAIL)
    else:
        baseline, visits = [night.space.baseline], _visits_reached(night, trial)
        checks = guardrail_checks(night, trial)
        guarded = any(check.against == "incumbent" for check in checks)
        if guarded and not night.knows(baseline, visits):
            return night.wanted(baseline, visits)
        if all(check.passed for check in checks):
            _accept(night, trial)
        else:
            end(night, trial, Reason.GUARDRAIL)
    return []


def cost_of_test(night: Night, candidate: Config | None) -> int:
    """The most that `confirm` can ask for. None stands for a config yet to be chosen."""
    test = night.cohort.test
    cost = len(night.wanted([night.incumbent], test))
    cost += len(test) if candidate is None else len(night.wanted([candidate], test))
    if night.incumbent != night.space.baseline and night.guarded:
        cost += len(night.wanted([night.space.baseline], [*night.cohort.validation, *test]))
    return cost


def end(night: Night, trial: Trial, reason: Reason) -> None:
    """Reject a trial or leave it inconclusive."""
    _record(night, trial)
    trial.sentence = _why_not(trial, reason)
    trial.reopened = reason is Reason.BUDGET
    night.close(trial, reason.outcome, reason)


def fail(night: Night, trial: Trial) -> None:
    """End a trial that could not be scored, or far less often than its incumbent."""
    overall = _overall(night, trial)
    cause = overall.failure or "the incumbent could not be scored"
    _record(night, trial)
    trial.sentence = f"No visit could be scored under both it and the incumbent: {cause}."
    if overall.lost:
        lost = counted(len(overall.lost), "visit")
        trial.sentence = f"It failed on {lost} that the incumbent handled: {cause}."
    night.close(trial, Outcome.FAILED, cause)


def end_for_budget(night: Night) -> None:
    night.abandon_pending()
    for trial in list(night.running):
        end(night, trial, Reason.BUDGET)


def _accept(night: Night, trial: Trial) -> None:
    _record(night, trial)
    trial.sentence = (
        f"It gained {_over(trial, Slice.VALIDATION)}, and held up with {_over(trial, Slice.TEST)}."
    )
    if (pooled := trial.evidence.get("pooled")) and pooled["scouted"]:
        trial.sentence = (
            f"All {counted(pooled['evaluations'], 'validation result')} together put its gain at "
            f"{with_interval(pooled)}; in pairs, it{trial.sentence.removeprefix('It')}"
        )
    doubts = dict.fromkeys(
        check["metric"]
        for check in trial.evidence["guardrails"]
        if not check["margin"] and check["pooled_chance_of_harm"] is not None
        if check["chance_of_harm"] >= check["vetoes_from"]
    )
    if doubts:
        trial.sentence = (
            f"{trial.sentence.removesuffix('.')}; the pairs alone made harm to "
            f"{' and '.join(doubts)} look likely, but the scouts' results lifted that doubt."
        )
    night.close(trial, Outcome.ACCEPTED, None)
    for other in list(night.running):
        end(night, other, Reason.SUPERSEDED)


def _record(night: Night, trial: Trial) -> None:
    validation = on_validation(night, trial)
    test = _on_test(night, trial) if trial.reached is Slice.TEST else None
    trial.evidence |= {
        "validation": validation.gain.document() if validation.gain else None,
        "test": test.gain.document() if test and test.gain else None,
        "guardrails": [check.document() for check in guardrail_checks(night, trial)],
        "lost_visits": len(validation.lost) + len(test.lost if test else ()),
        "identical": validation.identical,
    }


def _over(trial: Trial, slice: Slice) -> str:
    if (evidence := trial.evidence[slice]) is None:
        return f"no {slice} visits"
    return f"{with_interval(evidence)} on {counted(evidence['visits'], f'{slice} visit')}"


def _why_not(trial: Trial, reason: Reason) -> str:
    validation = _over(trial, Slice.VALIDATION)
    match reason:
        case Reason.NO_GAIN if trial.evidence["identical"]:
            return "It changes nothing: the model's input is the same as under the incumbent."
        case Reason.NO_GAIN if (trial.evidence["validation"] or {}).get("difference", 0) > 0:
            return f"A gain worth having is unlikely on all the evidence; in pairs, {validation}."
        case Reason.NO_GAIN:
            return f"It showed no gain: {validation}."
        case Reason.TEST_REGRESSED:
            return f"It gained {validation}, but regressed by {_over(trial, Slice.TEST)}."
        case Reason.GUARDRAIL:
            return f"{_veto(trial)}, which its gain of {validation} cannot buy off."
        case Reason.TOO_FEW_VISITS:
            return f"There are too few visits to tell {validation} from noise."
        case Reason.BUDGET:
            return f"The budget ran out, with {validation}."
        case Reason.SUPERSEDED:
            return f"Another trial changed the incumbent first, with this one at {validation}."


def _veto(trial: Trial) -> str:
    vetoes = [check for check in trial.evidence["guardrails"] if not check["passed"]]
    check = min(vetoes, key=lambda check: check["evidence"] is None or check["missing"] > 0)
    metric, against = check["metric"], check["against"]
    if check["evidence"] is None:
        return f"The guardrail {metric} could not be scored"
    if check["missing"]:
        return f"The guardrail {metric} has {counted(check['missing'], 'missing score')}"
    where = f"over {against}" if against == "all its trials" else f"against the {against}"
    visits = counted(check["evidence"]["visits"], "visit")
    change = f"{with_interval(check['evidence'])} on {visits} {where}"
    if check["margin"]:
        return f"{metric} is not shown to stay within {figure(check['margin'], '')}: {change}"
    return f"It likely harms {metric}: {change}"
