"""The queue file's schema. Each package owns its own sections; this adds the search's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from evaluators.metric import Better, Need
from evaluators.registry import METRICS
from evaluators.schema import ScoringSection, VerifierName
from knobs.harness.schema import Command
from knobs.kind import Context, one_of
from knobs.kinds.prompt import DEFAULT_PROMPT
from knobs.locating import under
from knobs.schema import PipelineSection
from searcher.address import DEFAULT_DATABASE, DEFAULT_NAME
from searcher.budget import Budget
from searcher.gate.schema import GateSection
from searcher.policies.registry import DEFAULT_POLICY, POLICIES
from searcher.proposing.schema import ProposerSection
from visits import panel_folder
from visits.schema import Section, nearest, wrong
from visits.sources import PANEL, VisitsSection
from visits.types import Visit

MAX_JUDGES = 9
_OFF = ("off", "false", "no", "none")


class GuardrailSection(Section):
    better: Better | None = None
    margin: float | None = Field(None, ge=0)


class Queue(PipelineSection):
    name: str = Field(DEFAULT_NAME, min_length=1, max_length=200)
    visits: VisitsSection
    judges: list[str] = Field([], max_length=MAX_JUDGES)
    scoring: ScoringSection = ScoringSection()
    gate: GateSection = GateSection()
    objective: dict[str, Annotated[float, Field(ge=-1e12, le=1e12)]] | None = None
    guardrails: dict[str, GuardrailSection | None] | None = {}
    """None stands for `off`: for them all, or for one of the defaults."""
    budget: Budget = Budget()
    queue: list[dict[str, Any]] = Field([], max_length=1000)
    proposer: ProposerSection | None = None
    on_finish: Command | None = None
    policy: str = DEFAULT_POLICY
    lookahead: int | Literal["auto"] = "auto"
    seed: int = Field(0, ge=0, lt=2**31)
    database: str = DEFAULT_DATABASE

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, data: Any) -> Any:
        """A key whose entries are all commented out means the default."""
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}

    @field_validator("judges", mode="before")
    @classmethod
    def _declared_judges(cls, typed: Any, info: ValidationInfo) -> Any:
        if "models" not in info.data:  # It has an error of its own.
            return []
        aliases: list[str] = []
        for index, one in enumerate(typed if isinstance(typed, list) else [typed]):
            with under(index):
                if not info.data["models"]:
                    raise wrong("declare this model under `models` first")
                alias = one_of(one, info.data["models"], "a model declared under `models`")
                if alias in aliases:
                    raise wrong(f"'{alias}' is listed twice")
                aliases.append(alias)
        return aliases

    @model_validator(mode="after")
    def _judges_have_work(self) -> "Queue":
        if self.scoring.verifier is VerifierName.JUDGES and not self.judges:
            raise wrong("name the judges under `judges` first", "scoring", "verifier")
        if self.judges and not self.writes_notes():
            raise wrong("judges review notes, and this search writes none", "judges")
        if self.judges and not self.harness and not self.models.keys() - self.reserved():
            cause = "a model may not score its own notes, and no other is left to write them"
            raise wrong(f"{cause}; declare one under `models`", "judges")
        return self

    @model_validator(mode="after")
    def _proposer_has_a_knob(self) -> "Queue":
        if self.proposer:
            if self.harness:
                raise wrong(
                    "it writes prompts for the built-in pipeline, not a harness", "proposer"
                )
            if self.proposer.model not in self.models:
                hint = nearest(self.proposer.model, self.models)
                raise wrong(f"not a model declared under `models`; {hint}", "proposer", "model")
            self.knobs.setdefault("prompt", [DEFAULT_PROMPT])
        return self

    @field_validator("guardrails", mode="before")
    @classmethod
    def _off(cls, typed: Any) -> Any:
        def is_off(item: Any) -> bool:
            return isinstance(item, str) and item.lower() in _OFF

        if isinstance(typed, list) and all(isinstance(name, str) for name in typed):
            typed = dict.fromkeys(typed)
        if isinstance(typed, dict):
            return {name: None if is_off(rail) else rail or {} for name, rail in typed.items()}
        return None if is_off(typed) else typed

    @field_validator("objective", mode="before")
    @classmethod
    def _one_metric(cls, typed: Any) -> Any:
        if not isinstance(typed, str):
            return typed
        return {typed: -1 if typed in METRICS and METRICS[typed].better is Better.LOWER else 1}

    @field_validator("policy")
    @classmethod
    def _known_policy(cls, typed: str) -> str:
        return one_of(typed, POLICIES, "a policy")

    @field_validator("lookahead", mode="before")
    @classmethod
    def _sane_lookahead(cls, typed: Any) -> Any:
        if typed != "auto" and not (str(typed).isdecimal() and 1 <= int(typed) <= 10_000):
            raise wrong("expected `auto` or a whole number from 1 to 10000")
        return typed

    def context(
        self, folder: Path, visits: Sequence[Visit], notify: Callable[[str], None]
    ) -> Context:
        return replace(super().context(folder, visits, notify), fixes=self.gate.fixes)

    def on_panel(self) -> bool:
        """Whether the visits have case sheets."""
        path = self.visits.path
        return self.visits.source == PANEL or bool(path and panel_folder.find(path))

    def reserved(self) -> frozenset[str]:
        taken = super().reserved() | frozenset(self.judges)
        if self.proposer and self.models.keys() - taken - {self.proposer.model}:
            return taken | {self.proposer.model}
        return taken

    def writes_notes(self) -> bool:
        if super().writes_notes():
            return True
        if self.objective is None and self.models.keys() - self.reserved():
            return True
        rails = [name for name, rail in (self.guardrails or {}).items() if rail]
        named = [METRICS[name] for name in (*(self.objective or ()), *rails) if name in METRICS]
        return any(Need.NOTE in metric.needs for metric in named)
