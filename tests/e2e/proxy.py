"""A loopback proxy before the real API server, which a test can make misbehave."""

import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Cluster

# From a request's path to a reply of the proxy's own, or to None to pass the request on.
Fault = Callable[[str], tuple[int, str] | None]


class Proxy(ThreadingHTTPServer):
    def __init__(self, cluster: Cluster, prefix: str = "") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster, self.prefix = cluster, prefix
        self.fault: Fault = lambda path: None
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        threading.Thread(target=self.serve_forever, daemon=True).start()
        cluster.stack.callback(self.server_close)
        cluster.stack.callback(self.shutdown)


class Handler(BaseHTTPRequestHandler):
    server: Proxy

    def do_GET(self) -> None:
        if self.path.startswith(self.server.prefix):
            path = self.path.removeprefix(self.server.prefix)
            status, body = self.server.fault(path) or self.server.cluster.request("GET", path)
        else:
            status, body = 404, "no such route"
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if body.startswith("{") else "text/plain")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
