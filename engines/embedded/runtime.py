"""Generation with CTranslate2, arranged so that a reply depends on its own request alone."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2

from engines.calls import Sampling
from visits.keys import content_key

REPETITION_BASE = 1.3
"""CTranslate2 has one penalty, a factor: this to the power of the sum of the other two."""
SAMPLING_BYTES = 4 << 30
"""The memory that sampled calls' copies of the weights may take together."""

_seeding = threading.Lock()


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
        with self._copies:
            result = self._seeded(prompt, sampling.seed).generate_batch(
                [prompt],
                sampling_topk=0,
                sampling_topp=sampling.top_p,
                sampling_temperature=sampling.temperature,
                **options,
            )
        return list(result[0].sequences_ids[0])

    def _seeded(self, prompt: list[str], seed: int) -> Any:
        """A worker thread takes the global seed at its first draw and never again, so a
        repeatable sample needs a generator of its own."""
        generator = self._load(1)
        with _seeding:
            ctranslate2.set_random_seed(int(content_key(prompt, seed)[:7], 16))
            generator.generate_batch(
                [prompt[:1]], max_length=1, sampling_topk=0, include_prompt_in_result=False
            )
        return generator
