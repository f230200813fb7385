"""A transition, prepared for playing: every copy of every object, and who applies it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from render.diagnostics import Position
from render.flux.applier import ApplierSpec
from render.flux.controllers import is_release
from render.flux.dependencies import is_declared_foreign
from render.flux.kustomization import Kustomization
from render.flux.markers import KUSTOMIZE_MARKS, Marks
from render.flux.sources import FLUX_SYSTEM
from render.graph import edges_of
from render.kube.kinds import KUSTOMIZATION, NAMESPACED, SECRET
from render.kube.objects import Body, ObjectId, is_same, is_sops_encrypted
from render.predict.apiserver.refusal import Refusal
from render.predict.build.builder import Answer
from render.predict.build.outcome import (
    Failed,
    Manifest,
    Opaque,
    known_objects,
    unseen_objects,
)
from render.predict.load.tree import NOBODY, Applier, Key, Transition, target_of
from render.predict.model.cascade import Cascades
from render.predict.model.dry_runs import DryRuns
from render.predict.model.ignore import keep_live_values
from render.predict.model.index import BuiltApplier, Copies, Index
from render.predict.model.state import Copy
from render.predict.model.stateful_sets import StatefulSets, unlisted_claims

_BOOTSTRAP = ObjectId(*KUSTOMIZATION, FLUX_SYSTEM, FLUX_SYSTEM)


class Dependency(NamedTuple):
    on: Key
    same_revision: bool
    """Whether it must have applied the revision first, which is what orders two reconciles."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """What one reconcile acts on: a spec of an applier, and its build of the head's files."""

    copy: Copy
    spec: ApplierSpec
    built: BuiltApplier | None
    """The build that stands for it."""
    target: str
    dependencies: tuple[Dependency, ...]
    reads: Mapping[Key, Copy | None]
    """The state of each object that it reads and that changes; None for absent."""
    stale: bool
    """Whether the head has replaced this spec, or what it reads."""

    @property
    def objects(self) -> Copies | None:
        """None where the build fails."""
        return self.built.objects if self.built and not self.built.failure else None


class Plan:
    def __init__(self, transition: Transition) -> None:
        self.copies: dict[Key, list[Copy]] = {}
        self.positions: dict[Key, Position] = {}
        self.owners: dict[Key, set[Key]] = defaultdict(set)
        """Every applier that builds an object, at any time."""
        self.builds: dict[Key, list[BuiltApplier]] = defaultdict(list)
        """Each applier's builds: the base's, the interim ones, the head's."""
        self.base, self.head = Index(), Index()
        self._cascades = Cascades(self.copies)
        self._dry_runs = DryRuns(self.base, self.head, self._cascades)
        self._observed = transition.observed
        self._merged: dict[tuple[Attempt, Copy, Copy], Copy] = {}
        appliers = (*transition.base.values(), *transition.interim, *transition.head.values())
        self._marks: dict[Key | None, Marks] = {one.key: one.spec.marks for one in appliers}
        self.doubtful = {key for one in transition.backlogs.values() for key in one.doubtful}
        """The objects of the base that Flux most likely never created."""
        self._add_base(transition)
        self.stateful_sets = StatefulSets(self.base)
        self.writers = self._last_writers()
        """Each live object's copies, by the owners that may have written it last."""
        for applier in sorted(transition.interim, key=lambda applier: applier.key):
            self._add_build(applier)
        for _, applier in sorted(transition.head.items()):
            self.head.add(self._add_build(applier))
        self.attempts = {
            key: [each for copy in self.copies[key] for each in self._attempts(key, copy)]
            for key in sorted(self.builds)
        }
        self.readers: dict[Key, set[Key]] = defaultdict(set)
        """By object that changes, the appliers whose build depends on it."""
        for key, attempts in self.attempts.items():
            for attempt in attempts:
                for read in attempt.reads:
                    self.readers[read].add(key)

    def _add_base(self, transition: Transition) -> None:
        """Index what is live: what the appliers have applied, and then what no inventory lists."""
        for key, applier in sorted(transition.base.items()):
            self.base.add(self._add_build(applier, transition.head.get(key), is_base=True))
        if self._observed:
            for key, found in self._observed.unowned.items():
                self.base.owners[key] = {NOBODY: self._intern(key, found, None)}
        for owner, key, found in list(unlisted_claims(self.base, self._observed)):
            if key not in self.base.owners:
                placed = replace(found, at=self.positions.get(owner))
                self.base.owners[key] = {NOBODY: self._intern(key, placed, None)}

    def _last_writers(self) -> dict[Key, dict[Key, Copy]]:
        writers = dict(self.base.owners)
        labelled = self._observed.labelled if self._observed else {}
        for key, owner in labelled.items():
            if copies := writers.get(key):
                writers[key] = {owner: copies.get(owner) or next(iter(copies.values()))}
        return writers

    def _add_build(
        self, applier: Applier, successor: Applier | None = None, is_base: bool = False
    ) -> BuiltApplier:
        """Intern an applier and its objects. `successor` is the head's, for one of the base."""
        key, target = applier.key, applier.target
        never_applied = _mended(applier.objects, successor) if successor else set()
        objects: Copies = {
            Key(name, target): self._intern(Key(name, target), manifest, key)
            for name, manifest in applier.objects.items()
            if name not in never_applied
        }
        before = self.base.appliers.get(key)
        if isinstance(applier.build, Opaque) and before and before.target == target:
            objects = before.objects  # not known, which must never read as "prune everything"
        own = self._intern(key, applier.manifest, applier.parent)
        built = BuiltApplier(applier, own, objects, _failure(applier, objects, before, is_base))
        self.builds[key].append(built)
        for owned in objects:
            self.owners[owned].add(key)
        return built

    def _intern(self, key: Key, manifest: Manifest, owner: Key | None) -> Copy:
        """Give equal bodies one Copy, so that the simulation can compare them by identity."""
        if manifest.at:
            self.positions[key] = manifest.at
        known, marks = self.copies.setdefault(key, []), self._marks.get(owner, KUSTOMIZE_MARKS)
        for copy in known:
            if copy.marks == marks and is_same(copy.body, manifest.body):
                return copy
        known.append(Copy(manifest.body, marks))
        return known[-1]

    def interim(self, key: Key) -> list[BuiltApplier]:
        """List an applier's builds of the head's files under what the head has replaced."""
        ends = self.base.appliers.get(key), self.head.appliers.get(key)
        return [built for built in self.builds[key] if built not in ends]

    def _attempts(self, key: Key, copy: Copy) -> Iterator[Attempt]:
        """List one for each state of what the applier reads. The first reads what the head has."""
        spec, head = self._spec_of(key, copy), self.head.appliers.get(key)
        dependencies = tuple(self._dependencies(key, spec, copy.body))
        candidates = [head, *self.interim(key)] if head else self.interim(key)
        if not candidates:
            yield Attempt(copy, spec, None, target_of(key, spec), dependencies, {}, stale=True)
            return
        # A stale parent can make a spec that neither side has; the nearest build stands for it.
        nearest = max(candidates, key=lambda one: _likeness(one.spec.fields, spec.fields))
        variants = [one for one in candidates if one.copy is nearest.copy]
        changing = [
            read
            for read, answer in nearest.applier.reads.items()
            if any(one.applier.reads.get(read) != answer for one in variants)
        ]
        is_outdated = head is None or not is_same(head.spec.fields, spec.fields)
        for built in variants:
            answers = built.applier.reads
            reads = {read: self._copy_of(read, answers.get(read)) for read in changing}
            stale = is_outdated or built is not nearest
            yield Attempt(copy, spec, built, built.target, dependencies, reads, stale)

    def _spec_of(self, key: Key, copy: Copy) -> ApplierSpec:
        for built in self.builds[key]:
            if built.copy is copy:
                return built.spec
        return self.builds[key][0].spec.parse(copy.body)

    def _copy_of(self, key: Key, answer: Answer) -> Copy | None:
        body = answer.body if isinstance(answer, Manifest) else None
        return next((copy for copy in self.copies.get(key, ()) if is_same(copy.body, body)), None)

    def attempts_of(self, key: Key, copy: Copy) -> list[Attempt]:
        return [each for each in self.attempts[key] if each.copy is copy]

    def _dependencies(self, key: Key, spec: ApplierSpec, body: Body) -> Iterator[Dependency]:
        """List the dependencies that can hold a reconcile back.

        The base stands for a working cluster, so a fault that it already had holds nothing
        back: that would hide a loss behind a finding that does not block.
        """
        for name, has_ready_expr in spec.depends_on:
            named = Key(name, key.remote)
            before = self.base.appliers.get(named)
            known = self.head.appliers.get(named) or before
            if (before and before.failure) or (key, named) in self._old_cycles:
                continue
            if known:
                shares_source = spec.source is not None and known.spec.source == spec.source
                yield Dependency(named, shares_source and not has_ready_expr)
            elif not self.may_exist_unseen(named, body):
                yield Dependency(named, same_revision=False)

    def may_exist_unseen(self, named: Key, dependant: Body) -> bool:
        """Tell whether an applier that neither tree builds can be on the cluster all the same."""
        return (
            self.is_vouched_for(named, dependant) or named.id == _BOOTSTRAP or self.has_blind_spots
        )

    def is_vouched_for(self, named: Key, dependant: Body) -> bool:
        """Tell whether a dependency is declared foreign, was needed before, or is live."""
        is_live = bool(self._observed and self._observed.find(named))
        return is_live or is_declared_foreign(named.id, dependant) or named in self.base.dependants

    @cached_property
    def has_blind_spots(self) -> bool:
        """Whether a build is not read whole. Charts do not count: hardly any holds an applier."""
        appliers = self.head.appliers.items()
        return any(unseen_objects(one.build) for key, one in appliers if not is_release(key.id))

    @cached_property
    def _old_cycles(self) -> set[tuple[Key, Key]]:
        return {edge for cycle in self.base.cycles for edge in edges_of(cycle)}

    def sharing_a_record(self, applier: Key) -> set[Key]:
        """Find the other releases that Helm stores where it stores this one, at any time."""
        records = (built.record for built in self.builds[applier])
        return {other for record in records for other in self._by_record[record]} - {applier}

    @cached_property
    def _by_record(self) -> dict[Key | None, set[Key]]:
        found: dict[Key | None, set[Key]] = defaultdict(set)
        for key, builds in self.builds.items():
            for record in filter(None, (built.record for built in builds)):
                found[record].add(key)
        return found

    def containers(self, key: Key) -> tuple[Key, ...]:
        return self._cascades.containers(key)

    @property
    def contents(self) -> Mapping[Key, list[Key]]:
        return self._cascades.contents

    def refusal(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        """Ask the API server for a dry run."""
        if self._dry_runs.is_settled(key, live, desired):
            return None
        if "${" in key.id.name + key.id.namespace and not self._is_substituted(key):
            return Refusal("its name holds a variable that nothing substitutes", "set postBuild")
        return self._dry_runs.refusal(key, live, desired)

    def may_be_refused(self, key: Key, desired: Copy) -> bool:
        """Tell whether a dry run fails over any state that the object may be in."""
        return any(self.refusal(key, live, desired) for live in (None, *self.copies[key]))

    def _is_substituted(self, key: Key) -> bool:
        """Tell whether a variable in its name is only unknown to us, rather than left as it is."""
        specs = (
            built.spec.fields
            for owner in self.owners[key]
            for built in self.builds[owner]
            if key in built.objects
        )
        return any(fields.get("postBuild") or "${" in str(fields) for fields in specs)

    def is_old_drift(self, key: Key) -> bool:
        """Tell whether the cluster differs from Git on an object that the change leaves alone."""
        drift = self._observed.drift.get(key) if self._observed else None
        return drift is not None and not drift.is_edited

    def once_applied(self, owner: Key, key: Key, live: Copy, desired: Copy) -> Copy:
        """Work out the live object once its owner has run under the head's spec."""
        attempt = self.attempts_of(owner, self.head.appliers[owner].copy)[0]
        if attempt.spec.skips(live.body, desired.body):
            return live
        return self.updated(attempt, key, live, desired)

    def updated(self, by: Attempt, key: Key, live: Copy, desired: Copy) -> Copy:
        """Work out what an update leaves on the cluster, given `spec.ignore`."""
        if live is desired or not by.spec.ignore:
            return desired
        if (by, live, desired) not in self._merged:
            body = keep_live_values(by.spec.ignore, live.body, desired.body)
            same = (copy for copy in self.copies[key] if is_same(copy.body, body))
            merged = next(same, None) or Copy(body, desired.marks)
            self._merged[by, live, desired] = merged
            if key in self.attempts and not self.attempts_of(key, merged):
                self.attempts[key] += self._attempts(key, merged)
        return self._merged[by, live, desired]


def _mended(objects: Mapping[ObjectId, Manifest], later: Applier) -> set[ObjectId]:
    """Find the objects that only now get a namespace. They were refused, so they are not live."""
    lacking = {name for name in objects if not name.namespace and name.group_kind in NAMESPACED}
    if not lacking:
        return set()
    placed = (name for name in known_objects(later.build) if name.namespace)
    return lacking & {name._replace(namespace="") for name in placed}


def _failure(
    applier: Applier, objects: Copies, before: BuiltApplier | None, is_base: bool
) -> str | None:
    """Say why an applier applies nothing, if that is so."""
    secret = _undecrypted(applier, objects)
    # If the base does without `decryption` too, the key comes from somewhere unseen.
    if secret and not (is_base or (before and _undecrypted(before.applier, before.objects))):
        return f"{secret} is encrypted with SOPS, but spec.decryption is not set"
    return applier.build.cause if isinstance(applier.build, Failed) else None


def _likeness(one: Body, other: Body) -> tuple[bool, int]:
    differing = sum(one.get(name) != other.get(name) for name in {*one, *other})
    return one.get("path") == other.get("path"), -differing


def _undecrypted(applier: Applier, objects: Copies) -> Key | None:
    """Mirrors the IsEncryptedSecret check in kustomize-controller's apply.

    An entry's spec is often patched where Git does not show it.
    """
    spec = applier.spec
    if not isinstance(spec, Kustomization) or applier.parent is None or spec.decrypts:
        return None
    secrets = (key for key in objects if key.id.group_kind == SECRET)
    return min((key for key in secrets if is_sops_encrypted(objects[key].body)), default=None)
