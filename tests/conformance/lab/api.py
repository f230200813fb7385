"""Plain requests to the API server, from any thread."""

import http.client
import json
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.conformance.lab.objects import Body
from tests.support.control_plane import ControlPlane

PATIENCE = 420
"""Seconds for any one wait. Longer than Helm's default timeout, which a scenario may run into."""
_TRIES = 5
_OTHER_MANAGER = "someone-else"


class Refused(Exception):
    """The API server answered with an error."""


@dataclass(frozen=True)
class Write:
    """A request that a stand-in wants to make."""

    method: str
    path: str
    body: Body | None = None


class Api:
    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self._trust = ssl.create_default_context(cafile=plane.certificate)
        self._trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._of_thread = threading.local()

    def get(self, body: Body) -> Body | None:
        return self.request("GET", path_of(body))

    def delete(self, body: Body) -> None:
        self.request("DELETE", f"{path_of(body)}?propagationPolicy=Background")

    def create(self, body: Body, manager: str = _OTHER_MANAGER) -> Body | None:
        return self.request("POST", f"{collection_of(body)}?fieldManager={manager}", body)

    def patch(self, body: Body, patch: Body, manager: str = _OTHER_MANAGER) -> Body | None:
        return self.request("PATCH", f"{path_of(body)}?fieldManager={manager}", patch)

    def apply(self, body: Body, manager: str = _OTHER_MANAGER) -> None:
        path = f"{path_of(body)}?fieldManager={manager}"
        if not self.request("PATCH", path, body, "application/apply-patch+yaml"):
            raise Refused(f"{path} is not served, or its namespace is missing")

    def finalize(self, namespace: Body) -> None:
        """Do the namespace controller's last step."""
        if found := self.get(namespace):
            self.request("PUT", f"{path_of(namespace)}/finalize", found | {"spec": {}})

    def await_served(self, definition: Body) -> None:
        spec = definition["spec"]
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}"
        eventually(lambda: self.request("GET", path), f"{path} to be served")
        eventually(lambda: self.request("GET", f"{path}/{spec['names']['plural']}"), path)

    def request(
        self, method: str, path: str, body: Body | None = None, content_type: str = ""
    ) -> Body | None:
        """Give the answer, or None for what is not found. Raises Refused."""
        usual = "application/merge-patch+json" if method == "PATCH" else "application/json"
        for _ in range(_TRIES):
            code, text = self._exchange(method, path, body, content_type or usual)
            if code not in (429, 503):
                break
            time.sleep(0.2)
        if code < 300:
            return json.loads(text)
        if code == 404 and method != "POST":
            return None
        raise Refused(f"{method} {path}: {code} {text!r}")

    def watch(self, path: str, since: str) -> Iterator[Body]:
        """Yield the events of a collection until the server ends the watch."""
        connection = self._connect(timeout=None)
        try:
            query = f"{path}?watch=true&resourceVersion={since}"
            connection.request("GET", query, headers=self._headers("application/json"))
            answer = connection.getresponse()
            if answer.status == 200:
                yield from map(json.loads, answer)
        finally:
            connection.close()

    def _exchange(
        self, method: str, path: str, body: Body | None, content_type: str
    ) -> tuple[int, bytes]:
        if not getattr(self._of_thread, "connection", None):
            self._of_thread.connection = self._connect(PATIENCE)
        connection = self._of_thread.connection
        try:
            connection.request(method, path, body and json.dumps(body), self._headers(content_type))
            answer = connection.getresponse()
            return answer.status, answer.read()
        except (ConnectionError, ssl.SSLError) as error:  # the server closes idle connections
            self._of_thread.connection = None
            return 503, str(error).encode()

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        address = urlsplit(self.plane.url).netloc
        return http.client.HTTPSConnection(address, context=self._trust, timeout=timeout)

    def _headers(self, content_type: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.plane.token}", "Content-Type": content_type}


def eventually(condition, what: str):
    """Wait until `condition` gives something true, and return that."""
    deadline, pause = time.monotonic() + PATIENCE, 0.05
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return result


def plural(kind: str) -> str:
    name = kind.lower()
    if name.endswith("y") and not name.endswith("ay"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")


def collection_of(body: Body) -> str:
    version, namespace = body["apiVersion"], body["metadata"].get("namespace")
    root = "apis" if "/" in version else "api"
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"/{root}/{version}{scope}/{plural(body['kind'])}"


def path_of(body: Body) -> str:
    return f"{collection_of(body)}/{body['metadata']['name']}"
