"""A stand-in for the Hugging Face hub on the loopback interface."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "example/tiny-clip"
COMMIT = "1" * 40


class Hub(ThreadingHTTPServer):
    """Serves one folder as `NAME`. While `flowing` is clear, weights stall half way."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.requests = []
        self.flowing, self.stalled = threading.Event(), threading.Event()
        self.flowing.set()
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.do_HEAD()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2])
            if self.path.endswith(".safetensors") and not self.server.flowing.is_set():
                self.server.stalled.set()
                self.server.flowing.wait(60)
            self.wfile.write(body[len(body) // 2 :])

    def do_HEAD(self):
        self.server.requests.append(self.path)
        files, body = self.server.files, None
        if self.path.startswith(f"/api/models/{NAME}/tree/"):
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": _digest(data)}
                for name, data in files.items()
            ]
            body = json.dumps(listing).encode()
        elif self.path.startswith(f"/{NAME}/resolve/"):
            body = files.get(self.path.rpartition("/")[2])
        self.send_response(200 if body else 404)
        body = body or b""
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{_digest(body)}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def _digest(data):
    return hashlib.sha1(data).hexdigest()
