"""Fits `max_tokens` to a model's context, with the server's help: it has the tokenizer."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from engines.backend import TOO_LONG, Completion, Request
from engines.faults import Fault
from engines.truncation import CUT, Truncation
from visits.errors import Unscored

BYTES_PER_TOKEN = 3.5
"""Fewer than English has, so that an estimate of tokens errs high."""

Send = Callable[[Request], Awaitable[Completion | Unscored | Fault]]
"""Gives a Fault if the request overflows the context."""


class Fitter:
    def __init__(self, send: Send, short: Request, declared: int | None) -> None:
        """`declared` is the context that the queue file gives."""
        self._send, self._declared = send, declared
        self._truncation = Truncation(self._count, short)

    async def complete(self, request: Request, stated: int | None) -> Completion | Unscored:
        """`stated` is the context that the server gives."""
        context, limit = stated or self._declared, request.sampling.max_tokens
        if stated:
            words = sum(len(message["content"].split()) for message in request.messages)
            limit = min(limit, stated - words)
        elif context:
            # A server that does not state its context may cut a prompt without a word.
            size = sum(len(message["content"].encode()) for message in request.messages)
            limit = min(limit, context - int(size / BYTES_PER_TOKEN))
        shortest = None
        while limit > 0:
            reply = await self._send(_limited(request, limit))
            if isinstance(reply, Completion) and not stated:
                cut = await self._truncation.happened(request, reply.input_tokens)
                return CUT if cut else reply
            if not isinstance(reply, Fault):
                return reply
            shortest = shortest or await self._send(_limited(request, 1))
            if not isinstance(shortest, Completion):
                return shortest if isinstance(shortest, Unscored) else TOO_LONG
            context, read = reply.context or context, shortest.input_tokens
            limit = context - read if context and read and context - read < limit else limit // 2
        return TOO_LONG

    async def _count(self, request: Request) -> int | None:
        reply = await self._send(_limited(replace(request, schema=None), 1))
        return reply.input_tokens if isinstance(reply, Completion) else None


def _limited(request: Request, max_tokens: int) -> Request:
    return replace(request, sampling=replace(request.sampling, max_tokens=max_tokens))
