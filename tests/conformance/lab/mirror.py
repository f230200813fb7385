"""A copy of the cluster's objects, kept up to date by watches."""

import http.client
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tests.conformance.lab.api import PATIENCE, Api, Refused
from tests.conformance.lab.objects import Body, Objects, is_true, name_of

_DEFINITION = "CustomResourceDefinition"
_BOOKKEEPING = {
    *("APIService", "ControllerRevision", "Endpoints", "EndpointSlice", "Event", "FlowSchema"),
    *("IPAddress", "Lease", "PriorityLevelConfiguration", "ServiceCIDR"),
}
_SHORTEST_PAUSE = 0.25
"""Between two looks at a condition, so that a burst of events costs one look."""


@dataclass(frozen=True)
class _Resource:
    api_version: str
    kind: str
    plural: str

    @property
    def path(self) -> str:
        root = "apis" if "/" in self.api_version else "api"
        return f"/{root}/{self.api_version}/{self.plural}"


class Mirror:
    def __init__(self, api: Api) -> None:
        """Start before any CRD is installed: each is followed from when it appears."""
        self._api = api
        self._objects: Objects = {}
        self._definitions: set[str] = set()
        self._changed = threading.Condition()
        self._events = 0
        self.is_stopped = False
        for resource in list(self._built_in_resources()):
            self._start(resource, self._list(resource))

    def stop(self) -> None:
        """End every wait. The watches end with the API server."""
        self.is_stopped = True
        self._announce()

    def objects(self, tag: str = "") -> Objects:
        """Give those whose kind, namespace or name has `tag` in it."""
        return {name: body for name, body in self._objects.copy().items() if tag in name}

    def changes(self) -> Iterator[None]:
        """Yield now, and then whenever something has changed or a second has passed."""
        while not self.is_stopped:
            seen = self._events
            yield
            time.sleep(_SHORTEST_PAUSE)
            with self._changed:
                self._changed.wait_for(lambda seen=seen: self._events != seen, timeout=1)

    def wait_until_none(self, pending: Callable[[], list[str]]) -> None:
        """Wait until nothing is pending. Raises TimeoutError, which tells what still is."""
        deadline = time.monotonic() + PATIENCE
        for _ in self.changes():
            left = pending()
            if not left:
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"the cluster does not come to rest: {'; '.join(left)}")
        raise InterruptedError("the lab was stopped")

    def _built_in_resources(self) -> Iterator[_Resource]:
        groups = self._api.request("GET", "/apis")["groups"]
        for version in ["v1", *(group["preferredVersion"]["groupVersion"] for group in groups)]:
            served = self._api.request("GET", "/api/v1" if version == "v1" else f"/apis/{version}")
            for one in served["resources"]:
                if "watch" in one["verbs"] and one["kind"] not in _BOOKKEEPING:
                    yield _Resource(version, one["kind"], one["name"])

    def _start(self, resource: _Resource, since: str | None, definition: Body | None = None):
        arguments = (resource, since, definition)
        threading.Thread(target=self._follow, args=arguments, daemon=True).start()

    def _follow(self, resource: _Resource, since: str | None, definition: Body | None) -> None:
        while not self.is_stopped and (definition is None or self._exists(definition)):
            try:
                since = since or self._list(resource)
                if since:
                    self._watch(resource, since)
            except (Refused, OSError, ValueError, http.client.HTTPException):
                pass  # a watch may end at any time, and a new list mends that
            since = None
            time.sleep(_SHORTEST_PAUSE)
        if definition and name_of(definition) not in self._objects:
            self._replace(resource, [])

    def _exists(self, body: Body) -> bool:
        found = self._objects.get(name_of(body))
        return found is not None and found["metadata"]["uid"] == body["metadata"]["uid"]

    def _list(self, resource: _Resource) -> str | None:
        """Read a kind afresh, and give the version from which to watch it."""
        listed = self._api.request("GET", resource.path)
        self._replace(resource, listed["items"] if listed else [])
        return listed["metadata"]["resourceVersion"] if listed else None

    def _replace(self, resource: _Resource, items: list[Body]) -> None:
        typed = {"apiVersion": resource.api_version, "kind": resource.kind}
        bodies = [item | typed for item in items]
        names = set(map(name_of, bodies))
        for name, body in self.objects().items():
            if typed.items() <= body.items() and name not in names:
                self._objects.pop(name, None)
        for body in bodies:
            self._store(body)
        self._announce()

    def _watch(self, resource: _Resource, since: str) -> None:
        for event in self._api.watch(resource.path, since):
            if event["type"] == "ERROR":
                return
            if event["type"] == "DELETED":
                self._objects.pop(name_of(event["object"]), None)
            else:
                self._store(event["object"])
            self._announce()

    def _store(self, body: Body) -> None:
        body["metadata"].pop("managedFields", None)
        self._objects[name_of(body)] = body
        uid = body["metadata"]["uid"]
        is_served = body["kind"] == _DEFINITION and is_true(body, "Established")
        if is_served and uid not in self._definitions:
            self._definitions.add(uid)
            self._start(_defined_by(body), None, body)

    def _announce(self) -> None:
        with self._changed:
            self._events += 1
            self._changed.notify_all()


def _defined_by(definition: Body) -> _Resource:
    spec = definition["spec"]
    [version] = [one["name"] for one in spec["versions"] if one["storage"]]
    return _Resource(f"{spec['group']}/{version}", spec["names"]["kind"], spec["names"]["plural"])
