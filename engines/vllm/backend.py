"""A model on a server of our own: its calls wait for their turn, and outlast the server's death."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from engines.backend import Clip, Completion, Request
from engines.schema import ModelSection
from engines.served import PROBE, ServedModel
from engines.shared_tasks import SharedTasks
from engines.vllm.server import Running, Server
from engines.vllm.turns import Turns
from visits.errors import RunError, Unscored

SUSPECT = 2
"""Deaths of the server that a call sees before it is sent alone."""
GUILTY = 4

Send = Callable[[ServedModel], Awaitable[Completion | Unscored]]


class VllmModel:
    def __init__(
        self,
        alias: str,
        section: ModelSection,
        server: Server,
        turns: Turns,
        slots: int,
        probe: Request | Clip = PROBE,
    ) -> None:
        self._alias, self._section, self._server, self._turns = alias, section, server, turns
        self.slots, self._probe = slots, probe
        self._openings: SharedTasks[ServedModel] = SharedTasks()

    async def open(self) -> object:
        return await self._server.identify(self._alias)

    async def complete(self, request: Request) -> Completion | Unscored:
        return await self._call(lambda client: client.complete(request))

    async def transcribe(self, clip: Clip) -> Completion | Unscored:
        return await self._call(lambda client: client.transcribe(clip))

    async def close(self) -> None:
        await self._openings.close()

    async def _call(self, send: Send) -> Completion | Unscored:
        async with self._turns.turn(self._server):
            for deaths in range(GUILTY):
                async with AsyncExitStack() as held:
                    await self._server.take_place(held, alone=deaths >= SUSPECT)
                    if reply := await self._unless_it_ends(await self._server.running(), send):
                        return reply
        return Unscored("vLLM dies or hangs on this request alone")

    async def _unless_it_ends(self, running: Running, send: Send) -> Completion | Unscored | None:
        async def call() -> Completion | Unscored:
            client = running.clients.get(self._alias)
            url = running.endpoint.url
            return await send(client or await self._openings.join(url, lambda: self._open(running)))

        process, task = running.process, asyncio.create_task(call())
        process.calls += 1
        try:
            either: list[asyncio.Future[Completion | Unscored] | asyncio.Future[str]]
            either = [task, process.ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                return None
            reply = task.result()
            if isinstance(reply, Completion):
                process.answers += 1
            elif process.ended.done():
                return None
            return reply
        except RunError:
            if process.ended.done():
                return None
            raise
        finally:
            process.calls -= 1
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _open(self, running: Running) -> ServedModel:
        section = ModelSection(
            model=f"hosted_vllm/{self._server.served_name(self._alias)}",
            api_base=(running.endpoint.url,),
            **self._section.model_dump(include={"timeout", "patience", "thinking"}),
        )
        # The server tells of its own outages.
        client = ServedModel(
            self._alias,
            section,
            [running.endpoint],
            lambda _: None,
            self._probe,
            running.process.key,
        )
        await client.open()
        running.clients[self._alias] = client
        return client
