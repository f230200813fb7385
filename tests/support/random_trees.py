"""Seeded random changes to a small Flux repository: marks, policies, moves, renames, force."""

import copy
import random

from tests.support.trees import (
    ENTRY,
    FORCE,
    IGNORE,
    MARK,
    ONCE,
    PAUSE,
    claim,
    config,
    definition,
    flux,
    namespace,
    thing,
    workload,
)

_NOTES = (
    [{}] * 9 + [MARK] * 4 + [ONCE, ONCE, MARK | ONCE, FORCE, FORCE, MARK | FORCE, IGNORE, PAUSE]
)
_POLICIES = [
    {"prune": False},
    {"force": True},
    {"force": True},
    {"suspend": True},
    {"deletionPolicy": "Orphan"},
    {"deletionPolicy": "Delete", "prune": False},
]


def random_change(seed):
    """A base and a head. The base is a working cluster; the head may be anything."""
    maker = _Maker(random.Random(seed))
    base = copy.deepcopy(maker.repository)
    for _ in range(maker.random.choice([1, 2, 2, 3, 4])):
        maker.edit()
    return base, maker.repository


class _Maker:
    def __init__(self, chance):
        self.random = chance
        self.repository = {ENTRY: []}
        for name in "abc"[: chance.choice([1, 2, 2, 3])]:
            self._add_kustomization(name)
        objects = [
            namespace("data", self._notes()),
            claim("one", self._notes()),
            claim("two", self._notes()),
            config("settings", self._notes(), immutable=chance.random() < 0.3),
            workload("web", self._notes()),
        ]
        if chance.random() < 0.1:
            group = "example.com"
            objects += [
                definition(group, "Store", self._notes()),
                thing(f"{group}/v1", "Store", "store", self._notes()),
            ]
        for body in objects:
            self._folder().append(body)
        if chance.random() < 0.1:
            self._duplicate()

    def edit(self):
        edits = [self._move] * 4 + [self._remove, self._mark, self._break, self._respec] * 3
        edits += [self._rename, self._drop, self._rename_object, self._depend] * 2
        edits += [self._reparent, self._repath, self._duplicate, self._adopt]
        if self._kustomizations() and self._objects():
            self.random.choice(edits)()

    def _notes(self):
        return dict(self.random.choice(_NOTES))

    def _entries(self, wanted):
        return [
            (objects, body)
            for objects in self.repository.values()
            for body in objects
            if (body["kind"] == "Kustomization") == wanted
        ]

    def _kustomizations(self):
        return self._entries(True)

    def _objects(self):
        return self._entries(False)

    def _folder(self):
        return self.repository[self.random.choice([f for f in self.repository if f != ENTRY])]

    def _add_kustomization(self, name):
        earlier = [body for _, body in self._kustomizations()]
        spec = dict(self.random.choice(_POLICIES)) if self.random.random() < 0.4 else {}
        after = [b["metadata"]["name"] for b in earlier if self.random.random() < 0.35]
        parent = (
            self._folder() if earlier and self.random.random() < 0.25 else self.repository[ENTRY]
        )
        parent.append(flux(name, name, after, **spec))
        self.repository[name] = []

    def _put(self, objects, body):
        names = [(other["kind"], other["metadata"]["name"]) for other in objects]
        if (body["kind"], body["metadata"]["name"]) not in names:
            objects.append(body)

    def _move(self):
        objects, body = self.random.choice(self._objects())
        objects.remove(body)
        if self.random.random() < 0.3:
            body["metadata"]["annotations"] = self._notes()
        self._put(self._folder(), body)

    def _duplicate(self):
        self._put(self._folder(), copy.deepcopy(self.random.choice(self._objects())[1]))

    def _adopt(self):
        if "d" not in self.repository and len(self._kustomizations()) < 3:
            self._add_kustomization("d")
            objects, body = self.random.choice(self._objects())
            objects.remove(body)
            self.repository["d"].append(body)

    def _remove(self):
        objects, body = self.random.choice(self._objects())
        objects.remove(body)

    def _mark(self):
        self.random.choice(self._objects())[1]["metadata"]["annotations"] = self._notes()

    def _rename_object(self):
        objects, body = self.random.choice(self._objects())
        if body["kind"] not in ("Namespace", "CustomResourceDefinition"):
            objects.remove(body)
            body["metadata"]["name"] += "-renamed"
            self._put(objects, body)

    def _break(self):
        """An edit that the API server refuses, or a look-alike that it accepts."""
        body = self.random.choice(self._objects())[1]
        if body["kind"] == "PersistentVolumeClaim":
            body["spec"] |= self.random.choice(
                [
                    {"storageClassName": "fast"},
                    {"resources": {"requests": {"storage": "1Gi"}}},
                    {"resources": {"requests": {"storage": "2048Mi"}}},
                    {"accessModes": ["ReadWriteOnly"]},
                ]
            )
        elif body["kind"] == "Deployment":
            body["spec"] = self.random.choice([workload(app="other"), workload(replicas=2)])["spec"]
        elif body["kind"] == "ConfigMap":
            body["data"] = {"value": "2"}

    def _respec(self):
        spec = self.random.choice(self._kustomizations())[1]["spec"]
        for name in ("force", "suspend", "deletionPolicy"):
            spec.pop(name, None)
        spec |= {"prune": True} | self.random.choice([{}, {}, *_POLICIES])

    def _depend(self):
        one, other = (self.random.choice(self._kustomizations())[1] for _ in range(2))
        one["spec"]["dependsOn"] = [] if one is other else [{"name": other["metadata"]["name"]}]

    def _rename(self):
        metadata = self.random.choice(self._kustomizations())[1]["metadata"]
        for _, body in self._kustomizations():
            for entry in body["spec"].get("dependsOn", ()):
                entry["name"] += "x" if entry["name"] == metadata["name"] else ""
        metadata["name"] += "x"

    def _drop(self):
        objects, body = self.random.choice(self._kustomizations())
        objects.remove(body)
        if self.random.random() < 0.5 and len(self.repository) > 2:
            self.repository.pop(body["spec"]["path"][2:], None)

    def _reparent(self):
        objects, body = self.random.choice(self._kustomizations())
        tops = [b["spec"]["path"][2:] for b in self.repository[ENTRY] if b is not body]
        folder = self.random.choice([ENTRY, *(top for top in tops if top in self.repository)])
        objects.remove(body)
        self.repository[folder].append(body)

    def _repath(self):
        spec = self.random.choice(self._kustomizations())[1]["spec"]
        old = spec["path"][2:]
        if old in self.repository:
            spec["path"] += "2"
            self.repository[f"{old}2"] = self.repository.pop(old)
            if self.random.random() < 0.5:
                self.repository[old] = []
