"""The command line and environment of `vllm serve`, as of vLLM 0.36."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from engines import extras
from engines.schema import ModelSection
from engines.vllm import flags
from engines.vllm.weights import lora_rank
from visits.errors import InputError

HOST = "127.0.0.1"
LORA_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)
"""The only values of --max-lora-rank."""

_PRIVATE = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_DEBUG_LOG_API_SERVER_RESPONSE": "false",
    "VLLM_SERVER_DEV_MODE": "0",
    "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "0",
    "VLLM_KEEP_ALIVE_ON_ENGINE_DEATH": "0",
    "HF_HUB_OFFLINE": "1",
    # Its workers talk to each other over sockets too.
    "VLLM_HOST_IP": HOST,
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}


def program(alias: str, section: ModelSection) -> list[str]:
    if section.executable:
        if found := shutil.which(section.executable):
            return [found]
        raise InputError(f"model {alias}: its executable, {section.executable}, cannot be run")
    if extras.has("vllm"):
        return [sys.executable, "-P", "-m", "vllm.entrypoints.cli.main"]
    raise InputError(
        f"model {alias}: vLLM is not installed here. Install it in an environment of its own, "
        "and give that environment's bin/vllm as the model's `executable`"
    )


def arguments(
    section: ModelSection, folder: Path, name: str, adapters: Mapping[str, Path], port: int
) -> list[str]:
    """Of two values for a flag the later wins: our defaults, the user's flags, then our rules."""
    words = ["serve", str(folder), "--enable-prefix-caching"]
    if not flags.names(section.flags) & {"pipeline-parallel-size", "data-parallel-size"}:
        words += ["--tensor-parallel-size", str(len(section.gpus))]
    if adapters:
        needed = max(map(lora_rank, adapters.values()))
        rank = next((rank for rank in LORA_RANKS if rank >= needed), needed)
        words += ["--enable-lora", "--max-lora-rank", str(rank), "--max-loras", str(len(adapters))]
        words.append("--lora-modules")
        words += [json.dumps({"name": key, "path": str(path)}) for key, path in adapters.items()]
    if section.context:
        words += ["--max-model-len", str(section.context)]
    words += section.flags
    words += ["--served-model-name", name, "--host", HOST, "--port", str(port)]
    return [*words, "--no-enable-log-requests", "--disable-uvicorn-access-log"]


def devices(alias: str, section: ModelSection) -> dict[str, str]:
    """Where a job scheduler has granted some GPUs, `gpus` counts within those."""
    granted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if granted is None:
        chosen = ",".join(map(str, section.gpus))
        return {"CUDA_VISIBLE_DEVICES": chosen, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    visible = granted.replace(",", " ").split()
    if max(section.gpus) >= len(visible):
        raise InputError(
            f"model {alias}: there is no GPU {max(section.gpus)}; `gpus` counts from 0 within "
            f"CUDA_VISIBLE_DEVICES, which is '{granted}'"
        )
    return {"CUDA_VISIBLE_DEVICES": ",".join(visible[gpu] for gpu in section.gpus)}


def environment(executable: str, key: str) -> dict[str, str]:
    inherited = dict(os.environ)
    inherited.pop("VLLM_LOGGING_CONFIG_PATH", None)
    # It compiles kernels with tools that are installed beside it.
    path = os.pathsep.join([str(Path(executable).parent), *os.get_exec_path()])
    return inherited | _PRIVATE | {"PATH": path, "VLLM_API_KEY": key}
