"""Generation with CTranslate2, arranged so that a reply depends on its own request alone."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ctranslate2

from engines.calls import Sampling

REPETITION_BASE = 1.3
"""CTranslate2 has one penalty, a factor: this to the power of the sum of the other two."""
SAMPLING_BYTES = 4 << 30
"""The memory that sampled calls' copies of the weights may take together."""


class _Seed:
    """CTranslate2 has one seed, and setting it restarts the random stream of every running call."""

    def __init__(self) -> None:
        self._change = threading.Condition()
        self._value = self._holders = 0

    @contextmanager
    def held_at(self, value: int) -> Iterator[None]:
        with self._change:
            self._change.wait_for(lambda: not self._holders or self._value == value)
            if not self._holders:
                ctranslate2.set_random_seed(value % 2**31)
            self._value = value
            self._holders += 1
        try:
            yield
        finally:
            with self._change:
                self._holders -= 1
                self._change.notify_all()


_SEED = _Seed()


class Runtime:
    """Each call runs alone on one core, as int8 text depends on what shares its batch."""

    def __init__(self, folder: Path, slots: int, end_ids: list[int]) -> None:
        self._folder, self._slots, self._end_ids = folder, slots, end_ids
        self._loading = threading.Lock()
        self._greedy: Any = None
        copies = SAMPLING_BYTES // max(1, (folder / "model.bin").stat().st_size)
        self._copies = threading.Semaphore(max(1, copies))

    def _load(self, threads: int) -> Any:
        return ctranslate2.Generator(str(self._folder), inter_threads=threads, intra_threads=1)

    def generate(
        self, prompt: list[str], sampling: Sampling, stopped: Callable[[], bool]
    ) -> list[int]:
        """Blocks. The result ends with an end token unless it was cut off."""
        penalty = sampling.frequency_penalty + sampling.presence_penalty
        options = {
            "max_length": sampling.max_tokens,
            "include_prompt_in_result": False,
            "end_token": self._end_ids,
            "return_end_token": True,
            "repetition_penalty": REPETITION_BASE**penalty,
            "callback": lambda step: stopped(),
        }
        if sampling.temperature == 0:
            with self._loading:
                self._greedy = self._greedy or self._load(self._slots)
            return list(self._greedy.generate_batch([prompt], **options)[0].sequences_ids[0])
        # A thread starts its random stream from the seed only once, so each call gets a new
        # generator, and with it a new thread.
        with self._copies, _SEED.held_at(sampling.seed):
            result = self._load(1).generate_batch(
                [prompt],
                sampling_topk=0,
                sampling_topp=sampling.top_p,
                sampling_temperature=sampling.temperature,
                **options,
            )
        return list(result[0].sequences_ids[0])
