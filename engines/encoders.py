"""Hugging Face encoder models, run in this process by the `torch` extra."""

import asyncio
import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engines import extras
from engines.embedded.files import Family, Notify, prepare
from visits.errors import InputError, RunError

BATCH_TOKENS = 1024
"""With padding."""
GPU_BATCH_TOKENS = 16_384

T = TypeVar("T")
Matrix = NDArray[np.float32]

# One thread serves every encoder: torch already spreads a batch over the cores, and a tokenizer
# cannot be shared between threads.
_THREAD = ThreadPoolExecutor(1, "encoder")


def is_installed() -> bool:
    return extras.has("torch") and extras.has("transformers")


def _say(line: str) -> None:
    print(line, file=sys.stderr)


class Encoder:
    """Making one finds its files, downloading them the first time. Weights load on first use."""

    def __init__(self, name: str, notify: Notify = _say) -> None:
        """`name` is a model on Hugging Face or an absolute folder."""
        for module in ("torch", "transformers"):
            if not extras.has(module):
                extras.require(module, "torch")
        self.name = name
        try:
            self._folder, self.fingerprint = prepare(name, _ENCODER, notify)
        except OSError as error:
            raise RunError(f"model {name}: cannot prepare its files ({error})") from None
        self.config = _config(self._folder, name)

    async def classify(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float] | None]:
        """Each label's probability, for pairs of texts.

        Nothing is cut: a pair that does not fit the model's window gives None.
        """
        return await self._run(lambda: self._classify(pairs))

    async def embed(self, text: str, layer: int) -> tuple[Matrix, NDArray[np.bool_]]:
        """A vector for each token, and which tokens are the text's own rather than markers.

        A text longer than the model's window is read in equal parts.
        """
        return await self._run(lambda: self._embed(text, layer))

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(_THREAD, work)
        except (RuntimeError, MemoryError, IndexError) as error:
            raise RunError(
                f"torch cannot run {self.name} ({type(error).__name__}); check the free memory, "
                "or set CUDA_VISIBLE_DEVICES= to keep it off the GPU"
            ) from None

    def _classify(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float] | None]:
        tokenizer, model = _load(self._folder, self.name, None)
        window = _window(tokenizer, model)
        rows = [tokenizer(first, second, verbose=False) for first, second in pairs]
        fitting = {i: row for i, row in enumerate(rows) if len(row["input_ids"]) <= window}
        found: list[dict[str, float] | None] = [None] * len(pairs)
        for places, output in _forward(tokenizer, model, fitting):
            for place, shares in zip(places, output.logits.softmax(-1).tolist(), strict=True):
                found[place] = {model.config.id2label[i].lower(): p for i, p in enumerate(shares)}
        return found

    def _embed(self, text: str, layer: int) -> tuple[Matrix, NDArray[np.bool_]]:
        tokenizer, model = _load(self._folder, self.name, layer)
        first, last = tokenizer.cls_token_id, tokenizer.sep_token_id
        if first is None or last is None:
            raise InputError("choose a BERT-like model, with start and end tokens", self.name)
        ids = tokenizer.encode(text, add_special_tokens=False, verbose=False)
        count = max(1, -(-len(ids) // (_window(tokenizer, model) - 2)))
        parts = [[first, *part.tolist(), last] for part in np.array_split(ids, count)]
        vectors = {}
        rows = {i: {"input_ids": part} for i, part in enumerate(parts)}
        for places, output in _forward(tokenizer, model, rows):
            for place, states in zip(places, output.last_hidden_state.cpu().numpy(), strict=True):
                vectors[place] = states[: len(parts[place])]
        own = ~np.isin(np.concatenate(parts), [first, last])
        return np.concatenate([vectors[place] for place in rows]), own


def _forward(tokenizer: Any, model: Any, rows: dict[int, Any]) -> Iterator[tuple[list[int], Any]]:
    """Rows of like length share a batch, so that little of it is padding."""
    torch = extras.require("torch", "torch")
    budget = BATCH_TOKENS if model.device.type == "cpu" else GPU_BATCH_TOKENS
    waiting = sorted(rows, key=lambda place: -len(rows[place]["input_ids"]))
    while waiting:
        size = max(1, budget // len(rows[waiting[0]]["input_ids"]))
        places, waiting = waiting[:size], waiting[size:]
        batch = tokenizer.pad([rows[p] for p in places], padding_side="right", return_tensors="pt")
        with torch.inference_mode():
            output = model(**batch.to(model.device))
        yield places, output


def _window(tokenizer: Any, model: Any) -> int:
    # RoBERTa and its kin number their positions from after the padding token's.
    offset = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
    positions = getattr(model.config, "max_position_embeddings", 512) - offset
    return int(min(tokenizer.model_max_length, positions))


@cache
def _load(folder: Path, name: str, layers: int | None) -> tuple[Any, Any]:
    """The model's first `layers` layers or, with None, all of them and its classifier."""
    torch, transformers = extras.require("torch", "torch"), extras.require("transformers", "torch")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    kind = transformers.AutoModel if layers else transformers.AutoModelForSequenceClassification
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **safely)
        if layers:
            config.num_hidden_layers = layers
        # A note that spells out a marker such as [SEP] stays text.
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, split_special_tokens=True, **safely
        )
        model, report = kind.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
    except Exception as error:  # the libraries that read weights raise bare Exceptions
        raise InputError(
            f"the model's files are damaged, or it needs code of its own ({type(error).__name__})",
            name,
        ) from None
    # transformers fills what is missing with random numbers. Token vectors never pass the pooler.
    if missing := [key for key in report["missing_keys"] if not (layers and "pooler" in key)]:
        raise InputError(f"the model's weights lack {min(missing)}", name)
    return tokenizer, model.to(torch.accelerator.current_accelerator(True) or "cpu").eval()


def _config(folder: Path, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, TypeError, ValueError):
        raise InputError("the model has no readable config.json", name) from None


def _keep_weights(source: Path, target: Path, name: str) -> None:
    kinds = _config(source, name).get("architectures") or []
    if any(kind.endswith(("ForCausalLM", "ForConditionalGeneration")) for kind in kinds):
        raise InputError("this model writes text; choose an encoder", name)
    weights = list(source.glob("model*.safetensors"))
    if not weights:
        raise InputError("the model has no safetensors file, and pickles are never loaded", name)
    if not (source / "tokenizer.json").is_file():
        raise InputError("the model has no tokenizer.json", name)
    for path in weights:
        shutil.copyfile(path, target / path.name)


_ENCODER = Family(
    _keep_weights,
    needed=("config.json", "tokenizer.json"),
    beside=(
        "config.json",
        "model.safetensors.index.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "special_tokens_map.json",
    ),
    folder_as="that folder's full path as the model's name",
)
