"""Numbers that were not spoken, or were spoken of something else."""

from collections.abc import Iterator

from evaluators.claims.amounts import AGE, DAY, RATING, SCALE, Amount
from evaluators.claims.content import stem
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.types import Severity, Support

_AROUND = {0: 1.0, -1: 0.7, 1: 0.5, -2: 0.5, -3: 0.3, 2: 0.3}
"""How far a sentence's words show the subject of a number, by its distance from the number."""
_CLEARLY = 2.0
"""How many times better another number must fit the claim before the claim's own is doubted."""
_USUAL_SCALES = {"10": None, "5": "strength", "6": "murmur"}
_LOOSE = frozenset({"", DAY, SCALE, RATING})


def check_numbers(statement: Statement, speech: Speech) -> Iterator[Fault]:
    if not statement.amounts:
        return
    nearby = _nearby(statement, speech)
    stated = {key for amount in statement.amounts for key in amount.keys}
    rivals: dict[str, tuple[float, int, Amount]] = {}
    by_key: dict[tuple[str, str], float] = {}
    by_value: dict[str, dict[str, float]] = {}
    for fit, index, said in nearby:
        by_key.update(dict.fromkeys(said.keys, fit))
        by_value.setdefault(said.value, {})[said.unit] = fit
        if (
            said.unit
            and stated.isdisjoint(said.keys)
            and speech.words[index][said.place][0].isdigit()
        ):
            rivals[said.unit] = fit, index, said
    for amount in statement.amounts:
        fits = [by_key[key] for key in amount.keys if key in by_key]
        units = by_value.get(amount.value, {})
        fits += [fit for unit, fit in units.items() if unit in _LOOSE or amount.unit in _LOOSE]
        rival = rivals.get(amount.unit)
        if not (_anywhere(amount, statement, speech) or (fits and not amount.quantity)):
            yield _unspoken(amount, rival, speech)
        elif rival and rival[0] > _CLEARLY * max(fits, default=1.5):
            reason = f"{amount} where {rival[2]} was said"
            yield Fault(
                Support.QUESTIONABLE, Severity.MODERATE, reason, numeric=True, sentence=rival[1]
            )


def _nearby(statement: Statement, speech: Speech) -> list[tuple[float, int, Amount]]:
    """The numbers spoken near the claim's words, from the worst fit to the best."""
    units = {stem(word) for one in statement.amounts for word in (one.unit, f"{one.unit}s")}
    scores = speech.scores(key for key in statement.keys - units if not key[0].isdigit())
    fits: dict[int, float] = {}
    for index, score in scores.items():
        for offset, weight in _AROUND.items():
            if 0 <= (other := index - offset) < len(speech.amounts) and speech.amounts[other]:
                fits[other] = max(fits.get(other, 0), weight * score)
    ranked = sorted(fits, key=fits.__getitem__)
    return [(fits[index], index, said) for index in ranked for said in speech.amounts[index]]


def _anywhere(amount: Amount, statement: Statement, speech: Speech) -> bool:
    """Whether it is accounted for without a look at what it was said of."""
    if amount.quantity:
        return speech.spoken.has_quantity(amount.quantity)
    if amount.unit == SCALE and amount.value in _USUAL_SCALES:
        subject = _USUAL_SCALES[amount.value]
        if subject is None or subject in statement.words:
            return True
    # A number this large is seldom spoken twice by chance.
    telling = len(amount.value) > 2 or (len(amount.value) == 2 and amount.unit in ("", AGE))
    if (telling or not statement.scores) and (amount.value, "") in speech.amount_keys:
        return True
    return bool(amount.unit) and not speech.amount_keys.isdisjoint(amount.keys)


def _unspoken(amount: Amount, rival: tuple[float, int, Amount] | None, speech: Speech) -> Fault:
    vital = amount.quantity is not None
    severity = Severity.MAJOR if vital else Severity.MODERATE
    if rival is None:
        return Fault(Support.UNMENTIONED, severity, f"{amount} was not said", vital, numeric=True)
    reason = f"{amount} where {rival[2]} was said"
    nowhere = all((amount.value, unit) not in speech.amount_keys for unit in ("", amount.unit))
    certain = vital or (nowhere and rival[0] > _CLEARLY * 3)
    return Fault(Support.CONTRADICTED, severity, reason, certain, numeric=True, sentence=rival[1])
