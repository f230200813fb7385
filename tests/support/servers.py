"""Servers on loopback: static files, a Helm repository, Git over HTTP, and a real OCI registry."""

import base64
import contextlib
import json
import os
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

from render.digest import sha256
from tests.support.commands import git, program, write_files

HELM_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
FLUX_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Site:
    """`pages` maps a path to bytes, or to (status, headers, bytes)."""

    def __init__(self):
        self.pages = {}
        self.login = None
        self.requests = []
        """Each one's path and Authorization header."""
        self.host = self.url = ""

    def answer(self, request, body):
        if self.login and request.headers["Authorization"] != basic(self.login):
            return 401, {"WWW-Authenticate": 'Basic realm="test"'}, b""
        return self.page(request, body)

    def page(self, request, body):
        found = self.pages.get(request.path.partition("?")[0], (404, {}, b""))
        return (200, {}, found) if isinstance(found, bytes) else found

    @property
    def paths(self):
        return [path for path, _ in self.requests]


@contextlib.contextmanager
def serving(site):
    class Handler(BaseHTTPRequestHandler):
        def handle_one_request(self):
            if self.rfile.peek(1).startswith(b"\x16"):  # a TLS greeting
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            else:
                super().handle_one_request()

        def do_GET(self):
            site.requests.append((self.path, self.headers["Authorization"]))
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, content = site.answer(self, body)
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for header in ({"Content-Length": len(content)} | headers).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.host = f"127.0.0.1:{server.server_port}"
        site.url = f"http://{site.host}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


class HelmRepository(Site):
    def __init__(self):
        super().__init__()
        self.entries = {}

    def publish(self, name, version, archive, **entry):
        file = f"{name}-{version}.tgz"
        usual = {"name": name, "version": version, "urls": [file], "digest": sha256(archive)}
        self.entries.setdefault(name, []).append(usual | entry)
        self.pages[f"/{file}"] = archive
        self.pages["/index.yaml"] = json.dumps({"entries": self.entries}).encode()


class GitServer(Site):
    """One repository, at /repo, behind `git http-backend`."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder / "repo"
        self.folder.mkdir(parents=True)
        git(self.folder, "init", "--quiet", "--initial-branch=main")

    def commit(self, files, tag=None):
        git(write_files(self.folder, files), "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message=change")
        if tag:
            git(self.folder, "tag", "--message=release", tag)
        return git(self.folder, "rev-parse", "HEAD")

    def page(self, request, body):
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


class Registry:
    def __init__(self, host):
        self.host = host

    def push(self, name, tag, *layers):
        """Each layer is a media type and bytes. Gives the manifest's digest."""
        config = ("application/vnd.oci.empty.v1+json", b"{}")
        first, *rest = (self._blob(name, *layer) for layer in (config, *layers))
        manifest = json.dumps({"schemaVersion": 2, "config": first, "layers": rest}).encode()
        url, headers = f"http://{self.host}/v2/{name}/manifests/{tag}", {"Content-Type": MANIFEST}
        requests.put(url, manifest, headers=headers).raise_for_status()
        return f"sha256:{sha256(manifest)}"

    def _blob(self, name, media_type, content):
        digest = f"sha256:{sha256(content)}"
        url = f"http://{self.host}/v2/{name}/blobs/uploads/?digest={digest}"
        requests.post(url, content).raise_for_status()
        return {"mediaType": media_type, "digest": digest, "size": len(content)}


@contextlib.contextmanager
def running_registry(folder):
    log = folder / "registry.log"
    command = [program("crane"), "registry", "serve", "--address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as crane:
        try:
            while not (port := re.search(r"serving on port (\d+)\n", log.read_text())):
                assert crane.poll() is None, log.read_text()
                time.sleep(0.02)
            yield Registry(f"127.0.0.1:{port[1]}")
        finally:
            crane.kill()


class RegistryFront(Site):
    """Stands before a registry, to ask for a login or a token, or to change an answer."""

    def __init__(self, registry):
        super().__init__()
        self.registry = registry
        self.uses_tokens = False

    def answer(self, request, body):
        if not self.uses_tokens or request.path.startswith("/token"):
            return super().answer(request, body)
        if request.headers["Authorization"] != "Bearer granted":
            return 401, {"WWW-Authenticate": f'Bearer realm="{self.url}/token",service="x"'}, b""
        return self.page(request, body)

    def page(self, request, body):
        if request.path.startswith("/token"):
            return 200, {}, b'{"token": "granted"}'
        if request.path in self.pages:
            found = self.pages[request.path]
            return (200, {}, found) if isinstance(found, bytes) else found
        answer = requests.get(f"http://{self.registry.host}{request.path}")
        return answer.status_code, {}, answer.content
