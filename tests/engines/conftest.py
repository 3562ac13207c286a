import asyncio

import pytest

from engines import served
from engines.calls import MemoryCache, Sampling
from engines.models import Models
from engines.schema import ModelSection


class Bench(MemoryCache):
    """Opens a model for a test, and records the calls kept and the lines notified."""

    def __init__(self):
        super().__init__()
        self.kept, self.lines = [], []

    def put(self, call):
        self.kept.append(call)
        super().put(call)

    def run(self, server, work, **keys):
        if server:
            keys = {"model": "hosted_vllm/scripted", "api_base": server.url} | keys

        async def main():
            sections = {"writer": ModelSection.model_validate(keys)}
            async with asyncio.timeout(300), Models(sections, self, self.lines.append) as models:
                return await work(await models.open("writer"))

        return asyncio.run(main())

    @staticmethod
    def ask(model, text="a visit", schema=None, check=None, **sampling):
        messages = [{"role": "user", "content": text}]
        return model.complete(
            messages, Sampling(**sampling), stage="note", schema=schema, check=check
        )

    def once(self, server, text="a visit", **keys):
        return self.run(server, lambda model: self.ask(model, text), **keys)

    def many(self, server, texts, **keys):
        return self.run(
            server, lambda model: asyncio.gather(*(self.ask(model, t) for t in texts)), **keys
        )

    def fingerprint(self, server, **keys):
        return self.run(server, lambda model: asyncio.sleep(0, model.fingerprint), **keys)


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(served, "FIRST_PAUSE", 0.002)
    monkeypatch.setattr(served, "LONGEST_PAUSE", 0.02)
    return Bench()
