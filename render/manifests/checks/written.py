"""What users may not write into an object: markers against a rule, plaintext, stale names."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from render.diagnostics import Code
from render.estate.model.values import Fault
from render.estate.placement import Placement
from render.flux.markers import FLUX
from render.kube import kinds, marks
from render.kube.objects import (
    ObjectId,
    annotations,
    dig,
    is_ciphertext,
    is_sops_encrypted,
    labels,
    mapping_at,
)
from render.manifests.item import Item, Names
from render.manifests.rules import Rule

_RULED = {FLUX + name for name in ("prune", "ssa", "reconcile", "force")}
_WATCHED = {*_RULED, marks.DURABILITY, marks.RETIRED, marks.LOCAL_CONFIG}
_HARMLESS = {
    ("force", "disabled"),
    ("prune", "enabled"),
    ("reconcile", "enabled"),
    ("ssa", "merge"),
    ("ssa", "override"),
}
_NEVER_FORCED = (kinds.VOLUME, kinds.KUSTOMIZATION)


def marker_faults(item: Item, rule: Rule) -> Iterator[Fault]:
    for where in (annotations(item.body), labels(item.body)):
        for key, value in where.items():
            if key in _WATCHED and _is_against(key, str(value), item, rule):
                cause = f"{item.id} has '{key}: {value}', against the rule {rule.name}: {rule.why}"
                yield Code.MARKER_AGAINST_RULE, cause, f"remove it, and use {rule.field}"
    if item.authors and item.kind == kinds.KUSTOMIZATION and dig(item.body, "spec", "force"):
        cause = f"{item.id} forces, so it would delete a claim whose update is refused"
        yield Code.MARKER_AGAINST_RULE, cause, "remove spec.force"


def _is_against(key: str, value: str, item: Item, rule: Rule) -> bool:
    if key not in _RULED:
        if key == marks.DURABILITY:
            return value != item.durability
        # kustomize drops a local-config object from its output, so Flux would prune it.
        return key == marks.RETIRED or value != "false"
    name, value = key.removeprefix(FLUX), value.lower()
    if wanted := next((marker for marker in rule.marks if marker.key == key), None):
        return value != wanted.value.lower()
    if (name, value) == ("force", "enabled"):
        return bool(item.durability or item.secret_source or item.kind in _NEVER_FORCED)
    return (name, value) not in _HARMLESS


def content_faults(
    item: Item, placement: Placement, names: Names, siblings: Collection[ObjectId]
) -> Iterator[Fault]:
    """Check an object that a user wrote or patched."""
    if item.kind == kinds.SECRET:
        yield from _plaintext(item)
    if is_sops_encrypted(item.body) and not placement.decryption:
        cause = f"{item.id} is encrypted, and Flux is not told how to decrypt it"
        fix = "set flux.decryption in platform.yaml, such as {secretRef: {name: sops-age}}"
        yield Code.MISSING_FIELD, cause, fix
    for where in (annotations(item.body), labels(item.body)):
        for key in (key for key, value in where.items() if not isinstance(value, str)):
            cause = f"{item.id} has a label or annotation '{key}' that is not text"
            yield Code.BAD_VALUE, cause, 'put its value in quotes, or write ""'
    if item.id.namespace == placement.namespace:
        yield from _unhashed(item, "Secret", "secrets", names.secrets, siblings)
        yield from _unhashed(item, "ConfigMap", "configs", names.configs, siblings)


def _plaintext(item: Item) -> Iterator[Fault]:
    body = item.body
    placeholder = kinds.PLACEHOLDERS.get(str(body.get("type")), {})
    readable = [
        f"{section}.{key}"
        for section in ("data", "stringData")
        for key, value in mapping_at(body, section).items()
        if value not in (None, "")
        and not (section == "data" and value == placeholder.get(key))
        and not (section == "stringData" and value == "{}")
        and not (is_sops_encrypted(body) and is_ciphertext(value))
    ]
    readable += (s for s in ("data", "stringData") if body.get(s) and not mapping_at(body, s))
    if "kubectl.kubernetes.io/last-applied-configuration" in annotations(body):
        readable.append("its last-applied-configuration annotation")
    if readable:
        cause = f"{item.id} holds a plaintext value in {', '.join(readable)}"
        fix = "encrypt it with SOPS, or use secrets with filled or external; then change the value"
        yield Code.PLAINTEXT_SECRET, cause, fix


def _unhashed(
    item: Item, kind: str, section: str, known: Any, siblings: Collection[ObjectId]
) -> Iterator[Fault]:
    namespace = item.id.namespace
    hidden = {
        key
        for key, name in known.items()
        if key != name and ObjectId("", kind, namespace, key) not in siblings
    }
    if not hidden:
        return
    for key in sorted(hidden.intersection(_references(item.body, kind, "", namespace))):
        variable = f"{section}.{key}" if key.isidentifier() else f'{section}["{key}"]'
        cause = f"{item.id} refers to the {kind} '{key}', whose real name is '{known[key]}'"
        fix = f"write {{{{ {variable} }}}} in a .j2 manifest or patch, or use a field of the spec"
        yield Code.UNHASHED_REFERENCE, cause, fix


def _references(value: Any, kind: str, field: str, namespace: str) -> Iterator[str]:
    """Find text under fields such as secretName, existingSecret, secretRef.name or {kind, name}."""
    if isinstance(value, str):
        if re.search(f"(?i){kind}s?[-_]?(key)?(name|ref)?s?$", field):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _references(item, kind, field, namespace)
    elif isinstance(value, dict) and value.get("namespace", namespace) == namespace:
        if field == "certificateRefs" and kind == "Secret":
            field = value.get("kind", kind)
        for key, item in value.items():
            named = str(value.get("kind", field)) if key == "name" else key
            yield from _references(item, kind, named, namespace)
