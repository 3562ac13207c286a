"""What an audit's results say of a config against the baseline."""

from collections.abc import Sequence
from typing import Any

from knobs.space import Config
from searcher.evidence import Evidence
from searcher.figures import counted, figure, with_interval
from searcher.goal import Goal
from searcher.guarding import Check, check_guardrails
from searcher.states import Verdict

ALPHA = 0.05


def level_of(look: int) -> float:
    """The nth config audited on the same visits gets 5% / n², so all together get under 8.3%."""
    return 1 - ALPHA / look**2


def _shows_harm(check: Check, level: float) -> bool:
    return check.harm is not None and check.harm.interval(level)[0] > (check.rail.margin or 0)


def audit_verdict(
    evidence: Evidence,
    goal: Goal,
    candidate: Config,
    baseline: Config,
    visits: Sequence[int],
    look: int = 1,
) -> dict[str, Any]:
    level, comparison = level_of(look), evidence.compare(candidate, baseline, visits)
    gain = comparison.gain
    checks = check_guardrails(
        evidence, goal.guardrails, [(candidate, baseline)], visits, "baseline"
    )
    low, high = gain.interval(level) if gain else (0.0, 0.0)
    if high < 0 or any(_shows_harm(check, level) for check in checks):
        verdict = Verdict.WORSE
    elif low > 0 and all(check.harm for check in checks):
        verdict = Verdict.IMPROVED
    else:
        verdict = Verdict.NOT_SHOWN
    found = {
        "verdict": verdict,
        "gain": gain.document(level) if gain else None,
        "look": look,
        "level": level,
        "lost_visits": len(comparison.lost),
        "guardrails": [
            check.document(level) | {"shows_harm": _shows_harm(check, level)} for check in checks
        ],
    }
    return found | {"sentence": _sentence(found)}


def _sentence(audit: dict[str, Any]) -> str:
    if (gain := audit["gain"]) is None:
        return "No audit visit could be scored under both configs."
    measured = (
        f"{with_interval(gain)} against the baseline on {counted(gain['visits'], 'audit visit')},"
        f" with a {100 * audit['level']:.4g}% interval"
    )
    checks = audit["guardrails"]
    if harms := [
        f"{c['metric']} by {with_interval(c['evidence'])}" for c in checks if c["shows_harm"]
    ]:
        return f"The config is worse: it harms {' and '.join(harms)}; its objective is {measured}."
    opening = {
        Verdict.IMPROVED: "The config is better",
        Verdict.WORSE: "The config is worse",
        Verdict.NOT_SHOWN: "A gain is not shown",
    }[audit["verdict"]]
    doubts = [
        f"{'any size' if bound is None else 'up to ' + figure(bound, '')} in {check['metric']}"
        for check in checks
        if (bound := check["harm_bound"]) is None or bound > 0
    ]
    caveat = f"; the data cannot rule out harm of {', '.join(doubts)}" * bool(doubts)
    return f"{opening}: {measured}{caveat}."
