"""The controller's loop around the real apply library. The caller says who goes next.

Kustomizations are real objects with a real finalizer, so their owner labels, generations and
deletion are the API server's doing. Only their status is kept here.
"""

from dataclasses import dataclass, field

from tests.conformance.lab.api import eventually
from tests.conformance.lab.objects import name_of
from tests.conformance.races.repository import build, everything, is_kustomization, isolated
from tests.support.trees import FLUX, flux, namespace

_CONTAINERS = ("Namespace", "CustomResourceDefinition")
_BOOTSTRAP = "Kustomization/flux-system/bootstrap"
_OWNER_LABELS = (FLUX + "name", FLUX + "namespace")


@dataclass
class Status:
    inventory: set = field(default_factory=set)
    generation: int = 0
    revision: int = -1
    """The last that was applied."""
    error: str = ""


class Flux:
    def __init__(self, cluster, entry, *revisions):
        """`revisions` are all the trees that it will see; they tell what to set up and to watch."""
        self.cluster, self.tag, self.entry = cluster, cluster.new_tag(), entry
        self.known, self.live, self.status, self.due = {}, {}, {}, set()
        self.files, self.revision = {}, 0
        self.written = set()
        """What the last revision has applied without skipping."""
        bodies = everything(*revisions)
        self.known = {name_of(body): body for body in bodies}
        self._groups = {b["spec"]["group"] for b in bodies if b["kind"] == _CONTAINERS[1]}
        for name in {body["metadata"].get("namespace") for body in bodies} - {None, "flux-system"}:
            if f"Namespace/{name}" not in self.known:
                self.create(namespace(name))
        root = flux("flux-system", entry)
        self.root = name_of(root)
        self.known.setdefault(self.root, root)

    def wire(self, body):
        body = isolated(body, self.tag, self._groups)
        if body["kind"] == "Kustomization":
            body["metadata"]["finalizers"] = ["finalizers.fluxcd.io"]
        return body

    def create(self, body):
        """As someone other than Flux."""
        return self.cluster.create(self.wire(body))

    def patch(self, name, patch, manager="someone-else"):
        self.cluster.patch(self.wire(self.known[name]), patch, manager)
        self.look()

    def uids(self):
        return {name: body["metadata"]["uid"] for name, body in self.live.items()}

    def bootstrap(self, files):
        """Install Flux on an empty cluster."""
        self._ask("seed", _BOOTSTRAP, [self.known[self.root]])
        self.look()
        self.merge(files)

    def seed(self, files, last=None):
        """Make the cluster equal a tree, markers and all. `last` writes after the others."""
        builds = tree_of(files, self.known[self.root])
        order = sorted(builds, key=lambda name: name == last)
        copies = [(owner, body) for owner in order for body in (builds[owner] or {}).values()]
        copies.sort(key=lambda entry: entry[1]["kind"] not in _CONTAINERS)
        for owner, body in [(_BOOTSTRAP, self.known[self.root]), *copies]:
            answer = self._ask("seed", owner, [body])
            assert not answer["error"], answer["error"]
            if body["kind"] == _CONTAINERS[1]:
                self.cluster.await_served(self.wire(body))
        self.look()
        for name, objects in builds.items():
            self.status[name] = Status(set(objects or ()), self._generation(name), self.revision)

    def push(self, files):
        self.files, self.written = files, set()
        self.revision += 1
        self.due = set(self.status)

    def merge(self, files, choose=min):
        """Push a revision and reconcile until all is at rest, in the order that `choose` gives.

        With `min`, parents go first and finalizers last; with `max`, the reverse.
        """
        self.push(files)
        while ready := self.runnable():
            self.step(choose(ready, key=lambda n: (self._is_deleting(n), n != self.root, n)))
        self.next_interval()

    def next_interval(self):
        for name in sorted(self.status):
            if name in self.status and self._can_run(name):
                self.step(name)
        self.look()

    def runnable(self):
        return sorted(name for name in self.due if self._can_run(name))

    def _can_run(self, name):
        spec = self.live[name]["spec"]
        if self._is_deleting(name):
            return True
        return not spec.get("suspend") and all(
            self._is_ready(f"Kustomization/{on.get('namespace', 'flux-system')}/{on['name']}")
            for on in spec.get("dependsOn") or ()
        )

    def _is_ready(self, name):
        status = self.status.get(name)
        return (
            status is not None
            and not status.error
            and (status.generation, status.revision) == (self._generation(name), self.revision)
        )

    def _generation(self, name):
        return self.live[name]["metadata"]["generation"]

    def _is_deleting(self, name):
        return "deletionTimestamp" in self.live[name]["metadata"]

    def step(self, name):
        self.due.discard(name)
        before, inputs = self.uids(), {other: self._variables(other) for other in self.status}
        act = self._finalize if self._is_deleting(name) else self._reconcile
        self.look(act(name, self.live[name]["spec"], self.status[name]))
        after = self.uids()
        for other, status in self.status.items():
            # The next interval would repair or retry; only a step that can matter is offered.
            is_drifted = status.inventory & before.keys() - after.keys()
            can_retry = status.error and before != after
            if (is_drifted or can_retry) and not (other == name and status.error):
                self.due.add(other)
            if inputs.get(other) != self._variables(other):
                self.due.add(other)

    def _variables(self, name):
        sources = self.live[name]["spec"].get("postBuild", {}).get("substituteFrom", ())
        return [
            self.live.get(f"ConfigMap/flux-system/{x['name']}", {}).get("data") for x in sources
        ]

    def _reconcile(self, name, spec, status):
        """Returns what may have changed."""
        status.generation = self._generation(name)
        objects = build(self.files, spec, self.live)
        if objects is None:
            status.error = "the build fails"
            return set()
        options = {"force": spec.get("force", False), "ignore": spec.get("ignore")}
        answer = self._ask("apply", name, objects.values(), **options)
        status.error = answer["error"]
        if status.error:
            return set(objects)
        actions = {key: answer["actions"][self._inventory_id(b)] for key, b in objects.items()}
        self.written |= {key for key, action in actions.items() if action != "skipped"}
        stale, status.inventory = status.inventory - objects.keys(), set(objects)
        status.revision = self.revision
        if spec["prune"]:
            self._delete(name, stale)
        return stale | {key for key in actions if actions[key] not in ("unchanged", "skipped")}

    def _finalize(self, name, spec, status):
        policy = spec.get("deletionPolicy", "MirrorPrune")
        deletes = {"MirrorPrune": spec["prune"], "Orphan": False}.get(policy, True)
        if deletes and not spec.get("suspend"):
            self._delete(name, status.inventory)
        self.cluster.patch(self.live[name], {"metadata": {"finalizers": None}})
        return status.inventory | {name}

    def _delete(self, owner, names):
        answer = self._ask("delete", owner, [self.known[name] for name in names])
        assert not answer["error"], answer["error"]

    def _ask(self, verb, owner, objects, **options):
        if not objects:
            return {"error": "", "actions": {}}
        _, space, name = owner.split("/")
        labels = {"name": f"{self.tag}-{name}", "namespace": space}
        return self.cluster.driver.ask(verb, labels, [*map(self.wire, objects)], **options)

    def _inventory_id(self, body):
        body = self.wire(body)
        group, metadata = body["apiVersion"].rpartition("/")[0], body["metadata"]
        return f"{metadata.get('namespace', '')}_{metadata['name']}_{group}_{body['kind']}"

    def look(self, names=None):
        """Read objects back, by default all, once the API server has finished deleting."""
        wanted = self.known if names is None else names
        for name in sorted(wanted, key=lambda name: not name.startswith(_CONTAINERS)):
            self._read(name)
        if any(name.startswith(_CONTAINERS) and name not in self.live for name in names or ()):
            self.look()
        for name in self.status.keys() - self.live.keys():
            del self.status[name]
            self.due.discard(name)
        for name in filter(is_kustomization, self.live):
            self.status.setdefault(name, Status())
            if self._generation(name) != self.status[name].generation:
                self.due.add(name)

    def _read(self, name):
        body = self.cluster.get(self.wire(self.known[name]))
        if body and "deletionTimestamp" in body["metadata"] and not is_kustomization(name):
            eventually(lambda: not self.cluster.get(body), f"{name} to go")
        elif body:
            self.live[name] = body
            return
        self.live.pop(name, None)

    def content(self, name):
        """An object without what the API server and Flux's bookkeeping add to it."""
        body = self.live[name]
        metadata = body["metadata"]
        labels = {k: v for k, v in metadata.get("labels", {}).items() if k not in _OWNER_LABELS}
        rest = {key: value for key, value in body.items() if key not in ("metadata", "status")}
        notes = {
            k: v for k, v in metadata.get("annotations", {}).items() if "kubernetes.io/" not in k
        }
        return rest | {"labels": labels, "annotations": notes}

    def owner(self, name):
        label = self.live[name]["metadata"].get("labels", {}).get(FLUX + "name", "")
        return label.removeprefix(f"{self.tag}-")

    def managed(self):
        """What the inventories lead to from the entry."""
        found = [self.root]
        for name in found:
            found += sorted(self.status[name].inventory - set(found)) if name in self.status else []
        return set(found)

    def errors(self):
        return {name: status.error for name, status in self.status.items() if status.error}

    def close(self):
        """Definitions slow the API server down. The rest goes with the control plane."""
        for body in self.live.values():
            if body["kind"] == _CONTAINERS[1]:
                self.cluster.delete(body)


def tree_of(files, root):
    """By Kustomization that the root leads to, its build."""
    builds, queue = {}, [root]
    declared = {name_of(body): body for body in everything(files)}
    for body in queue:
        if name_of(body) not in builds:
            builds[name_of(body)] = objects = build(files, body["spec"], declared)
            queue += [child for name, child in (objects or {}).items() if is_kustomization(name)]
    return builds
