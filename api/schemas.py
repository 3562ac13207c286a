"""The shapes of the views, for the OpenAPI document.

Routes send a view as it is, so a model here can never drop or reword what a command prints.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from evaluators.metric import Better
from searcher.states import Outcome, State, Verdict
from visits.types import Slice

Config = dict[str, str]
Json = dict[str, Any]


class _View(BaseModel):
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Problem(_View):
    detail: str


class Difference(_View):
    """A mean paired difference. An end of its interval is null where too few visits bound it."""

    difference: float
    low: float | None
    high: float | None
    visits: int
    patients: int | None = None


class GuardrailCheck(_View):
    metric: str
    better: Better
    margin: float | None
    against: str
    passed: bool
    chance_of_harm: float | None
    harm_bound: float | None
    """The largest harm that the data cannot rule out; null for any."""
    missing: int
    evidence: Difference | None


class Audit(_View):
    verdict: Verdict
    sentence: str
    gain: Difference | None
    look: int
    level: float
    guardrails: list[GuardrailCheck]
    source: str
    at: str


class AuditPair(_View):
    id: str
    sealed: bool
    baseline: float | None
    candidate: float | None


class ListedAudit(Audit):
    id: int
    config: Config
    pairs: list[AuditPair]


class KnobValue(_View):
    knob: str
    value: str
    effect: Difference | None
    """Estimated on validation, so optimistic for a value that was chosen."""
    outcome: Outcome
    reason: str | None


class Calls(_View):
    stage: str
    model: str
    calls: int
    failed: int
    seconds: float
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class Status(_View):
    """Before the first run, only the required keys are there."""

    name: str
    state: State
    evaluations: int
    verdict: Verdict | None
    config: Config
    """The incumbent."""
    baseline: Config = {}
    message: str | None = None
    sentence: str = ""
    gain: Difference | None = None
    """From the audit: the only figure that is called the gain."""
    audits: list[Audit] = []
    values: list[KnobValue] = []
    trials: dict[Outcome, int] = {}
    progress: Json | None = None
    calls: list[Calls] = []
    objective: dict[str, float] = {}
    visits: dict[Slice, int] = {}
    set_aside: list[str] = []


class Search(_View):
    id: int
    name: str
    state: State
    evaluations: int
    verdict: Verdict | None
    gain: Difference | None
    policy: str
    config: Config
    baseline: Config
    started_at: str


class Trial(_View):
    number: int
    parent: int | None
    """The trial that made its incumbent; null for the baseline."""
    knob: str
    value: str
    config: Config
    outcome: Outcome
    reason: str | None
    spent: int | None
    """The search's evaluations when it was decided."""
    why: str | None
    sentence: str
    validation: Difference | None
    """Against the incumbent. Like `test`, it took part in choosing, and is optimistic."""
    test: Difference | None
    at: str


class GuardedTrial(Trial):
    guardrails: list[GuardrailCheck]


class Scores(_View):
    objective: float | None
    metrics: dict[str, float]
    unscored: dict[str, str]
    """For each metric that has no score, the reason."""
    failure: str | None
    note: str | None = None


class Pair(_View):
    id: str
    slice: Slice
    strata: dict[str, str]
    candidate: Scores
    incumbent: Scores | None


class MetricEvidence(_View):
    metric: str
    better: Better | None
    decides: bool
    validation: Difference | None
    test: Difference | None


class Stratum(_View):
    column: str
    value: str
    evidence: Difference | None


class Moved(_View):
    id: str
    slice: Slice
    candidate: float | None
    incumbent: float | None
    difference: float | None


class TrialDetail(GuardedTrial):
    incumbent: Config
    change: dict[str, str]
    """The knob's value under the incumbent and the candidate, in full."""
    metrics: list[MetricEvidence]
    strata: list[Stratum]
    moved: list[Moved]
    visits: list[Pair]


class Sentence(_View):
    number: int
    speaker: str | None
    text: str


class Note(Scores):
    role: str
    config: Config
    claims: list[Json] | None
    heard: list[Sentence] | None
    """What it was written from, where that is not the visit's own transcript."""


class Visit(_View):
    id: str
    slice: Slice
    strata: dict[str, str]
    sealed: bool
    """Kept for an audit: all text is null until `audit --reveal`."""
    transcript: list[Sentence] | None
    reference: str | None
    notes: list[Note]


class Export(_View):
    version: str = Field(alias="schema")
    name: str
    config: Config
    baseline: Config
    verdict: Verdict
    sentence: str
    gain: Difference | None
    audits: list[Audit]
    objective: dict[str, float]
    pipeline: Json
    fingerprints: dict[str, str]
    value_fingerprints: dict[str, str]
    lineage: list[GuardedTrial]
