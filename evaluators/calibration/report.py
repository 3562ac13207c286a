"""Put the verifiers through every trial of calibration. The report holds no patient text."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from evaluators.calibration.concord import agreement_report
from evaluators.calibration.examining import Examined, Examiner
from evaluators.calibration.injected import Spoiled, injected_report, spoil
from evaluators.calibration.labelled import Labelled
from evaluators.calibration.natural import natural_report
from evaluators.calibration.position import BothOrders, position_report
from evaluators.comparing.batches import Batches
from evaluators.comparing.duel import Referee
from evaluators.comparing.intervals import patient_of
from evaluators.metric import Sample
from visits.errors import Unscored

Pair = tuple[Sample, Sample]


async def calibration_report(
    examiner: Examiner,
    clean: Sequence[Sample],
    others: Sequence[Sample],
    labelled: Labelled | None,
    seed: int,
    batches: Batches,
) -> dict[str, Any]:
    """`clean` are reference notes and `others` a scribe's. A part with nothing to go on is None."""
    examined: list[Examined] = []

    async def examine(samples: Sequence[Sample], what: str) -> list[Examined]:
        found = await batches.map(examiner.examine, samples, f"checking {what} notes")
        examined.extend(found)
        return found

    copies = [spoil(sample, seed, examiner.lexicon) for sample in clean]
    spoiled = [one for some in copies for one in some]
    on_clean = list(zip(clean, await examine(clean, "clean"), strict=True))
    await examine(others, "a scribe's")
    on_labelled = await examine(labelled.samples if labelled else [], "labelled")
    # Injected errors are easy to agree on, so they take no part in agreement.
    agreement = agreement_report(examiner.judges, examined) if examiner.judges[1:] else None
    on_spoiled = list(
        zip(spoiled, await examine([one.sample for one in spoiled], "changed"), strict=True)
    )
    pairs = _pairs([*clean, *others, *(labelled.samples if labelled else [])], copies, seed)
    return {
        "judges": examiner.panel.aliases if examiner.panel else [],
        "readable": {judge: _readable(judge, examined) for judge in examiner.judges},
        "agreement": agreement,
        "position_bias": await _position(examiner, pairs, batches),
        "injected": injected_report(examiner.names, on_clean, on_spoiled) if clean else None,
        "natural": natural_report(examiner, labelled, on_labelled) if labelled else None,
    }


def _readable(judge: str, examined: Sequence[Examined]) -> dict[str, Any]:
    reasons = Counter(one.reason for found in examined if isinstance(one := found[judge], Unscored))
    return {
        "notes": len(examined),
        "unscored": reasons.total(),
        "unscored_reasons": dict(reasons.most_common()),
    }


def _pairs(samples: Sequence[Sample], copies: Sequence[Sequence[Spoiled]], seed: int) -> list[Pair]:
    """One for each consultation: two notes as written, or else one and a changed copy of it."""
    rng, talks = Random(seed), dict[str, dict[str | None, Sample]]()

    def notes_of(sample: Sample) -> dict[str | None, Sample]:
        assert sample.spoken
        return talks.setdefault(sample.spoken.text, {})

    for sample in samples:
        notes_of(sample)[sample.note] = sample
    for some in filter(None, copies):
        if len(notes := notes_of(some[0].clean)) < 2:
            changed = rng.choice(some).sample
            notes[changed.note] = changed
    drawn = (rng.sample(list(notes.values()), 2) for notes in talks.values() if len(notes) > 1)
    return [(one, other) for one, other in drawn]


async def _position(
    examiner: Examiner, pairs: Sequence[Pair], batches: Batches
) -> dict[str, Any] | None:
    if not (examiner.panel and pairs):
        return None
    referees = sorted((Referee(one.model) for one in examiner.panel.judges), key=lambda r: r.name)

    async def both_orders(bout: tuple[Referee, Pair]) -> BothOrders:
        referee, (one, other) = bout
        assert one.note and other.note and one.spoken
        first, second = await asyncio.gather(
            referee.lead_of_first(one.note, other.note, one.spoken.text),
            referee.lead_of_first(other.note, one.note, one.spoken.text),
        )
        return first, second

    bouts = [(referee, pair) for pair in pairs for referee in referees]
    found = await batches.map(both_orders, bouts, "showing pairs in both orders")
    patients = [patient_of(one.visit) for one, _ in pairs]
    return {
        referee.name: position_report(found[index :: len(referees)], patients)
        for index, referee in enumerate(referees)
    }
