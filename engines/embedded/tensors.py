"""The weights in a folder's safetensors files."""

import json
from pathlib import Path
from typing import Any

import numpy as np

_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def read_weights(source: Path, dtype: str) -> dict[str, Any]:
    """One tensor at a time: the format's library reads bfloat16 only from a whole file's bytes."""
    weights = {}
    for path in source.glob("model*.safetensors"):
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(size, path.stat().st_size)))
            header.pop("__metadata__", None)
            for name, tensor in header.items():
                start, end = tensor["data_offsets"]
                file.seek(8 + size + start)
                values = np.frombuffer(file.read(end - start), _DTYPES[tensor["dtype"]])
                if tensor["dtype"] == "BF16":  # NumPy lacks it; it is the top half of a float32
                    values = (values.astype(np.uint32) << 16).view(np.float32)
                name = name.removeprefix("model.").removesuffix(".weight")
                weights[name] = values.astype(dtype).reshape(tensor["shape"])
    return weights
