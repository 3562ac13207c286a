"""`verifier`: drop or rewrite the claims that the transcript does not support."""

from dataclasses import dataclass
from typing import Any

from evaluators.claims.exact import ExactChecks
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Verifier
from evaluators.judges import judge
from evaluators.lexicon import load_lexicon
from evaluators.schema import ScoringSection, VerifierName
from knobs.desk import TEMPLATES, Desk
from knobs.kind import Context, Kind, one_of
from knobs.kinds.model import MODEL
from knobs.locating import under
from knobs.space import Space, Value
from knobs.verifying.editing import edited
from knobs.verifying.rewriting import rewrites
from visits.errors import Unscored
from visits.schema import Section, wrong

VERSION = 1
"""Raise this with any change to what `knobs.verifying` makes of a note."""


class OwnVerifier(Section):
    name: str | None = None
    action: str = "drop"
    model: str | None = None
    """An alias under `models`, or else `nli`."""
    nli_model: str | None = None


@dataclass
class Filter:
    """It is given the note and what the pipeline heard, and nothing else of the visit."""

    rewrites: bool
    verifier: Verifier
    alias: str | None = None
    """The model that takes the place of `verifier`, once it can be opened, and that rewrites."""

    async def __call__(self, desk: Desk, note: str, transcript: str) -> str | Unscored:
        verifier = await self._open(desk)
        findings = await verifier.verify(note, transcript)
        if isinstance(findings, Unscored):
            return Unscored(f"the note could not be verified: {findings.reason}")
        changes = {finding.claim: "" for finding in findings if not finding.support.holds}
        if self.rewrites and changes:
            writer = self.alias or desk.values["model"].setting
            mended = await rewrites(desk, writer, verifier, note, transcript, findings)
            if isinstance(mended, Unscored):
                return Unscored(f"a claim could not be rewritten: {mended.reason}")
            changes |= mended
        rewritten = sum(map(bool, changes.values()))
        desk.count("claims_rewritten", rewritten)
        desk.count("claims_dropped", len(changes) - rewritten)
        note = edited(note, changes)
        return note if split_claims(note) else Unscored("the verifier left no claim of the note")

    async def _open(self, desk: Desk) -> Verifier:
        if self.alias:
            model = await desk.models.open(self.alias)
            # A judge is kept between notes, since it learns when retrying is hopeless.
            if not (isinstance(self.verifier, judge.Judge) and self.verifier.model is model):
                self.verifier = judge.Judge(model, load_lexicon(), stage="verifier")
        return self.verifier


async def _none(_: Desk, note: str, transcript: str) -> str:
    return note


def _nli(model: str | None) -> Verifier:
    from evaluators.claims.nli import DEFAULT_MODEL, NliVerifier

    return NliVerifier(load_lexicon(), model or DEFAULT_MODEL)


def check_filters(space: Space, scoring: ScoringSection) -> None:
    """Refuse a filter that is the NLI model which scores. Judges are checked by their aliases."""
    filters = [value for _, value in space.all_values() if isinstance(value.setting, Filter)]
    if filters and scoring.verifier is VerifierName.NLI:
        scorer = _nli(scoring.nli_model).fingerprint
        for value in filters:
            if value.setting.verifier.fingerprint == scorer:
                cause = f"the verifier '{value.name}' filters the notes with this NLI model"
                raise wrong(f"{cause}; a model may not score its own notes", "scoring", "verifier")


def _parse(declared: Any, context: Context) -> Value:
    if not isinstance(declared, dict):
        action = one_of(declared, ["none", "drop", "rewrite"], "a verifier")
        if action == "none":
            return Value(action, spec=action, setting=_none)
        declared = {"action": action}
    own = context.section(OwnVerifier, declared)
    with under("action"):
        action = one_of(own.action, ["drop", "rewrite"], "an action")
    verifier: Verifier = ExactChecks(load_lexicon())
    spec, alias, nli_model = {"action": action}, None, None
    content = [VERSION, action, TEMPLATES.fingerprint("rewrite") if action == "rewrite" else None]
    by_nli = own.model not in context.models and str(own.model).lower() == VerifierName.NLI
    if own.nli_model and own.model and not by_nli:
        raise wrong("this goes with `model: nli` only", "nli_model")
    if by_nli or own.nli_model:
        nli_model = context.section(ScoringSection, {"nli_model": own.nli_model}).nli_model
        verifier, spec["model"] = _nli(nli_model), VerifierName.NLI.value
    elif own.model:
        with under("model"):
            alias = spec["model"] = MODEL.parse(own.model, context).name
        content += [judge.VERSION, judge.TEMPLATES.fingerprint("review")]
    name = own.name or "-".join(spec.values())
    return Value(
        name,
        spec={"name": name, **spec} | ({"nli_model": nli_model} if nli_model else {}),
        setting=Filter(action == "rewrite", verifier, alias),
        content=[*content, verifier.fingerprint],
        models=(alias,) if alias else (),
    )


VERIFIER = Kind(_parse, default=lambda _: "none")
