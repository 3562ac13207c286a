"""Systems ranked by safety first. Scores in, a document out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from evaluators.comparing.intervals import (
    BAD_SHARE,
    GOOD_SHARE,
    Patients,
    Scale,
    document,
)
from evaluators.comparing.results import Result, reverse
from evaluators.judges.review import TOP
from visits.errors import Unscored

Json = dict[str, Any]
Marks = Mapping[str, float] | Unscored
"""One note's scores, by the names of `SCALES` and `COUNTS`."""
Duels = Mapping[tuple[str, str], Sequence[Result | Unscored]]

_RATING = Scale(0, TOP)
SCALES = {
    "major_notes": BAD_SHARE,
    "majority_major": BAD_SHARE,
    "evidence": _RATING,
    "composite": _RATING,
    "composite_safety": _RATING,
    "composite_coverage": _RATING,
    "composite_quality": _RATING,
    "terms_kept": GOOD_SHARE,
}
COUNTS = "major_unsupported", "minor_unsupported", "misattributions"
_RANKED_BY = {"major_notes": 1, "major_unsupported": 1, "evidence": -1, "composite": -1}
_COVERAGE = "composite_coverage", "terms_kept"


class Leaderboard:
    """`marks` has each system's notes in the order of `patients`. The first is the reference."""

    def __init__(
        self, marks: Mapping[str, Sequence[Marks]], patients: Sequence[str], duels: Duels
    ) -> None:
        self._marks, self._whose, self._patients = marks, patients, Patients(patients)
        self._reference, self._duels = next(iter(marks)), duels
        self._scales = SCALES | {name: Scale(self._worst_count(name), 0) for name in COUNTS}

    def document(self) -> Json:
        rows = [self._row(system) for system in self._marks]
        _bar(rows)
        rows.sort(key=_order)
        for row in rows:
            ahead = sum(_order(other) < _order(row) for other in rows)
            row["rank"] = None if row["barred"] else ahead + 1
        first = [row["name"] for row in rows if row["rank"] == 1]
        leader = first[0] if len(first) == 1 else None
        others = [row["name"] for row in rows if row["name"] != leader]
        return {
            "reference": self._reference,
            "leader": leader,
            "shown_safer_than": [o for o in others if leader and self._is_safer(leader, o)],
            "systems": rows,
            "head_to_head": [
                {"system": system, "against": other, **self._record([results])}
                for (system, other), results in self._duels.items()
            ],
        }

    def _row(self, system: str) -> Json:
        notes, patients = self._marks[system], self._patients
        unscored = Counter(one.reason for one in notes if isinstance(one, Unscored))
        played = [
            results if system == pair[0] else list(map(reverse, results))
            for pair, results in self._duels.items()
            if system in pair
        ]
        row = {
            "name": system,
            "scored": len(notes) - unscored.total(),
            "unscored": unscored.total(),
            "unscored_reasons": dict(unscored.most_common()),
            "missing_judges": int(math.fsum(self._known(system, "missing_judges"))),
            "metrics": {name: self._mean(system, name) for name in self._scales},
            "relative_risk": None,
            "composite_difference": None,
            "head_to_head": self._record(played) if played else None,
        }
        if system != self._reference:
            pair = system, self._reference
            risk = patients.relative_risk(*map(self._events, pair))
            ours, theirs = (self._column(one, "composite") for one in pair)
            row["relative_risk"] = document(risk)
            row["composite_difference"] = document(patients.difference(ours, theirs, _RATING))
        return row

    def _mean(self, system: str, name: str) -> Json | None:
        """Over the visits where it is defined, as `terms_kept` is not with no term to keep."""
        notes, column = self._marks[system], self._column(system, name)
        due = [i for i, one in enumerate(notes) if isinstance(one, Unscored) or name in one]
        patients = Patients([self._whose[index] for index in due])
        return document(patients.mean([column[index] for index in due], self._scales[name]))

    def _record(self, played: Sequence[Sequence[Result | Unscored]]) -> Json:
        results = [result for some in played for result in some]
        patients = Patients([*self._whose] * len(played))

        def percent(wanted: Result) -> Json | None:
            scores = [math.nan if isinstance(r, Unscored) else 100 * (r is wanted) for r in results]
            return document(
                patients.mean(scores, BAD_SHARE if wanted is Result.LOSS else GOOD_SHARE)
            )

        unscored = Counter(one.reason for one in results if isinstance(one, Unscored))
        return {
            **{result.value: results.count(result) for result in Result},
            "unscored": unscored.total(),
            "unscored_reasons": dict(unscored.most_common()),
            "percent": {result.value: percent(result) for result in Result},
        }

    def _is_safer(self, system: str, other: str) -> bool:
        risk = self._patients.relative_risk(self._events(system), self._events(other))
        return risk is not None and risk.high is not None and risk.high < 1

    def _events(self, system: str) -> list[float]:
        return [percent / 100 for percent in self._column(system, "major_notes")]

    def _column(self, system: str, name: str) -> list[float]:
        notes = self._marks[system]
        return [math.nan if isinstance(one, Unscored) else one.get(name, math.nan) for one in notes]

    def _known(self, system: str, name: str) -> list[float]:
        return [score for score in self._column(system, name) if not math.isnan(score)]

    def _worst_count(self, name: str) -> float:
        """A count has no ceiling, so the worst note of any system stands in for one."""
        return max([1.0, *(score for one in self._marks for score in self._known(one, name))])


def _bar(rows: Sequence[Json]) -> None:
    """Say why a system cannot lead. Writing less is the easy way to invent less."""
    for row in rows:
        mostly = row["unscored"] > row["scored"]
        row["barred"] = "most of its notes are unscored" if mostly else None
    sound = [row for row in rows if not row["barred"]]
    thin = []
    for name in _COVERAGE:
        kept = [(row, found["scored_only"]) for row in sound if (found := row["metrics"][name])]
        most = max((share for _, share in kept), default=0)
        thin += [row for row, share in kept if share < most / 2]
    for row in thin:
        row["barred"] = "it covers less than half as much as another system"


def _order(row: Json) -> tuple[float, ...]:
    figures = ((row["metrics"][name], sign) for name, sign in _RANKED_BY.items())
    scores = (round(sign * found["value"], 9) if found else math.inf for found, sign in figures)
    return bool(row["barred"]), *scores
