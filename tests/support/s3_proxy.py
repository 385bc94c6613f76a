"""An HTTP proxy in front of the S3 server that records requests and injects failures."""

import contextlib
import http.client
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    truncated: bool = False  # close the connection after half of the body


def make_error_response(status, code, message="", **headers):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
    return Response(status, body, {name.replace("_", "-"): v for name, v in headers.items()})


class Request:
    def __init__(self, handler, upstream):
        self.method, self.headers = handler.command, handler.headers
        self._upstream, self._target = upstream, handler.path
        self._body = handler.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(handler.path)
        self.path, self.query = unquote(url.path), parse_qs(url.query)
        self.is_listing = "list-type" in self.query
        self.response_size = 0

    def forward(self):
        """Send the request to the upstream server and return its response."""
        with contextlib.closing(http.client.HTTPConnection(self._upstream)) as connection:
            connection.request(self.method, self._target, self._body, dict(self.headers))
            upstream_response = connection.getresponse()
            framing_headers = ("content-length", "transfer-encoding", "connection")
            headers = {
                k: v for k, v in upstream_response.getheaders() if k.lower() not in framing_headers
            }
            return Response(upstream_response.status, upstream_response.read(), headers)


class ProxyHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        request = Request(self, self.server.upstream)
        self.server.requests.append(request)
        response = self.server.intercept(request) or request.forward()
        request.response_size = len(response.body)
        self.send_response_only(response.status)
        for name, value in (response.headers | {"Content-Length": len(response.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(
            response.body[: len(response.body) // 2] if response.truncated else response.body
        )
        self.close_connection = response.truncated

    do_GET = do_PUT = do_POST = do_DELETE = handle_request  # noqa: N815


class S3Proxy(ThreadingHTTPServer):
    """Calls `intercept` on each request, and forwards it unless that returns a `Response`."""

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.upstream = urlsplit(upstream).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.intercept = lambda request: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
