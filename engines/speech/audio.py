"""Decodes a recording a few seconds at a time, and refuses one that is not whole."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 16_000
FRAME = RATE // 10
"""The samples over which loudness is measured."""
MAX_HOURS = 12
_BLOCK = 100 * FRAME
_BAD_PACKETS = 2
"""A tag at the end of a sound MP3 may read as a packet or two."""
_UNKNOWN_SIZE = 0x7FFF0000
"""A program that streams a WAV file states this size or more."""
# FFmpeg goes by content, and would follow a playlist to other files and hosts.
_CONFINED = {"format_whitelist": "wav,flac,mp3,mov,aac,ogg,matroska", "protocol_whitelist": "file"}


class BadRecording(Exception):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "the recording {} {}".format(*self.args)


def blocks(path: Path) -> Iterator[Samples]:
    """Channels by samples at `RATE`. Every block but the last is a whole number of frames."""
    try:
        if _wav_is_cut(path):
            raise BadRecording(path, "is cut short")
        with av.open(str(path.absolute()), options=_CONFINED, metadata_errors="ignore") as file:
            if not file.streams.audio:
                raise BadRecording(path, "holds no audio")
            stream, count = file.streams.audio[0], 0
            for block in _decoded(file, stream, path):
                count += block.shape[1]
                if count > MAX_HOURS * 3600 * RATE:
                    raise BadRecording(path, f"is longer than the limit of {MAX_HOURS} hours")
                yield block
            if count / RATE < _stated_seconds(file, stream) - 0.5:
                raise BadRecording(path, "is cut short or damaged")
    except FileNotFoundError:
        raise BadRecording(path, "is missing") from None
    except (av.FFmpegError, ValueError):
        raise BadRecording(path, "is damaged, or is not WAV, FLAC, MP3 or M4A") from None
    except OSError as error:
        raise BadRecording(path, f"cannot be read ({error.strerror})") from None


def _decoded(
    file: av.container.InputContainer, stream: av.AudioStream, path: Path
) -> Iterator[Samples]:
    resampler, bad = av.AudioResampler("flt", rate=RATE, frame_size=_BLOCK), 0

    def resampled(frame: av.AudioFrame | None) -> Iterator[Samples]:
        for block in resampler.resample(frame):
            samples = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1).T
            if not np.isfinite(samples).all():
                raise BadRecording(path, "is damaged")
            yield samples

    for packet in file.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if (bad := bad + 1) > _BAD_PACKETS:
                raise
            continue
        for frame in frames:
            frame.pts = None
            yield from resampled(frame)
    yield from resampled(None)


def _wav_is_cut(path: Path) -> bool:
    """FFmpeg takes a WAV file's length from its size on disk, and so would never notice."""
    with path.open("rb") as file:
        header = file.read(8)
    stated = int.from_bytes(header[4:], "little")
    return header[:4] == b"RIFF" and path.stat().st_size + FRAME < stated < _UNKNOWN_SIZE


def _stated_seconds(file: av.container.InputContainer, stream: av.AudioStream) -> float:
    """0 where FFmpeg only guesses from the bit rate: in an MP3 file with no encoder's header."""
    guessed = file.format.name == "aac" or (file.format.name == "mp3" and not stream.start_time)
    return 0.0 if guessed else float((stream.duration or 0) * (stream.time_base or 0))
