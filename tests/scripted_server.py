"""An OpenAI-compatible server on loopback whose replies a test scripts.

with ScriptedServer(lambda request: "A note.") as server:
    section = {"model": "hosted_vllm/scripted", "api_base": server.url}
"""

import json
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    text: str | None = ""
    """The completion or, with a status other than 200, the error's message."""
    finish_reason: str = "stop"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    raw: str | bytes | None = None
    """Sent as the whole body."""
    drop: bool = False
    """Cut the connection instead of answering."""
    prompt_tokens: int | None = None
    """By default, the prompt's words."""


class ScriptedServer:
    """Answers every POST with `reply(request_json)`, which runs in the connection's own thread.

    Any model name is answered. `/v1/models` lists `models`, each with `root` (by default its own
    name) and `max_model_len`; all three, and `reply`, may be changed while the server runs. Set
    `listing` to a Reply to answer that route otherwise, and `down` to cut every connection.
    A request to transcribe arrives as its form's fields, with the audio's bytes under `file`.
    """

    def __init__(
        self,
        reply: Callable[[dict], str | Reply],
        models: Iterable[str] = ("scripted",),
        root: str | None = None,
        max_model_len: int | None = None,
        port: int = 0,
    ):
        self.reply = reply
        self.models, self.root, self.max_model_len = list(models), root, max_model_len
        self.listing: Reply | None = None
        self.down = False
        self.requests: list[dict] = []
        """The body of each POST, in order of arrival."""
        self.headers: list[dict[str, str]] = []
        """The headers of every request, GET too, with names in lower case."""
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.down = True
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def get(self, path):
        return self._list() if path == "/v1/models" else Reply(status=404)

    def refusal(self, path, headers):
        """For a subclass that asks for a key."""

    def _list(self):
        cards = [
            {"id": name, "root": self.root or name, "max_model_len": self.max_model_len}
            for name in self.models
        ]
        return self.listing or Reply(raw=json.dumps({"object": "list", "data": cards}))

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.reply(request)
            reply = Reply(reply) if isinstance(reply, str) else reply
            self._closed.wait(reply.delay)
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1


def _request(content_type, body):
    if not content_type.startswith("multipart/"):
        with suppress(ValueError):
            return json.loads(body)
        return None
    parts = message_from_bytes(
        f"Content-Type: {content_type}\r\n\r\n".encode() + body
    ).get_payload()
    form = {
        part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
        for part in parts
    }
    return {name: value if name == "file" else value.decode() for name, value in form.items()}


def _body(reply, request):
    if reply.raw is not None:
        return reply.raw.encode() if isinstance(reply.raw, str) else reply.raw
    if reply.status != 200:
        return json.dumps({"error": {"message": reply.text, "code": reply.status}}).encode()
    if "file" in request:
        return json.dumps({"text": reply.text}).encode()
    read = sum(len(str(message["content"]).split()) for message in request.get("messages", []))
    read = reply.prompt_tokens or read
    wrote = len((reply.text or "").split())
    message = {"role": "assistant", "content": reply.text}
    completion = {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote},
    }
    return json.dumps(completion).encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        script = self.server.script
        script.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = script.refusal(self.path, self.headers) or script.get(self.path)
        self._send(Reply(drop=True) if script.down else reply, {})

    def do_POST(self):
        script = self.server.script
        script.headers.append({name.lower(): value for name, value in self.headers.items()})
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if script.down or len(body) < length:
            self._send(Reply(drop=True), {})
        elif not isinstance(request := _request(self.headers.get("Content-Type", ""), body), dict):
            self._send(Reply("Not a request.", status=400, headers={"Connection": "close"}), {})
        else:
            self._send(script.refusal(self.path, self.headers) or script._answer(request), request)

    def _send(self, reply, request):
        if reply.drop:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        body = _body(reply, request)
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
