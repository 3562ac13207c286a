"""`citations`: whether the note cites the transcript's sentences by number."""

from typing import Any

from evaluators.claims import boundaries, sentences
from knobs.code_key import code_key
from knobs.desk import TEMPLATES
from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from visits import speakers, turns


def _parse(declared: Any, _: Context) -> Value:
    name = one_of(declared, ["none", "sentences"], "a way of citing")
    if name == "none":
        return Value(name, spec=name, setting=False)
    # A stored note's numbers mean nothing once sentences are cut elsewhere.
    numbering = code_key(boundaries, sentences, speakers, turns)
    content = [TEMPLATES.fingerprint("citing"), numbering]
    return Value(name, spec=name, setting=True, content=content)


CITATIONS = Kind(_parse, default=lambda _: "none")
