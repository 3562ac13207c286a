"""Recall of errors put into clean notes, beside the false flags on those notes as they were."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from evaluators.calibration.examining import Examined, Findings, count_claims
from evaluators.calibration.shares import share
from evaluators.claims.injection import Injected, Injection, inject
from evaluators.comparing.intervals import BAD_SHARE, GOOD_SHARE, patient_of
from evaluators.lexicon import Lexicon
from evaluators.metric import Sample
from visits.errors import Unscored
from visits.keys import content_key

CAVEAT = "Recall on injected errors tells nothing about natural ones."


class Spoiled(NamedTuple):
    clean: Sample
    injection: Injection

    @property
    def sample(self) -> Sample:
        return replace(self.clean, note=self.injection.note)


def spoil(clean: Sample, seed: int, lexicon: Lexicon) -> list[Spoiled]:
    """One copy for each kind of error that the note has room for."""
    assert clean.note and clean.spoken
    found = []
    for kind in Injected:
        rng = Random(content_key(seed, clean.visit.id, kind.value))
        if injection := inject(clean.note, clean.spoken.text, kind, rng, lexicon):
            found.append(Spoiled(clean, injection))
    return found


def injected_report(
    names: Sequence[str],
    clean: Sequence[tuple[Sample, Examined]],
    spoiled: Sequence[tuple[Spoiled, Examined]],
) -> dict[str, Any]:
    """An error is caught only if the very claim that holds it is flagged."""

    def false_flags(name: str) -> dict[str, Any]:
        flags, patients = [], []
        for sample, found in clean:
            claims = range(1, count_claims(found) + 1)
            flags += [_flagged(found[name], claim) for claim in claims]
            patients += [patient_of(sample.visit)] * len(claims)
        return share(flags, patients, BAD_SHARE)

    def recall(name: str, kind: Injected) -> dict[str, Any]:
        some = [(one, found) for one, found in spoiled if one.injection.kind is kind]
        caught = [_flagged(found[name], one.injection.claim) for one, found in some]
        return share(caught, [patient_of(one.clean.visit) for one, _ in some], GOOD_SHARE)

    return {
        "caveat": CAVEAT,
        "notes": len(clean),
        "verifiers": {
            name: {
                "injected_recall": {kind.value: recall(name, kind) for kind in Injected},
                "false_flags": false_flags(name),
                "caveat": CAVEAT,
            }
            for name in names
        },
    }


def _flagged(findings: Findings, claim: int) -> bool | None:
    return None if isinstance(findings, Unscored) else not findings[claim - 1].support.holds
