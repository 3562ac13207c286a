"""Llama-shaped safetensors to CTranslate2 at int8. CTranslate2's own converter needs torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from tokenizers import Tokenizer

from engines.embedded.files import Family
from engines.embedded.tensors import read_weights
from visits.errors import InputError


def convert(source: Path, target: Path, name: str) -> None:
    """Write the weights into `target`, and their context into its tokenizer's settings."""
    config = json.loads((source / "config.json").read_bytes())
    rope = config.get("rope_parameters") or {}
    heads = config.get("num_attention_heads", 1)
    head_size = config.get("hidden_size", 0) // heads
    unsupported = {
        f"the architecture {config.get('model_type')}": config.get("model_type") != "llama",
        "rope scaling": config.get("rope_scaling") or rope.get("rope_type", "default") != "default",
        "attention or MLP bias": config.get("attention_bias") or config.get("mlp_bias"),
        "quantised weights": config.get("quantization_config"),
        "an activation other than SiLU": config.get("hidden_act", "silu") != "silu",
        "its own head size": (config.get("head_dim") or head_size) != head_size,
        "no safetensors file": not any(source.glob("model*.safetensors")),
    }
    if found := [what for what, present in unsupported.items() if present]:
        raise InputError(
            f"cannot convert a model with {found[0]}; run `ct2-transformers-converter --model "
            f"{name} --output_dir FOLDER --quantization int8 --copy_files tokenizer.json "
            "tokenizer_config.json`, and write embedded/FOLDER",
            name,
        )
    shared_heads = config.get("num_key_value_heads") or heads
    spec = transformer_spec.TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        activation=common_spec.Activation.SWISH,
        pre_norm=True,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope.get("rope_theta") or config.get("rope_theta", 10_000),
        num_heads_kv=None if shared_heads == heads else shared_heads,
    )
    _fill(spec.decoder, read_weights(source, "float32"))
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [tokenizer.id_to_token(i) or f"<extra_id_{i}>" for i in range(config["vocab_size"])]
    spec.register_vocabulary(tokens)
    end = config["eos_token_id"]
    spec.config.eos_token = tokens[end[0] if isinstance(end, list) else end]
    spec.config.bos_token = spec.config.unk_token = spec.config.eos_token
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    settings = target / "tokenizer_config.json"
    context = {"model_max_length": int(config["max_position_embeddings"])}
    settings.write_text(json.dumps(json.loads(settings.read_bytes()) | context))


def _fill(decoder: Any, weights: dict[str, Any]) -> None:
    decoder.scale_embeddings = False
    decoder.embeddings.weight = weights["embed_tokens"]
    decoder.projection.weight = weights.get("lm_head", weights["embed_tokens"])
    decoder.layer_norm.gamma = weights["norm"]
    for number, layer in enumerate(decoder.layer):
        at, attention, ffn = f"layers.{number}.", layer.self_attention, layer.ffn
        attention.layer_norm.gamma = weights[at + "input_layernorm"]
        attention.linear[0].weight = np.concatenate(
            [weights.pop(f"{at}self_attn.{part}_proj") for part in "qkv"]
        )
        attention.linear[1].weight = weights[at + "self_attn.o_proj"]
        ffn.layer_norm.gamma = weights[at + "post_attention_layernorm"]
        ffn.linear_0.weight = weights[at + "mlp.gate_proj"]
        ffn.linear_0_noact.weight = weights[at + "mlp.up_proj"]
        ffn.linear_1.weight = weights[at + "mlp.down_proj"]


LLAMA = Family(
    convert,
    needed=("config.json", "tokenizer.json", "tokenizer_config.json"),
    beside=(
        "tokenizer.json",
        "tokenizer_config.json",
        "generation_config.json",
        "chat_template.jinja",
    ),
    folder_as="embedded/FOLDER",
)
