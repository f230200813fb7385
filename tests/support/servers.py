"""A server on loopback. `Upstream` is a Helm repository, an OCI registry and a Git host in one."""

import base64
import contextlib
import json
import os
import re
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from render.digest import sha256
from tests.support.commands import git, program, write_files

HELM_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
FLUX_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"
NOT_FOUND = 404, {}, b""


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Site:
    """An answer is (status, headers, bytes). A header whose value is None is not sent."""

    def __init__(self):
        self.pages = {}
        """By path, with or without a query: bytes, or an answer."""
        self.login = None
        self.spoil = lambda request, answer: answer
        """Has the last word on each answer."""
        self.requests = []
        """Each one's path and Authorization header."""
        self.host = self.url = ""

    def answer(self, request, body):
        if self.login and request.headers["Authorization"] != basic(self.login):
            return 401, {"WWW-Authenticate": 'Basic realm="test"'}, b""
        return self.page(request, body)

    def page(self, request, body):
        usual = self.pages.get(request.path.partition("?")[0], NOT_FOUND)
        found = self.pages.get(request.path, usual)
        return (200, {}, found) if isinstance(found, bytes) else found

    @property
    def paths(self):
        return [path for path, _ in self.requests]


class Upstream(Site):
    """Has a chart index at /, a registry at /v2 with its tokens at /token, and Git at /repo."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder / "repo"
        self.entries, self.tags = {}, {}
        self.grants = None
        """If the registry asks for a token: whether this header and form get one."""

    def publish(self, name, version, archive, **entry):
        file = f"{name}-{version}.tgz"
        usual = {"name": name, "version": version, "urls": [file], "digest": sha256(archive)}
        self.entries.setdefault(name, []).append(usual | entry)
        self.pages[f"/{file}"] = archive
        index = {"apiVersion": "v1", "entries": self.entries}
        self.pages["/index.yaml"] = json.dumps(index).encode()

    def push(self, name, tag, *layers):
        """Each layer is a media type and bytes. Gives the manifest's digest."""
        described = []
        for media_type, content in layers:
            digest = f"sha256:{sha256(content)}"
            self.pages[f"/v2/{name}/blobs/{digest}"] = content
            described.append({"mediaType": media_type, "digest": digest, "size": len(content)})
        return self.push_manifest(name, tag, {"layers": described})

    def push_manifest(self, name, tag, fields):
        manifest = json.dumps({"schemaVersion": 2} | fields).encode()
        digest = f"sha256:{sha256(manifest)}"
        for reference in (tag, digest):
            self.pages[f"/v2/{name}/manifests/{reference}"] = manifest
        self.tags.setdefault(name, []).append(tag)
        self.pages[f"/v2/{name}/tags/list"] = json.dumps({"tags": self.tags[name]}).encode()
        return digest

    def commit(self, files, tag=None):
        if not self.folder.exists():
            self.folder.mkdir(parents=True)
            git(self.folder, "init", "--quiet", "--initial-branch=main")
        git(write_files(self.folder, files), "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message=change")
        if tag:
            git(self.folder, "tag", "--message=release", tag)
        return git(self.folder, "rev-parse", "HEAD")

    def answer(self, request, body):
        given = request.headers["Authorization"]
        if self.grants and request.path.startswith("/token"):
            is_granted = self.grants(given, body.decode())
            return (200, {}, b'{"token": "granted"}') if is_granted else (403, {}, b"")
        if self.grants and request.path.startswith("/v2/") and given != "Bearer granted":
            return 401, {"WWW-Authenticate": f'Bearer realm="{self.url}/token",service="x"'}, b""
        return super().answer(request, body)

    def page(self, request, body):
        if request.path.startswith("/repo/"):
            return self._git(request, body)
        return super().page(request, body)

    def _git(self, request, body):
        path, _, query = request.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        command, variables = ["git", "http-backend"], os.environ | variables
        output = subprocess.run(command, input=body, env=variables, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content


@contextlib.contextmanager
def serving(site, certificate=None):
    """With a file that holds a certificate and its key, over TLS."""

    class Handler(BaseHTTPRequestHandler):
        def handle_one_request(self):
            with contextlib.suppress(OSError):
                if self.rfile.peek(1).startswith(b"\x16"):  # a TLS greeting
                    self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
                else:
                    super().handle_one_request()

        def do_GET(self):
            site.requests.append((self.path, self.headers["Authorization"]))
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, content = site.spoil(self, site.answer(self, body))
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_CONNECT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.host = f"127.0.0.1:{server.server_port}"
        site.url = f"{'https' if certificate else 'http'}://{site.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


def self_signed(file, name="IP:127.0.0.1"):
    """Write a certificate and its key to one file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", f"/CN={file.stem}", "-addext", f"subjectAltName={name}"]
    command = [program("openssl"), *request.split(), *names, "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return file


@contextlib.contextmanager
def real_registry(folder):
    """Run go-containerregistry's registry, and give its host."""
    log = folder / "registry.log"
    command = [program("crane"), "registry", "serve", "--address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as crane:
        try:
            while not (port := re.search(r"serving on port (\d+)\n", log.read_text())):
                assert crane.poll() is None, log.read_text()
                time.sleep(0.02)
            yield f"127.0.0.1:{port[1]}"
        finally:
            crane.kill()
