"""CustomResourceDefinitions: whether one is valid, and what it demands of its objects.

Mirrors apiextensions-apiserver. Of the CEL rules, only `self == oldSelf` is evaluated.
"""

from collections.abc import Iterator
from typing import Any

from render.kube.fields import changed_fields, dotted
from render.kube.objects import Body, dig, list_at, mapping_at, object_id
from render.kube.schemas import Schema, SchemaChecker, SchemaFault
from render.yaml.reader import YamlPath

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_OPEN = "x-kubernetes-preserve-unknown-fields"
_INT_OR_STRING = "x-kubernetes-int-or-string"
_SAME_IN_JSON_SCHEMA = """minimum maximum minLength maxLength minItems maxItems minProperties
    maxProperties pattern"""
_ENVELOPE = ("apiVersion", "kind", "metadata")


class Definition:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.served = {
            str(version.get("name")): mapping_at(version, "schema", "openAPIV3Schema")
            for version in list_at(body, "spec", "versions")
            if dig(version, "served") is True
        }
        self._checkers: dict[str, SchemaChecker | None] = {}

    def faults(self, body: Body) -> list[SchemaFault]:
        """Check an object of a served version, but for its metadata."""
        version = version_of(body)
        if version not in self._checkers:
            try:
                self._checkers[version] = SchemaChecker(_as_json_schema(self.served[version]))
            except ValueError:  # a broken CRD is refused in its own right
                self._checkers[version] = None
        checker = self._checkers[version]
        found = checker.faults(body) if checker else []
        return [x for x in found if x.path and x.path[0] not in _ENVELOPE]

    def immutable_changes(self, live: Body, desired: Body) -> Iterator[str]:
        """List the fields under the rule `self == oldSelf` that an update changes."""
        for path in changed_fields(live.get("spec"), desired.get("spec"), ("spec",)):
            node, old, new = self.served.get(version_of(desired), {}), live, desired
            for depth, step in enumerate(map(str, path), 1):
                node, old, new = (
                    mapping_at(node, "properties", step),
                    dig(old, step),
                    dig(new, step),
                )
                rules = (dig(rule, "rule") for rule in list_at(node, "x-kubernetes-validations"))
                is_fixed = any(str(rule).replace(" ", "") == "self==oldSelf" for rule in rules)
                # Fields inside a mapping may only be spelling their defaults out.
                if is_fixed and None not in (old, new) and depth == len(path):
                    yield dotted(path)


def version_of(body: Body) -> str:
    return str(body.get("apiVersion")).rpartition("/")[2]


def _as_json_schema(node: Any) -> Schema:
    """Translate the keywords that we know. So no `$ref` of a pull request is ever followed."""
    if not isinstance(node, dict):
        return {}
    schema = {name: node[name] for name in _SAME_IN_JSON_SCHEMA.split() if name in node}
    null = ["null"] if node.get("nullable") or "default" in node else []
    if node.get(_INT_OR_STRING):
        schema["type"] = ["integer", "string", *null]
    elif node.get("type") in _TYPES:
        schema["type"] = [node["type"], *null]
    if options := list_at(node, "enum"):
        schema["enum"] = [*options, None]
    if "items" in node:
        schema["items"] = _as_json_schema(node["items"])
    if node.get("type") == "object":
        fields = mapping_at(node, "properties")
        envelope = _ENVELOPE if node.get("x-kubernetes-embedded-resource") else ()
        schema["properties"] = {str(name): _as_json_schema(fields[name]) for name in fields}
        schema["properties"] |= {name: {} for name in envelope}
        required = map(str, list_at(node, "required"))
        schema["required"] = sorted({x for x in required if dig(fields, x, "default") is None})
        if rest := node.get("additionalProperties"):
            schema["additionalProperties"] = _as_json_schema(rest)
        elif fields and not node.get(_OPEN):
            schema["additionalProperties"] = False
    return schema


def definition_faults(body: Body) -> Iterator[str]:
    """Say why a CRD is invalid. Mirrors ValidateCustomResourceDefinition and ValidateStructural."""
    spec, versions = mapping_at(body, "spec"), list_at(body, "spec", "versions")
    if not versions:
        return
    if object_id(body).name != f"{dig(spec, 'names', 'plural')}.{spec.get('group')}":
        yield "its name is not spec.names.plural and spec.group, joined by a dot"
    if sum(dig(version, "storage") is True for version in versions) != 1:
        yield "exactly one of its versions must have `storage: true`"
    if version_of(body) != "v1":
        return
    for version in versions:
        root = dig(version, "schema", "openAPIV3Schema")
        for fault in _unstructural(root, ()) if root else ["there is no schema"]:
            yield f"in version {dig(version, 'name')}, {fault}"


def _unstructural(node: Any, path: YamlPath) -> Iterator[str]:
    if not isinstance(node, dict):
        return
    where, kind = dotted(path) or "the root", node.get("type")
    if kind not in _TYPES and (kind or not (node.get(_OPEN) or node.get(_INT_OR_STRING))):
        yield f"{where} has no valid type"
    if kind == "array" and "items" not in node:
        yield f"{where} is an array without items"
    if node.get("properties") and node.get("additionalProperties", True) is not True:
        yield f"{where} has both properties and additionalProperties"
    if node.get("$ref") or node.get("uniqueItems"):
        yield f"{where} uses $ref or uniqueItems, which a CRD may not"
    for name, field in mapping_at(node, "properties").items():
        yield from _unstructural(field, (*path, str(name)))
    for name in ("items", "additionalProperties"):
        yield from _unstructural(node.get(name), (*path, "*"))
