"""What each stage of the pipeline works with while it handles one visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engines.calls import Sampling
from engines.models import Models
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

    async def ask(self, alias: str, request: str, sampling: Sampling, stage: str) -> str | Unscored:
        model = await self.models.open(alias)
        call = await model.complete([{"role": "user", "content": request}], sampling, stage=stage)
        if isinstance(call, Unscored):
            return call
        self.calls.append(call.key)
        return call.text
