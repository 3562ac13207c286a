"""Transcription with faster-whisper: a blocking function of arguments that can be pickled."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import ctranslate2

from engines.cores import cores
from engines.speech.clips import clips
from engines.speech.settings import Settings
from engines.speech.tracks import Track, find_tracks
from visits.types import Turn

WORKERS = 2
"""Recordings at once. More cores speed up each, which takes no more memory."""
_PAUSE = 0.7
"""Seconds between two words in which someone else may have spoken."""
_CLIP = 120
"""Seconds. The VAD and the spectrogram take a megabyte for each."""
_LOADING = threading.Lock()


def default_device() -> str:
    return "cuda" if ctranslate2.get_cuda_device_count() else "cpu"


@lru_cache(maxsize=2)
def _load(folder: Path, device: str, compute_type: str | None) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the VAD runs on onnxruntime
    from faster_whisper import WhisperModel

    halves = "float16" in ctranslate2.get_supported_compute_types(device)
    return WhisperModel(
        str(folder),
        device=device,
        compute_type=compute_type or ("float16" if halves else "auto"),
        cpu_threads=min(8, max(1, cores() // WORKERS)),
        num_workers=WORKERS,
        local_files_only=True,
    )


def _release_memory() -> None:
    """glibc keeps what loading and decoding free: 800 MB for whisper-small."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def transcribe(
    folder: Path,
    paths: Sequence[Path],
    settings: Settings,
    stopped: Callable[[], bool] = bool,
) -> list[list[Turn]]:
    """The phrases of each track. Raises BadRecording, and InterruptedError once `stopped`."""
    tracks = find_tracks(paths, settings.channels)
    with _LOADING:
        model = _load(folder, settings.device or default_device(), settings.compute_type)
        _release_memory()
    return [list(_hear(model, track, settings, stopped)) for track in tracks]


def _hear(
    model: Any, track: Track, settings: Settings, stopped: Callable[[], bool]
) -> Iterator[Turn]:
    language = settings.language
    for offset, samples in clips(track, _CLIP):
        segments, found = model.transcribe(
            samples,
            language=language,
            hotwords=settings.hint,
            beam_size=settings.beam,
            vad_filter=settings.vad,
            vad_parameters={"min_silence_duration_ms": 1000},
            temperature=0,
            condition_on_previous_text=False,
            word_timestamps=True,
        )
        for segment in segments:
            if stopped():
                raise InterruptedError
            language = found.language
            yield from phrases(segment.words, offset)
        _release_memory()


def phrases(words: Sequence[Any], offset: float) -> Iterator[Turn]:
    """A segment runs on across pauses and changes of speaker; a phrase does not."""
    ends = [index for index, word in enumerate(words, 1) if word.word.endswith((".", "?", "!"))]
    whole = [index for index in ends if index < len(words) and words[index].word.startswith(" ")]
    for first, last in pairwise([0, *whole, len(words)]):
        sentence = words[first:last]
        pauses = [
            index
            for index, (before, word) in enumerate(pairwise(sentence), 1)
            if word.word.startswith(" ") and word.start - before.end > _PAUSE
        ]
        # Where the VAD took out a pause, the word next to it is often timed on its wrong side.
        stray = 1 in pauses and sentence[0].word[-1].isalpha()
        for start, end in pairwise([0, *pauses[stray:], len(sentence)]):
            if text := "".join(word.word for word in sentence[start:end]).strip():
                times = sentence[max(start, stray)].start, sentence[end - 1].end
                yield Turn(None, text, *(round(offset + float(time), 2) for time in times))
