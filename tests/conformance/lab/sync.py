"""One repository that Flux syncs to the cluster: merge a tree, wait for rest, look at the UIDs."""

import contextlib
import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import yaml

from tests.conformance.lab import kubelet, provisioner
from tests.conformance.lab.artifacts import Files
from tests.conformance.lab.cluster import Cluster, StandIn
from tests.conformance.lab.objects import (
    APPLIERS,
    Body,
    Objects,
    condition,
    is_suspended,
    is_terminating,
    is_true,
    name_of,
    of_kind,
    status,
)
from tests.conformance.lab.sources import Revision, Sources
from tests.conformance.lab.unfinished import REQUESTED_AT, has_nothing_to_correct, unfinished
from tests.support.scenarios import BOOTSTRAP
from tests.support.trees import namespace

_MOST_INTERVALS = 8
"""Two appliers that take an object from each other never come to rest."""
_NOT_IN_ANY_TREE = re.compile(
    r"(Pod|ReplicaSet|HelmChart)/|PersistentVolume/pvc-|Secret/[^/]+/sh\.helm\.release\."
)
_LEAVES_LOOPBACK = re.compile(r"\bkubeConfig\b|\bENC\[")


@dataclass(frozen=True)
class State:
    """The cluster at one moment."""

    objects: Objects

    @property
    def uids(self) -> dict[str, str]:
        """A claim that a Pod still holds is gone too: nothing can call its deletion off."""
        alive = (body for body in self.objects.values() if not is_terminating(body))
        return {name_of(body): body["metadata"]["uid"] for body in alive}

    @property
    def not_ready(self) -> dict[str, str]:
        """By applier that is neither suspended nor Ready, what it says."""
        return {
            name_of(body): condition(body, "Ready").get("message", "")
            for body in of_kind(self.objects, *APPLIERS)
            if not is_suspended(body) and not is_true(body, "Ready")
        }

    def lost_since(self, earlier: "State") -> set[str]:
        """Name what was deleted or replaced."""
        now = self.uids
        return {name for name, uid in earlier.uids.items() if now.get(name) != uid}


class Sync:
    def __init__(self, cluster: Cluster, sources: Sources, tag: str) -> None:
        self._cluster, self._sources, self._tag = cluster, sources, tag
        self._numbers = itertools.count()

    def bootstrap(self, manifests: str) -> None:
        """Apply a gotk-sync.yaml, as `flux bootstrap` does."""
        bodies = list(yaml.load_all(manifests, yaml.CSafeLoader))
        for body in (namespace(bodies[0]["metadata"]["namespace"]), *bodies):
            self._cluster.api.apply(body, "kustomize-controller")
        self._await(map(name_of, bodies))

    def provide(self, *bodies: Body) -> None:
        """Make objects that are in no tree."""
        for body in bodies:
            self._cluster.api.apply(body)
            if body["kind"] == "CustomResourceDefinition":
                self._cluster.api.await_served(body)
        self._await(name for name in map(name_of, bodies) if self._tag in name)

    def _await(self, names: Iterable[str]) -> None:
        wanted, mirror = set(names), self._cluster.mirror
        mirror.wait_until_none(lambda: sorted(wanted - mirror.objects(self._tag).keys()))

    def push(self, files: Files, commit: str = "") -> None:
        """Let the source serve a tree. Without a commit, it gets a made-up one."""
        for path, text in files.items():
            if _LEAVES_LOOPBACK.search(text):
                raise ValueError(f"{path} could lead Flux to another cluster or to a key service")
        made_up = hashlib.sha1(str(next(self._numbers)).encode()).hexdigest()
        self._sources.push(Revision(commit or made_up, files))

    def start(self, files: Files, commit: str = "") -> None:
        """Push the first tree, and let Flux come to rest."""
        self.push(files, commit)
        self.rest()
        if self.state().not_ready:  # else no interval has anything left to do
            self.settle()

    def merge(self, files: Files) -> set[str]:
        """Push a tree, let Flux come to rest, and name what was lost."""
        before = self.state()
        self.push(files)
        self.settle()
        return self.state().lost_since(before)

    def state(self) -> State:
        objects = self._cluster.objects(self._tag).items()
        return State({name: body for name, body in objects if not _NOT_IN_ANY_TREE.match(name)})

    def settle(self) -> None:
        """Wait for the controllers, and then let intervals pass until one changes nothing."""
        self.rest()
        for _ in range(_MOST_INTERVALS):
            before = self._progress()
            self._next_interval()
            if self._progress() == before:
                return

    def rest(self) -> None:
        """Wait until no controller and no stand-in has anything to do before its next interval."""

        def pending() -> list[str]:
            writes = [write.path for write in self._cluster.pending_writes(self._tag)]
            return writes or list(unfinished(self._cluster.objects(self._tag)))

        self._cluster.mirror.wait_until_none(pending)

    def _next_interval(self) -> None:
        token = str(next(self._numbers))
        objects = self.state().objects
        active = [body for body in of_kind(objects, *APPLIERS) if _is_active(body)]
        asked = [body for body in active if not has_nothing_to_correct(body, objects)]
        for body in asked:
            self._cluster.api.patch(body, {"metadata": {"annotations": {REQUESTED_AT: token}}})
        uids = {body["metadata"]["uid"] for body in asked}

        def unanswered() -> list[str]:
            return [
                f"{name_of(body)} was asked to reconcile"
                for body in of_kind(self._cluster.objects(self._tag), *APPLIERS)
                if body["metadata"]["uid"] in uids and _is_active(body)
                if status(body).get("lastHandledReconcileAt") != token
            ]

        self._cluster.mirror.wait_until_none(unanswered)
        self.rest()

    def _progress(self) -> dict[str, str]:
        return {name: json.dumps(_essence(body)) for name, body in self.state().objects.items()}


def _is_active(applier: Body) -> bool:
    return not is_suspended(applier) and not is_terminating(applier)


def _essence(body: Body) -> list[object]:
    """Leave out what each reconcile writes anew."""
    metadata = body["metadata"]
    found = [metadata["uid"], metadata.get("generation"), body.get("data"), is_terminating(body)]
    if body["kind"] in APPLIERS:
        found += [is_true(body, "Ready"), status(body).get("inventory")]
    if body["kind"] == "HelmRelease":
        found += [(one["version"], one["status"]) for one in status(body).get("history", [])]
    return found


@contextlib.contextmanager
def syncing(
    cluster: Cluster,
    charts: dict[str, bytes] | None = None,
    tag: str = "",
    more_stand_ins: Iterable[StandIn] = (),
) -> Iterator[Sync]:
    """Take the whole cluster, or the objects that have `tag` in their namespace or name."""
    sources = Sources(cluster.artifacts, charts or {})
    stand_ins = (sources.writes, provisioner.writes, kubelet.writes, *more_stand_ins)
    try:
        with cluster.standing_in(tag, *stand_ins):
            yield Sync(cluster, sources, tag)
    except Exception:  # on an interrupt, the whole cluster is about to go
        cluster.clear(tag)
        raise
    cluster.clear(tag)


def gotk_sync(entry: str) -> str:
    """Write the manifests that have Flux apply the folder `entry`."""
    return BOOTSTRAP.replace("ENTRY", entry)


def losses(cluster: Cluster, entry: str, first: Files, *later: Files) -> list[set[str]]:
    """Merge one tree after the other, and name what each later one lost. All must become Ready."""
    with syncing(cluster) as sync:
        sync.provide(provisioner.storage_class("standard", is_default=True))
        sync.bootstrap(gotk_sync(entry))
        sync.start(first)
        found = []
        for files in later:
            assert sync.state().not_ready == {}
            found.append(sync.merge(files))
        assert sync.state().not_ready == {}
        return found
