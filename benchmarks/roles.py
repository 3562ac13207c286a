"""How well the `heuristic` role mapping recovers labels that were hidden, swapped or removed.

    python benchmarks/roles.py VISITS... [--skip ID...]

Each argument is a table of visits or a data set's folder. `--skip` leaves out visits whose own
labels are wrong. A visit is right when every word has its role.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from knobs.roles.heuristic import assign_roles
from knobs.roles.pieces import Pieces
from visits.sources import read_visits
from visits.turns import Role, parse_turns, role_of
from visits.types import Transcript, Turn

Turns = Sequence[Turn]
SWAP: dict[Role | None, str] = {Role.DOCTOR: "Patient", Role.PATIENT: "Doctor"}


def hidden(turns: Turns, draw: random.Random) -> Transcript:
    labels = sorted({str(turn.speaker) for turn in turns})
    draw.shuffle(labels)
    return Transcript.from_turns(
        Turn(f"SPEAKER_{labels.index(str(turn.speaker)):02}", turn.text) for turn in turns
    )


def swapped(turns: Turns, start: int) -> Transcript:
    flip = [replace(t, speaker=SWAP.get(role_of(t.speaker), t.speaker)) for t in turns[start:]]
    return Transcript.from_turns([*turns[:start], *flip])


def unlabelled(turns: Turns) -> str:
    return " ".join(word for turn in turns for word in turn.text.split())


def bare(text: str) -> str:
    return " ".join(re.sub(r"[^\w']", "", word) or "-" for word in text.lower().split())


DAMAGE: dict[str, Callable[[Turns, random.Random], Transcript]] = {
    "left alone": lambda turns, _: Transcript.from_turns(turns),
    "names hidden": hidden,
    "all swapped": lambda turns, _: swapped(turns, 0),
    "flipped midway": lambda turns, draw: swapped(turns, int(len(turns) * draw.uniform(0.3, 0.7))),
    "unlabelled": lambda turns, _: Transcript(unlabelled(turns)),
    "unlabelled, no marks": lambda turns, _: Transcript(bare(unlabelled(turns))),
}


def by_word(turns: Turns) -> list[Role | None]:
    return [role_of(turn.speaker) for turn in turns for _ in turn.text.split()]


def report(path: Path, skipped: set[str]) -> None:
    texts = {v.id: v.transcript.text for v in read_visits(path) if v.transcript}
    visits = {
        name: [turn for turn in parse_turns(text) if role_of(turn.speaker)]
        for name, text in texts.items()
        if name not in skipped
    }
    visits = {n: turns for n, turns in visits.items() if len(set(by_word(turns))) > 1}
    roles = [role for turns in visits.values() for role in by_word(turns)]
    share = roles.count(Role.DOCTOR) / len(roles)
    print(f"{path.name}: {len(visits)} visits of two or more roles; doctors say {share:.1%}")
    for name, damage in DAMAGE.items():
        draw, words, wrong, began = random.Random(0), 0, [], time.process_time()
        for visit, turns in visits.items():
            pieces = Pieces(damage(turns, draw))
            found = by_word(parse_turns(pieces.under(assign_roles(pieces.pieces)).text))
            pairs = list(zip(by_word(turns), found, strict=True))
            words += sum(truth is role for truth, role in pairs)
            wrong += [visit] * any(truth is not role for truth, role in pairs)
        print(
            f"  {name:21} visits {len(visits) - len(wrong):4}  words {words / len(roles):6.1%}"
            f"  {(time.process_time() - began) / len(visits) * 1000:3.0f} ms a visit",
            *wrong * (len(wrong) <= 8),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", nargs="+", type=Path)
    parser.add_argument("--skip", nargs="+", default=[])
    arguments = parser.parse_args()
    for one in arguments.visits:
        report(one, set(arguments.skip))
