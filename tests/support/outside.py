"""Runs programs that would reach for a cloud, and keeps them on this machine."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support import ROOT


def python_with(tool):
    python = ROOT / ".tools" / tool / "bin/python"
    if not python.exists():
        pytest.skip(f"needs `.ci/install {tool}`")
    return python


def output_of(command, **environment):
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    return done.stdout


class _Storage(BaseHTTPRequestHandler):
    """Enough of Cloud Storage to take uploads. As a proxy, it refuses."""

    def do_GET(self):
        self._answer(404 if "/o/" in self.path else 200)

    def do_POST(self):
        name = json.loads(self._body())["name"]
        self._answer(200, Location=f"{self.server.url}/upload?name={name}")

    def do_PUT(self):
        [name] = parse_qs(urlsplit(self.path).query)["name"]
        self.server.uploads[Path(name).name] = self._body()
        self._answer(200, {"crc32c": self.headers["X-Goog-Hash"].removeprefix("crc32c=")})

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self._answer(403)

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _answer(self, status, fields=None, **headers):
        body = json.dumps(fields or {}).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    """Stands in for all that is outside this machine, for a process with its `environment`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Storage) as server:
        host = f"127.0.0.1:{server.server_port}"
        server.url, server.uploads, server.refused = f"http://{host}", {}, []
        proxies = {"http_proxy": server.url, "https_proxy": server.url, "no_proxy": "127.0.0.1"}
        server.environment = {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "STORAGE_EMULATOR_HOST": server.url,
            **dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"], host),
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
    assert server.refused == [], f"it reached for {server.refused}"
