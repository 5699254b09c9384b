"""A proxy on loopback before the tests' object store, with the faults and habits of other stores."""

import os
import socket
import struct
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

DELAY = 1.5  # seconds; longer than the AWS_TIMEOUT of the tests that use it
FAULTS = ("reset", "lost reply", "cut reply", "late", 409, 429, 503)


class StoreProxy(ThreadingHTTPServer):
    """Every request goes to the store, whatever its host. `fault(request)` is a fault, a status or None."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.store = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda request: None
        self.reply_headers = {}
        self.writes = []  # the paths of those that the store accepted
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault(self)
        with suppress(OSError):
            if isinstance(fault, int):
                return self._reply(fault, {"Content-Length": "0"}, b"")
            if fault == "reset":
                return self._reset()
            time.sleep(DELAY if fault == "late" else 0)
            status, headers, content = self._forward()
            if fault == "lost reply":
                return self._reset()
            return self._reply(
                status, headers, content[: len(content) // 2] if fault == "cut reply" else content
            )

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def _forward(self):
        path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        with closing(HTTPConnection(self.server.store, timeout=30)) as store:
            store.request(self.command, path, self.body, dict(self.headers))
            answer = store.getresponse()
            if self.command == "PUT" and answer.status == 200:
                self.server.writes.append(path)
            headers = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
            content = answer.read()
            return (
                answer.status,
                {"Content-Length": len(content)} | headers | self.server.reply_headers,
                content,
            )

    def _reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
