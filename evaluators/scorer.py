"""Scores a sample on a chosen set of metrics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engines.executor import Executor
from evaluators.citations import strip_citations
from evaluators.claims.types import Finding, Verifier
from evaluators.judges.review import Review
from evaluators.judges.voting import UNDECIDED
from evaluators.lexicon import load_lexicon
from evaluators.metric import JUDGED, Need, Sample, Scores
from evaluators.model_free import NO_CLAIM, ModelFree, families_of, lacking, score_families
from evaluators.registry import METRICS
from evaluators.schema import ScoringSection, VerifierName
from visits.errors import InputError, Unscored
from visits.keys import content_key
from visits.schema import nearest

if TYPE_CHECKING:
    from evaluators.judges.panel import Panel
    from evaluators.rubric.grader import Grader


@dataclass(frozen=True, slots=True)
class Assessment:
    scores: Scores
    findings: Sequence[Finding] | None = None
    """None if no metric needs them, or if the verifier gave none."""


def default_names(judged: bool, sheets: bool = False) -> list[str]:
    """Every metric that needs no model but the judges, if any; the rubric takes case `sheets`."""
    lacking = {Need.MODEL} if judged else {Need.MODEL, *JUDGED}
    if not sheets:
        lacking.add(Need.RUBRIC)
    return [name for name, metric in METRICS.items() if not metric.needs & lacking]


def needs_of(names: Iterable[str]) -> set[Need]:
    needs: set[Need] = set()
    for name in names:
        if name not in METRICS:
            raise InputError(f"unknown metric '{name}'; {nearest(name, METRICS)}")
        needs |= METRICS[name].needs
    return needs


def calls_judges(needs: set[Need], settings: ScoringSection) -> bool:
    """Whether judges that are at hand have anything to do."""
    verifying = settings.verifier in (None, VerifierName.JUDGES)
    return bool(needs & JUDGED) or (verifying and bool(needs & {Need.FINDINGS, Need.ANY_JUDGE}))


class Scorer:
    """Computes the named metrics, or else those of `default_names`."""

    def __init__(
        self,
        names: Iterable[str] | None = None,
        *,
        settings: ScoringSection | None = None,
        panel: "Panel | None" = None,
        executor: Executor | None = None,
    ) -> None:
        self.settings = settings = settings or ScoringSection()
        self.names = tuple(dict.fromkeys(default_names(bool(panel)) if names is None else names))
        needs = needs_of(self.names)
        if not panel and needs & JUDGED:
            name = next(name for name in self.names if METRICS[name].needs & JUDGED)
            raise InputError(f"{name} needs a judge")
        self.panel = panel if calls_judges(needs, settings) else None
        self.verifier = _verifier(settings, panel) if Need.FINDINGS in needs else None
        self._grader = _grader(settings, panel) if panel and Need.RUBRIC in needs else None
        self._families, self._executor = families_of(self.names, settings), executor
        free = tuple(name for name in self.names if Need.MODEL not in METRICS[name].needs)
        self._model_free = ModelFree.of(free, settings)
        self.fingerprint = content_key(
            {name: METRICS[name].version for name in self.names},
            [family.fingerprint for family in self._families],
            [
                checker and checker.fingerprint
                for checker in (self.verifier, self.panel, self._grader)
            ],
        )
        """Changes whenever the same sample could get another score."""

    async def score(self, sample: Sample) -> Scores:
        return (await self.assess(sample)).scores

    async def assess(self, sample: Sample) -> Assessment:
        note, reference = sample.note, sample.visit.note
        visit = replace(sample.visit, note=reference and strip_citations(reference))
        plain = replace(sample, visit=visit, note=note and strip_citations(note))
        scores: Scores = {}

        def lack(need: Need, unscored: Unscored) -> None:
            scores.update(lacking(need, set(self.names) - scores.keys(), unscored))

        for need, unscored in _unmet(plain):
            lack(need, unscored)
        needs = needs_of(name for name in self.names if name not in scores)

        review: Review | Unscored | None = None
        if self.panel and needs & {Need.FINDINGS, Need.JUDGE, Need.ANY_JUDGE}:
            review = await self.panel.review(sample)
            if isinstance(review, Unscored):
                lack(Need.JUDGE, review)
                lack(Need.ANY_JUDGE, review)
            else:
                plain = replace(plain, review=review)
        unchecked = None
        if Need.FINDINGS in needs and _is_exact(self.verifier):
            unchecked = note
        elif Need.FINDINGS in needs:
            findings = await self._findings(sample, review)
            if isinstance(findings, Unscored):
                lack(Need.FINDINGS, findings)
            else:
                plain = replace(plain, findings=findings)
        if self._grader and Need.RUBRIC in needs:
            assert plain.note and plain.spoken and visit.sheet
            card = await self._grader.grade(plain.note, plain.spoken.text, visit.sheet)
            if isinstance(card, Unscored):
                lack(Need.RUBRIC, card)
            else:
                plain = replace(plain, scorecard=card)

        work, due = self._model_free.score, set(self._model_free.names) - scores.keys()

        async def run(sample: Sample) -> tuple[Scores, Sequence[Finding] | None]:
            if self._executor:
                return await self._executor.run(work, sample, due, unchecked)
            return await work(sample, due, unchecked)

        found, checked = await run(plain)
        if kindest := plain.review and plain.review.kindest:
            # Scoring the incumbent's note at its worst would make a candidate look safer.
            claims = kindest.findings if self.verifier is self.panel else plain.findings
            other, _ = await run(replace(plain, review=kindest, findings=claims))
            found = {name: one if one == other[name] else UNDECIDED for name, one in found.items()}
        scores |= found
        scores |= await score_families(self._families, plain, set(self.names) - scores.keys())
        return Assessment({name: scores[name] for name in self.names}, checked)

    async def _findings(
        self, sample: Sample, review: Review | Unscored | None
    ) -> Sequence[Finding] | Unscored:
        """Of the note as written, so that its claims keep their citations and their places."""
        assert self.verifier and sample.note and sample.spoken
        if review and self.verifier is self.panel:
            return review if isinstance(review, Unscored) else review.findings
        findings = await self.verifier.verify(sample.note, sample.spoken.text)
        return findings or NO_CLAIM


def _is_exact(verifier: Verifier | None) -> bool:
    from evaluators.claims.exact import ExactChecks

    return isinstance(verifier, ExactChecks)


def _verifier(settings: ScoringSection, panel: "Panel | None") -> Verifier:
    from evaluators.claims.exact import ExactChecks

    lexicon = load_lexicon(settings.terms)
    if settings.verifier is VerifierName.NLI:
        from evaluators.claims.nli import DEFAULT_MODEL, NliVerifier

        return NliVerifier(lexicon, settings.nli_model or DEFAULT_MODEL)
    if settings.verifier is VerifierName.JUDGES and not panel:
        raise InputError("the verifier `judges` needs a judge")
    return panel if panel and settings.verifier is not VerifierName.EXACT else ExactChecks(lexicon)


def _grader(settings: ScoringSection, panel: "Panel") -> "Grader":
    from evaluators.rubric.grader import Grader

    return Grader(panel, load_lexicon(settings.terms))


def _unmet(sample: Sample) -> Iterable[tuple[Need, Unscored]]:
    """A failure comes first, so that an empty note is never excused as merely undefined."""
    if not _has_words(sample.note):
        yield (
            Need.NOTE,
            Unscored("there is no note" if sample.note is None else "the note is empty"),
        )
    if not _has_words(sample.visit.note):
        yield Need.REFERENCE_NOTE, Unscored("the visit has no reference note", undefined=True)
    if not _has_words(sample.spoken.text if sample.spoken else None):
        yield Need.TRANSCRIPT, Unscored("the visit has no transcript", undefined=True)
    if not _has_words(sample.visit.transcript.text if sample.visit.transcript else None):
        yield Need.REFERENCE_TRANSCRIPT, Unscored("the visit has no transcript", undefined=True)
    if sample.visit.sheet is None:
        yield Need.RUBRIC, Unscored("the visit has no case sheet", undefined=True)
    if sample.transcript is None:
        yield Need.HEARD, Unscored("the pipeline gave no transcript", undefined=True)


def _has_words(text: str | None) -> bool:
    return any(map(str.isalnum, text or ""))
