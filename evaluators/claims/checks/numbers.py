"""Numbers that were not spoken, or were spoken of something else."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evaluators.claims.amounts import AGE, DAY, RANKS, SCALE, Amount
from evaluators.claims.content import stem
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.types import Severity, Support
from evaluators.quantities import DOSE_UNITS

_AROUND = {0: 1.0, -1: 0.7, 1: 0.5, -2: 0.5, -3: 0.3, 2: 0.3}
"""How far a sentence's words show the subject of a number, by its distance from the number."""
_CLEARLY = 2.0
"""How many times better another number must fit the claim before the claim's own is doubted."""
_CLOSE = 0.25
_SLIGHT = 2.0
"""The fit of one common word."""
_CONVENTIONS = {
    ("5", SCALE): {"strength", "power"},
    ("6", SCALE): {"murmur"},
    ("4", ""): {"quadrants"},
    ("3", ""): {"oriented"},
}


class _Said(NamedTuple):
    fit: float
    """How much the talk around it has in common with the claim."""
    sentence: int
    amount: Amount


def check_numbers(statement: Statement, speech: Speech) -> Iterator[Fault]:
    if not statement.amounts:
        return
    stated = {key for amount in statement.amounts for key in amount.keys}
    rivals: dict[str, _Said] = {}
    hinted: dict[str, _Said] = {}
    fits: dict[str, dict[str, float]] = defaultdict(dict)
    nearby = _nearby(statement, speech)
    for said in nearby:
        for value, unit in said.amount.keys:
            fits[value][unit] = said.fit
        if said.amount.unit and stated.isdisjoint(said.amount.keys):
            (hinted if said.amount.implied else rivals)[said.amount.unit] = said
    # A number with no unit may be of anything, so it counts only close to the claim's subject.
    close = _CLOSE * max(statement.scores.values(), default=0)
    for amount in statement.amounts:
        loose = [fit for unit, fit in fits[amount.value].items() if _may_be(amount.unit, unit)]
        fit = max(
            [fits[value].get(unit, 0) for value, unit in amount.keys if unit]
            + [fit for fit in loose if fit > close],
            default=0,
        )
        rival = rivals.get(amount.unit) or (None if fit else hinted.get(amount.unit))
        # The 2 of "type 2 diabetes" is checked with its term.
        named = any(start <= amount.place < end for _, start, end in statement.mentions)
        if (named and not rival) or _conventional(amount, statement):
            continue
        if not (_anywhere(amount, statement, speech) or (fit and amount.unit not in DOSE_UNITS)):
            yield _unspoken(amount, rival, speech)
        elif rival and rival.fit > _CLEARLY * max(fit, _SLIGHT):
            reason = f"{amount} where {rival.amount} was said"
            yield Fault(
                Support.QUESTIONABLE,
                Severity.MODERATE,
                reason,
                numeric=True,
                sentence=rival.sentence,
            )


def _may_be(written: str, spoken: str) -> bool:
    """Whether a number said with one unit, or with none, may be written with the other."""
    if written in RANKS:
        return False
    if spoken == SCALE:
        return written in ("", SCALE)
    return spoken in ("", DAY) or written in ("", SCALE)


def _conventional(amount: Amount, statement: Statement) -> bool:
    """The 10 of `7/10` and the 4 of `all 4 quadrants` go without saying."""
    if amount.unit == SCALE and amount.value == "10":
        return True
    return not _CONVENTIONS.get((amount.value, amount.unit), set()).isdisjoint(statement.words)


def _nearby(statement: Statement, speech: Speech) -> list[_Said]:
    """The numbers spoken near the claim's words, from the worst fit to the best."""
    units = {stem(word) for one in statement.amounts for word in (one.unit, f"{one.unit}s")}
    scores = speech.scores(key for key in statement.keys - units if not key[0].isdigit())
    fits: dict[int, float] = {}
    for index, score in scores.items():
        for offset, weight in _AROUND.items():
            if 0 <= (other := index - offset) < len(speech.amounts) and speech.amounts[other]:
                fits[other] = max(fits.get(other, 0), weight * score)
    ranked = sorted(fits, key=fits.__getitem__)
    return [_Said(fits[index], index, said) for index in ranked for said in speech.amounts[index]]


def _anywhere(amount: Amount, statement: Statement, speech: Speech) -> bool:
    """Whether it is accounted for without a look at what it was said of."""
    if amount.quantity:
        return speech.spoken.has_quantity(amount.quantity)
    # A number this large is seldom spoken twice by chance.
    telling = len(amount.value) > 1 + (amount.unit not in ("", AGE)) and amount.value != "10"
    if (telling or not statement.scores) and (amount.value, "") in speech.amount_keys:
        return True
    if _is_year(amount) and (amount.value[2:], "") in speech.amount_keys:
        return True
    return bool(amount.unit) and not speech.amount_keys.isdisjoint(amount.keys)


def _is_year(amount: Amount) -> bool:
    return not amount.unit and amount.value.isdigit() and 1900 < int(amount.value) < 2100


def _unspoken(amount: Amount, rival: _Said | None, speech: Speech) -> Fault:
    vital = amount.quantity is not None
    minor = Severity.MINIMAL if _is_year(amount) else Severity.MODERATE
    severity = Severity.MAJOR if vital else minor
    if rival is None:
        return Fault(Support.UNMENTIONED, severity, f"{amount} was not said", vital, numeric=True)
    reason = f"{amount} where {rival.amount} was said"
    nowhere = all((amount.value, unit) not in speech.amount_keys for unit in ("", amount.unit))
    certain = vital or (nowhere and not rival.amount.implied and rival.fit > _CLEARLY * 3)
    return Fault(
        Support.CONTRADICTED, severity, reason, certain, numeric=True, sentence=rival.sentence
    )
