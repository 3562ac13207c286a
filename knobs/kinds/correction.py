"""`correction`: mend what the recogniser misheard. No value sees the reference."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic_core import PydanticCustomError

from evaluators.term_list import read_entries
from knobs.correcting import by_model
from knobs.correcting.by_lexicon import LexiconCorrector
from knobs.correcting.edits import Corrected
from knobs.correcting.vocabulary import Vocabulary, fingerprint
from knobs.desk import TEMPLATES, Desk
from knobs.kind import Context, Kind, one_of
from knobs.kinds.model import MODEL
from knobs.locating import under
from knobs.space import Value
from visits.errors import InputError, Unscored
from visits.schema import QueuePath, Section, wrong
from visits.text import read_text
from visits.types import Transcript

MAX_TERMS_BYTES = 1_000_000


class OwnCorrection(Section):
    name: str | None = None
    method: str | None = None
    model: str | None = None
    terms: QueuePath | None = None
    terms_text: str | None = None
    """The list itself, as an export holds it."""


def offline_corrector(name: str) -> Callable[[Transcript], Transcript]:
    """A correction that needs no queue file, and so no model."""
    try:
        method = one_of(name, ["none", "lexicon"], "a correction that runs without a queue")
    except PydanticCustomError as error:
        raise InputError(error.message()) from None
    if method == "none":
        return lambda transcript: transcript
    return lambda transcript: _corrector("").correct(transcript).transcript


@lru_cache(maxsize=16)
def _vocabulary(terms: str) -> Vocabulary:
    return Vocabulary(terms)


@lru_cache(maxsize=16)
def _corrector(terms: str) -> LexiconCorrector:
    return LexiconCorrector(_vocabulary(terms))


def _counted(desk: Desk, corrected: Corrected) -> Transcript:
    desk.count("corrections", len(corrected.edits))
    desk.count("corrections_discarded", corrected.discarded)
    return corrected.transcript


async def _none(_: Desk, transcript: Transcript) -> Transcript:
    return transcript


async def _by_lexicon(terms: str, desk: Desk, transcript: Transcript) -> Transcript:
    return _counted(desk, _corrector(terms).correct(transcript))


async def _by_model(
    alias: str, follows_note: bool, terms: str, desk: Desk, transcript: Transcript
) -> Transcript | Unscored:
    if follows_note and "model" in desk.values:
        alias = desk.values["model"].setting
    corrected = await by_model.correct(desk, alias, transcript, _vocabulary(terms))
    return corrected if isinstance(corrected, Unscored) else _counted(desk, corrected)


def _terms(own: OwnCorrection) -> str:
    if own.terms and own.terms_text is not None:
        raise wrong("give `terms` or `terms_text`, not both")
    text = read_text(own.terms, MAX_TERMS_BYTES) if own.terms else own.terms_text
    if text is not None and not list(read_entries(text, own.terms or Path("terms_text"))):
        raise wrong("this list holds no terms", "terms" if own.terms else "terms_text")
    return (text or "").strip()


def _parse(declared: Any, context: Context) -> Value:
    methods = ["none", "lexicon", "model"]
    if not isinstance(declared, dict):
        declared = {"method": one_of(declared, methods, "a correction")}
    own = context.section(OwnCorrection, declared)
    terms = _terms(own)
    implied = "model" if own.model else "lexicon" if terms else own.name
    with under("method"):
        method = one_of(own.method or implied, methods, "a correction")
    if own.model and method != "model":
        raise wrong(f"the method '{method}' calls no model", "model")
    if terms and method == "none":
        raise wrong("the method 'none' takes no terms")

    name = own.name or own.model or (own.terms.stem if own.terms else method)
    spec = {"name": name, "method": method} | ({"terms_text": terms} if terms else {})
    if method == "none":
        return Value(name, spec=name if name == method else spec, setting=_none)
    content: list[Any] = [method, fingerprint(), terms]
    if method == "lexicon":
        return Value(name, spec=spec, setting=partial(_by_lexicon, terms), content=content)

    with under("model"):
        alias = MODEL.parse(own.model or context.scribe, context).name
    content += [TEMPLATES.fingerprint("correction"), alias, own.model is None]
    return Value(
        name,
        spec=spec | ({"model": alias} if own.model else {}),
        setting=partial(_by_model, alias, own.model is None, terms),
        content=content,
        models=(alias,),
    )


CORRECTION = Kind(_parse, default=lambda _: "none")
