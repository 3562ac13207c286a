"""Roles from the cues of clinical talk, with no model. Costs are in the units of `Cues.lean`."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from knobs.roles.cues import Cues, cues_of
from knobs.roles.pieces import Piece
from visits.turns import Role, role_of

Costs = tuple[tuple[float, float], tuple[float, float]]
"""Of going from state 0 or 1 (the row) to state 0 or 1 (the column)."""

_PAIR = (Role.DOCTOR, Role.PATIENT)
_MOST_FROM_A_TURN = 3.0
"""So that one long turn, which may hold both voices, cannot flip its neighbours."""
_DRIFT = 0.2
_SWAP_ALL = 3.0
_FLIP = 3.5
_SPEAKS_FOR_ANOTHER = 5
_SECOND_DOCTOR = 15.0
_CERTAIN = 1e6


def assign_roles(pieces: Sequence[Piece]) -> list[Role]:
    cues = [cues_of(piece.text, piece.punctuated) for piece in pieces]
    by_speaker: dict[str, list[Cues]] = defaultdict(list)
    for piece, cue in zip(pieces, cues, strict=True):
        if piece.speaker:
            by_speaker[piece.speaker].append(cue)
    cast = _cast(by_speaker)
    roles = [cast.get(piece.speaker or "") for piece in pieces]
    return _fill(_mend(roles, cues), cues)


def _bounded(lean: float) -> float:
    return max(-_MOST_FROM_A_TURN, min(_MOST_FROM_A_TURN, lean))


def _cast(said: Mapping[str, Sequence[Cues]]) -> dict[str, Role]:
    """A role for each label, from all that was said under it."""
    lettered = "A" in said  # then `D` is the fourth speaker, and no doctor
    cast = {
        label: role
        for label in said
        if (role := role_of(label)) and not (lettered and len(label) == 1)
    }
    lean = {label: sum(_bounded(cue.lean) for cue in said[label]) for label in said}
    unbounded = {label: sum(cue.lean for cue in said[label]) for label in said}
    unknown = sorted(
        said.keys() - cast.keys(), key=lambda label: (lean[label], unbounded[label], label)
    )
    if unknown and Role.DOCTOR not in cast.values():
        cast[unknown.pop()] = Role.DOCTOR
    of_others = {label: sum(cue.of_others for cue in said[label]) for label in unknown}
    patients = [label for label in unknown if of_others[label] < _SPEAKS_FOR_ANOTHER]
    if patients and Role.PATIENT not in cast.values():
        cast[min(patients, key=lambda label: lean[label] + of_others[label])] = Role.PATIENT
    for label in set(unknown) - cast.keys():
        cast[label] = _extra_speaker(said[label])
    return cast


def _extra_speaker(said: Sequence[Cues]) -> Role:
    """A diarizer often gives one voice two labels, and only a doctor's is plain from the words."""
    lean = sum(_bounded(cue.lean) for cue in said)
    return Role.DOCTOR if lean > max(_SECOND_DOCTOR, len(said)) else Role.OTHER


def _mend(roles: Sequence[Role | None], cues: Sequence[Cues]) -> list[Role | None]:
    """Swap doctor and patient over the stretches where the words outweigh the tags."""
    mended = list(roles)
    if not set(_PAIR) <= set(roles):
        return mended
    places = [i for i, role in enumerate(roles) if role in _PAIR]
    doubts = [_bounded(cues[i].lean) * (-1 if roles[i] is Role.DOCTOR else 1) for i in places]
    # A turn that says little goes the way of most of the visit.
    drift = _DRIFT if sum(doubts) > _SWAP_ALL else -_DRIFT
    doubts = [doubt + drift for doubt in doubts]
    doubts[0] -= _SWAP_ALL
    flip = _FLIP + math.log(
        len(places)
    )  # A longer visit has more places to look flipped by chance.
    steps = [((0.0, flip), (flip, 0.0))] * (len(places) - 1)
    for i, swapped in zip(places, _best_path(doubts, steps), strict=True):
        if swapped:
            mended[i] = Role.PATIENT if roles[i] is Role.DOCTOR else Role.DOCTOR
    return mended


def _fill(roles: Sequence[Role | None], cues: Sequence[Cues]) -> list[Role]:
    """Give each unlabelled sentence to the doctor or the patient."""
    gains = [
        -cue.lean if role is None else -_CERTAIN if role is Role.DOCTOR else _CERTAIN
        for role, cue in zip(roles, cues, strict=True)
    ]
    path = _best_path(gains, [_handover(*pair) for pair in pairwise(cues)])
    return [role or _PAIR[state] for role, state in zip(roles, path, strict=True)]


def _handover(last: Cues, this: Cues) -> Costs:
    """A question hands the floor over, and "okay" or the next question takes it back."""
    if last.asks and not this.asks:
        return (3.0 if this.answers else 2.0, 0.0), (0.0, 1.0)
    to_patient = 0.5 if this.answers else 2.0
    to_doctor = 0.3 if this.acknowledges or this.asks else 1.5
    return (0.0, to_patient), (to_doctor, 0.0)


def _best_path(gains: Sequence[float], steps: Sequence[Costs]) -> list[int]:
    """Viterbi over two states. `gains` is what state 1 has over state 0 at each place."""
    if not gains:
        return []
    scores, origins = (0.0, gains[0]), []
    for gain, costs in zip(gains[1:], steps, strict=True):
        origin = [int(scores[1] - costs[1][to] > scores[0] - costs[0][to]) for to in (0, 1)]
        zero, one = (scores[came] - costs[came][to] for to, came in enumerate(origin))
        scores = (0.0, one + gain - zero)
        origins.append(origin)
    path = [int(scores[1] > scores[0])]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return path[::-1]
