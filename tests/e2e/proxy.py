"""Loopback proxies before the real API server. A test can make the first one misbehave."""

import select
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Cluster

# From a request's path to a reply of the proxy's own, or to None to pass the request on.
Fault = Callable[[str], tuple[int, str] | None]


class Proxy(ThreadingHTTPServer):
    """Answers GET as a reverse proxy that logs in as the admin, and CONNECT as an HTTP proxy for this one cluster."""

    request_queue_size = 128

    def __init__(self, cluster: Cluster, prefix: str = "") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster, self.prefix = cluster, prefix
        self.fault: Fault = lambda path: None
        self.rewrite: Callable[[str], str] = lambda path: path
        # The Date header of every reply, in place of the current time.
        self.date: str | None = None
        self.watches: list[Handler] = []
        # The Proxy-Authorization header of each CONNECT.
        self.tunnels: list[str] = []
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        threading.Thread(target=self.serve_forever, daemon=True).start()
        cluster.stack.callback(self.server_close)
        cluster.stack.callback(self.shutdown)

    def open_watches(self, part: str) -> list["Handler"]:
        return [watch for watch in self.watches if part in watch.path and not watch.is_hanging]


class Handler(BaseHTTPRequestHandler):
    server: Proxy
    # A watch that hangs delivers nothing more, and is never closed.
    is_hanging = False

    def do_GET(self) -> None:
        path = self.server.rewrite(self.path.removeprefix(self.server.prefix))
        reply = self.server.fault(path) if self.path.startswith(self.server.prefix) else (404, "no such route")
        # Our client closes the connections that it no longer needs.
        with suppress(OSError):
            if reply is None and "watch=true" in path:
                return self.pass_watch_on(path)
            status, body = reply or self.server.cluster.request("GET", path)
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if body.startswith("{") else "text/plain")
            self.end_headers()
            self.wfile.write(body.encode())

    def pass_watch_on(self, path: str) -> None:
        with closing(self.server.cluster.connect()) as connection:
            response = self.server.cluster.send(connection, "GET", path)
            self.send_response(response.status)
            self.end_headers()
            self.server.watches.append(self)
            try:
                while (line := response.readline()) and not self.is_hanging:
                    self.wfile.write(line)
                if self.is_hanging:
                    self.rfile.read()
            finally:
                self.server.watches.remove(self)

    def cut(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def do_CONNECT(self) -> None:
        self.server.tunnels.append(self.headers.get("Proxy-Authorization", ""))
        with socket.create_connection(("127.0.0.1", self.server.cluster.port)) as server, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other_end = {server: self.connection, self.connection: server}
            while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[source].sendall(data)

    def date_time_string(self, timestamp: float | None = None) -> str:
        return self.server.date or super().date_time_string()

    def log_message(self, format: str, *args: object) -> None:
        pass
