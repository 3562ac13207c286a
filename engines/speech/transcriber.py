"""A recording is transcribed once: each result is cached, and shared with its twins in flight."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from engines.calls import UNSTORABLE, Cache, Call
from engines.shared_tasks import SharedTasks
from engines.speech.settings import Settings
from visits.errors import Unscored
from visits.identity import audio_key
from visits.keys import content_key
from visits.speakers import is_role
from visits.types import Turn, Visit

METHOD = 1
"""Raise this when a change to decoding, cutting or transcribing changes the text."""


class Recogniser(Protocol):
    slots: int

    async def open(self) -> object:
        """Reach the model, and return JSON-like data that identifies its weights."""

    def check(self, settings: Settings) -> None:
        """Raise InputError if it cannot work with these."""

    async def hear(self, paths: Sequence[Path], settings: Settings) -> list[list[Turn]] | Unscored:
        """The phrases of each track. Raises BadRecording."""

    async def close(self) -> None: ...


class Transcriber:
    def __init__(
        self,
        name: str,
        recogniser: Recogniser,
        weights: object,
        cache: Cache,
        notify: Callable[[str], None],
    ) -> None:
        self.fingerprint = content_key(weights, METHOD)
        self.slots, self.check = recogniser.slots, recogniser.check
        self._name, self._recogniser, self._cache = name, recogniser, cache
        self._notify_once = lru_cache(None)(notify)
        self._in_flight: SharedTasks[Call | Unscored] = SharedTasks()
        self._bad: dict[tuple[str, tuple[Path, ...]], Unscored] = {}
        """Recordings that no other try in this run would mend."""

    async def transcribe(self, visit: Visit, settings: Settings) -> list[Turn] | Unscored:
        """Phrases in order of time, with speakers where the audio keeps them apart."""
        from engines.speech.audio import BadRecording

        digests = await asyncio.to_thread(audio_key, visit)
        unread = [path for path, digest in zip(visit.audio, digests, strict=True) if not digest]
        if unread:
            return self._unscored(BadRecording(unread[0], "is missing or cannot be read"))
        key = content_key("asr", self.fingerprint, digests, astuple(settings))
        if bad := self._bad.get((key, visit.audio)):
            return bad
        try:
            call = self._cache.get(key) or await self._in_flight.join(
                key, lambda: self._call(key, visit.audio, settings)
            )
        except BadRecording as error:
            # A twin in flight may be a copy under another name.
            path, cause = error.args
            named = BadRecording(path if path in visit.audio else visit.audio[0], cause)
            return self._bad.setdefault((key, visit.audio), self._unscored(named))
        return call if isinstance(call, Unscored) else _merged(json.loads(call.text), visit.audio)

    def _unscored(self, error: Exception) -> Unscored:
        self._notify_once(str(error))
        return Unscored(str(error))

    async def _call(self, key: str, paths: Sequence[Path], settings: Settings) -> Call | Unscored:
        from engines.speech.audio import BadRecording

        began = time.perf_counter()
        if isinstance(heard := await self._recogniser.hear(paths, settings), Unscored):
            return heard
        tracks = [
            [(text, one.start, one.end) for one in phrases if (text := _tidy(one.text))]
            for phrases in heard
        ]
        for path, found in zip(paths, tracks if len(paths) > 1 else [any(tracks)], strict=True):
            if not found:
                raise BadRecording(path, "holds no speech")
        text = json.dumps(tracks, ensure_ascii=False)
        self._cache.put(call := Call(key, "asr", self._name, text, time.perf_counter() - began))
        return call

    async def close(self) -> None:
        await self._in_flight.close()


def _tidy(text: str) -> str:
    return " ".join(UNSTORABLE.sub("", text).split())


def _merged(tracks: list[list[tuple[str, float, float]]], paths: Sequence[Path]) -> list[Turn]:
    if len(tracks) == 1:
        return [Turn(None, *phrase) for phrase in tracks[0]]
    speakers = _named_roles(paths) or [f"SPEAKER_{number:02}" for number in range(len(tracks))]
    named = zip(speakers, tracks, strict=True)
    turns = [Turn(speaker, *phrase) for speaker, phrases in named for phrase in phrases]
    return sorted(turns, key=lambda turn: turn.start or 0)


def _named_roles(paths: Sequence[Path]) -> list[str] | None:
    """The roles in file names such as `7_doctor.wav` and `7_patient.wav`, if each has its own."""
    words = [set(re.findall(r"[^\W\d_]{2,}", path.stem.title())) for path in paths]
    roles = [[word for word in own - set.intersection(*words) if is_role(word)] for own in words]
    found = [role[0] for role in roles if len(role) == 1]
    return found if len(set(found)) == len(paths) else None
