"""An OpenAI-compatible server on loopback, whose replies a test scripts."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    """`body` is JSON or bytes. The status None never answers."""

    status: int | None
    body: object = None
    headers: tuple = (("retry-after-ms", "1"),)


def completion(content, finish_reason="stop", **message):
    """`content` is the model's text, or an answer to write as JSON."""
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"finish_reason": finish_reason, "message": {"content": text, **message}}
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 10}}


def text_of(body):
    return body["messages"][-1]["content"]


def swapping(confidence=0.95, **persons):
    """A judge that changes each of these words, as in `swapping(He="she")`."""

    def answer(body):
        changes = [
            {"slot": int(n), "who": "the painter", "person": persons[w], "confidence": confidence}
            for w, n in re.findall(r"(\w+)\{(\d+)\}", text_of(body))
            if w in persons
        ]
        return {"changes": changes, "flags": []}

    return answer


def batch_results(requests_file, answer):
    """The lines of a batch's output file."""
    requests = map(json.loads, requests_file.read_text("utf-8").splitlines())
    return [
        {
            "custom_id": request["custom_id"],
            "response": {"status_code": 200, "body": completion(answer(request["body"]))},
            "error": None,
        }
        for request in requests
    ]


class ChatServer:
    """Gives the replies in `script` first. Then `answer(body)` is the model's content, or a Reply.

    Use it in a `with` block. `requests` has the bodies, and `keys` their Authorization headers.
    """

    def __init__(self, answer=None, script=()):
        self.answer, self.script = answer or swapping(He="she"), list(script)
        self.requests, self.keys = [], []
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        self.flags = ["--judge", "scripted", "--judge-url", self.url]
        self.settings = {"judge": "scripted", "judge_url": self.url}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _reply(self, path, body):
        if path != "/v1/chat/completions":
            return Reply(404, {"error": {"message": "no such route"}})
        reply = self.script.pop(0) if self.script else self.answer(body)
        return reply if isinstance(reply, Reply) else Reply(200, completion(reply))

    def _handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                server.requests.append(body)
                server.keys.append(self.headers["authorization"])
                status, content, headers = server._reply(self.path, body)
                if status is None:
                    server._closing.wait()
                    return
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in (*headers, ("content-length", len(data))):
                        self.send_header(name, value)
                    self.send_header("content-type", "application/json")
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        return Handler
