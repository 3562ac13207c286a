"""The pages' speed at 100 trials and at 10,000, and the trial list against optuna-dashboard's.

    python benchmarks/pages.py FOLDER [--rounds 5] [--only TEXT]

The stores are built once and kept in FOLDER; they take 1.5 GB. Both services are called in this
process, in turns, and each figure is the median CPU time of a request. It exits with 1 if a route
takes over three times as long, or if the list is not twice as fast as optuna-dashboard's.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import httpx
from fastapi.testclient import TestClient
from pages_stores import store, study

from api.app import create_app
from api.pages.trials import PAGE_SIZE
from searcher.views.searches import Log
from searcher.views.selection import Sort

SIZES = 100, 10_000
FILTERS = (
    "",
    "outcome=rejected",
    "outcome=accepted",
    "reason=no_gain",
    "knob=k3",
    "text=shorter",
    "text=nowhere",
    "outcome=rejected&reason=no_gain&knob=k3&text=notes",
)


def routes(size: int) -> Iterator[tuple[str, str]]:
    """Each with the group that it is reported in."""
    for path in "/", "/knobs", "/searches", "/audit":
        yield path, path
    for name in "status", "values", "trials", "audits", "export", "export?format=notes":
        yield f"/api/{name}", f"/api/{name}"
    yield "/trials/N", f"/trials/{size}"
    yield "/api/trials/N", f"/api/trials/{size}"
    yield "/trials/N/visit", f"/trials/{size}/visit?id=test-7"
    yield "/audit/N/visit", "/audit/1/visit?id=audit-7"
    yield "/ceiling/visit", "/ceiling/visit"
    yield "/api/trials/N/visits", f"/api/trials/{size}/visits/test-7"
    yield "/api/audits/N/visits", "/api/audits/1/visits/audit-7"
    orders = [f"sort={sort}&descending={way}" for sort in Sort for way in (0, 1)]
    for chosen in FILTERS:
        for order in orders:
            for page in 1, size // PAGE_SIZE:
                yield f"/trials?{chosen}", f"/trials?{chosen}&{order}&page={page}"
                paged = f"limit={PAGE_SIZE}&offset={(page - 1) * PAGE_SIZE}"
                yield f"/api/trials?{chosen}", f"/api/trials?{chosen}&{order}&{paged}"


def in_turns(requests: Sequence[Callable[[], httpx.Response]], rounds: int) -> list[float]:
    """Milliseconds, after one round that warms up."""
    times: list[list[float]] = [[] for _ in requests]
    for _ in range(rounds + 1):
        for request, taken in zip(requests, times, strict=True):
            started = time.process_time()
            request().raise_for_status()
            taken.append(1000 * (time.process_time() - started))
    return [median(taken[1:]) for taken in times]


def growth(clients: Sequence[TestClient], rounds: int, only: str) -> bool:
    worst: dict[str, tuple[float, float, float, str]] = {}
    for (group, small), (_, large) in zip(*map(routes, SIZES), strict=True):
        if only in large:
            asked = [partial(c.get, path) for c, path in zip(clients, (small, large), strict=True)]
            before, after = in_turns(asked, rounds)
            found = after / before, before, after, large
            worst[group] = max(found, worst.get(group, found))
    print(f"ratio {SIZES[0]:>7,} {SIZES[1]:>7,}  the worst of each group, in ms")
    for ratio, before, after, path in worst.values():
        print(f"{ratio:5.2f} {before:7.1f} {after:7.1f}  {path}")
    return all(ratio <= 3 for ratio, *_ in worst.values())


def against_dashboard(clients: Sequence[TestClient], folder: Path, rounds: int) -> bool:
    """Its list is drawn from one request for the whole study, which it may have cached."""
    from optuna_dashboard import wsgi

    ratios = []
    for size, client in zip(SIZES, clients, strict=True):
        transport = httpx.WSGITransport(wsgi(study(folder, size)))
        peer = httpx.Client(transport=transport, base_url="http://127.0.0.1")
        load = partial(peer.get, "/api/studies/1?after=0")
        assert len(load().json()["trials"]) == size
        ours, theirs = in_turns([partial(client.get, "/trials"), load], rounds)
        ratios.append(theirs / ours)
        print(
            f"{size:,} trials: {ours:.1f} ms, optuna-dashboard {theirs:.1f} ms, {ratios[-1]:.1f}x"
        )
    return min(ratios) >= 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="Only the routes with this text.")
    options = parser.parse_args()
    apps = [create_app(Log(store(options.folder, size))) for size in SIZES]
    small, large = (TestClient(app, base_url="http://127.0.0.1") for app in apps)
    with small, large:
        holds = growth([small, large], options.rounds, options.only)
        leads = against_dashboard([small, large], options.folder, options.rounds)
    raise SystemExit(not (holds and leads))


if __name__ == "__main__":
    main()
