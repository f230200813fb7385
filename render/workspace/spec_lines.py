"""Find the line of a spec, an override or a pin that caused a finding on a rendered object."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from render.diagnostics import Position, Problems
from render.estate.documents.source import Layers, Source
from render.estate.overrides import overridden, overrides_of
from render.estate.pins.set_fields import leaves
from render.estate.placement import Placement
from render.estate.read import Estate, read_estate
from render.estate.resolve import Resolved, resolve
from render.files.paths import is_within, join
from render.files.snapshot import Snapshot
from render.kube.kinds import CLAIM, KUSTOMIZATION, NAMESPACE
from render.kube.objects import GroupKind, ObjectId, dig, is_same
from render.layout import RENDERED, RENDERED_PROJECTS
from render.manifests.item import Item
from render.predict.verdict import Finding, FindingCode, Verdict
from render.workspace.estates import data_kinds, sound_items
from render.workspace.excerpt import Excerpt, ProjectIndex
from render.workspace.freshness import in_repository
from render.yaml.reader import YamlPath

_LIKELY_FIELDS = {
    FindingCode.DATA_LOSS: ("replicas", "spec", "durability"),
    FindingCode.PROTECTION_DROPPED: ("durability", "retire"),
    FindingCode.MARK_NEVER_LANDS: ("createOnly",),
    FindingCode.CLAIM_REPLACED: ("mounts", "claimTemplates"),
    FindingCode.BACKUP_REDUCED: ("backup", "durability", "dump"),
    FindingCode.APPLY_REJECTED: ("className", "accessModes", "size", "claimTemplates", "selector"),
    FindingCode.MAJOR_UPGRADE: ("image", "version"),
    FindingCode.REPLICAS_RESET: ("replicas",),
}
"""Where several fields of one claim or workload changed: those that can cause each finding."""
_PROJECT_FIELDS_THAT_MOVE = (
    ("namespace", "name"),
    ("cluster",),
    ("retire",),
    ("flux", "name"),
    ("flux", "namespace"),
)
_ENVIRONMENT_FIELDS = ("namespaceSuffix", "cluster", "clusters", "ephemeral", "recover", "vars")


@dataclass
class _Rendered:
    """One Placement on one side of the change."""

    resolved: Resolved
    kinds: Collection[GroupKind]

    @property
    def placement(self) -> Placement:
        return self.resolved.placement

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return overridden(self.placement.bundle, self.placement.environment)

    @cached_property
    def items(self) -> Mapping[ObjectId, Item]:
        return {item.id: item for item in sound_items(self.resolved, self.kinds)}

    def item_for(self, name: ObjectId) -> Item | None:
        """Find an object. A claim that a chart makes is not rendered, so its backup stands in."""
        if name in self.items:
            return self.items[name]
        if name.group_kind != CLAIM or name.namespace != self.placement.namespace:
            return None
        backups = (item for item in self.items.values() if item.field == ("claims", name.name))
        return next(backups, None)


class _Side:
    """Some Projects of the base or the head. What cannot be read is left out."""

    def __init__(self, index: ProjectIndex, names: Collection[str]) -> None:
        self.estate: Estate | None = None
        self.by_output: dict[str, _Rendered] = {}
        self._by_place: dict[tuple[str, str, str], _Rendered] = {}
        problems = Problems()
        with problems:
            files = Excerpt(index, index.with_neighbours(names))
            self.estate = read_estate(files, problems)
            kinds = data_kinds(files)
            for resolved in resolve(self.estate, problems):
                placement, rendered = resolved.placement, _Rendered(resolved, kinds)
                self.by_output[placement.folder] = rendered
                self.by_output[placement.kustomization_file] = rendered
                self._by_place[*placement.key, placement.cluster] = rendered

    def counterpart(self, other: Placement) -> _Rendered | None:
        return self._by_place.get((*other.key, other.cluster))


def with_spec_lines(verdict: Verdict, base: Snapshot, head: Snapshot, root: str) -> Verdict:
    """Fill `spec` in the findings on the estate in the folder `root`."""
    outputs = [_output_of(finding, root) for finding in verdict.findings]
    if not any(outputs):
        return verdict
    indexes = ProjectIndex(base, root), ProjectIndex(head, root)
    names = {name for output in outputs if output for name in _possible_projects(output)}
    before, after = (_Side(index, names & index.names) for index in indexes)
    findings = []
    for finding, output in zip(verdict.findings, outputs, strict=True):
        line = _cause(finding, output, before, after) if output else None
        findings.append(replace(finding, spec=in_repository(root, line)) if line else finding)
    return replace(verdict, findings=tuple(findings))


def _output_of(finding: Finding, root: str) -> str | None:
    """Name the Placement's folder, or its Kustomization's file, that a finding points into."""
    if finding.spec or not finding.at or not is_within(finding.at.file, join(root, RENDERED)):
        return None
    path = finding.at.file.removeprefix(f"{root}/") if root else finding.at.file
    return posixpath.dirname(path) if is_within(path, RENDERED_PROJECTS) else path


def _possible_projects(output: str) -> list[str]:
    """In `<environment>-<project>.yaml`, both names may have dashes."""
    name = posixpath.basename(output)
    if is_within(output, RENDERED_PROJECTS):
        return [name]
    parts = name.removesuffix(".yaml").split("-")
    return ["-".join(parts[start:]) for start in range(1, len(parts))]


def _cause(finding: Finding, output: str, before: _Side, after: _Side) -> Position | None:
    owners = [side.by_output[output] for side in (before, after) if output in side.by_output]
    if not owners:
        return None
    # The folder keeps its name when the Project moves to another cluster.
    here = (one for one in owners if one.placement.cluster == posixpath.basename(finding.cluster))
    known = next(here, owners[0])
    old, new = before.counterpart(known.placement), after.counterpart(known.placement)
    if not new:
        return _why_gone(known, after.estate)
    for name in (finding.id, *reversed(finding.chain)):  # a chart's object leads to its release
        old_item = old.item_for(name) if old else None
        new_item = new.item_for(name)
        if old and old_item:
            return _Edit(old, new, old_item, new_item).cause(finding.code)
        if new_item:
            return new_item.origin()
    return new.placement.at("name", key=True)


def _why_gone(old: _Rendered, estate: Estate | None) -> Position:
    """Give one line for all objects of a Placement that the head no longer has."""
    placement = old.placement
    stage, name = placement.key
    if estate is None:
        return placement.at("name", key=True)
    environment = estate.platform.environments.get(stage)
    if environment is None:
        return placement.environment.at()
    bundle = estate.pinned.get(stage, estate.projects).get(name)
    if environment.promote_from and not placement.environment.promote_from and not bundle:
        return environment.at("promoteFrom")
    if environment.projects != placement.environment.projects and not environment.projects:
        return environment.at("projects")
    if placement.cluster not in environment.clusters and "cluster" not in old.fields:
        return environment.at("clusters" if environment.lists_clusters else "cluster")
    if bundle:
        fields = overridden(bundle, environment)
        layers = Layers(bundle.project.source, overrides_of(bundle, environment), {})
        if not fields.get("enabled", True):
            return layers.at("enabled")
        if fields.get("cluster") != old.fields.get("cluster"):
            return layers.at("cluster") if "cluster" in fields else placement.at("cluster")
        if environment.projects is not None:
            return environment.at("projects")
    return placement.at("name", key=True)


@dataclass
class _Edit:
    """What a change did to one object, in a Placement that both sides have."""

    old: _Rendered
    new: _Rendered
    old_item: Item
    new_item: Item | None

    def cause(self, code: FindingCode) -> Position:
        field = self._own_field()
        if self.new_item is None and field and dig(self.new.fields, *map(str, field)) is None:
            return self._place(field, key=True)
        own = self._own_prefixes(field, code)
        if self.new_item is None:
            line = self._in_project([*_PROJECT_FIELDS_THAT_MOVE, *own]) or self._beyond_project()
        elif self.new_item.body == self.old_item.body:
            line = self._in_project(own)
        else:
            patches = [("patches",)] if self.new_item.authors or self.old_item.authors else []
            line = self._in_project([*own, *_PROJECT_FIELDS_THAT_MOVE, *patches])
            line = line or self._beyond_project()
        return line or (self.new_item or self.old_item).origin()

    def _own_field(self) -> YamlPath:
        """Name the claim, workload or the like that gives the object; a backup has its claim's."""
        field = self.old_item.field
        if field[:1] == ("claims",):
            return self.old.placement.layers.templates.get(str(field[1]), field[:2])
        return field[:2] if len(field) > 1 else ()

    def _own_prefixes(self, field: YamlPath, code: FindingCode) -> list[YamlPath]:
        """List where in the Project the object is described, the likeliest place first."""
        item = self.old_item
        if item.kind == NAMESPACE:
            return [("namespace",)]
        if item.kind == KUSTOMIZATION:
            return [("dependsOn",), ("flux",)]
        if not field:
            return []
        names = _LIKELY_FIELDS.get(code, ())
        return [*((*field, name) for name in names), field, field[:2]]

    def _in_project(self, prefixes: Iterable[YamlPath]) -> Position | None:
        path = _first_change(self.old.fields, self.new.fields, prefixes)
        return self._place(path) if path else None

    def _beyond_project(self) -> Position | None:
        return self._in_environment() or self._in_platform()

    def _in_environment(self) -> Position | None:
        old, new = self.old.placement.environment, self.new.placement.environment
        prefixes = [(*new.field, name) for name in _ENVIRONMENT_FIELDS]
        return _changed_line(old.source, new.source, prefixes)

    def _in_platform(self) -> Position | None:
        if self.old_item.field[:1] != ("claims",):
            return None
        old, new = self.old.placement, self.new.placement
        claim = old.project.claims[str(self.old_item.field[1])]
        prefixes = [("durability", claim.durability.value), ("backup",), ("storage",)]
        return _changed_line(old.platform.spec.source, new.platform.spec.source, prefixes)

    def _place(self, path: YamlPath, *, key: bool = False) -> Position:
        """Point into the head if it has the field, or an override that removes it."""
        if _has(self.new.fields, path):
            return self.new.placement.at(*path, key=key)
        for override in reversed(self.new.placement.layers.overrides):
            removed = [each for each, value in leaves(override.fields) if value is None]
            for start in removed:
                if tuple(path[: len(start)]) == start:
                    return self.new.placement.at(*start, key=True)
        return self.old.placement.at(*path, key=key)


def _changed_line(old: Source, new: Source, prefixes: Iterable[YamlPath]) -> Position | None:
    if old.text == new.text:
        return None
    path = _first_change(old.document.value(), new.document.value(), prefixes)
    if not path:
        return None
    return (new if new.document.has(path) else old).at(*path)


def _first_change(old: Any, new: Any, prefixes: Iterable[YamlPath]) -> YamlPath | None:
    """Find a changed value below the first of the prefixes that has one."""
    changed = list(_changed_paths(old, new, ()))
    for prefix in prefixes:
        for path in changed:
            if path[: len(prefix)] == tuple(prefix):
                return path
    return None


def _changed_paths(old: Any, new: Any, path: tuple[str | int, ...]) -> Iterator[YamlPath]:
    if is_same(old, new):
        return
    old_parts, new_parts = _parts(old), _parts(new)
    if not old_parts and not new_parts:
        yield path
    for step in {**new_parts, **old_parts}:
        yield from _changed_paths(old_parts.get(step), new_parts.get(step), (*path, step))


def _parts(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, list):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _has(value: Any, path: Sequence[str | int]) -> bool:
    for step in path:
        if step not in _parts(value):
            return False
        value = value[step]
    return True
