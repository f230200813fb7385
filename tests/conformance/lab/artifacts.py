"""Serve archives on loopback, as source-controller's storage does."""

import gzip
import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.conformance.lab.objects import Body

Files = dict[str, str]


class ArtifactServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.archives: dict[str, bytes] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def store(self, files: Files, revision: str) -> Body:
        """Give the `status.artifact` of a source that has those files."""
        archive = _packed(files)
        digest = hashlib.sha256(archive).hexdigest()
        self.archives[f"/{digest}.tgz"] = archive
        return {
            "url": f"{self.url}/{digest}.tgz",
            "path": f"{digest}.tgz",
            "digest": f"sha256:{digest}",
            "revision": revision,
            "size": len(archive),
            "lastUpdateTime": "2020-01-01T00:00:00Z",
        }


class _Handler(BaseHTTPRequestHandler):
    server: ArtifactServer

    def do_GET(self) -> None:
        archive = self.server.archives.get(self.path, b"")
        self.send_response(200 if archive else 404)
        self.send_header("Content-Length", str(len(archive)))
        self.end_headers()
        self.wfile.write(archive)

    def log_message(self, *_: object) -> None:
        pass


def _packed(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path, text in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), compresslevel=1, mtime=0)


def unpacked(archive: bytes) -> Files:
    """Read a chart's archive, without its top folder."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {
            member.name.partition("/")[2]: tar.extractfile(member).read().decode()
            for member in tar
            if member.isfile()
        }
