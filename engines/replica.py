"""One model at one URL: single attempts, and what the server says of its weights."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from typing import Any

import httpx

from engines import gateway
from engines.backend import Clip, Completion, Request
from engines.faults import Fault, Kind, fault_of
from engines.providers import HOSTED, OLLAMA, listing_request
from engines.schema import ModelSection
from engines.wire import Endpoint, Exchange, connect, current_exchange

LISTING_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Card:
    """A model's entry in its server's list."""

    weights: dict[str, Any]
    name: str | None = field(default=None, compare=False)
    """The name that it is listed under, if it is."""
    listed: tuple[str, ...] | None = field(default=None, compare=False)
    """Every name in the list, if the server has one."""


class Replica:
    def __init__(self, section: ModelSection, endpoint: Endpoint, key: str | None) -> None:
        self.section, self.endpoint, self._key = section, endpoint, key
        self.card = Card({})
        self.card_read_at = -math.inf
        self.answers = 0
        self.faults_in_a_row = 0
        self.down = False
        self.doubts = 0
        """Calls that wait to learn whether it is down."""
        self._route: tuple[dict[str, object], dict[str, Any]] | None = None

    async def read_card(self) -> Card:
        url, headers = listing_request(self.section.provider, self.endpoint.url, self._key)
        try:
            async with (
                asyncio.timeout(min(LISTING_SECONDS, self.section.timeout)),
                httpx.AsyncClient(transport=connect(), trust_env=False, timeout=None) as client,
            ):
                response = await client.get(url, headers=headers)
        except (httpx.HTTPError, TimeoutError) as error:
            raise Fault(Kind.LOST, type(error).__name__) from None
        # A server may lack the route, and a key that can call a model may not be allowed to list.
        if response.status_code in (400, 403, 404, 405, 501) and not self.card.listed:
            return Card({})
        if not response.is_success:
            raise fault_of(response)
        try:
            body = response.json()
            entries = body if isinstance(body, list) else body.get("data") or []
            return self._find({str(entry["id"]): entry for entry in entries})
        except (ValueError, TypeError, KeyError, AttributeError):
            raise Fault(Kind.BROKEN, "an unreadable list of models") from None

    def _find(self, entries: dict[str, Any]) -> Card:
        section = self.section
        if section.provider in HOSTED and not section.api_base:
            return Card({})  # such lists are paged, and leave out names that work
        names = (section.name, section.model, f"{section.name}:latest", f"{section.model}:latest")
        name = next((name for name in names if name in entries), None)
        # llama.cpp answers to any name with the one model that it has.
        entry = entries[name] if name else next(iter(entries.values())) if len(entries) == 1 else {}
        base = entries.get(entry.get("parent", ""), {})
        weights = {key: entry.get(key) for key in ("id", "root", "meta")} | {
            "max_model_len": entry.get("max_model_len") or base.get("max_model_len"),
            "base": base.get("root"),
        }
        return Card({key: value for key, value in weights.items() if value}, name, tuple(entries))

    def _choose_route(self, litellm: Any) -> tuple[dict[str, object], dict[str, Any]]:
        section = self.section
        provider, name = section.provider, section.name
        if provider not in litellm.provider_list or self.card.name == section.model:
            provider, name = "hosted_vllm", section.model
        elif provider in OLLAMA:
            provider = "hosted_vllm"
        route: dict[str, Any] = {
            "model": f"{provider}/{name}",
            "api_base": self.endpoint.url,
            "api_key": self._key or "none",  # or LiteLLM sends one from the environment
            "timeout": section.timeout,
        }
        if section.thinking is not None and provider in HOSTED:
            route["reasoning_effort"] = "medium" if section.thinking else "none"
        elif section.thinking is not None:
            route["extra_body"] = {"chat_template_kwargs": {"enable_thinking": section.thinking}}
        return gateway.needless_parameters(litellm, provider, name), route

    async def attempt(self, request: Request | Clip, exchange: Exchange) -> Completion:
        """Send once, on a slot that the caller holds. Raises Fault."""
        needless, route = self._route = self._route or self._choose_route(await gateway.load())
        token = current_exchange.set(exchange)
        try:
            async with asyncio.timeout(self.section.timeout):
                if isinstance(request, Clip):
                    completion = await gateway.transcribe(request, **route)
                else:
                    completion = await gateway.complete(request, needless, **route)
        except Exception as error:
            if exchange.sent and exchange.response is not None:
                fault = fault_of(exchange.response)
            elif isinstance(error, TimeoutError):
                fault = Fault(Kind.HUNG, f"no reply in {self.section.timeout:g} s")
            else:
                kind = Kind.LOST if exchange.sent else Kind.REFUSED
                fault = Fault(kind, "a lost connection" if exchange.sent else type(error).__name__)
        else:
            if completion.finish_reason not in ("abort", "error"):
                self.answers += 1
                self.faults_in_a_row = 0
                return completion
            fault = Fault(Kind.BROKEN, "an aborted reply")
        finally:
            current_exchange.reset(token)
        self.faults_in_a_row += 1
        if fault.kind in (Kind.LOST, Kind.HUNG):
            self.card_read_at = -math.inf
        raise fault  # outside `except`, so that no traceback can show LiteLLM's message

    def card_is_older(self, seconds: float) -> bool:
        return time.monotonic() - self.card_read_at > seconds
