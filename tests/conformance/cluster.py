"""The two ways to the API server: Flux's apply library, and plain requests for looking on."""

import http.client
import itertools
import json
import ssl
import subprocess
import threading
import time
from concurrent.futures import Future
from urllib.parse import urlsplit

from tests.support.trees import definition

STAND_INS = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization", "v1"),
    ("source.toolkit.fluxcd.io", "GitRepository", "v1"),
    ("helm.toolkit.fluxcd.io", "HelmRelease", "v2"),
]

_PATIENCE = 180


class Driver:
    """The Go program in driver/, shared by many threads."""

    def __init__(self, program, kubeconfig):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([program, kubeconfig], **pipes)
        self._waiting, self._numbers, self._writing = {}, itertools.count(), threading.Lock()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for answer in map(json.loads, self._process.stdout):
            self._waiting.pop(answer["id"]).set_result(answer)
        for future in list(self._waiting.values()):
            future.set_exception(RuntimeError("the driver has ended"))

    def ask(self, verb, owner, objects, **options):
        future = Future()
        with self._writing:
            number = next(self._numbers)
            self._waiting[number] = future
            request = {"id": number, "verb": verb, "objects": objects, **owner, **options}
            print(json.dumps(request), file=self._process.stdin, flush=True)
        return future.result(_PATIENCE)

    def close(self):
        with self._process:
            self._process.kill()
            self._reader.join()


class Cluster:
    def __init__(self, plane, driver):
        self.plane, self.driver = plane, driver
        self._trust = ssl.create_default_context(cafile=plane.certificate)
        self._trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._own = threading.local()
        self._tags = itertools.count()

    def new_tag(self):
        return f"t{next(self._tags)}"

    def get(self, body):
        return self._request("GET", _path(body))

    def delete(self, body):
        self._request("DELETE", _path(body))

    def create(self, body, manager="someone-else"):
        return self._request(
            "POST", f"{_path(body).rpartition('/')[0]}?fieldManager={manager}", body
        )

    def patch(self, body, patch, manager="someone-else"):
        return self._request("PATCH", f"{_path(body)}?fieldManager={manager}", patch)

    def apply(self, body, manager):
        path = f"{_path(body)}?fieldManager={manager}"
        assert self._request("PATCH", path, body, "application/apply-patch+yaml")

    def finalize(self, namespace):
        """Do the namespace controller's last step."""
        self._request("PUT", f"{_path(namespace)}/finalize", self.get(namespace) | {"spec": {}})

    def await_served(self, definition):
        spec = definition["spec"]
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}"
        eventually(lambda: self._request("GET", path), f"{path} to be served")
        eventually(lambda: self._request("GET", f"{path}/{spec['names']['plural']}"), path)

    def _request(self, method, path, body=None, kind=None, tries=5):
        """The answer, or None for 404."""
        if not getattr(self._own, "connection", None):
            address = urlsplit(self.plane.url).netloc
            self._own.connection = http.client.HTTPSConnection(
                address, context=self._trust, timeout=_PATIENCE
            )
        kind = kind or ("application/merge-patch+json" if method == "PATCH" else "application/json")
        headers = {"Authorization": f"Bearer {self.plane.token}", "Content-Type": kind}
        try:
            self._own.connection.request(method, path, body and json.dumps(body), headers)
            answer = self._own.connection.getresponse()
            status, text = answer.status, answer.read()
        except (ConnectionError, ssl.SSLEOFError) as error:  # the server closes idle connections
            self._own.connection, status, text = None, 503, error
        if status in (429, 503) and tries:
            time.sleep(0.2)
            return self._request(method, path, body, kind, tries - 1)
        assert status < 300 or (status == 404 and method != "POST"), (method, path, text)
        return json.loads(text) if status < 300 else None


def eventually(condition, what):
    deadline, pause = time.monotonic() + _PATIENCE, 0.05
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return result


def plural(kind):
    name = kind.lower()
    return name[:-1] + "ies" if name.endswith("y") else name + ("es" if name[-1] == "s" else "s")


def stand_in(group, kind, version):
    body = definition(group, kind, version=version)
    body["spec"]["names"]["plural"] = plural(kind)
    body["metadata"]["name"] = f"{plural(kind)}.{group}"
    return body


def _path(body):
    version, metadata = body["apiVersion"], body["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if metadata.get("namespace") else ""
    root = "apis" if "/" in version else "api"
    return f"/{root}/{version}{scope}/{plural(body['kind'])}/{metadata['name']}"
