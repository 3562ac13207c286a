"""A transcription endpoint, sent one clip after another."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engines.backend import Clip, Completion
from engines.served import ServedModel
from engines.speech.audio import RATE
from engines.speech.clips import as_wav, clips
from engines.speech.settings import Settings
from engines.speech.tracks import Track, find_tracks
from engines.vllm.backend import VllmModel
from visits.errors import Unscored
from visits.types import Turn

CLIP_SECONDS = 300
"""9.6 MB as WAV. vLLM refuses more than 600 s or 25 MB."""
MOST_RECORDINGS = 8
"""At once, since each holds a clip in memory."""
SILENCE = Clip(as_wav(np.zeros(RATE, np.float32)))


class ServedRecogniser:
    def __init__(self, server: ServedModel | VllmModel, version: str | None) -> None:
        self._server, self._version = server, version
        self.slots = min(self._server.slots, MOST_RECORDINGS)
        self._free = asyncio.Semaphore(self.slots)

    async def open(self) -> object:
        weights = await self._server.open()
        # Many models refuse to give times, and no list says which.
        reply = await self._server.transcribe(replace(SILENCE, timed=True))
        self._timed = isinstance(reply, Completion)
        return weights, self._version, self._timed

    def check(self, settings: Settings) -> None:
        """Only the server knows what it takes."""

    async def hear(self, paths: Sequence[Path], settings: Settings) -> list[list[Turn]] | Unscored:
        async with self._free:
            heard = []
            for track in await asyncio.to_thread(find_tracks, paths, settings.channels):
                if isinstance(phrases := await self._hear(track, settings), Unscored):
                    return Unscored(f"the recording {track.path}: {phrases.reason}")
                heard.append(phrases)
            return heard

    async def _hear(self, track: Track, settings: Settings) -> list[Turn] | Unscored:
        """A speaker's own track goes by utterance, as a server's segments run across pauses."""
        phrases, source = [], _wavs(track)
        while part := await asyncio.to_thread(next, source, None):
            start, end, wav = part
            clip = Clip(wav, self._timed, settings.language, settings.hint)
            if isinstance(reply := await self._server.transcribe(clip), Unscored):
                return reply
            if track.own is not None:
                phrases.append(Turn(None, reply.text, start, end))
            elif not reply.segments:
                phrases.append(Turn(None, reply.text))
            else:
                phrases += [
                    Turn(None, one.text, start + (one.start or 0), start + (one.end or 0))
                    for one in reply.segments
                ]
        return phrases

    async def close(self) -> None:
        await self._server.close()


def _wavs(track: Track) -> Iterator[tuple[float, float, bytes]]:
    for start, samples in clips(track, CLIP_SECONDS, by_utterance=True):
        yield start, start + len(samples) / RATE, as_wav(samples)
