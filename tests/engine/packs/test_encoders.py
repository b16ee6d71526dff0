"""Downloads that fail."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SCRIPT = """
import time
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.pack import Encoder
time.sleep = lambda seconds: None  # The client's pauses before it tries again.
try:
    ensure_encoder(Encoder(name="some/encoder"))
except ModelError as error:
    print(error)
"""


class _Hub(BaseHTTPRequestHandler):
    """As a proxy it refuses. As the hub it describes a file, and then never sends it."""

    def do_CONNECT(self):
        self.send_error(407)

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"x-repo-commit": "0" * 40, "etag": "1", "content-length": 9}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.server.closing.wait()


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "cause"), [("https", "ProxyError"), ("http", "Timeout")])
def test_a_proxy_error_and_a_time_out_are_explained(tmp_path, scheme, cause):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.closing, address = threading.Event(), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = {
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HF_HOME": str(tmp_path),
            "HF_ENDPOINT": f"{scheme}://{address}",
            "HF_HUB_DOWNLOAD_TIMEOUT": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "https_proxy": f"http://{address}",
        }
        try:
            said = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment)
        finally:
            server.closing.set()
            server.shutdown()
    assert "can't be downloaded from Hugging Face" in said.decode()
    assert cause in said.decode()
