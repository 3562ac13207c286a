"""A count of yeses, as a share with its interval."""

import math
from collections.abc import Sequence
from typing import Any

from evaluators.comparing.intervals import Patients, Scale, document


def share(answers: Sequence[bool | None], patients: Sequence[str], scale: Scale) -> dict[str, Any]:
    """None stands for unscored."""
    scores = [math.nan if answer is None else 100 * answer for answer in answers]
    return {
        "count": answers.count(True),
        "of": len(answers),
        "unscored": answers.count(None),
        "percent": document(Patients(patients).mean(scores, scale)),
    }
