"""A declared pipeline with its search space: checked, but not yet started."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from engines.calls import Cache
from engines.cluster import RayExecutor
from engines.executor import Executor, LocalExecutor
from engines.models import Model, Models
from engines.speech.transcriber import Transcriber
from engines.vllm.fleet import Fleet
from knobs.builtin import BuiltIn
from knobs.harness.pool import Harness
from knobs.kind import Context
from knobs.output import Pipeline
from knobs.schema import PipelineSection
from knobs.transcribing.recognised import Listening
from visits.errors import InputError


@dataclass(frozen=True)
class Started:
    pipeline: Pipeline
    models: Models
    weights: dict[str, str]
    """The fingerprint of each model that a value calls, by its name in `Value.models`."""


class Blueprint:
    def __init__(self, section: PipelineSection, context: Context) -> None:
        self.section, self.context = section, context
        self.space = section.space(context)
        if section.harness:
            section.harness.check(context.folder)
        self._harness_files = section.harness.digests(context.folder) if section.harness else {}

    @property
    def aliases(self) -> list[str]:
        """The entries of `models` that some value calls."""
        called = {name for _, value in self.space.all_values() for name in value.models}
        return [alias for alias in self.section.models if alias in called]

    async def _open(self, models: Models) -> dict[str, Model | Transcriber]:
        opened: dict[str, Model | Transcriber] = {}
        for _, value in self.space.all_values():
            for name in value.models:
                if not isinstance(value.setting, Listening):
                    opened[name] = await models.open(name)
                    continue
                opened[name] = transcriber = await models.open_transcriber(name)
                try:
                    transcriber.check(value.setting.settings)
                except InputError as error:
                    raise InputError(f"the `asr` value '{value.name}': {error}") from None
        return opened

    def portable(self) -> dict[str, Any]:
        """What an export needs besides the values. Keys appear only as names of variables."""
        if harness := self.section.harness:
            folder = str(self.context.folder.resolve())
            return {"harness": harness.model_dump(exclude_defaults=True), "folder": folder}
        models = {alias: self.section.models[alias] for alias in self.aliases}
        return {
            "models": {
                alias: model.model_dump(mode="json", exclude_defaults=True)
                for alias, model in models.items()
            }
        }

    @asynccontextmanager
    async def start(self, cache: Cache, fleet: Fleet | None = None) -> AsyncIterator[Started]:
        async with AsyncExitStack() as stack:
            ray, notify = self.section.ray, self.context.notify
            executor: Executor = RayExecutor(ray, notify) if ray else LocalExecutor()
            stack.push_async_callback(executor.close)
            models = Models(self.section.models, cache, notify, executor, fleet)
            await stack.enter_async_context(models)
            opened = await self._open(models)
            pipeline: Pipeline
            if harness := self.section.harness:
                pipeline = Harness(harness, self._harness_files, self.context, cache, executor)
                stack.push_async_callback(pipeline.close)
            else:
                pipeline = BuiltIn(models, max((one.slots for one in opened.values()), default=1))
            yield Started(pipeline, models, {name: one.fingerprint for name, one in opened.items()})
