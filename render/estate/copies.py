"""Where each copied Secret comes from, and what the copy is called."""

from collections.abc import Mapping
from typing import NamedTuple

from render.diagnostics import Code, suggest
from render.digest import hashed_name
from render.estate.model.secret import Secret
from render.estate.neighbours import Neighbours
from render.estate.placement import Placement
from render.yaml.reader import YamlPath

_UNDECLARED = Secret(None, {})


class SecretCopy(NamedTuple):
    name: str
    """The object's name."""
    type: str
    source: str
    """`namespace/name`."""
    project: str | None
    """The Project that declares the source, under the key `secret`."""
    secret: str
    field: YamlPath
    is_rendered: bool
    """False if the source itself is in this namespace, under this name."""


class _Wish(NamedTuple):
    secret: Secret
    field: YamlPath
    plain_name: str


def resolve_copies(neighbours: Neighbours) -> tuple[dict[str, dict[str, SecretCopy]], set[str]]:
    """By Project, then by the Secret's key; and the Projects with a copy that has no source."""
    resolver = _Resolver(neighbours)
    copies = {
        name: {key: copy for key in resolver.wishes[name] if (copy := resolver.copy(name, key))}
        for name in neighbours.placements
    }
    return copies, {name for name in copies if len(copies[name]) < len(resolver.wishes[name])}


def _wishes(placement: Placement) -> dict[str, _Wish]:
    project, backup_secret = placement.project, placement.platform.backup.secret
    wishes = {
        key: _Wish(secret, ("secrets", key, "copy", "from"), key)
        for key, secret in project.secrets.items()
        if "copy" in secret.sources
    }
    if backup_secret and backup_secret not in project.secrets:
        for claim in project.claims.values():
            if placement.offsite_repository(claim):
                # Projects that share a namespace must not both own the one copy.
                suffix = "" if placement.owns_namespace else f"-{project.name}"
                field = ("claims", claim.name, "durability")
                wishes.setdefault(backup_secret, _Wish(_UNDECLARED, field, backup_secret + suffix))
    return wishes


class _Resolver:
    def __init__(self, neighbours: Neighbours) -> None:
        self.neighbours = neighbours
        self.wishes: Mapping[str, Mapping[str, _Wish]] = {
            name: _wishes(placement) for name, placement in neighbours.placements.items()
        }
        self._done: dict[tuple[str, str], SecretCopy | None] = {}

    def copy(self, project: str, key: str) -> SecretCopy | None:
        if (project, key) not in self._done:
            self._done[project, key] = None  # ends a circle of copies, reported as a cycle
            placement = self.neighbours.placements[project]
            self._done[project, key] = self._resolve(placement, key, self.wishes[project][key])
        return self._done[project, key]

    def _resolve(self, placement: Placement, key: str, wish: _Wish) -> SecretCopy | None:
        def refuse(code: Code, cause: str, fix: str) -> None:
            self.neighbours.problems.add(placement.at(*wish.field), code, cause, fix)

        default = placement.platform.default_source
        written = wish.secret.sources.get("copy", {}).get("from") or default
        if not written:
            fix = "set secrets.defaultSource in platform.yaml, or declare the secret with a source"
            refuse(Code.UNKNOWN_REFERENCE, f"secret '{key}' has no source to be copied from", fix)
            return None
        namespace, _, secret = written.partition("/")
        secret = secret or key
        if self.neighbours.is_project(namespace):
            if not (owner := self.neighbours.find(namespace, placement, wish.field)):
                return None
            if secret not in owner.project.secrets and secret not in owner.damaged:
                fix = "declare it there, with 'existing: true' if something else creates it"
                cause = f"{owner} has no secret '{secret}' to copy"
                refuse(Code.UNKNOWN_REFERENCE, cause, suggest(secret, owner.project.secrets, fix))
                return None
            namespace = owner.namespace
        else:
            residents = self.neighbours.residents(namespace)
            owner = next((other for other in residents if secret in other.project.secrets), None)
        if owner is placement and secret == key:
            refuse(Code.CYCLE, f"secret '{key}' is a copy of itself", "give it another source")
            return None
        project = owner.project.name if owner else None
        upstream = (
            self.copy(project, secret) if project and secret in self.wishes[project] else None
        )
        source = f"{namespace}/{upstream.name if upstream else secret}"
        declared = owner.project.secrets.get(secret, _UNDECLARED) if owner else _UNDECLARED
        type_ = wish.secret.type or declared.type or "Opaque"
        if secret == key and namespace == self._namespace_of(default):
            name = wish.plain_name
        else:
            # A placeholder is never updated, so a new source or type needs a new object.
            name = hashed_name(key, f"{source}\n{type_}")
        is_rendered = source != f"{placement.namespace}/{name}"
        return SecretCopy(name, type_, source, project, secret, wish.field, is_rendered)

    def _namespace_of(self, source: str | None) -> str | None:
        project = self.neighbours.anywhere(source or "")
        return project.namespace if project else source
