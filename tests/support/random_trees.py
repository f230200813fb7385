"""Seeded random changes to a small Flux repository: marks, policies, moves, renames, invalid
edits under force, and variables."""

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
    edited,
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
_VARIABLES = "variables"
_SECURITY = "pod-security.kubernetes.io/enforce"
_SCHEMA = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def _container(**fields):
    return "spec.template.spec.containers", [{"name": "main", "image": "example/db:1"} | fields]


def _field(schema):
    root = {"openAPIV3Schema": _SCHEMA | {"properties": {"note": schema}}}
    return "spec.versions", [{"name": "v1", "served": True, "storage": True, "schema": root}]


_BREAKS = {
    "Namespace": [
        ("metadata.labels", {_SECURITY: "priviledged"}),
        ("metadata.labels", {_SECURITY: "privileged"}),
        ("metadata.annotations.owned by", "shop"),
    ],
    "PersistentVolumeClaim": [
        ("spec.storageClassName", "fast"),
        ("spec.resources.requests.storage", "1Gi"),
        ("spec.resources.requests.storage", "2048Mi"),
        ("spec.resources.requests.storage", "2GB"),
        ("spec.resources.limits.storage", "4Gi"),
        ("spec.accessModes", ["ReadWriteOnly"]),
        ("metadata.labels.team", "shop floor"),
    ],
    "Deployment": [
        ("spec", workload(app="other")["spec"]),
        ("spec.replicas", 2),
        _container(resources={"requests": {"cpu": 2}, "limits": {"cpu": 1}}),
        _container(env=[{"name": "OPEN", "value": True}]),
    ],
    "ConfigMap": [("data", {"value": "2"})],
    "CustomResourceDefinition": [_field({"description": "untyped"}), _field({"type": "string"})],
    "Store": [("metadata.labels.team", "shop floor"), ("spec.size", 2)],
}
"""By kind, edits that the API server refuses, and look-alikes that it accepts."""


def random_change(seed):
    """A base and a head. The base is a working cluster; the head may be anything."""
    maker = _Maker(random.Random(seed))
    base = copy.deepcopy(maker.repository)
    maker.change()
    return base, maker.repository


class _Maker:
    def __init__(self, chance):
        self.random = chance
        self.repository = {ENTRY: []}
        self.theme = chance.choice([None, None, "force", "variables"])
        self.post_build = self._post_build() if self.theme == "variables" else None
        for name in "abc"[: chance.choice([1, 2, 2, 3])]:
            self._add_kustomization(name)
        objects = [
            namespace("data", self._notes()),
            claim("${CLAIM:=spare}" if self.post_build else "one", self._notes()),
            claim("two", self._notes()),
            config("settings", self._notes(), immutable=chance.random() < 0.3),
            workload("web", self._notes()),
        ]
        if self.post_build and "substituteFrom" in self.post_build:
            variables = config(_VARIABLES, self._notes(), namespace="flux-system")
            self.repository[chance.choice([*self.repository])].append(
                variables | {"data": {"CLAIM": "one"}}
            )
        if chance.random() < (0.3 if self.theme == "force" else 0.1):
            group = "example.com"
            objects += [
                definition(group, "Store", self._notes()),
                thing(f"{group}/v1", "Store", "store", self._notes()),
            ]
        for body in objects:
            self._folder().append(body)
        if chance.random() < 0.1:
            self._duplicate()

    def change(self):
        own = {"force": [self._break], "variables": [self._revalue, self._rename_variable]}
        if self.theme:
            self.random.choice(own[self.theme] + [self._move] * (self.theme == "variables"))()
        for _ in range(self.random.choice([0, 1, 1, 2] if self.theme else [1, 2, 2, 3, 4])):
            self._edit()

    def _edit(self):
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
        if self.theme == "force" and self.random.random() < 0.7:
            spec["force"] = True
        if self.post_build:
            spec["postBuild"] = copy.deepcopy(self.post_build)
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
        body = self.random.choice(self._objects())[1]
        body |= copy.deepcopy(edited(body, *self.random.choice(_BREAKS[body["kind"]])))

    def _post_build(self):
        """One variable is always set, since Flux substitutes nothing without any."""
        if self.random.random() < 0.3:
            return {"substitute": {"ZONE": "a", "CLAIM": "one"}}
        source = {"kind": "ConfigMap", "name": _VARIABLES, "optional": self.random.random() < 0.5}
        return {"substitute": {"ZONE": "a"}, "substituteFrom": [source]}

    def _variables(self):
        """Each mapping that sets the variable, and each object's metadata that uses it."""
        inline = [body["spec"]["postBuild"]["substitute"] for _, body in self._kustomizations()]
        setters = [*inline, *(body.get("data", {}) for _, body in self._objects())]
        users = [body["metadata"] for _, body in self._objects() if "$" in body["metadata"]["name"]]
        return [values for values in setters if "CLAIM" in values], users

    def _revalue(self):
        """A new value, or one that takes over a part of the name, so that both sides agree."""
        setters, users = self._variables()
        keeps_name = self.random.random() < 0.6
        for values in setters:
            values["CLAIM"] = "o" if keeps_name else "other"
        for metadata in users if keeps_name else ():
            metadata["name"] += "ne"

    def _rename_variable(self):
        setters, users = self._variables()
        for values in setters:
            values["VOLUME"] = values.pop("CLAIM")
        for metadata in users:
            metadata["name"] = metadata["name"].replace("CLAIM", "VOLUME")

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
        others = (b for b in self.repository[ENTRY] if b is not body and "spec" in b)
        tops = [other["spec"]["path"][2:] for other in others]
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
