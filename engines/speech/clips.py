"""Cuts a track at its pauses, so that no more than one clip is ever in memory."""

import io
import wave
from collections.abc import Iterator

import numpy as np

from engines.speech.audio import FRAME, RATE, Samples, blocks
from engines.speech.tracks import SILENCE, Track

_PAUSE = 4
"""Frames between a speaker's margins that end an utterance."""


def clips(
    track: Track, seconds: int, by_utterance: bool = False
) -> Iterator[tuple[float, Samples]]:
    """Each clip with its start in seconds. Silent ones are left out: they invite invented text."""
    source, held, at = _samples(track), np.zeros(0, np.float32), 0
    for start, end in _spans(track, seconds * RATE // FRAME, by_utterance):
        parts, reach = [held], at + len(held)
        while reach < end * FRAME and (block := next(source, None)) is not None:
            if reach <= start * FRAME:
                parts, at = [], reach
            parts.append(block)
            reach += len(block)
        held = np.concatenate(parts)
        yield start * FRAME / RATE, held[start * FRAME - at : end * FRAME - at]
        held, at = held[end * FRAME - at :].copy(), end * FRAME


def _samples(track: Track) -> Iterator[Samples]:
    frame = 0
    for block in blocks(track.path):
        samples = block.mean(axis=0) if track.channel is None else block[track.channel]
        if track.own is not None:
            own = track.own[frame : frame + len(samples) // FRAME + 1]
            samples = samples * np.repeat(own, FRAME)[: len(samples)]
        frame += len(samples) // FRAME
        yield samples


def _spans(track: Track, longest: int, by_utterance: bool) -> Iterator[tuple[int, int]]:
    levels = track.levels if track.own is None else track.levels * track.own
    spans = [(0, len(levels))]
    if by_utterance and track.own is not None:
        frames = np.flatnonzero(track.own)
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE) + 1)
        spans = [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
    for start, end in spans:
        while start < end:
            cut = end
            if end - start > longest:
                first = start + longest * 3 // 4
                nearby = np.convolve(levels[first : start + longest], np.ones(5), "valid")
                cut = first + int(nearby.argmin()) + 2
            if levels[start:cut].max() > SILENCE:
                yield start, cut
            start = cut


def as_wav(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()
