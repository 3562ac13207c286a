"""A visit's recordings as tracks: one for each speaker that they keep apart, or one for all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engines.speech.audio import FRAME, BadRecording, Samples, blocks
from engines.speech.settings import Channels

SILENCE = 0.001
"""-60 dB of full scale."""
HISS = 0.02
"""Below this, a level that never doubles is a microphone's own noise."""
LOUDER = 2.5
"""8 dB: a voice in its own microphone against the same voice in another's."""
_MARGIN = 2
"""Frames kept around a speaker's own sound, for the quiet ends of words."""


@dataclass(frozen=True, slots=True)
class Track:
    path: Path
    channel: int | None
    """None for the mix of all."""
    levels: Samples
    """The loudness of each frame."""
    own: NDArray[np.bool_] | None = None
    """Among several tracks, the frames in which this one's speaker is heard."""


def find_tracks(paths: Sequence[Path], channels: Channels) -> list[Track]:
    """Reads every file to its end, so that a bad one raises before any is transcribed."""
    tracks = []
    for path in paths:
        levels = _levels(path)
        live = [Track(path, n, row) for n, row in enumerate(levels) if not _is_silent(row)]
        if not live:
            raise BadRecording(path, "is silent")
        apart = len(paths) == 1 and len(live) > 1 and channels is not Channels.MIX
        if apart and (channels is Channels.SPEAKERS or _take_turns(live)):
            tracks += live
        else:
            tracks.append(live[0] if len(live) == 1 else Track(path, None, levels.mean(axis=0)))
    return _without_crosstalk(tracks) if len(tracks) > 1 else tracks


def _levels(path: Path) -> Samples:
    parts = []
    for block in blocks(path):
        padded = np.pad(block, ((0, 0), (0, -block.shape[1] % FRAME)), mode="symmetric")
        parts.append(padded.reshape(len(block), -1, FRAME).std(axis=2))
    if not parts:
        raise BadRecording(path, "is empty")
    return np.concatenate(parts, axis=1)


def _peak(levels: Samples) -> float:
    """The level of speech, however little there is: that of the loudest second, bar clicks."""
    return float(np.median(np.sort(levels)[-max(10, len(levels) // 100) :]))


def _is_silent(levels: Samples) -> bool:
    peak = _peak(levels)
    return peak < SILENCE or peak < min(HISS, 2 * float(np.percentile(levels, 5)))


def _against_others(tracks: Sequence[Track]) -> tuple[Samples, Samples]:
    """Each track's levels, and the loudest other's. Microphones' gains are taken out."""
    length = max(len(track.levels) for track in tracks)
    own = np.stack(
        [np.pad(t.levels / _peak(t.levels), (0, length - len(t.levels))) for t in tracks]
    )
    return own, np.stack([np.delete(own, n, axis=0).max(axis=0) for n in range(len(own))])


def _take_turns(tracks: Sequence[Track]) -> bool:
    own, others = _against_others(tracks)
    loud = own > 0.2
    alone = loud & (own > LOUDER * others)
    return bool(np.sum(alone.sum(axis=1) > loud.sum(axis=1) / 3) > 1)


def _without_crosstalk(tracks: Sequence[Track]) -> list[Track]:
    """Left in, a voice that leaks into another microphone would be transcribed twice."""
    own, others = _against_others(tracks)
    floor = np.percentile(own, 5, axis=1, keepdims=True)
    heard = (own > np.clip(2 * floor, 0.01, 0.1)) & (LOUDER * own > others)
    spread = np.ones(2 * _MARGIN + 1)
    return [
        replace(track, own=np.convolve(row, spread)[_MARGIN:][: len(track.levels)] > 0)
        for track, row in zip(tracks, heard, strict=True)
    ]
