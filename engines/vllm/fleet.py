"""The servers that a queue's `serve: vllm` models need."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping

from engines.backend import Clip, Request
from engines.schema import ModelSection
from engines.vllm.backend import VllmModel
from engines.vllm.server import Server
from engines.vllm.turns import Turns

TURN_SLOTS = 64
"""What a model that takes turns reports, so that callers bring it a batch worth a start."""


class Fleet:
    """It can outlast a queue, as a start takes minutes."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify, self._turns = notify, Turns()
        self._servers: dict[str, Server] = {}

    async def declare(self, sections: Mapping[str, ModelSection]) -> None:
        """Keep the servers that these models define as before, and stop the others. No call may
        be in flight."""
        groups: defaultdict[object, dict[str, ModelSection]] = defaultdict(dict)
        for alias, one in sections.items():
            if one.serve:
                groups[one.model, one.gpus, one.executable, one.context, one.flags][alias] = one
        for server in set(self._servers.values()):
            if server.sections in groups.values() and not server.fatal:
                await server.renew()
                continue
            await server.close()
            self._turns.forget(server)
            for alias in server.sections:
                del self._servers[alias]
        for group in groups.values():
            self._servers = dict.fromkeys(group, Server(group, self._notify)) | self._servers

    @property
    def starting(self) -> bool:
        return any(server.starting for server in self._servers.values())

    def model(self, alias: str, probe: Request | Clip) -> VllmModel:
        server = self._servers[alias]
        shares = any(one is not server and one.gpus & server.gpus for one in self._servers.values())
        slots = max(server.slots, TURN_SLOTS) if shares else server.slots
        return VllmModel(alias, server.sections[alias], server, self._turns, slots, probe)

    async def close(self) -> None:
        await self._turns.close()
        await asyncio.gather(*(server.close() for server in set(self._servers.values())))
