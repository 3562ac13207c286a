"""A stand-in for the `vllm` program, with the flags and replies of vLLM 0.36 that we rely on.

`StandIn(folder)` installs it there. Like vLLM it has a worker that holds its GPUs, which here are
locked files, and it fails to start on one that is taken. `behave` sets a function of each request.
"""

import argparse
import fcntl
import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

from tests.scripted_judge import is_for_judge, scripted_judge
from tests.scripted_server import Reply, ScriptedServer

ROOT = Path(__file__).parents[1]


class StandIn:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.executable = self.folder / "vllm"
        self.executable.write_text(
            f"#!/bin/sh\nPYTHONPATH='{ROOT}' exec '{sys.executable}' -S -m tests.stand_in_vllm "
            f"'{self.folder}' \"$@\"\n"
        )
        self.executable.chmod(0o755)
        self.behave()

    def behave(self, body="", at_start=""):
        """`body` sees `request`, `text`, `starts`, and `die()` and `hang()` for the whole server.
        Unless it returns a reply, the reply is the model's folder's name and the text."""
        body = textwrap.indent(textwrap.dedent(body), "    ")
        source = f"{at_start}\ndef behave(request, text):\n{body}\n    pass\n"
        (self.folder / "behaviour.py").write_text(source)

    def model(self, name, **keys):
        """An entry of `models`, with made-up weights."""
        weights = self.folder / name
        if not weights.exists():
            weights.mkdir()
            (weights / "model.safetensors").write_text(name)
        return {"model": str(weights), "serve": "vllm", "executable": str(self.executable)} | keys

    def adapter(self, name, rank=8):
        folder = self.folder / name
        folder.mkdir()
        (folder / "adapter_config.json").write_text(json.dumps({"r": rank}))
        (folder / "adapter_model.safetensors").write_text(name)
        return str(folder)

    def starts(self):
        log = self.folder / "starts.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def gpus_are_free(self):
        try:
            for path in self.folder.glob("gpu-*"):
                with path.open() as gpu:
                    fcntl.flock(gpu, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def _parse(words):
    parser = argparse.ArgumentParser(prog="vllm")
    parser.add_argument("command", choices=["serve"])
    parser.add_argument("model")
    parser.add_argument("--host")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--served-model-name", nargs="+")
    parser.add_argument("--max-model-len", type=int, default=32768)
    parser.add_argument("--tensor-parallel-size", type=int, default=1)
    parser.add_argument("--gpu-memory-utilization", type=float)
    parser.add_argument("--chat-template")
    parser.add_argument("--lora-modules", nargs="+", type=json.loads, default=[])
    parser.add_argument("--max-loras", type=int, default=1)
    ranks = [1, 8, 16, 32, 64, 128, 256, 320, 512]
    parser.add_argument("--max-lora-rank", type=int, choices=ranks, default=16)
    for switch in "prefix-caching", "lora", "log-requests":
        parser.add_argument(f"--enable-{switch}", action=argparse.BooleanOptionalAction)
    parser.add_argument("--disable-uvicorn-access-log", action=argparse.BooleanOptionalAction)
    return parser.parse_args(words)


class _Vllm(ScriptedServer):
    def __init__(self, options, behave):
        super().__init__(self._reply, port=options.port)
        self._behave, (name,) = behave, options.served_model_name
        base = {"id": name, "root": options.model, "parent": None}
        self._cards = {name: base | {"max_model_len": options.max_model_len}}
        for lora in options.lora_modules if options.enable_lora else []:
            card = {"id": lora["name"], "root": lora["path"], "parent": name}
            self._cards[lora["name"]] = card | {"max_model_len": None}

    def refusal(self, path, headers):
        key = f"Bearer {os.environ['VLLM_API_KEY']}"
        if path.startswith("/v1") and headers["Authorization"] != key:
            return Reply(status=401, raw='{"error": "Unauthorized"}')
        return None

    def get(self, path):
        listing = json.dumps({"object": "list", "data": list(self._cards.values())})
        pages = {"/health": Reply(raw=""), "/v1/models": Reply(raw=listing)}
        return pages.get(path, Reply(status=404))

    def _reply(self, request):
        if not (card := self._cards.get(request["model"])):
            return Reply("The model does not exist.", status=404)
        if "file" in request:
            return "heard"
        text = request["messages"][-1]["content"]
        print(f"ValueError: {text}", flush=True)  # as a traceback might
        if reply := self._behave(request, text):
            return reply
        if is_for_judge(request):
            return scripted_judge()(request)
        return f"{Path(card['root']).name}: {text}"


def main(folder, *words):
    folder, options = Path(folder), _parse(words)
    with (folder / "starts.jsonl").open("a") as log:
        kept = {k: v for k, v in os.environ.items() if k.startswith(("VLLM_", "CUDA_", "HF_HUB_O"))}
        print(json.dumps(vars(options) | {"words": words, "environment": kept}), file=log)
    gpus = [(folder / f"gpu-{n}").open("w") for n in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
    try:
        for gpu in gpus:
            fcntl.flock(gpu, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit("ValueError: Free memory on device is less than desired GPU memory utilization")
    subprocess.Popen(["sleep", "600"], pass_fds=[gpu.fileno() for gpu in gpus])
    engine = threading.Lock()
    names = {
        "starts": len((folder / "starts.jsonl").read_text().splitlines()),
        "die": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "hang": lambda: engine.acquire() and time.sleep(600),
    } | {"Reply": Reply, "os": os, "sys": sys, "time": time}
    exec((folder / "behaviour.py").read_text(), names)

    def behave(request, text):
        with engine:  # /health goes on answering while this is held
            pass
        return names["behave"](request, text)

    with _Vllm(options, behave):
        time.sleep(600)


if __name__ == "__main__":
    main(*sys.argv[1:])
