"""An embedded model, as a provider of LiteLLM's."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from functools import cache
from typing import Any, ClassVar

from engines import gateway
from engines.backend import TOO_LONG, Completion, Request
from engines.calls import Message, Sampling
from engines.cores import cores
from engines.embedded.files import loading, prepare
from engines.providers import EMBEDDED
from engines.schema import ModelSection
from visits.errors import InputError, RunError, Unscored


@cache
def _register(litellm: Any) -> None:
    class Provider(litellm.CustomLLM):  # type: ignore[misc]
        async def acompletion(
            self, model: str, messages: list[Message], optional_params: dict[str, Any], **_: object
        ) -> Any:
            sampling = Sampling(**{f.name: optional_params[f.name] for f in fields(Sampling)})
            reply = await EmbeddedModel.opened[model].generate(messages, sampling)
            return litellm.ModelResponse(model=model, **reply)

    litellm.custom_provider_map.append({"provider": EMBEDDED, "custom_handler": Provider()})
    litellm.utils.custom_llm_setup()


class EmbeddedModel:
    opened: ClassVar[dict[str, "EmbeddedModel"]] = {}
    """By the name that LiteLLM is given."""

    def __init__(self, alias: str, section: ModelSection, notify: Callable[[str], None]) -> None:
        self._alias, self._section, self._notify = alias, section, notify
        self._name = f"model-{id(self)}"
        self.slots = section.concurrency or cores()
        self._free = asyncio.Semaphore(self.slots)
        self._threads = ThreadPoolExecutor(self.slots)

    async def open(self) -> object:
        weights = await loading(self._prepare, self._alias, self._section.name, self._notify)
        self.opened[self._name] = self
        return weights

    def _prepare(self, notify: Callable[[str], None]) -> str:
        from engines.embedded.chat import Chat
        from engines.embedded.convert import LLAMA
        from engines.embedded.runtime import Runtime

        self._folder, weights = prepare(self._section.name, LLAMA, notify)
        self._chat = Chat(self._folder, self._section.thinking)
        contexts = [size for size in (self._section.context, self._chat.context) if size]
        if not contexts:
            raise InputError(f"model {self._alias}: its files state no context; set `context`")
        self._context = min(contexts)
        self._runtime = Runtime(self._folder, self.slots, self._chat.end_ids)
        return weights

    async def close(self) -> None:
        self.opened.pop(self._name, None)
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def complete(self, request: Request) -> Completion | Unscored:
        from jinja2 import TemplateError

        async with self._free:
            try:
                prompt = await asyncio.to_thread(self._chat.encode, request.messages)
            except TemplateError:
                return Unscored("the model's chat template refuses these messages")
            limit = min(request.sampling.max_tokens, self._context - len(prompt))
            if limit < 1:
                return TOO_LONG
            request = replace(request, sampling=replace(request.sampling, max_tokens=limit))
            _register(await gateway.load())
            try:
                return await gateway.complete(request, {}, model=f"{EMBEDDED}/{self._name}")
            except Exception as error:
                failure = type(error.__context__ or error).__name__
        raise RunError(
            f"model {self._alias}: CTranslate2 cannot run {self._folder} ({failure}); "
            "check the free memory, or convert the model afresh"
        )

    async def generate(self, messages: list[Message], sampling: Sampling) -> dict[str, Any]:
        """The body of an OpenAI chat completion."""
        stop = threading.Event()

        def run() -> dict[str, Any]:
            prompt = self._chat.encode(messages)
            ids = self._runtime.generate(prompt, sampling, stop.is_set)
            ended = bool(ids) and ids[-1] in self._chat.end_ids
            message = {"role": "assistant", "content": self._chat.decode(ids[: len(ids) - ended])}
            return {
                "choices": [{"message": message, "finish_reason": "stop" if ended else "length"}],
                "usage": {"prompt_tokens": len(prompt), "completion_tokens": len(ids)},
            }

        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, run)
        finally:
            stop.set()
