"""LiteLLM, imported late and with its unsafe defaults off. Every model call passes through here."""

import asyncio
import logging
import os
import time
import warnings
from copy import deepcopy
from dataclasses import asdict
from typing import Any

import httpx

from engines.backend import Clip, Completion, Request
from engines.calls import Sampling
from engines.wire import Gate
from visits.types import Turn

_litellm: Any = None


def _import() -> Any:
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        LITELLM_OFFLINE_MODE="true",
        LITELLM_MODE="PRODUCTION",
        LITELLM_RUST="false",  # that core has its own HTTP client
    )
    for name in ("LiteLLM", "openai._base_client"):  # they log prompts and servers' messages
        logging.getLogger(name).disabled = True
    import litellm
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler, HTTPHandler

    # Pydantic's remarks on LiteLLM's types; the second kind quotes the reply.
    warnings.filterwarnings("ignore", "Items? .* `ReadOnly` qualifier|Pydantic serializer warn")
    # It makes a coroutine in a thread, which a cancelled call leaves behind.
    warnings.filterwarnings("ignore", r"coroutine '\S+\.a\w*(completion|transcriptions)' was never")
    litellm.suppress_debug_info = True
    litellm.telemetry = False
    litellm.disable_hf_tokenizer_download = True

    # Routes differ in what they accept as `client=`, and some ignore it. All get their default
    # client in one of these ways.
    def gated(*args: object, **kwargs: object) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=Gate(), trust_env=False, timeout=None)

    def closed(*args: object, **kwargs: object) -> httpx.Client:
        return httpx.Client(transport=Gate(), trust_env=False)

    AsyncHTTPHandler.create_client, litellm.aclient_session = gated, gated()
    HTTPHandler.create_client, litellm.client_session = closed, closed()
    return litellm


async def load() -> Any:
    """The `litellm` module. Its import takes seconds, so the event loop does not do it."""
    global _litellm
    if _litellm is None:
        _litellm = await asyncio.to_thread(_import)
    return _litellm


def needless_parameters(litellm: Any, provider: str, name: str) -> dict[str, object]:
    """Sampling values to leave out: the neutral ones of parameters that a route lacks."""
    supported = litellm.get_supported_openai_params(name, provider) or []
    neutral = asdict(Sampling())
    return {
        key: neutral[key]
        for key in ("top_p", "frequency_penalty", "presence_penalty", "seed")
        if key not in supported or (provider, key) == ("anthropic", "top_p")
    }


async def complete(request: Request, needless: dict[str, object], **route: Any) -> Completion:
    """One attempt. What it raises may quote the prompt or the key, and must never be shown."""
    litellm = await load()
    parameters = {
        key: value
        for key, value in asdict(request.sampling).items()
        if key not in needless or (value != needless[key] and key != "seed")
    }
    if request.schema is not None:
        parameters["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": deepcopy(request.schema)},
        }
    began = time.perf_counter()
    response = await litellm.acompletion(
        messages=[dict(message) for message in request.messages],
        num_retries=0,
        max_retries=0,
        **parameters,
        **route,
    )
    choice, usage = response.choices[0], getattr(response, "usage", None)
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    hidden = native in ("abort", "error", "repetition")  # LiteLLM calls these "stop"
    return Completion(
        text=choice.message.content or "",
        finish_reason=str(native if hidden else choice.finish_reason),
        seconds=time.perf_counter() - began,
        input_tokens=getattr(usage, "prompt_tokens", None) or None,
        output_tokens=getattr(usage, "completion_tokens", None) or None,
    )


async def transcribe(clip: Clip, **route: Any) -> Completion:
    """One attempt, whose errors are as private as those of `complete`."""
    litellm = await load()
    began = time.perf_counter()
    response = await litellm.atranscription(
        file=("clip.wav", clip.wav, "audio/wav"),
        response_format="verbose_json" if clip.timed else "json",
        language=clip.language,
        prompt=clip.hint,
        temperature=0,
        drop_params=True,
        num_retries=0,
        max_retries=0,
        **route,
    )
    if not isinstance(response.text, str):
        raise TypeError("a transcription has text")
    segments = None
    if (listed := getattr(response, "segments", None)) is not None:
        segments = tuple(
            Turn(None, one["text"].strip(), float(one["start"]), float(one["end"]))
            for one in map(dict, listed)
        )
    return Completion(response.text, "stop", time.perf_counter() - began, None, None, segments)
