"""Lay a visit's notes out for its page: claims, citations and differences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from api.differences import Marked, Run, only_in
from evaluators.citations import CITATION
from evaluators.claims.splitting import split_claims
from searcher.views.searches import Json

SAID = "s"
"""Starts the anchor of each sentence of the visit's own transcript."""


@dataclass(frozen=True)
class Piece:
    """A stretch of a note: a claim, a citation, or what lies between them."""

    runs: list[Run]
    claim: Json | None = None
    closes: bool = False
    """It is the last piece of its claim."""
    cites: list[str] | None = None
    """A citation's anchors. Empty if the transcript has none of its sentences."""


def annotated(visit: Json) -> list[Json]:
    """Each note is compared with the first, and the first with all the others."""
    notes, said = visit["notes"], visit["transcript"]
    laid_out = []
    for index, note in enumerate(notes):
        heard, text = note["heard"], note["note"]
        cited = _anchors(f"h{index}-", heard) if heard else _anchors(SAID, said)
        evidence = _anchors(SAID, said) if said else cited
        claims = [
            claim
            | {
                "text": text[claim["start"] : claim["end"]],
                "anchors": [evidence[n] for n in claim["evidence"] if n in evidence],
            }
            for claim in note["claims"] or ()
        ]
        others = [other["note"] for other in (notes[:1] if index else notes[1:])]
        spans = only_in(text or "", [other for other in others if other is not None])
        laid_out.append(
            note
            | {
                "pieces": list(_pieces(text, Marked(text, spans), claims, cited)) if text else [],
                "differs": {
                    knob: value
                    for knob, value in note["config"].items()
                    if any(other["config"].get(knob) != value for other in notes)
                },
                "too_long": spans is None,
                "flagged": [claim for claim in claims if claim["severity"]],
                "heard": heard and _heard(heard, said, cited),
            }
        )
    return laid_out


def _anchors(prefix: str, sentences: Sequence[Json] | None) -> dict[int, str]:
    return {one["number"]: f"{prefix}{one['number']}" for one in sentences or ()}


def _heard(
    heard: Sequence[Json], said: Sequence[Json] | None, anchors: dict[int, str]
) -> list[Json]:
    text, truth = ("\n".join(one["text"] for one in side) for side in (heard, said or heard))
    marked, start, sentences = Marked(text, only_in(text, [truth])), 0, []
    for one in heard:
        end = start + len(one["text"])
        runs = list(marked.runs(start, end))
        sentences.append(one | {"anchor": anchors[one["number"]], "runs": runs})
        start = end + 1
    return sentences


def _pieces(
    note: str, marked: Marked, claims: Sequence[Json], anchors: dict[int, str]
) -> Iterator[Piece]:
    def cut(start: int, end: int, claim: Json | None) -> Iterator[Piece]:
        # Links cannot nest, so a citation interrupts its claim.
        for citation in CITATION.finditer(note, start, end):
            yield Piece(list(marked.runs(start, citation.start())), claim)
            cites = [anchors[n] for n in _cited(citation) if n in anchors]
            yield Piece([(citation[0], False)], cites=cites)
            start = citation.end()
        yield Piece(list(marked.runs(start, end)), claim, closes=claim is not None)

    done = 0
    for claim in claims:
        yield from cut(done, claim["start"], None)
        yield from cut(claim["start"], done := claim["end"], claim)
    yield from cut(done, len(note), None)


def _cited(citation: re.Match[str]) -> tuple[int, ...]:
    """As the scorer reads it, which is only ever within a claim."""
    return split_claims(f"It was so {citation[0]}.")[0].cites
