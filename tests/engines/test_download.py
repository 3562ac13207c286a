import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from engines.embedded import download as downloading
from engines.vllm import weights
from visits.errors import RunError

COMMIT, WEIGHTS = "a" * 40, b"0" * 3_000_000
REFUSALS = {"absent": (404, "RepoNotFound"), "gated": (401, "GatedRepo"), "busy": (403, "")}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        status, code = next((r for name, r in REFUSALS.items() if name in self.path), (200, ""))
        if "cut" in self.path:
            return
        if "/resolve/" in self.path:
            body = WEIGHTS
        elif "/tree/" in self.path:
            entry = {"type": "file", "size": len(WEIGHTS), "oid": COMMIT}
            paths = "model.bin", "model.safetensors", "original/model.safetensors"
            body = json.dumps([entry | {"path": path} for path in paths]).encode()
        else:
            body = json.dumps({"id": "owner/open", "sha": COMMIT}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        files = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield
        server.shutdown()


def download(name, notify=print):
    return downloading.download(name, ["model.bin"], "embedded/FOLDER", notify)


def test_a_log_is_told_how_far_a_download_has_got(monkeypatch, capsys):
    monkeypatch.setattr(downloading, "LOG_SECONDS", 0)
    lines = []
    assert (download("owner/open", lines.append) / "model.bin").read_bytes() == WEIGHTS
    assert lines[-1] == "downloading owner/open: 3 of 3 MB"
    assert not capsys.readouterr().err


def test_vllms_weights_come_the_same_way_once_and_without_subfolders(monkeypatch):
    monkeypatch.setattr(downloading, "LOG_SECONDS", 0)
    lines = []
    found = weights.find("owner/open", lines.append)
    assert [path.name for path in found.folder.iterdir()] == ["model.safetensors"]
    assert lines[-1] == "downloading owner/open: 3 of 3 MB"
    assert weights.find("owner/open", pytest.fail) == found
    with pytest.raises(RunError, match="it is gated"):
        weights.find("owner/gated", print)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("owner/absent", "Check its spelling"),
        ("not/a/name", "Check its spelling"),
        ("owner/gated", "it is gated"),
        ("owner/busy", "answered 403"),
        ("owner/cut", "Check the network"),
    ],
)
def test_a_failure_names_its_cause_and_a_way_round(name, advice):
    with pytest.raises(RunError, match=f"{advice}.*hf download {name} .*embedded/FOLDER"):
        download(name)


def test_offline_mode_is_named(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(RunError, match="HF_HUB_OFFLINE is set"):
        download("owner/open")
