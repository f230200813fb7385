"""Where each copied Secret comes from, and what the copy is called."""

from collections.abc import Mapping
from typing import NamedTuple

from render.diagnostics import Code, suggest
from render.digest import hashed_name
from render.estate.model.secret import Copied
from render.estate.neighbours import Neighbours
from render.estate.placement import Placement, PlacementKey
from render.yaml.reader import YamlPath


class SecretCopy(NamedTuple):
    name: str
    """The object's name."""
    type: str
    source: str
    """`namespace/name`."""
    owner: Placement | None
    """The Project that declares the source, under the key `secret`."""
    secret: str
    field: YamlPath
    is_rendered: bool
    """False if the source itself is in this namespace, under this name."""


class _Request(NamedTuple):
    """A copy that a Project declares, or that its backups need."""

    source: str | None
    """As written; None for the Platform's default."""
    type: str | None
    field: YamlPath
    plain_name: str


class _Source(NamedTuple):
    namespace: str
    secret: str
    owner: Placement | None


class CopyResolver:
    """Resolves the copies of one cluster. A source may itself be a copy."""

    def __init__(self, environments: Mapping[str, Neighbours]) -> None:
        self._environments = environments
        self._requests = {
            placement.key: _requests(placement)
            for neighbours in environments.values()
            for placement in neighbours.placements.values()
        }
        self._done: dict[tuple[PlacementKey, str], SecretCopy | None] = {}

    def copies_of(self, placement: Placement) -> tuple[dict[str, SecretCopy], bool]:
        """Give a Placement's copies by their keys, and say whether each has found its source."""
        found = {key: self._copy(placement, key) for key in self._requests[placement.key]}
        return {key: copy for key, copy in found.items() if copy}, all(found.values())

    def _copy(self, placement: Placement, key: str) -> SecretCopy | None:
        request = self._requests[placement.key].get(key)
        if request and (placement.key, key) not in self._done:
            self._done[placement.key, key] = None  # ends a circle of copies, reported as a cycle
            self._done[placement.key, key] = self._resolve(placement, key, request)
        return self._done.get((placement.key, key))

    def _resolve(self, placement: Placement, key: str, request: _Request) -> SecretCopy | None:
        neighbours = self._environments[placement.environment.name]
        found = _find_source(placement, key, request, neighbours)
        if found is None:
            return None
        namespace, secret, owner = found
        upstream = self._copy(owner, secret) if owner else None
        source = f"{namespace}/{upstream.name if upstream else secret}"
        declared = owner.project.secrets.get(secret) if owner else None
        type_ = request.type or (declared and declared.type) or "Opaque"
        if secret == key and namespace == _default_namespace(placement, neighbours):
            name = request.plain_name
        else:
            # A placeholder is never updated, so a new source or type needs a new object.
            name = hashed_name(key, f"{source}\n{type_}")
        is_rendered = source != f"{placement.namespace}/{name}"
        return SecretCopy(name, type_, source, owner, secret, request.field, is_rendered)


def _requests(placement: Placement) -> dict[str, _Request]:
    project, backup_secret = placement.project, placement.platform.backup.secret
    requests = {}
    for key, secret in project.secrets.items():
        if isinstance(secret.source, Copied):
            field = ("secrets", key, "copy", "from")
            requests[key] = _Request(secret.source.source, secret.type, field, key)
    if backup_secret and backup_secret not in project.secrets:
        # Projects that share a namespace must not both own the one copy.
        name = backup_secret if placement.owns_namespace else f"{backup_secret}-{project.name}"
        for claim in project.claims.values():
            if placement.offsite_repository(claim):
                request = _Request(None, None, ("claims", claim.name, "durability"), name)
                requests.setdefault(backup_secret, request)
    return requests


def _find_source(
    placement: Placement, key: str, request: _Request, neighbours: Neighbours
) -> _Source | None:
    """Find the Secret to copy, or report why there is none."""

    def refuse(code: Code, cause: str, fix: str) -> None:
        neighbours.problems.add(placement.at(*request.field), code, cause, fix)

    written = request.source or placement.platform.default_source
    if not written:
        fix = "set secrets.defaultSource in platform.yaml, or declare the secret with a source"
        refuse(Code.UNKNOWN_REFERENCE, f"secret '{key}' has no source to be copied from", fix)
        return None
    namespace, _, secret = written.partition("/")
    secret = secret or key
    if neighbours.is_project(namespace):
        owner = neighbours.find(namespace, placement, request.field)
        if owner is None:
            return None
        if secret not in owner.project.secrets and secret not in owner.damaged:
            fix = "declare it there, with 'existing: true' if something else creates it"
            cause = f"{owner} has no secret '{secret}' to copy"
            refuse(Code.UNKNOWN_REFERENCE, cause, suggest(secret, owner.project.secrets, fix))
            return None
        namespace = owner.namespace
    else:
        others = neighbours.in_namespace(namespace)
        owner = next((other for other in others if secret in other.project.secrets), None)
    if owner is placement and secret == key:
        refuse(Code.CYCLE, f"secret '{key}' is a copy of itself", "give it another source")
        return None
    return _Source(namespace, secret, owner)


def _default_namespace(placement: Placement, neighbours: Neighbours) -> str | None:
    default = placement.platform.default_source
    project = neighbours.anywhere(default or "")
    return project.namespace if project else default
