"""The only way from LiteLLM to the network: to one declared origin, with no proxy or redirect."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

import httpx

DEFAULT_CONCURRENCY = 16


@dataclass(slots=True)
class Exchange:
    """One attempt at a call. Faults are judged by what was on the wire, as providers' routes
    each wrap them in their own way."""

    url: httpx.URL
    connection: httpx.AsyncBaseTransport
    sent: bool = False
    response: httpx.Response | None = None


current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")


class Gate(httpx.AsyncBaseTransport, httpx.BaseTransport):
    """Passes the requests of the current exchange, and no others."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        raise httpx.UnsupportedProtocol("only model calls may use the network")

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange, url = current_exchange.get(None), request.url
        if not exchange or (url.scheme, url.netloc) != (exchange.url.scheme, exchange.url.netloc):
            raise httpx.UnsupportedProtocol("the queue file does not name this host")
        for header in ("openai-organization", "openai-project"):  # taken from the environment
            request.headers.pop(header, None)
        if exchange.sent and request.method == "POST":
            raise httpx.TransportError("retries are not LiteLLM's to make")
        exchange.sent = request.method == "POST"
        response = await exchange.connection.handle_async_request(request)
        try:
            await response.aread()
        finally:
            await response.aclose()
        exchange.response = response
        return response


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def connect() -> httpx.AsyncHTTPTransport:
    return httpx.AsyncHTTPTransport(verify=_certificates(), trust_env=False)


class Endpoint:
    """The slots of one URL, shared by all its models.

    Each slot has its own connection, since httpx's pool costs time in the square of its size.
    """

    def __init__(self, url: str, slots: int) -> None:
        self.url, self.slots = url, slots
        self.load = 0
        """Calls that hold a slot or wait for one."""
        self._free = asyncio.Semaphore(slots)
        self._idle: list[httpx.AsyncHTTPTransport] = []

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[Exchange]:
        self.load += 1
        try:
            async with self._free:
                connection = self._idle.pop() if self._idle else connect()
                try:
                    yield Exchange(httpx.URL(self.url), connection)
                finally:
                    self._idle.append(connection)
        finally:
            self.load -= 1

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()
