import asyncio
import os
import signal

import pytest

from engines import executor
from engines.executor import LocalExecutor
from evaluators.metric import Sample
from evaluators.schema import ScoringSection
from evaluators.scorer import Scorer
from visits.errors import RunError
from visits.types import Slice, Transcript, Visit

VISIT = Visit("v", Slice.TEST, Transcript("Patient: I take aspirin for a cough."), "Takes aspirin.")


def with_helpers(monkeypatch, work):
    """Run `work(executor)` once its work goes to a helper process."""
    for name in "WORTH_STARTING", "WORTH_SENDING", "BUSY":
        monkeypatch.setattr(executor, name, 0)
    monkeypatch.setattr(executor, "MAX_HELPERS", 1)
    monkeypatch.setattr(executor, "cores", lambda: 2)

    async def main():
        local = LocalExecutor()
        try:
            async with asyncio.timeout(120):
                while (helper := await local.run(asyncio.to_thread, os.getpid)) == os.getpid():
                    await asyncio.sleep(0.05)
                await work(local, helper)
        finally:
            await local.close()

    asyncio.run(main())


def test_light_work_starts_no_helper():
    async def main():
        local = LocalExecutor()
        return {await local.run(asyncio.to_thread, os.getpid) for _ in range(200)}

    assert asyncio.run(main()) == {os.getpid()}


def test_a_helper_gives_the_same_scores_or_none_and_its_death_loses_nothing(monkeypatch, tmp_path):
    async def work(local, helper):
        samples = [Sample(VISIT, note) for note in ("Takes warfarin 5 mg. [1]", "Plan:", "")]
        here, there = Scorer(), Scorer(executor=local)
        expected = [await here.assess(sample) for sample in samples]
        assert expected[0].scores["invented_terms"] > 0 and expected[0].findings
        assert [await there.assess(sample) for sample in samples] == expected

        (terms := tmp_path / "terms.txt").write_text("zorblax")
        stale = Scorer(settings=ScoringSection(terms=terms), executor=local)
        terms.write_text("quuxamine")
        with pytest.raises(RunError, match="was edited"):
            await stale.assess(samples[0])

        os.kill(helper, signal.SIGKILL)
        assert [await there.assess(sample) for sample in samples] == expected

    with_helpers(monkeypatch, work)
