"""The queue's models: each call is cached, shared with its twins in flight, and checked."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import astuple
from typing import Any, Self

from engines.backend import Backend, Clip, Completion, Request
from engines.calls import UNSTORABLE, Cache, Call, Message, Sampling
from engines.embedded.backend import EmbeddedModel
from engines.executor import Executor
from engines.providers import EMBEDDED, WHISPER
from engines.schema import ModelSection
from engines.served import PROBE, ServedModel
from engines.shared_tasks import SharedTasks
from engines.speech.transcriber import Recogniser, Transcriber
from engines.vllm.backend import VllmModel
from engines.vllm.fleet import Fleet
from engines.wire import DEFAULT_CONCURRENCY, Endpoint
from visits.errors import InputError, Unscored
from visits.keys import content_key
from visits.schema import nearest

Check = Callable[[str], str | None]
Paying = Callable[[str, str], AbstractAsyncContextManager[object]]
"""Given a stage and a model's alias, what a priced call runs within."""


def freely(stage: str, alias: str) -> AbstractAsyncContextManager[object]:
    return nullcontext()


def without_thinking(text: str) -> str:
    """Some chat templates open `<think>` in the prompt, and a reply may end before it closes."""
    first, *rest = text.split("<think>")
    kept = [first.rpartition("</think>")[2], *(part.partition("</think>")[2] for part in rest)]
    return "".join(kept).strip()


class Model:
    def __init__(
        self,
        alias: str,
        section: ModelSection,
        backend: Backend,
        weights: object,
        cache: Cache,
        paying: Paying,
    ) -> None:
        self.alias = alias
        self.weights = weights
        """What identifies it. Of a served model, its name and what its server lists of it."""
        self.fingerprint = content_key(weights, section.thinking, section.version)
        self.slots = backend.slots
        """How many calls it can usefully run at once."""
        self._section, self._backend, self._cache = section, backend, cache
        self._paying = paying if section.input_price or section.output_price else freely
        self._in_flight: SharedTasks[Call | Unscored] = SharedTasks()

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        stage: str,
        schema: dict[str, Any] | None = None,
        check: Check | None = None,
    ) -> Call | Unscored:
        """`check` returns why a reply is unusable, or None. Raises RunError if no call can work."""
        values = [float(value) for value in astuple(sampling)]  # 0 and 0.0 are one value
        key = content_key(self.fingerprint, list(messages), values, schema)
        cached = self._cache.get(key)
        if cached is not None and not (check and check(cached.text)):
            return cached
        request = Request(messages, sampling, schema)

        async def paid_call() -> Call | Unscored:
            async with self._paying(stage, self.alias):
                return await self._call(key, request, stage, check)

        call = await self._in_flight.join(key, paid_call)
        # The call may have been started by someone with another check.
        if isinstance(call, Call) and check and (reason := check(call.text)):
            return Unscored(reason)
        return call

    async def _call(
        self, key: str, request: Request, stage: str, check: Check | None
    ) -> Call | Unscored:
        reply = await self._backend.complete(request)
        if isinstance(reply, Unscored):
            return reply
        text = without_thinking(UNSTORABLE.sub("", reply.text))
        failure = _flaw(reply, text) or (check(text) if check else None) or None
        call = Call(
            key=key,
            stage=stage,
            model=self.alias,
            text=text,
            seconds=reply.seconds,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=self._cost(reply),
            failure=failure,
        )
        self._cache.put(call)
        return Unscored(failure) if failure else call

    def _cost(self, reply: Completion) -> float | None:
        read, wrote = self._section.input_price, self._section.output_price
        if read is None or wrote is None or reply.input_tokens is None:
            return None
        return (read * reply.input_tokens + wrote * (reply.output_tokens or 0)) / 1e6

    async def close(self) -> None:
        await self._in_flight.close()


def _flaw(reply: Completion, text: str) -> str | None:
    if reply.finish_reason == "length":
        return "the reply was cut off at max_tokens or the end of the context"
    if reply.finish_reason in ("content_filter", "repetition"):
        return f"the reply was cut off by the server ({reply.finish_reason})"
    return None if text else "the reply was empty"


class Models:
    """Opens each model when it is first asked for. `notify` gets one line for each event."""

    def __init__(
        self,
        sections: Mapping[str, ModelSection],
        cache: Cache,
        notify: Callable[[str], None],
        executor: Executor | None = None,
        fleet: Fleet | None = None,
    ) -> None:
        """Whoever gives a `fleet` closes it."""
        self.executor = executor
        self.paying: Paying = freely
        self._sections, self._cache, self._notify = sections, cache, notify
        self._models: dict[str, Model] = {}
        self._endpoints: dict[str, Endpoint] = {}
        self._opening: SharedTasks[Model] = SharedTasks()
        self._transcribers: dict[str, Transcriber] = {}
        self._fleet = fleet or Fleet(notify)
        self._exits = AsyncExitStack()
        if not fleet:
            self._exits.push_async_callback(self._fleet.close)

    async def __aenter__(self) -> Self:
        await self._fleet.declare(self._sections)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._opening.close()
        await self._exits.aclose()

    @property
    def starting(self) -> bool:
        """A server of our own is on its way up, so no answer is due yet."""
        return self._fleet.starting

    async def open(self, alias: str) -> Model:
        """Reach a model, sending no visit's text, and work out its fingerprint."""
        if alias not in self._sections:
            raise InputError(f"no model is called '{alias}'; {nearest(alias, self._sections)}")
        return self._models.get(alias) or await self._opening.join(alias, lambda: self._open(alias))

    async def _open(self, alias: str) -> Model:
        section = self._sections[alias]
        backend: Backend
        if section.provider == EMBEDDED:
            backend = EmbeddedModel(alias, section, self._notify)
        else:
            backend = self._served(alias, PROBE)
        self._exits.push_async_callback(backend.close)
        model = Model(
            alias,
            section,
            backend,
            await backend.open(),
            self._cache,
            lambda *kind: self.paying(*kind),
        )
        self._exits.push_async_callback(model.close)
        for twin in self._models.values():
            if twin.fingerprint == model.fingerprint:
                self._notify(
                    f"models {twin.alias} and {alias} look the same and will share replies; "
                    "if their weights differ, give each a version"
                )
        self._models[alias] = model
        return model

    async def open_transcriber(self, name: str) -> Transcriber:
        """`name` is an endpoint's alias, or `WHISPER` and then a hub name or folder."""
        from engines.speech.embedded import EmbeddedRecogniser
        from engines.speech.served import SILENCE, ServedRecogniser
        from engines.speech.spread import SpreadRecogniser

        if name in self._transcribers:
            return self._transcribers[name]
        recogniser: Recogniser
        if section := self._sections.get(name):
            recogniser = ServedRecogniser(self._served(name, SILENCE), section.version)
        elif self.executor and self.executor.nodes > 1:
            recogniser = SpreadRecogniser(name.removeprefix(WHISPER), self.executor, self._notify)
        else:
            recogniser = EmbeddedRecogniser(name.removeprefix(WHISPER), self._notify)
        self._exits.push_async_callback(recogniser.close)
        transcriber = Transcriber(
            name, recogniser, await recogniser.open(), self._cache, self._notify
        )
        self._exits.push_async_callback(transcriber.close)
        self._transcribers[name] = transcriber
        return transcriber

    def transcriber(self, name: str) -> Transcriber:
        """One that has been opened."""
        return self._transcribers[name]

    def _served(self, alias: str, probe: Request | Clip) -> ServedModel | VllmModel:
        section = self._sections[alias]
        if section.serve:
            return self._fleet.model(alias, probe)
        endpoints = [self._endpoint(url) for url in section.urls]
        return ServedModel(alias, section, endpoints, self._notify, probe)

    def _endpoint(self, url: str) -> Endpoint:
        if url not in self._endpoints:
            limits = [s.concurrency for s in self._sections.values() if url in s.urls]
            slots = min(filter(None, limits), default=DEFAULT_CONCURRENCY)
            self._endpoints[url] = Endpoint(url, slots)
            self._exits.push_async_callback(self._endpoints[url].close)
        return self._endpoints[url]
