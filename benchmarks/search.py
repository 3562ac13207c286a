"""The race against the plain rule and Optuna, on simulated scribes whose true quality is known.

    python benchmarks/search.py [--worlds worlds.py] [--first SEED] [--nights N] [PART ...]

Without `--worlds`, the simulator is looked for beside the folder that SCRIBE_SEARCH_DATA names.
Cost is the evaluations spent until the mean true gain reaches 80% of the plain rule's final gain.
"""

import argparse
import json
import os
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from search_nights import Twist, audit, load_worlds, simulate

from searcher.states import Verdict

BUDGETS = {"small": 1500, "medium": 3000, "wide": 4000, "large": 9000}
OTHER_BUDGET = 3500
END = float("inf")


class Bench:
    def __init__(self, worlds, seeds: range, cache: Path | None) -> None:
        self.worlds, self.seeds, self.cache = worlds, seeds, cache

    def each(self, shape):
        return (self.worlds.World(shape, seed) for seed in self.seeds)

    def plain(self, shape):
        return [self.worlds.plain_rule(world) for world in self.each(shape)]

    def optuna(self, name: str, world):
        kept = self.cache and self.cache / f"optuna-{name}-{world.seed}.json"
        if kept and kept.exists():
            return json.loads(kept.read_text())
        steps = self.worlds.optuna_peer(world, BUDGETS[name])
        if kept:
            kept.write_text(json.dumps(steps))
        return steps

    def row(self, label: str, ours, plain) -> tuple[float, float, float]:
        """Print the two side by side, and return the target and their costs."""
        final = self.worlds.gain_at(plain, END)
        target = self.worlds.REACH * final
        cost, theirs = (self.worlds.cost_to_reach(nights, target) for nights in (ours, plain))
        print(
            f"{label}: cost {cost} against plain's {theirs} to reach {target:.2f};"
            f" final gain {self.worlds.gain_at(ours, END):.2f} against {final:.2f};"
            f" false gains on {false_share(ours):.0%} of nights against {false_share(plain):.0%}"
        )
        return target, cost, theirs

    def cost(self, lookahead: int = 1) -> None:
        everything, ratios = [], []
        for name, budget in BUDGETS.items():
            shape, nights, uses, seconds, busy = self.worlds.SHAPES[name], [], [], [], []
            for world in self.each(shape):
                record = simulate(world, budget, Twist(), lookahead)
                nights.append(record.steps)
                uses.append(record.uses)
                seconds.append(record.seconds)
                busy.append(record.full)
            target, cost, plain = self.row(name, nights, self.plain(shape))
            peer = [self.optuna(name, world) for world in self.each(shape)]
            optuna = self.worlds.cost_to_reach(peer, target)
            spent = Counter(use for night in uses for use in night[: int(min(cost, budget))])
            print(
                f"  Optuna's cost {optuna}; ours went to",
                ", ".join(f"{use} {count / spent.total():.0%}" for use, count in spent.items()),
                f"; {np.mean(seconds):.2f} CPU-s a night; look-ahead {np.mean(busy):.0%} full",
            )
            everything += nights
            ratios.append((plain / cost, optuna / cost))
        plain, optuna = (geometric_mean(r) if all(r) else 0 for r in zip(*ratios, strict=True))
        print(
            f"look-ahead {lookahead}: {plain:.2f} times cheaper than plain, {optuna:.2f} than"
            f" Optuna; false gains on {false_share(everything):.1%} of nights"
        )

    def lookahead(self) -> None:
        self.cost(63)

    def null(self) -> None:
        nights, improved, spent = [], 0, 0
        for world in self.each(self.worlds.SHAPES["null"]):
            record = simulate(world, OTHER_BUDGET, Twist())
            nights.append(record.steps)
            spent += record.night.spent
            if len(record.steps) > 1:
                improved += audit(world, record.night.incumbent)["verdict"] == Verdict.IMPROVED
        print(
            f"null: false gains on {false_share(nights):.0%} of nights;"
            f" {improved / len(nights):.0%} end improved; {spent / len(nights):.0f} evaluations"
        )

    def trap(self) -> None:
        nights, trapped = [], 0
        for world in self.each(self.worlds.SHAPES["trap"]):
            record = simulate(world, OTHER_BUDGET, Twist())
            nights.append(record.steps)
            trapped += record.night.incumbent[1]
        gain = self.worlds.gain_at(nights, END)
        plain = self.worlds.gain_at(self.plain(self.worlds.SHAPES["medium"]), END)
        print(
            f"trap: exported on {trapped / len(nights):.0%} of nights;"
            f" gain {gain:.2f}, {gain / plain:.0%} of plain's in medium"
        )

    def harms(self) -> None:
        """The trap's gain of 8.6 points, with other rates of harm for each note."""
        for usual, raised in (0.02, 0.06), (0.3, 0.45), (1.0, 1.1), (1.0, 1.25), (1.0, 1.0):
            exported = Counter[str]()
            for world in self.each(self.worlds.SHAPES["trap"]):
                harmful = Harmful(world, usual, raised)
                for policy in "race", "plain":
                    night = simulate(harmful, OTHER_BUDGET, Twist(), policy=policy).night
                    exported[policy] += night.incumbent[1]
            shares = (
                f"{policy} {count / len(self.seeds):.0%}" for policy, count in exported.items()
            )
            print(f"harms: {usual} to {raised} a note is exported by", ", ".join(shares))

    def coverage(self) -> None:
        """No audit score takes part in choosing, so a random config serves as well as a night's."""
        shape, held = self.worlds.SHAPES["medium"], 0
        for seed in range(self.seeds.start, self.seeds.start + 1000):
            world = self.worlds.World(shape, seed)
            config = tuple(np.random.default_rng(seed).integers(shape.levels).tolist())
            gain = audit(world, config)["gain"]
            held += gain["low"] <= world.true_gain(config) <= gain["high"]
        print(f"coverage: {held / 1000:.1%} of 1,000 audits' intervals hold the true gain")

    def shapes(self) -> None:
        medium = self.worlds.SHAPES["medium"]
        others = {
            "strong interactions": (replace(medium, interaction_sd=1.5), Twist()),
            "16 switches, scores 0 to 1": (replace(medium, levels=(2,) * 16), Twist(scale=0.01)),
            "failing visits": (medium, Twist(broken=0.1, flaky=0.005)),
        }
        for label, (shape, twist) in others.items():
            ours = [simulate(world, OTHER_BUDGET, twist).steps for world in self.each(shape)]
            if twist.broken:  # The simulator's own plain rule knows no failures.
                plain = [simulate(w, None, twist, policy="plain").steps for w in self.each(shape)]
            else:
                plain = self.plain(shape)
            self.row(label, ours, plain)

    def scale(self) -> None:
        shape = self.worlds.Shape((150, 75, 40, 15, 10, 10), 3000, 2000, 0, 0.0, 0.5)
        record = simulate(Lean(shape, self.seeds.start), 60_000, Twist(), 63)
        marks = [(0, 0.0), *record.clock, (record.night.spent, record.seconds)]
        for (start, before), (end, after) in pairwise(marks):
            each = 1000 * (after - before) / max(end - start, 1)
            print(f"scale: {each:.2f} CPU-ms each for evaluations {start:,} to {end:,}")


class Lean:
    """An additive world that draws one score at a time, for spaces too large to tabulate."""

    def __init__(self, shape, seed: int) -> None:
        self.shape, self.seed, self.size = shape, seed, shape.validation + shape.test
        self._rng = rng = np.random.default_rng(seed)
        self._effects = [[0, *rng.normal(0, shape.effect_sd, n - 1)] for n in shape.levels]
        self._levels = rng.normal(45, 6, self.size)

    def true_gain(self, config) -> float:
        return sum(effect[value] for effect, value in zip(self._effects, config, strict=True))

    def metrics(self, config):
        self._shift = self.true_gain(config) + self._rng.normal(0, self.shape.noise_sd)
        return {"score": self}

    def __getitem__(self, visit: int) -> float:
        return self._levels[visit] + self._shift


class Harmful:
    """A world in which `k1=v1` changes the rate of misattributions."""

    def __init__(self, world, usual: float, raised: float) -> None:
        self.shape, self.seed, self.size = world.shape, world.seed, world.size
        self.true_gain, self._world, self._rates = world.true_gain, world, (usual, raised)
        self.metrics = cache(self._metrics)

    def _metrics(self, config):
        rng = np.random.default_rng([self.seed, 9, *config])
        harms = rng.poisson(self._rates[config[1]], self.size)
        return self._world.metrics(config) | {"misattributions": harms}


def false_share(nights) -> float:
    return float(np.mean([(np.diff([gain for _, gain in steps]) <= 0).any() for steps in nights]))


def main() -> None:
    parts = ["cost", "null", "trap", "harms", "coverage", "shapes", "lookahead", "scale"]
    beside = Path(os.environ.get("SCRIBE_SEARCH_DATA", "data")).parent / "worlds.py"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--worlds", type=Path, default=beside)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--nights", type=int, default=100)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep Optuna's nights")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    seeds = range(arguments.first, arguments.first + arguments.nights)
    bench = Bench(load_worlds(arguments.worlds), seeds, arguments.cache)
    for part in arguments.parts or parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
