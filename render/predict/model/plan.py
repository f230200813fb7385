"""A transition, indexed for the model: every version of every object, and who applies it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from render.kube.diagnostics import Position
from render.kube.kinds import CRD, KUSTOMIZATION, NAMESPACE, NAMESPACED, SECRET, STORAGE_CLASS
from render.kube.marks import FOREIGN_DEPENDENCIES
from render.kube.objects import Body, ObjectId, annotations, dig, is_sops_encrypted, mapping_at
from render.predict.model.graph import edges_of, walk
from render.predict.model.ignore import keep_live_values
from render.predict.model.refusals import refusal_of
from render.predict.model.spec import (
    Dependency,
    Objects,
    Spec,
    declared_dependencies,
    source_of,
    target_of,
)
from render.predict.model.state import Copy, Key, Refusal
from render.predict.tree import Build, Manifest, Transition, Unit

_BOOTSTRAP = ObjectId(*KUSTOMIZATION, "flux-system", "flux-system")


@dataclass(frozen=True)
class Version:
    """A Kustomization as one tree declares it, and one build of it."""

    unit: Unit
    copy: Copy
    target: str
    objects: Objects
    failure: str | None

    @property
    def fields(self) -> Body:
        return mapping_at(self.copy.body, "spec")


@dataclass
class Side:
    """The Kustomizations of one tree, and for each object the copies that they apply."""

    versions: dict[Key, Version] = field(default_factory=dict)
    holders: dict[Key, dict[Key, Copy]] = field(default_factory=dict)

    def add(self, key: Key, version: Version) -> None:
        self.versions[key] = version
        for held, copy in version.objects.items():
            self.holders.setdefault(held, {})[key] = copy

    def copy(self, key: Key) -> Copy | None:
        return next(iter(self.holders.get(key, {}).values()), None)

    def body(self, key: Key) -> Body:
        copy = self.copy(key)
        return copy.body if copy else {}

    @cached_property
    def roots(self) -> list[Key]:
        return [key for key, version in self.versions.items() if version.unit.parent is None]

    @cached_property
    def dependencies(self) -> dict[Key, dict[Key, Body]]:
        return {k: declared_dependencies(k, v.copy.body) for k, v in self.versions.items()}

    @cached_property
    def cycles(self) -> list[tuple[Key, ...]]:
        return walk(self.dependencies)[1]


class Plan:
    def __init__(self, transition: Transition) -> None:
        self.cluster = transition.cluster
        self.copies: dict[Key, list[Copy]] = {}
        self.positions: dict[Key, Position] = {}
        self.base, self.head, self.interim = Side(), Side(), Side()
        self._refusals: dict[tuple[Copy | None, Copy], Refusal | None] = {}
        self._merged: dict[tuple[Spec, Copy, Copy], Copy] = {}
        self._containers: dict[Key, tuple[Key, ...]] = {}
        self._read(transition)
        self.specs = {
            key: {copy: self._spec(key, copy) for copy in self.copies[key]}
            for key in sorted({*self.base.versions, *self.head.versions, *self.interim.versions})
        }
        self.holders: dict[Key, set[Key]] = defaultdict(set)
        for side in (self.base, self.interim, self.head):
            for key, holders in side.holders.items():
                self.holders[key].update(holders)

    def _read(self, transition: Transition) -> None:
        base = transition.base.units if transition.base else {}
        head = transition.head.units if transition.head else {}
        for key, unit in _placed(base):
            build = _without_mended(unit.build, head.get(key.id))
            self.base.add(key, self._version(key, unit, build, is_base=True))
        for key, unit in _placed({**head, **base, **transition.unfinished}):
            if key.id in transition.unfinished:
                self.interim.add(key, self._version(key, unit, unit.build))
            elif key.id in transition.stale and key.id in base:
                self.interim.add(key, self._version(key, unit, transition.stale[key.id]))
        for key, unit in _placed(head):
            self.head.add(key, self._version(key, unit, unit.build))

    def _version(self, key: Key, unit: Unit, build: Build, is_base: bool = False) -> Version:
        target = target_of(key, unit.kustomization.body)
        before = self.base.versions.get(key)
        objects: Objects = {
            (held := Key(manifest.id, target)): self._intern(held, manifest)
            for manifest in build.objects.values()
        }
        if build.opaque and before and before.target == target:
            objects = before.objects  # unknown, and reported as such
        failure = build.failure
        if secret := _undecrypted(unit, objects):
            # If the base does without `decryption` too, the key comes from somewhere unseen.
            was_so = is_base or (before and _undecrypted(before.unit, before.objects))
            if not was_so:
                failure = f"{secret} is encrypted with SOPS, but spec.decryption is not set"
        return Version(unit, self._intern(key, unit.kustomization), target, objects, failure)

    def _intern(self, key: Key, manifest: Manifest) -> Copy:
        if manifest.at:
            self.positions[key] = manifest.at
        known = self.copies.setdefault(key, [])
        for copy in known:
            if copy.body is manifest.body or copy.body == manifest.body:
                return copy
        known.append(Copy(manifest.body))
        return known[-1]

    def _spec(self, key: Key, copy: Copy) -> Spec:
        fields = mapping_at(copy.body, "spec")
        head = self.head.versions.get(key)
        built = [v for v in (head, self.interim.versions.get(key)) if v]
        # A stale parent can make a spec that neither side has; the nearest build stands for it.
        version = max(built, key=lambda v: _likeness(v.fields, fields), default=None)
        return Spec(
            fields,
            version.objects if version and not version.failure else None,
            version.target if version else target_of(key, copy.body),
            tuple(self._dependencies(key, copy.body)),
            stale=head is None or head.fields != fields,
        )

    def _dependencies(self, key: Key, body: Body) -> Iterator[Dependency]:
        """The dependencies that can hold a reconcile back.

        The base stands for a working cluster, so a fault that it already had holds nothing
        back: that would hide a loss behind a finding that does not block.
        """
        for named, entry in declared_dependencies(key, body).items():
            before = self.base.versions.get(named)
            known = self.head.versions.get(named) or before
            if (before and before.failure) or (key, named) in self._old_cycles:
                continue
            if known:
                shared = source_of(named, known.copy.body) == source_of(key, body)
                yield Dependency(named, shared and not entry.get("readyExpr"))
            elif not self.may_exist_unseen(named, body):
                yield Dependency(named, same_revision=False)

    def may_exist_unseen(self, named: Key, dependant: Body) -> bool:
        """Whether a Kustomization that neither tree builds can be on the cluster all the same."""
        return (
            is_declared_foreign(named, dependant)
            or named.id == _BOOTSTRAP
            or named in self.copies
            or named in self.base_dependencies
            or self.has_blind_spots
        )

    @cached_property
    def base_dependencies(self) -> set[Key]:
        return {named for entries in self.base.dependencies.values() for named in entries}

    @cached_property
    def has_blind_spots(self) -> bool:
        builds = (version.unit.build for version in self.head.versions.values())
        return any(b.opaque or any(gap.hides_objects for gap in b.gaps) for b in builds)

    @cached_property
    def _old_cycles(self) -> set[tuple[Key, Key]]:
        return {edge for cycle in self.base.cycles for edge in edges_of(cycle)}

    @cached_property
    def _definitions(self) -> dict[tuple[str, str, str], Key]:
        return {
            (str(dig(spec, "group")), str(dig(spec, "names", "kind")), key.remote): key
            for key, copies in self.copies.items()
            if key.id.group_kind == CRD
            for spec in [copies[0].body.get("spec")]
        }

    def containers(self, key: Key) -> tuple[Key, ...]:
        """The Namespace and the CRD whose deletion takes the object along."""
        if key not in self._containers:
            space = key.id.namespace and Key(ObjectId(*NAMESPACE, "", key.id.namespace), key.remote)
            definition = self._definitions.get((key.id.group, key.id.kind, key.remote))
            self._containers[key] = tuple(
                found for found in (space, definition) if isinstance(found, Key)
            )
        return self._containers[key]

    @cached_property
    def contents(self) -> dict[Key, list[Key]]:
        found: dict[Key, list[Key]] = {}
        for key in self.copies:
            for container in self.containers(key):
                found.setdefault(container, []).append(key)
        return found

    @cached_property
    def _classes(self) -> dict[str, dict[str, Body]]:
        found: dict[str, dict[str, Body]] = defaultdict(dict)
        for key in sorted(k for k in self.head.holders if k.id.group_kind == STORAGE_CLASS):
            found[key.remote][key.id.name] = self.head.body(key)
        return found

    def refusal(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        """The API server's answer to a dry run. What the base holds was accepted once."""
        if live is desired:
            return None
        accepted = self.base.holders.get(key, {}).values()
        if desired in accepted and (live is None or live in accepted):
            return None
        if "${" in key.id.name + key.id.namespace and not self._is_substituted(key):
            return Refusal("its name holds a variable that nothing substitutes", "set postBuild")
        if (live, desired) not in self._refusals:
            before, classes = live.body if live else None, self._classes[key.remote]
            self._refusals[live, desired] = refusal_of(before, desired.body, classes)
        return self._refusals[live, desired]

    def _is_substituted(self, key: Key) -> bool:
        """Whether a variable in its name is only unknown to us, rather than left as it is."""
        return any(
            side.versions[holder].fields.get("postBuild")
            for side in (self.base, self.interim, self.head)
            for holder in side.holders.get(key, ())
        )

    def updated(self, spec: Spec, key: Key, live: Copy, desired: Copy) -> Copy:
        """What an update leaves on the cluster, given `spec.ignore`."""
        if live is desired or not spec.ignore:
            return desired
        if (spec, live, desired) not in self._merged:
            body = keep_live_values(spec.ignore, live.body, desired.body)
            same = (copy for copy in self.copies[key] if copy.body == body)
            self._merged[spec, live, desired] = merged = next(same, None) or Copy(body)
            if key in self.specs and merged not in self.specs[key]:
                self.specs[key][merged] = self._spec(key, merged)
        return self._merged[spec, live, desired]


def is_declared_foreign(named: Key, dependant: Body) -> bool:
    listed = str(annotations(dependant).get(FOREIGN_DEPENDENCIES, "")).split(",")
    return f"{named.id.namespace}/{named.id.name}" in map(str.strip, listed)


def _placed(units: Mapping[ObjectId, Unit]) -> Iterator[tuple[Key, Unit]]:
    """Each Kustomization with the API server that it lives on, which its parents decide."""
    for name in sorted(units):
        line = [name]
        while (parent := units[line[-1]].parent) and parent in units and parent not in line:
            line.append(parent)
        remote = ""
        for ancestor in reversed(line[1:]):
            remote = target_of(Key(ancestor, remote), units[ancestor].kustomization.body)
        yield Key(name, remote), units[name]


def _without_mended(build: Build, later: Unit | None) -> Build:
    """An object that only now gets a namespace was refused until now, so it is not live."""
    homeless = {x for x in build.objects if not x.namespace and x.group_kind in NAMESPACED}
    if not (homeless and later):
        return build
    mended = {x._replace(namespace="") for x in later.build.objects if x.namespace} & homeless
    return replace(build, objects={x: m for x, m in build.objects.items() if x not in mended})


def _likeness(one: Body, other: Body) -> tuple[bool, int]:
    differing = sum(one.get(name) != other.get(name) for name in {*one, *other})
    return one.get("path") == other.get("path"), -differing


def _undecrypted(unit: Unit, objects: Objects) -> Key | None:
    """Mirrors the IsEncryptedSecret check in the controller's apply. An entry's spec is often
    patched where Git does not show it."""
    if unit.parent is None or dig(unit.kustomization.body, "spec", "decryption"):
        return None
    secrets = (key for key in objects if key.id.group_kind == SECRET)
    return min((key for key in secrets if is_sops_encrypted(objects[key].body)), default=None)
