"""The diarization error rate: speaker time that was missed, added or given to another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from evaluators.rate import Rate
from visits.errors import Unscored
from visits.types import Transcript, Turn

COLLAR = 0.25
"""Seconds left out on each side of a reference boundary, as NIST does. pyannote calls this 0.5."""

Span = tuple[str, float, float]
Talking = dict[str, int]
"""Each speaker's turns in progress."""


def diarization_error(truth: Transcript, heard: Transcript) -> Rate | Unscored:
    said = _spans(truth.speakers or truth.timed)
    if not any(speaker for speaker, _, _ in said):
        return Unscored("the visit's transcript has no timed speakers", undefined=True)
    given = _spans(heard.speakers or heard.timed)
    if not given:
        # Were this merely undefined, dropping the times would improve an objective.
        return Unscored("the transcript has no timed turns")

    stretches = list(_stretches(said, given))
    together: defaultdict[tuple[str, str], float] = defaultdict(float)
    for seconds, true, found in stretches:
        for speaker, turns in true.items():
            for label, count in found.items():
                together[speaker, label] += seconds * turns * count
    labels = _best_mapping(together)

    errors = total = 0.0
    for seconds, true, found in stretches:
        right = sum(min(n, found.get(labels[s], 0)) for s, n in true.items() if s in labels)
        errors += seconds * (max(sum(true.values()), sum(found.values())) - right)
        total += seconds * sum(true.values())
    if total < 1e-6:
        return Unscored("the visit's turns are all shorter than the collar", undefined=True)
    return Rate(errors, total)


def _spans(turns: Sequence[Turn]) -> list[Span]:
    return [
        (turn.speaker or "", turn.start, turn.end)
        for turn in turns
        if turn.start is not None and turn.end is not None and turn.end > turn.start
    ]


def _stretches(said: list[Span], given: list[Span]) -> Iterator[tuple[float, Talking, Talking]]:
    """The seconds outside the collars in which nobody starts or stops, and who talks in them."""
    collars = [("", at - COLLAR, at + COLLAR) for _, *ends in said for at in ends]
    events = sorted(
        (at, side, speaker, step)
        for side, spans in enumerate((said, given, collars))
        for speaker, start, end in spans
        for at, step in ((start, 1), (end, -1))
    )
    talking = true, found, in_collar = Counter[str](), Counter[str](), Counter[str]()
    last = 0.0
    for at, side, speaker, step in events:
        if at > last and (true or found) and not in_collar:
            yield at - last, dict(true), dict(found)
        last = at
        talking[side][speaker] += step
        if not talking[side][speaker]:
            del talking[side][speaker]


def _best_mapping(together: dict[tuple[str, str], float]) -> dict[str, str]:
    """One label for each speaker, such that they share the most time."""
    favourites = dict(sorted(together, key=together.__getitem__))
    if len(set(favourites.values())) == len(favourites):
        return favourites  # the usual case, in which importing scipy would be most of the work

    from scipy.optimize import linear_sum_assignment

    speakers, labels = sorted(favourites), sorted({label for _, label in together})
    seconds = [[together.get((speaker, label), 0) for label in labels] for speaker in speakers]
    rows, columns = linear_sum_assignment(seconds, maximize=True)
    return {speakers[row]: labels[column] for row, column in zip(rows, columns, strict=True)}
