"""Check values against Kubernetes' own schemas, and against the schema of a CRD.

`scripts/kubernetes_types.py` writes the file of types. Nothing is loaded before the first check,
and no fault quotes a value, which may be a secret.
"""

import json
import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from render.graph import reachable
from render.kube.fields import dotted
from render.kube.quantities import parse_quantity
from render.yaml.reader import YamlPath

Schema = Mapping[str, Any]

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"


class Flaw(StrEnum):
    UNKNOWN_FIELD = "unknown-field"
    MISSING_FIELD = "missing-field"
    WRONG_TYPE = "wrong-type"
    """The value cannot be decoded, as with a quantity that is none."""
    BAD_VALUE = "bad-value"


class SchemaFault(NamedTuple):
    path: YamlPath
    """Ends in the field itself, also where that is unknown or missing."""
    flaw: Flaw
    cause: str
    """Reads on from the path: `must be a string`."""
    known_fields: tuple[str, ...] = ()
    """Beside an unknown field: those that exist, for a suggestion."""

    def __str__(self) -> str:
        return f"{dotted(self.path)} {self.cause}"


def type_faults(value: object, type_name: str) -> list[SchemaFault]:
    """Check a value against one of Kubernetes' types, such as OBJECT_META."""
    return _built_in(type_name).faults(value)


def type_of(api_version: str, kind: str) -> str | None:
    """Name a built-in kind's type, if Kubernetes still has it in that version."""
    return _api().kinds.get(f"{api_version} {kind}")


def served_kinds() -> list[tuple[str, str]]:
    """List each apiVersion and kind that Kubernetes has."""
    return [(api_version, kind) for api_version, kind in map(str.split, _api().kinds)]


def last_release_with(api_version: str, kind: str) -> str | None:
    """Name the last release of Kubernetes that had a kind which it has since removed."""
    return _api().removed.get(f"{api_version} {kind}")


def type_schema(type_name: str) -> Schema:
    """Give a type's JSON Schema, with all that it refers to under `$defs`."""

    def schema(name: str) -> Schema:
        return _SCALARS.get(name) or _api().types[name]

    def referred(name: str) -> list[str]:
        return re.findall(r'"#/\$defs/([^"]+)"', json.dumps(schema(name)))

    needed = {name: schema(name) for name in reachable([type_name], referred)}
    return {**needed[type_name], "$defs": needed}


class SchemaChecker:
    """A compiled JSON Schema. Raises ValueError if it is none."""

    def __init__(self, schema: Schema) -> None:
        import jsonschema_rs

        self._schema = schema
        self._validator = jsonschema_rs.Draft202012Validator(
            dict(schema),
            formats={"quantity": _is_quantity, "byte": _is_base64, "date-time": lambda _: True},
            validate_formats=True,
            pattern_options=jsonschema_rs.RegexOptions(),  # linear time, like Go's
        )

    def faults(self, value: object) -> list[SchemaFault]:
        # Through JSON, as on the way to the API server: keys and dates become strings.
        sent = json.loads(json.dumps(value, default=str))
        return [
            fault for error in self._validator.iter_errors(sent) for fault in self._explain(error)
        ]

    def _explain(self, error: Any) -> Iterator[SchemaFault]:
        path, kind = tuple(error.instance_path), error.kind
        match error.schema_path[-1]:
            case "additionalProperties":
                known = tuple(self._schema_at(path).get("properties", ()))
                for name in kind.unexpected:
                    yield SchemaFault(
                        (*path, name), Flaw.UNKNOWN_FIELD, "is not a known field", known
                    )
            case "required":
                yield SchemaFault((*path, kind.property), Flaw.MISSING_FIELD, "is required")
            case "type" if error.instance is None:
                yield SchemaFault(path, Flaw.BAD_VALUE, "has no value")
            case "type":
                wanted = " or ".join(noun for name, noun in _NOUNS.items() if name in kind.types)
                yield SchemaFault(path, Flaw.WRONG_TYPE, f"must be {wanted}")
            case "format":
                yield SchemaFault(path, Flaw.WRONG_TYPE, f"must be {_FORMATS.get(kind.format)}")
            case "enum":
                options = ", ".join(str(option) for option in kind.options if option is not None)
                yield SchemaFault(path, Flaw.BAD_VALUE, f"must be one of {options}")
            case keyword:
                yield SchemaFault(path, Flaw.BAD_VALUE, f"breaks the `{keyword}` of its schema")

    def _schema_at(self, path: YamlPath) -> Schema:
        node = self._schema
        for step in path:
            named = node.get("properties", {}).get(step)
            node = named or node.get("items") or node.get("additionalProperties") or {}
            if "$ref" in node:
                node = self._schema["$defs"][node["$ref"].rpartition("/")[2]]
        return node


_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
_FORMATS = {"quantity": "a quantity, such as 250m or 20Gi", "byte": "base64"}
_SCALARS: Mapping[str, Schema] = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": {
        "type": ["string", "number", "null"],
        "format": "quantity",
    },
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": {"type": ["string", "integer", "null"]},
}
"""Published as a `oneOf`, which refuses null and cannot say what is wrong."""


def _is_quantity(text: str) -> bool:
    return parse_quantity(text.strip().removeprefix("-")) is not None


def _is_base64(text: str) -> bool:
    text = text.replace("\n", "").replace("\r", "")
    return len(text) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text) is not None


@cache
def _built_in(type_name: str) -> SchemaChecker:
    return SchemaChecker(type_schema(type_name))


class _Api(NamedTuple):
    kinds: Mapping[str, str]
    """The name of the type of each `APIVERSION KIND`."""
    removed: Mapping[str, str]
    types: Mapping[str, Schema]


@cache
def _api() -> _Api:
    sections = json.loads(Path(__file__).with_name("kubernetes_types.json").read_bytes())
    return _Api(sections["kinds"], sections["removed"], sections["types"])
