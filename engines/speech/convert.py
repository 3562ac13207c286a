"""Whisper's safetensors to CTranslate2, at the 16 bits in which Whisper was published."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from engines.embedded.files import Family
from engines.embedded.tensors import read_weights
from visits.errors import InputError


def convert(source: Path, target: Path, name: str) -> None:
    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") != "whisper":
        raise InputError("not a Whisper model; serve it, and declare it under `models`", name)
    if not (any(source.glob("model*.safetensors")) and (source / _GENERATION).exists()):
        raise InputError(
            f"cannot convert a model without safetensors and {_GENERATION}; run "
            f"`ct2-transformers-converter --model {name} --output_dir FOLDER --copy_files "
            "tokenizer.json preprocessor_config.json`, and write `model: FOLDER`",
            name,
        )
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    _fill(spec, read_weights(source, "float16"))
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    first_time = tokenizer.get_vocab()["<|notimestamps|>"] + 1
    times = [f"<|{step / 50:.2f}|>" for step in range(config["vocab_size"] - first_time)]
    spec.register_vocabulary([*map(tokenizer.id_to_token, range(first_time)), *times])
    generation = config | json.loads((source / _GENERATION).read_bytes())
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads") or [
        (layer, head) for layer in range(layers // 2, layers) for head in range(heads)
    ]
    spec.validate()
    spec.optimize(quantization="float16")
    spec.save(str(target))


def _fill(spec: Any, weights: dict[str, Any]) -> None:
    def linear(target: Any, *names: str) -> None:
        parts = [weights.pop(name) for name in names]
        zeros = np.zeros(len(parts[0]), np.float16)  # keys have no bias
        target.weight = np.concatenate(parts)
        target.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[name], weights[f"{name}.bias"]

    def attention(target: Any, at: str, *fused: str) -> None:
        norm(target.layer_norm, f"{at}_layer_norm")
        for index, parts in enumerate(fused):
            linear(target.linear[index], *(f"{at}.{part}_proj" for part in parts))
        linear(target.linear[-1], f"{at}.out_proj")

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens"]
    spec.decoder.projection.weight = weights.get("proj_out", weights["decoder.embed_tokens"])
    for name, half in ("encoder", spec.encoder), ("decoder", spec.decoder):
        half.position_encodings.encodings = weights[f"{name}.embed_positions"]
        norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            at = f"{name}.layers.{number}."
            attention(layer.self_attention, at + "self_attn", "qkv")
            if name == "decoder":
                attention(layer.attention, at + "encoder_attn", "q", "kv")
            norm(layer.ffn.layer_norm, at + "final_layer_norm")
            linear(layer.ffn.linear_0, at + "fc1")
            linear(layer.ffn.linear_1, at + "fc2")


_GENERATION = "generation_config.json"

WHISPER_FAMILY = Family(
    convert,
    needed=("config.json", "tokenizer.json"),  # or faster-whisper would fetch a tokenizer
    beside=("tokenizer.json", "preprocessor_config.json", _GENERATION),
    folder_as="`model: FOLDER`",
)
