import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class _Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(404)


@pytest.fixture
def remote():
    """The `host:port` of a server on loopback. The test fails if anything asks it for a file."""
    with HTTPServer(("127.0.0.1", 0), _Recorder) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
    assert server.requests == []
