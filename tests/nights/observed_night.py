"""Whole nights, run by `test_privacy` in a network namespace. Prints what it saw, as JSON."""

import asyncio
import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

KEY = "sk-zqxsecret"
attempts = []


def observe(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1]:
        attempts.append(":".join(map(str, arguments[1][:2])))
    elif event.startswith(("socket.getaddrinfo", "socket.gethostby", "socket.getnameinfo")):
        attempts.extend({str(arguments[0])} - {"127.0.0.1"})


def fetch(port, path):
    for _ in range(1200):
        with suppress(ConnectionRefusedError):
            client = HTTPConnection("127.0.0.1", port)
            client.request("GET", path)
            response = client.getresponse()
            assert response.status == 200
            return response.read().decode()
        time.sleep(0.1)
    raise TimeoutError


def nights(folder, port):
    from api.server import serve_log
    from tests.nights.clinic import MARK, MODELS, answer, clinic
    from tests.scripted_server import Reply, ScriptedServer

    modes, said, codes = {}, {}, {}

    def look():
        for path in (folder / "night").iterdir():
            with suppress(FileNotFoundError):
                modes[path.name] = path.stat().st_mode & 0o777

    def reply(request):
        look()
        echo = f"{server.headers[-1].get('authorization')} {request} {MARK}"
        if refusing:
            return Reply(echo, status=401)
        if "Hello, v7" in str(request):
            return Reply(echo, status=400)
        if len(server.requests) % 10 == 0:
            return Reply(echo, status=500) if len(server.requests) % 20 else Reply(raw=echo)
        return answer(request)

    def run(name, project, *words):
        ran = project.cli(*words)
        said[name], codes[name] = ran.out + ran.err, ran.code

    async def faulty(*_):
        asyncio.get_running_loop().call_soon(int, MARK + KEY)
        await asyncio.sleep(0)
        raise KeyError(MARK + KEY)

    with ScriptedServer(reply, MODELS, port=port) as server:
        keyed, refusing = {"api_key_env": "NIGHT_KEY"}, False
        told = ["sh", "-c", "cat; echo $SCRIBE_SEARCH_STATE $SCRIBE_SEARCH_MESSAGE"]
        night, crash, refused = (
            clinic(folder / name, server.url, keyed, on_finish=told)
            for name in ("night", "crash", "refused")
        )
        for words in "check", "run", "export --out best.yaml", "export", "status --json", "trials":
            run(words, night, *words.split())
        look()
        with patch("searcher.evaluating.score_output", faulty):
            run("crash", crash, "run")
        refusing = True
        run("refused", refused, "run")
        run("refused status", refused, "status")

    def browse():
        try:
            for path in "/", "/knobs", "/api/status", "/api/trials", "/api/export":
                said[path] = fetch(port + 1, path)
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=browse, daemon=True).start()
    serve_log(night.queue, "127.0.0.1", port + 1, [], None, str)
    keys = sorted({str(headers.get("authorization")) for headers in server.headers})
    return {"said": said, "codes": codes, "modes": modes, "keys": keys}


def main(what, folder, port):
    os.umask(0)
    socket.getfqdn = str  # The scripted server would look up its own name.
    proxy = socket.create_server(("127.0.0.1", port + 2))
    for name in "http_proxy", "https_proxy", "all_proxy":
        os.environ[name] = os.environ[name.upper()] = f"http://127.0.0.1:{port + 2}"
    os.environ.update(NIGHT_KEY=KEY, OPENAI_API_KEY=f"{KEY}2", no_proxy="", NO_PROXY="")
    sys.addaudithook(observe)
    seen = {}
    if what == "stray":
        socket.create_connection(proxy.getsockname())
        with suppress(OSError):
            socket.getaddrinfo("localhost", None, socket.AF_INET)
    else:
        seen = nights(folder, port)
    interfaces = [name for _, name in socket.if_nameindex()]
    print(json.dumps(seen | {"attempts": attempts, "interfaces": interfaces}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
