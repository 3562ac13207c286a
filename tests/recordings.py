"""Audio for tests: Piper's speech in two voices, and plain tones where words do not matter."""

import os
from functools import cache

import av
import numpy as np

RATE = 22_050
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame", ".m4a": "aac"}


@cache
def _voice(name):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file + e) for e in ("", ".json"))
    )


@cache
def spoken(speaker, text):
    """With Piper's noise off, the same text always gives the same sound."""
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1.1, volume=0.7)
    chunks = _voice(("john", "ljspeech")[speaker]).synthesize(text, steady)
    return np.concatenate([chunk.audio_float_array for chunk in chunks])


def tone(seconds, pitch=220):
    return 0.3 * np.sin(2 * np.pi * pitch * np.arange(int(seconds * RATE)) / RATE)


def in_turn(sounds, pause=0.5):
    """Two channels on which the sounds alternate, and each sound's start and end."""
    parts, spans, at = [], [], 0
    for number, sound in enumerate(sounds):
        part = np.zeros((2, len(sound) + int(pause * RATE)))
        part[number % 2, : len(sound)] = sound
        parts.append(part)
        spans.append((at / RATE, (at + len(sound)) / RATE))
        at += part.shape[1]
    return np.concatenate(parts, axis=1), spans


def dialogue(*lines):
    return in_turn([spoken(number % 2, line) for number, line in enumerate(lines)])


def write(path, samples):
    """One channel's samples, or channels by samples, in the format that the ending names."""
    samples = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = ("mono", "stereo")[len(samples) - 1]
    with av.open(str(path), "w") as file:
        stream = file.add_stream(CODECS[path.suffix], RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
        frame.rate, frame.pts = RATE, 0
        file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def write_rttm(path, spans, speakers=("A", "B")):
    path.write_text(
        "".join(
            f"SPEAKER visit 1 {start:.2f} {end - start:.2f} <NA> <NA> {speakers[n % 2]} <NA> <NA>\n"
            for n, (start, end) in enumerate(spans)
        )
    )
