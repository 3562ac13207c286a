"""What each stage of the pipeline works with while it handles one visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engines.calls import Message, Sampling
from engines.models import Check, Models
from engines.templates import Templates
from knobs.space import Value
from visits.errors import Unscored

TEMPLATES = Templates(Path(__file__).parent / "kinds" / "templates")


@dataclass
class Desk:
    values: Mapping[str, Value]
    models: Models
    calls: list[str] = field(default_factory=list)
    """The keys of the calls made so far, which tell whether two configs did the same work."""
    counts: dict[str, float] = field(default_factory=dict)
    """What the stages counted. Each is stored as a metric of the evaluation."""

    def count(self, name: str, number: int) -> None:
        self.counts[name] = self.counts.get(name, 0) + number

    async def ask(
        self,
        alias: str,
        request: str,
        sampling: Sampling,
        stage: str,
        schema: dict[str, Any] | None = None,
        check: Check | None = None,
    ) -> str | Unscored:
        model = await self.models.open(alias)
        messages = [Message(role="user", content=request)]
        call = await model.complete(messages, sampling, stage=stage, schema=schema, check=check)
        if isinstance(call, Unscored):
            return call
        self.calls.append(call.key)
        return call.text
