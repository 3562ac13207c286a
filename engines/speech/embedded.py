"""faster-whisper in this process, kept off the event loop."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
from tokenizers import Tokenizer

from engines.embedded.files import Notify, loading, prepare
from engines.speech import whisper
from engines.speech.convert import WHISPER_FAMILY
from engines.speech.settings import Settings
from visits.errors import InputError, RunError, Unscored
from visits.types import Turn

HINT_TOKENS = 223
"""faster-whisper drops the rest of a hint without a word."""

_THREADS = ThreadPoolExecutor(whisper.WORKERS)
"""Shared by all models, as the cores and the memory are."""


class EmbeddedRecogniser:
    slots = whisper.WORKERS

    def __init__(self, name: str, notify: Notify) -> None:
        self._name, self._notify = name, notify

    async def open(self) -> object:
        return await loading(self._prepare, self._name, self._name, self._notify)

    def _prepare(self, notify: Notify) -> object:
        self._folder, weights = prepare(self._name, WHISPER_FAMILY, notify)
        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        return weights, whisper.default_device()

    def check(self, settings: Settings) -> None:
        device = settings.device or whisper.default_device()
        if device not in ("cpu", whisper.default_device()):
            raise InputError("`device` is cuda, but no GPU is found")
        types = sorted(ctranslate2.get_supported_compute_types(device))
        if settings.compute_type not in (None, "int8", *types):
            raise InputError(f"on this {device}, choose `compute_type` from {', '.join(types)}")
        if settings.language and self._tokenizer.token_to_id(f"<|{settings.language}|>") is None:
            raise InputError(f"Whisper has no language '{settings.language}'")
        hint = self._tokenizer.encode(f" {settings.hint or ''}", add_special_tokens=False)
        if len(hint.ids) > HINT_TOKENS:
            fitting = self._tokenizer.decode(hint.ids[:HINT_TOKENS]).count(",")
            raise InputError(
                f"Whisper reads only the first {fitting} of the {len(settings.vocabulary)} "
                "terms in `vocabulary`; keep those that it mishears"
            )

    async def hear(self, paths: Sequence[Path], settings: Settings) -> list[list[Turn]] | Unscored:
        stop = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(
                _THREADS, whisper.transcribe, self._folder, paths, settings, stop.is_set
            )
        except (RuntimeError, MemoryError) as error:
            raise RunError(
                f"CTranslate2 cannot run {self._folder} ({error or 'out of memory'}); check the "
                "model and the free memory, and for a GPU its CUDA libraries, or set `device: cpu`"
            ) from None
        finally:
            stop.set()

    async def close(self) -> None:
        """A transcription ends with the call that waits for it."""
