"""A trial's paired differences by metric, by stratum and by visit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from sqlalchemy import Row

from evaluators.metric import Better
from evaluators.paired import paired_difference
from evaluators.registry import METRICS
from searcher.views.searches import Json, NotFound
from visits.types import Slice

MOST_MOVED = 10


def better(search: Row[Any], metric: str | None) -> Better | None:
    """None for a harness's own number that the queue says nothing of."""
    if metric is None:
        return Better.HIGHER
    for rail in search.definition["guardrails"]:
        if rail["metric"] == metric:
            return Better(rail["better"])
    if weight := search.definition["objective"].get(metric):
        return Better.HIGHER if weight > 0 else Better.LOWER
    return METRICS[metric].better if metric in METRICS else None


def breakdown(
    search: Row[Any], pairs: Sequence[Json], patients: Mapping[str, str | None], metric: str | None
) -> Json:
    """Strata and visits are compared on `metric`, or else on the objective."""
    pairs = [pair for pair in pairs if pair["incumbent"]]
    arms = [pair[arm] for pair in pairs for arm in ("candidate", "incumbent")]
    names = {name for arm in arms for name in arm["metrics"]}
    rails = [rail["metric"] for rail in search.definition["guardrails"]]
    deciding = list(dict.fromkeys([*search.definition["objective"], *rails]))
    if metric is not None and metric not in names.union(deciding):
        raise NotFound(f"this trial has no metric '{metric}'")
    slices = {
        s.value: [p for p in pairs if p["slice"] == s] for s in (Slice.VALIDATION, Slice.TEST)
    }
    strata = defaultdict(list)
    for pair in pairs:
        for stratum in pair["strata"].items():
            strata[stratum].append(pair)
    return {
        "metrics": [
            {"metric": name, "better": better(search, name), "decides": name in deciding}
            | {slice: _compared(within, patients, name) for slice, within in slices.items()}
            for name in [*filter(names.__contains__, deciding), *sorted(names - {*deciding})]
        ],
        "compared_on": {"metric": metric, "better": better(search, metric)},
        "strata": [
            {"column": column, "value": value, "evidence": _compared(within, patients, metric)}
            for (column, value), within in sorted(strata.items())
        ],
        "moved": _moved(pairs, metric),
    }


def _scores(pair: Json, metric: str | None) -> tuple[Any, Any]:
    ours, theirs = pair["candidate"], pair["incumbent"]
    if metric is None:
        return ours["objective"], theirs["objective"]
    return ours["metrics"].get(metric), theirs["metrics"].get(metric)


def _compared(
    pairs: Sequence[Json], patients: Mapping[str, str | None], metric: str | None
) -> Json | None:
    """Over the visits that were scored under both configs."""
    scored = {pair["id"]: both for pair in pairs if None not in (both := _scores(pair, metric))}
    first: dict[object, int] = {}
    groups = [first.setdefault(patients[id] or at, at) for at, id in enumerate(scored)]
    found = paired_difference([ours - theirs for ours, theirs in scored.values()], groups)
    if found is None:
        return None
    candidate, incumbent = map(fmean, zip(*scored.values(), strict=True))
    return {**found.document(), "candidate": candidate, "incumbent": incumbent}


def _moved(pairs: Sequence[Json], metric: str | None) -> list[Json]:
    """A visit that only one config could be scored on has moved most of all."""
    moves = [
        {
            "id": pair["id"],
            "slice": pair["slice"],
            "candidate": ours,
            "incumbent": theirs,
            "difference": None if None in (ours, theirs) else ours - theirs,
        }
        for pair in pairs
        for ours, theirs in [_scores(pair, metric)]
        if ours != theirs
    ]
    moves.sort(key=lambda move: (move["difference"] is not None, -abs(move["difference"] or 0)))
    return moves[:MOST_MOVED]
