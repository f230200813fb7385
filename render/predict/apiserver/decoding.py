"""Manifests that do not fit the schema of their kind, or whose version is not served."""

from collections.abc import Iterable, Iterator
from functools import cache

from render.diagnostics import suggest
from render.kube import kinds, schemas
from render.kube.fields import value_at
from render.kube.objects import Body, group_kind, is_sops_encrypted, is_unseen
from render.kube.schemas import Flaw, SchemaFault
from render.predict.apiserver.definitions import Definition, version_of
from render.predict.apiserver.list_keys import repeated_keys
from render.predict.apiserver.refusal import Refusal
from render.predict.apiserver.validation import CORRECT_IT

_SENT_AS_WRITTEN = ("Role", "ClusterRole", "CustomResourceDefinition", "APIService")
"""Flux passes other built-in kinds through their Go types, which drops unknown fields."""
_DEFAULTED = ("roleRef", "apiGroup")
_type_schema = cache(schemas.type_schema)


def built_in_faults(body: Body, is_update: bool, is_strict: bool) -> Iterator[Refusal]:
    api_version, kind = str(body.get("apiVersion")), group_kind(body)[1]
    if not (type_name := schemas.type_of(api_version, kind)):
        yield from _not_served(api_version, kind)
        return
    yield from _repeats(body, _type_schema(type_name), is_strict)
    for fault in _certain(body, schemas.type_faults(body, type_name), is_strict):
        if fault.flaw is Flaw.UNKNOWN_FIELD and kind not in _SENT_AS_WRITTEN:
            continue
        if fault.path != _DEFAULTED:
            # A new manifest that lacks a field may be a part of an object that exists.
            yield _refusal(fault)._replace(sure=is_update or fault.flaw is not Flaw.MISSING_FIELD)


def custom_faults(body: Body, definition: Definition | None, is_strict: bool) -> Iterator[Refusal]:
    metadata = schemas.type_faults(body.get("metadata"), schemas.OBJECT_META)
    faults = [fault._replace(path=("metadata", *fault.path)) for fault in metadata]
    if definition and version_of(body) not in definition.served:
        served = " or ".join(definition.served) or "none"
        yield Refusal(
            f"its CRD does not serve {body.get('apiVersion')}",
            f"first move the manifest to a version that is served ({served})",
            invalid=False,
        )
    elif definition:
        faults += definition.faults(body)
        yield from _repeats(body, definition.served[version_of(body)], is_strict)
    yield from map(_refusal, _certain(body, faults, is_strict))


def _repeats(body: Body, schema: schemas.Schema, is_strict: bool) -> Iterator[Refusal]:
    """Refuse repeated list keys. That is in doubt for Helm, which may apply client-side."""
    for reason in repeated_keys(body, schema):
        yield Refusal(reason, "remove one of the two", invalid=False, sure=is_strict)


def _not_served(api_version: str, kind: str) -> Iterator[Refusal]:
    if is_unseen(api_version + kind):
        return
    served = schemas.served_kinds()
    others = sorted(version for version, name in served if name == kind)
    names = [name for version, name in served if version == api_version]
    if last := schemas.last_release_with(api_version, kind):
        reason = f"Kubernetes serves no {kind} in {api_version} after {last}"
    else:
        hint = f"use {' or '.join(others)}" if others else suggest(kind, names, "is it a typo?")
        reason = f"{api_version} has no such kind ({hint})"
    # A newer Kubernetes may add kinds and versions, but hardly to these groups.
    group = api_version.rpartition("/")[0]
    is_settled = group in kinds.SETTLED_GROUPS or group not in kinds.BUILT_IN_GROUPS
    is_outgrown = "beta" in api_version and any(x.endswith("/v1") for x in others)
    yield Refusal(reason, CORRECT_IT, invalid=False, sure=not last and (is_settled or is_outgrown))


def _certain(body: Body, faults: Iterable[SchemaFault], is_strict: bool) -> Iterator[SchemaFault]:
    """Drop the faults of what Flux does not send, and of values that we cannot see."""
    for fault in faults:
        value = value_at(body, fault.path)
        is_null = value is None and fault.flaw is Flaw.BAD_VALUE
        if not is_strict and (is_null or fault.flaw is Flaw.UNKNOWN_FIELD):
            continue
        is_hidden = is_unseen(value) and fault.flaw is not Flaw.UNKNOWN_FIELD
        # Flux drops all labels if one is no string, and the `sops` block once it has decrypted.
        is_unsent = fault.path[:2] == ("metadata", "labels") or fault.path[0] == "status"
        if not (is_hidden or is_unsent or (fault.path[0] == "sops" and is_sops_encrypted(body))):
            yield fault


def _refusal(fault: SchemaFault) -> Refusal:
    """Word a fault. What cannot be decoded is never validated, so force does not delete it."""
    fix = CORRECT_IT
    if fault.flaw is Flaw.UNKNOWN_FIELD:
        fix = suggest(str(fault.path[-1]), fault.known_fields, "remove that field")
    elif fault.cause == "must be a string":
        fix = "quote the value; if a variable gives it, the quotes must be part of the variable"
    return Refusal(str(fault), fix, invalid=fault.flaw in (Flaw.MISSING_FIELD, Flaw.BAD_VALUE))
