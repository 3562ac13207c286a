"""Whether a judge favours a note for where it stands: each pair is shown in both orders."""

from collections.abc import Sequence
from typing import Any

from evaluators.calibration.shares import share
from evaluators.comparing.intervals import BAD_SHARE, Patients, Scale, document
from evaluators.comparing.results import Result, result_of, reverse
from evaluators.judges.review import TOP
from visits.errors import Unscored

BothOrders = tuple[float | Unscored, float | Unscored]
"""The lead in composite of the note shown first, in one order and then in the other."""


def position_report(margins: Sequence[BothOrders], patients: Sequence[str]) -> dict[str, Any]:
    changed: list[bool | None] = []
    results, leads, whose = [], [], []
    for (one, other), patient in zip(margins, patients, strict=True):
        if isinstance(one, Unscored) or isinstance(other, Unscored):
            changed.append(None)
            continue
        results += [result_of(one), result_of(other)]
        changed.append(result_of(one) is not reverse(result_of(other)))
        leads.append((one + other) / 2)  # The notes' own merits cancel.
        whose.append(patient)
    return {
        "result_changed": share(changed, patients, BAD_SHARE),
        "first_won": results.count(Result.WIN),
        "tied": results.count(Result.TIE),
        "second_won": results.count(Result.LOSS),
        "lead_of_first": document(Patients(whose).mean(leads, Scale(-TOP, TOP))),
    }
