"""Which of `vllm serve`'s flags a queue file may add."""

import re
from collections.abc import Iterator, Sequence

_REFUSED = {
    "the search keeps the server on loopback, behind its own key": """
        host port uds api-key root-path middleware grpc grpc-port headless config allowed-origins
        ssl-keyfile ssl-certfile nnodes node-rank master-addr distributed-executor-backend
        headless-client-handshake-address
        data-parallel-address data-parallel-backend data-parallel-rank data-parallel-start-rank
        data-parallel-hybrid-lb data-parallel-external-lb data-parallel-multi-port-external-lb""",
    "it could log patient text or send it elsewhere": """
        enable-log-requests enable-log-outputs logging-config otlp-traces-endpoint tool-server
        kv-transfer-config kv-events-config ec-transfer-config ec-events-config""",
    "use the key `model`": "model served-model-name",
    "download that revision to a folder, and name it as `model`": "revision",
    "use the key `adapter`": "lora-modules",
    "use the key `context`": "max-model-len",
    "use the key `gpus`": "device-ids",
}
_CAPACITY = ("gpu-memory-utilization", "device-memory-utilization", "max-num-seqs")


def _is_flag(word: str) -> bool:
    return re.match(r"-[^\d.]", word) is not None


def _name(flag: str) -> str:
    """As vLLM reads it: `--a_b.key=value` sets `a-b`."""
    return re.split(r"[=.]", flag)[0].removeprefix("--").replace("_", "-")


def names(words: Sequence[str]) -> set[str]:
    return {_name(word) for word in words if _is_flag(word)}


def objection(words: Sequence[str]) -> str | None:
    if words and not _is_flag(words[0]):
        return "must begin with a flag, such as --enforce-eager"
    for flag in filter(_is_flag, words):
        if not flag.startswith("--"):
            return f"write the long name of {_name(flag)}, which begins with --"
        for why, refused in _REFUSED.items():
            # vLLM takes any unambiguous start of a name for the whole.
            if any(name.startswith(_name(flag)) for name in refused.split()):
                return f"--{_name(flag)} cannot be set: {why}"
    return None


def separated(words: Sequence[str]) -> Iterator[str]:
    """With `--flag=value` and `--flag value` as two words."""
    for word in words:
        yield from re.split(r"=|\s+", word, maxsplit=1) if _is_flag(word) else [word]


def shaping_replies(words: Sequence[str]) -> Iterator[str]:
    """Without the flags that only say how much of the GPU to use."""
    kept = True
    for word in words:
        if _is_flag(word):
            kept = _name(word) not in _CAPACITY
        if kept:
            yield word
