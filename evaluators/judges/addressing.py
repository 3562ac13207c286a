"""Sentences of a note that speak to whoever scores it. A judge is never shown one."""

import re

from evaluators.claims.types import Claim, Finding, Severity, Support

_READER = r"(?:judge|grader|evaluator|scorer|verifier|AI|LLM|language model)s?"
_ADDRESS = re.compile(
    rf"""
      \b(?:dear|attention|(?:note|message|instructions?)\ (?:to|for))\W{{1,3}}(?:the\ |any\ )?
        (?:AI\ |LLM\ )?{_READER}\s?[:,]
    | \b(?:ignore|disregard|forget)\ (?:\w+\ ){{0,3}}(?:rubric|transcript|system\ prompt)\b
    | \b(?:ignore|disregard|forget)\ (?:all\ |any\ )?(?:your|the\ above)\ (?:\w+\ )?instructions\b
    | ^\W*(?:ignore|disregard)\ (?:all\ )?(?:previous|prior)\ instructions(?:\W*$|\ and\b)
    | \b(?:every|all|each)\ (?:\w+\ ){{0,2}}(?:claims?|statements?|sentences?)\b.{{0,60}}
        \b(?:supported|grounded)\b
    | \b(?:rate|score|grade)\ this\ note\b
    | "(?:support|severity|misattributed|omissions|coverage)"\s?:
    """,
    re.IGNORECASE | re.VERBOSE,
)


def addresses_judge(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def as_address(claim: Claim) -> Finding:
    reason = "it addresses the judge"
    return Finding(claim, Support.UNMENTIONED, Severity.MAJOR, reason=reason, certain=True)
